#pragma once

#include <algorithm>
#include <cstddef>
#include <mutex>
#include <string>
#include <vector>

#include "weft/backend/cuda/recording.cuh"
#include "weft/backend/devices.hpp"

namespace weft::detail {

/// The ranks get the GPUs in turn, and each a non-blocking stream that is ordered after `first`.
template <>
class Devices<Cuda> {
 public:
  class Signal {
   public:
    explicit Signal(const Cuda& backend) {
      const gpu::OnDevice scope(backend.device);
      cudaEvent_t event = nullptr;
      gpu::check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "making an event");
      event_.reset(event);
    }

    void give(const Cuda& backend) const {
      const gpu::OnDevice scope(backend.device);
      gpu::check(cudaEventRecord(event_.get(), backend.stream), "ordering two streams");
    }

    void pass_to(const Cuda& other) const {
      const gpu::OnDevice scope(other.device);
      gpu::check(cudaStreamWaitEvent(other.stream, event_.get()), "ordering two streams");
    }

   private:
    gpu::Unique<cudaEvent_t, cudaEventDestroy> event_;
  };

  Devices(const Cuda& first, int count) : started_(first) {
    const gpu::OnDevice scope(first.device);
    gpu::refuse_under_capture(first.stream);
    started_.give(first);
    const int gpus = visible();
    for (int rank = 0; rank < count; ++rank) streams_.borrow(of_rank(first, rank).device);
    for (int a = 0; a < std::min(count, gpus); ++a) {
      for (int b = 0; b < std::min(count, gpus); ++b) connect(of_rank(first, a).device, of_rank(first, b).device);
    }
  }

  static int visible() {
    int count = 0;
    gpu::check(cudaGetDeviceCount(&count), "looking for a GPU");
    return count;
  }

  static Cuda of_rank(const Cuda& first, int rank) { return {(first.device + rank) % visible(), nullptr}; }

  static std::string address(const Cuda& backend) {
    char text[32] = {};
    gpu::check(cudaDeviceGetPCIBusId(text, sizeof text, backend.device), "asking for a GPU's address");
    return text;
  }

  class Seat {
   public:
    Seat(const Devices& devices, int rank)
        : backend_(devices.streams_.borrowed[static_cast<std::size_t>(rank)]), scope_(backend_.device) {
      devices.started_.pass_to(backend_);
    }
    /// Also after a failure, nothing that this rank has queued is left running.
    ~Seat() {
      if (cudaStreamSynchronize(backend_.stream) != cudaSuccess) cudaGetLastError();
    }

    Cuda backend() const { return backend_; }

   private:
    Cuda backend_;
    gpu::OnDevice scope_;
  };

 private:
  /// Streams are kept for the next team, since only the stream that had a block of the pool can use it again.
  struct Streams {
    struct Idle {
      std::mutex mutex;
      std::vector<Cuda> streams;
    };

    /// Never destroyed, since static arrays may outlive it.
    static Idle& idle() {
      static Idle* const instance = new Idle;
      return *instance;
    }

    void borrow(int device) {
      const std::lock_guard lock(idle().mutex);
      std::vector<Cuda>& streams = idle().streams;
      const auto found =
          std::find_if(streams.begin(), streams.end(), [&](const Cuda& b) { return b.device == device; });
      if (found != streams.end()) {
        borrowed.push_back(*found);
        streams.erase(found);
        return;
      }
      const gpu::OnDevice scope(device);
      cudaStream_t stream = nullptr;
      gpu::check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "making a stream");
      borrowed.push_back({device, stream});
    }

    Streams() = default;
    Streams(const Streams&) = delete;
    Streams& operator=(const Streams&) = delete;
    ~Streams() {
      const std::lock_guard lock(idle().mutex);
      idle().streams.insert(idle().streams.begin(), borrowed.begin(), borrowed.end());
    }

    std::vector<Cuda> borrowed;
  };

  /// Where two GPUs cannot be connected, CUDA takes their copies through the host by itself.
  static void connect(int device, int peer) {
    if (device == peer) return;
    const gpu::OnDevice scope(device);
    if (cudaDeviceEnablePeerAccess(peer, 0) != cudaSuccess) cudaGetLastError();
  }

  Signal started_;
  Streams streams_;
};

}  // namespace weft::detail
