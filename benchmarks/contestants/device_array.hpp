#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include <cuda_runtime.h>

namespace bench {

inline void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // or the next contestant would take the error for its own
  throw std::runtime_error(std::string("CUDA: ") + cudaGetErrorString(status));
}

inline std::string device_name() {
  int device = 0;
  check(cudaGetDevice(&device));
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, device));
  return properties.name;
}

/// Device memory for the peers, which use nothing of weft.
template <class T>
class DeviceArray {
 public:
  /// Zeros.
  explicit DeviceArray(std::size_t size) : size_(size) {
    void* memory = nullptr;
    check(cudaMalloc(&memory, bytes()));
    data_.reset(static_cast<T*>(memory));
    set_zero();
  }

  explicit DeviceArray(std::span<const T> host) : DeviceArray(host.size()) {
    check(cudaMemcpy(data(), host.data(), bytes(), cudaMemcpyHostToDevice));
  }

  std::size_t size() const { return size_; }
  T* data() const { return data_.get(); }

  void set_zero() {
    if (size_ > 0) check(cudaMemset(data(), 0, bytes()));
  }

  void copy_from(const DeviceArray& other) {
    check(cudaMemcpy(data(), other.data(), bytes(), cudaMemcpyDeviceToDevice));
  }

  std::vector<T> to_host() const {
    std::vector<T> host(size_);
    check(cudaMemcpy(host.data(), data(), bytes(), cudaMemcpyDeviceToHost));
    return host;
  }

 private:
  struct Free {
    void operator()(T* memory) const { cudaFree(memory); }
  };

  std::size_t bytes() const { return size_ * sizeof(T); }

  std::size_t size_;
  std::unique_ptr<T, Free> data_;
};

}  // namespace bench
