#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

#include "weft/backend/copy_queues.hpp"
#include "weft/backend/cuda/policy.cuh"
#include "weft/backend/host/mapped_pages.hpp"

namespace weft::detail {

template <>
class DeviceQueues<Cuda> final : public CopyQueues {
 public:
  static Pool& pool(const Cuda& b) { return gpu::device_state(b.device).memory; }

  static DeviceMemory memory(const Cuda& b) {
    const gpu::OnDevice scope(b.device);
    std::size_t free = 0, total = 0;
    gpu::check(cudaMemGetInfo(&free, &total), "asking about a GPU's memory");
    return {static_cast<std::int64_t>(free), static_cast<std::int64_t>(total)};
  }

  explicit DeviceQueues(const Cuda& backend) : backend_(backend), in_(make_stream()), out_(make_stream()) {}

  void adopt_thread() noexcept override {
    cudaSetDevice(backend_.device);  // a failure shows in the next call
    // Otherwise this thread's waits would end a capture in any other.
    cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
    cudaThreadExchangeStreamCaptureMode(&mode);
  }

  void look_for_failures() override {
    if (gpu::watchdog != nullptr) gpu::watchdog();
  }

  void copy(Queue queue, void* to, const void* from, std::int64_t bytes) override {
    const gpu::OnDevice scope(backend_.device);
    gpu::check(cudaMemcpyAsync(to, from, static_cast<std::size_t>(bytes), cudaMemcpyDefault, stream(queue)), "copying");
  }

  void pin(Block& block) noexcept override {
    if (cudaHostRegister(block.data, block.bytes, cudaHostRegisterPortable) == cudaSuccess) {
      block.free = unpin_and_unmap;
    } else {
      cudaGetLastError();
    }
  }

  Event make_event(bool is_timed) override {
    const gpu::OnDevice scope(backend_.device);
    const unsigned flags = is_timed ? cudaEventDefault : cudaEventDisableTiming | cudaEventBlockingSync;
    cudaEvent_t event = nullptr;
    gpu::check(cudaEventCreateWithFlags(&event, flags), "making an event");
    OwnedEvent owned(event, cudaEventDestroy);
    const std::lock_guard lock(mutex_);
    events_.push_back(std::move(owned));
    return reinterpret_cast<Event>(event);
  }

  void record(Event event, Queue queue) override {
    const gpu::OnDevice scope(backend_.device);
    if (queue == Queue::compute && gpu::Capture(backend_.stream).active) {
      fail({"data cannot be streamed while its stream is being captured into a graph"});
    }
    gpu::check(cudaEventRecord(native(event), stream(queue)), "ordering a copy");
  }

  void order(Event event, Queue queue) override {
    const gpu::OnDevice scope(backend_.device);
    gpu::check(cudaStreamWaitEvent(stream(queue), native(event)), "ordering a copy");
  }

  bool has_passed(Event event) override {
    const cudaError_t status = cudaEventQuery(native(event));
    if (status != cudaErrorNotReady) gpu::check(status, "running earlier work");
    return status == cudaSuccess;
  }

  void wait_for(Event event) override {
    if (gpu::watchdog != nullptr) return gpu::poll([event] { return cudaEventQuery(native(event)); });
    gpu::check(cudaEventSynchronize(native(event)), "running earlier work");
  }

  double seconds_between(Event first, Event second) override {
    float milliseconds = 0;
    gpu::check(cudaEventElapsedTime(&milliseconds, native(first), native(second)), "timing a wait");
    return milliseconds / 1e3;
  }

 private:
  using OwnedStream = std::unique_ptr<CUstream_st, cudaError_t (*)(cudaStream_t)>;
  using OwnedEvent = std::unique_ptr<CUevent_st, cudaError_t (*)(cudaEvent_t)>;

  static cudaEvent_t native(Event event) { return reinterpret_cast<cudaEvent_t>(event); }

  static void unpin_and_unmap(void* data, std::size_t bytes) {
    const gpu::OutsideCapture scope;
    if (cudaHostUnregister(data) != cudaSuccess) cudaGetLastError();
    host::unmap_pages(data, bytes);
  }

  OwnedStream make_stream() const {
    const gpu::OnDevice scope(backend_.device);
    cudaStream_t made = nullptr;
    gpu::check(cudaStreamCreateWithFlags(&made, cudaStreamNonBlocking), "making a stream");
    return {made, cudaStreamDestroy};
  }

  cudaStream_t stream(Queue queue) const {
    return queue == Queue::in ? in_.get() : queue == Queue::out ? out_.get() : backend_.stream;
  }

  Cuda backend_;
  OwnedStream in_, out_;
  std::mutex mutex_;
  std::vector<OwnedEvent> events_;
};

}  // namespace weft::detail
