#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>

#include "weft/backend/cuda/algorithms.cuh"
#include "weft/backend/cuda/devices.cuh"
#include "weft/backend/cuda/groups.cuh"
#include "weft/backend/cuda/in_order.cuh"
#include "weft/backend/cuda/launch.cuh"
#include "weft/backend/cuda/matrix_product.cuh"
#include "weft/backend/cuda/recording.cuh"
#include "weft/backend/cuda/resident_launch.cuh"
#include "weft/backend/cuda/sampled_product.cuh"
#include "weft/backend/cuda/sort.cuh"
#include "weft/backend/cuda/tiled_copy.cuh"
#include "weft/backend/cuda/tiled_sums.cuh"
#include "weft/backend/cuda/triangular.cuh"
#include "weft/backend/cuda/vector_lists.cuh"

namespace weft::detail {

template <>
struct Engine<Cuda> {
  static constexpr bool is_device = true;
  using Recording = gpu::Recording;

  static Pool& pool() { return gpu::device_state(gpu::current_device()).memory; }
  static Block allocate(const Cuda& b, std::size_t bytes) { return gpu::allocate(b, bytes); }

  /// `source` is pageable, so CUDA has read it by the time this returns.
  static Block place(const Cuda& b, const void* source, std::size_t bytes) {
    const gpu::OnDevice scope(b.device);
    const gpu::Capture capture(b.stream);
    // A recorded copy would reset the value at each launch, and earlier nodes of the graph may write a reused block.
    const Block block = gpu::acquire(gpu::device_state(b.device).memory, b.stream, capture, bytes, !capture.active);
    const auto copy = [&](cudaStream_t stream) {
      return cudaMemcpyAsync(block.data, source, bytes, cudaMemcpyHostToDevice, stream);
    };
    const cudaError_t status = capture.active ? gpu::run_at_once(copy) : copy(b.stream);
    if (status != cudaSuccess) block.pool->release(block);
    gpu::check(status, "copying a scalar");
    return block;
  }

  static bool can_reach(const Cuda& b, const void* data) {
    const gpu::OnDevice scope(b.device);
    cudaPointerAttributes attributes{};
    gpu::check(cudaPointerGetAttributes(&attributes, data), "asking about a pointer");
    return attributes.type != cudaMemoryTypeUnregistered && attributes.devicePointer != nullptr;
  }

  static void copy(const Cuda& b, void* to, const void* from, std::size_t bytes) {
    if (bytes == 0) return;
    const gpu::OnDevice scope(b.device);
    gpu::check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, b.stream), "copying");
  }

  /// Waits, since the copy of pinned memory would otherwise still be under way when the caller changes it.
  static void upload(const Cuda& b, void* to, const void* from, std::size_t bytes) { download(b, to, from, bytes); }

  static void download(const Cuda& b, void* to, const void* from, std::size_t bytes) {
    if (bytes == 0) return;
    const gpu::OnDevice scope(b.device);
    gpu::refuse_under_capture(b.stream);
    if (gpu::watchdog != nullptr) gpu::wait_for(b.stream);  // a copy to pageable memory would wait unwatched
    copy(b, to, from, bytes);
    gpu::check(cudaStreamSynchronize(b.stream), "running earlier work");
  }

  template <class Pass>
  static void run(const Cuda& b, const Pass& pass, const Launch& launch) {
    gpu::run_pass(b, pass, launch);
  }

  template <class Passes, class Watched>
  static bool repeat(const Cuda& b, const Passes& passes, std::int64_t length, const Rounds<Watched>& rounds) {
    return gpu::repeat_passes(b, passes, length, rounds);
  }

  template <class F>
  static void for_each(const Cuda& b, std::int64_t count, std::int64_t /*cost*/, const F& f) {
    gpu::for_each(b, count, f);
  }

  template <class F>
  static void for_each_in_order(const Cuda& b, std::int64_t count, const F& f) {
    gpu::for_each_in_order(b, count, f);
  }

  template <class T>
  static void exclusive_scan(const Cuda& b, T* data, std::int64_t count) {
    gpu::exclusive_scan(b, data, count);
  }

  template <class Group>
  static void fold_groups(const Cuda& b, std::int64_t count, std::int64_t length, const Group& f) {
    gpu::fold_groups(b, count, length, f);
  }

  template <class Index>
  static void sort_entries(const Cuda& b, const Positions<Index>& at, std::int64_t* starts, Index* columns,
                           std::int64_t* order) {
    gpu::sort_entries(b, at, starts, columns, order);
  }

  template <class Index>
  static void count_product_rows(const Cuda& b, const RowIndices<Index>& left, const RowIndices<Index>& right,
                                 std::int64_t* counts) {
    gpu::count_product_rows(b, left, right, counts);
  }

  template <class T, class Index>
  static void multiply_matrices(const Cuda& b, const MatrixProduct<T, Index>& product) {
    gpu::multiply_matrices(b, product);
  }

  template <class Product>
  static void sample_products(const Cuda& b, const Product& product) {
    gpu::sample_products(b, product);
  }

  template <class T, class S>
  static void inner_products(const Cuda& b, const InnerProducts<T, S>& work) {
    gpu::inner_products(b, work);
  }

  template <class T, class S>
  static void combine(const Cuda& b, const Combinations<T, S>& work) {
    gpu::combine(b, work);
  }

  /// A template, so that only a file that uses its kernels compiles them.
  template <std::same_as<WordCopy> Copy>
  static void copy_tiles(const Cuda& b, const Copy& copy) {
    gpu::copy_tiles(b, copy);
  }

  template <class T, class S, class SC>
  static void sum_tiles(const Cuda& b, const ShortSums<T, S, SC>& sums) {
    gpu::sum_tiles(b, sums);
  }

  template <class T, class Index>
  using TriangularSolver = gpu::TriangularSolver<T, Index>;

  static bool is_recording(const Cuda& b) {
    const gpu::OnDevice scope(b.device);
    return gpu::diversion != nullptr || gpu::Capture(b.stream).active;
  }

  static void order(const Cuda& first, const Cuda& second) {
    if (first.device != second.device) {
      fail({"the operands are on GPUs ", first.device, " and ", second.device, "; copy one of them explicitly"});
    }
    const gpu::OnDevice scope(first.device);
    if (gpu::Capture(first.stream).active != gpu::Capture(second.stream).active) {
      fail({"one operand's stream is being captured into a graph and another's is not; make all with one Cuda"});
    }
    cudaEvent_t event = nullptr;
    gpu::check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "ordering two streams");
    cudaError_t status = cudaEventRecord(event, first.stream);
    if (status == cudaSuccess) status = cudaStreamWaitEvent(second.stream, event);
    cudaEventDestroy(event);
    gpu::check(status, "ordering two streams");
  }
};

}  // namespace weft::detail
