#pragma once

#include <cufftXt.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <type_traits>

#include "weft/backend/cuda/engine.cuh"
#include "weft/backend/fourier.hpp"
#include "weft/backend/plan_cache.hpp"

/// Transforms on a GPU, by cuFFT. All of it is a template, so that only a program that transforms needs that library.
namespace weft::detail {
namespace gpu {

struct CufftKey {
  Transform transform;  ///< whose `outer` or `inner` is 1, since cuFFT has one loop around its transforms
  int device;

  friend bool operator==(const CufftKey&, const CufftKey&) = default;
};

template <class Real>
class CufftPlan {
  using Kind = Transform::Kind;

 public:
  WEFT_COLD CufftPlan(const CufftKey& key, const Capture& capture) {
    if (capture.active) {
      fail({"cuFFT cannot plan while a stream is being captured into a graph; make the same call once before"});
    }
    const Transform& transform = key.transform;
    long long lengths[Transform::most_lengths], in[Transform::most_lengths], out[Transform::most_lengths];
    for (int a = 0; a < transform.axes; ++a) {
      lengths[a] = transform.lengths[a];
      in[a] = transform.length_in(a);
      out[a] = transform.length_out(a);
    }
    const bool is_packed = transform.inner == 1;
    const OutsideCapture scope;
    check(cufftCreate(&handle_));
    cufftResult status = cufftSetAutoAllocation(handle_, 0);
    if (status == CUFFT_SUCCESS) {
      status = cufftMakePlanMany64(handle_, transform.axes, lengths, is_packed ? nullptr : in, transform.inner,
                                   is_packed ? transform.points_in() : 1, is_packed ? nullptr : out, transform.inner,
                                   is_packed ? transform.points_out() : 1, type_of(transform.kind),
                                   transform.outer * transform.inner, &work_bytes_);
    }
    if (status != CUFFT_SUCCESS) cufftDestroy(handle_);
    check(status);
  }
  CufftPlan(const CufftPlan&) = delete;
  CufftPlan& operator=(const CufftPlan&) = delete;
  ~CufftPlan() {
    const OutsideCapture scope;
    cufftDestroy(handle_);
  }

  bool is_pinned() const { return pin_.use_count() > 1; }

  /// A plan serves all streams, each with a work area of its own.
  void run(const Cuda& backend, const Capture& capture, Kind kind, const void* in, void* out) {
    const Buffer<std::byte> work(backend, static_cast<std::int64_t>(work_bytes_));
    if (capture.active) attach_to_graph(capture.graph, pin_);  // its kernels read the plan's tables
    const std::lock_guard lock(mutex_);
    check(cufftSetStream(handle_, backend.stream));
    if (work_bytes_ > 0) check(cufftSetWorkArea(handle_, work.data()));
    const bool is_forward = kind == Kind::forward || kind == Kind::from_real;
    check(cufftXtExec(handle_, const_cast<void*>(in), out, is_forward ? CUFFT_FORWARD : CUFFT_INVERSE));
  }

 private:
  static cufftType type_of(Kind kind) {
    constexpr bool is_single = std::is_same_v<Real, float>;
    if (kind == Kind::from_real) return is_single ? CUFFT_R2C : CUFFT_D2Z;
    if (kind == Kind::to_real) return is_single ? CUFFT_C2R : CUFFT_Z2D;
    return is_single ? CUFFT_C2C : CUFFT_Z2Z;
  }

  static void check(cufftResult status) {
    if (status == CUFFT_SUCCESS) return;
    cudaGetLastError();
    if (status == CUFFT_ALLOC_FAILED) fail<OutOfMemory>({"out of GPU memory while planning a Fourier transform"});
    fail<DeviceFailure>({"cuFFT failed with the status ", static_cast<int>(status)});
  }

  cufftHandle handle_ = 0;
  std::size_t work_bytes_ = 0;
  std::mutex mutex_;
  std::shared_ptr<void> pin_ = std::make_shared<char>();
};

/// From the shape (first, second, inner) to (second, first, inner).
template <class Real>
struct SwapOuterAxes {
  const Real* from;
  Real* to;
  std::int64_t first, second, inner;

  __device__ void operator()(std::int64_t i) const {
    const std::int64_t line = i / inner;
    to[(line % second * first + line / second) * inner + i % inner] = from[i];
  }
};

}  // namespace gpu

template <>
struct Fourier<Cuda> {
  template <class Real>
  using Plans = PlanCache<gpu::CufftKey, gpu::CufftPlan<Real>>;

  static constexpr std::int64_t longest_tile = 2048;
  static constexpr double terms_per_entry = 80;
  static std::int64_t batch_entries(const Cuda&) { return 4 * longest_tile * longest_tile; }

  template <class Real>
  static void run(const Cuda& b, const Transform& transform, const void* in, void* out) {
    if (transform.outer > 1 && transform.inner > 1) {
      return run_between<Real>(b, transform, static_cast<const Real*>(in), static_cast<Real*>(out));
    }
    const gpu::OnDevice scope(b.device);
    const gpu::Capture capture(b.stream);
    Plans<Real>::instance().get({transform, b.device}, capture)->run(b, capture, transform.kind, in, out);
  }

 private:
  /// Along axes that have others on both sides: slab by slab if each fills the GPU, and otherwise as the first axes.
  template <class Real>
  static void run_between(const Cuda& b, const Transform& transform, const Real* in, Real* out) {
    constexpr std::int64_t large_slab = std::int64_t{1} << 20;
    const std::int64_t outer = transform.outer, points_in = transform.points_in(), points_out = transform.points_out();
    const std::int64_t inner_in = transform.inner * (transform.kind == Transform::Kind::from_real ? 1 : 2);
    const std::int64_t inner_out = transform.inner * (transform.kind == Transform::Kind::to_real ? 1 : 2);
    const std::int64_t slab_in = points_in * inner_in, slab_out = points_out * inner_out;
    Transform leading = transform;
    leading.outer = 1;
    // cuFFT wants even real data aligned like complex numbers.
    if (slab_in >= large_slab && slab_in % 2 == 0 && slab_out % 2 == 0) {
      for (std::int64_t k = 0; k < outer; ++k) run<Real>(b, leading, in + k * slab_in, out + k * slab_out);
      return;
    }
    leading.inner *= outer;
    const Buffer<Real> before(b, outer * slab_in), after(b, transform.is_real() ? outer * slab_out : 0);
    Real* const transformed = transform.is_real() ? after.data() : before.data();
    gpu::for_each(b, outer * slab_in, gpu::SwapOuterAxes<Real>{in, before.data(), outer, points_in, inner_in});
    run<Real>(b, leading, before.data(), transformed);
    gpu::for_each(b, outer * slab_out, gpu::SwapOuterAxes<Real>{transformed, out, points_out, outer, inner_out});
  }
};

}  // namespace weft::detail
