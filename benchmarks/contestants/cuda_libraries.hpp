#pragma once

#include <stdexcept>
#include <string>

#include <cublas_v2.h>
#include <cusparse.h>

#include "contestants/device_array.hpp"

namespace bench {

inline void check(cusparseStatus_t status) {
  if (status == CUSPARSE_STATUS_SUCCESS) return;
  cudaGetLastError();  // which the library may have left set
  throw std::runtime_error(std::string("cuSPARSE: ") + cusparseGetErrorString(status));
}

inline void check(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS)
    throw std::runtime_error(std::string("cuBLAS: ") + cublasGetStatusString(status));
}

/// Owns a handle or descriptor of a library whose `create` functions return it through their first argument.
template <class Handle, auto destroy>
class Owned {
 public:
  template <class Create, class... Arguments>
  explicit Owned(Create create, Arguments... arguments) {
    check(create(&handle_, arguments...));
  }
  Owned(const Owned&) = delete;
  Owned& operator=(const Owned&) = delete;
  ~Owned() { destroy(handle_); }

  operator Handle() const { return handle_; }

 private:
  Handle handle_ = nullptr;
};

template <class GetProperty>
std::string loaded_version(GetProperty get_property) {
  std::string version;
  for (const auto part : {MAJOR_VERSION, MINOR_VERSION, PATCH_LEVEL}) {
    int number = 0;
    check(get_property(part, &number));
    if (!version.empty()) version += '.';
    version += std::to_string(number);
  }
  return version;
}

}  // namespace bench
