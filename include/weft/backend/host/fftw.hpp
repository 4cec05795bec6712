#pragma once

#include <fftw3.h>

#include <cstdint>
#include <mutex>

#include "weft/backend/fourier.hpp"
#include "weft/backend/plan_cache.hpp"
#include "weft/core/error.hpp"

/// FFTW's plans, with exceptions and a lock.
namespace weft::detail::host {

template <class Real>
struct Fftw;

#define WEFT_FFTW_NAMES(Real, prefix)                                    \
  template <>                                                            \
  struct Fftw<Real> {                                                    \
    using Plan = prefix##_plan;                                          \
    using Pair = prefix##_complex;                                       \
    static constexpr auto start_threads = prefix##_init_threads;         \
    static constexpr auto threads = prefix##_planner_nthreads;           \
    static constexpr auto use_threads = prefix##_plan_with_nthreads;     \
    static constexpr auto plan_complex = prefix##_plan_guru64_dft;       \
    static constexpr auto plan_from_real = prefix##_plan_guru64_dft_r2c; \
    static constexpr auto plan_to_real = prefix##_plan_guru64_dft_c2r;   \
    static constexpr auto run_complex = prefix##_execute_dft;            \
    static constexpr auto run_from_real = prefix##_execute_dft_r2c;      \
    static constexpr auto run_to_real = prefix##_execute_dft_c2r;        \
    static constexpr auto destroy = prefix##_destroy_plan;               \
  };
WEFT_FFTW_NAMES(float, fftwf)
WEFT_FFTW_NAMES(double, fftw)
#undef WEFT_FFTW_NAMES

/// FFTW runs plans on any number of threads at once, but makes and destroys them on one at a time.
inline std::mutex fftw_planner;

struct FftwKey {
  Transform transform;
  bool is_in_place;
  int threads;

  friend bool operator==(const FftwKey&, const FftwKey&) = default;
};

template <class Real>
class FftwPlan {
  using Library = Fftw<Real>;
  using Pair = typename Library::Pair;
  using Kind = Transform::Kind;

 public:
  /// FFTW_ESTIMATE times nothing, so it touches neither array and makes the same plan in every run.
  WEFT_COLD FftwPlan(const FftwKey& key, void* in, void* out) : kind_(key.transform.kind) {
    const Transform& transform = key.transform;
    fftw_iodim64 axes[Transform::most_lengths];
    std::int64_t pitch_in = transform.inner, pitch_out = transform.inner;
    for (int a = transform.axes - 1; a >= 0; --a) {
      axes[a] = {transform.lengths[a], pitch_in, pitch_out};
      pitch_in *= transform.length_in(a);
      pitch_out *= transform.length_out(a);
    }
    const fftw_iodim64 batch[] = {{transform.outer, pitch_in, pitch_out}, {transform.inner, 1, 1}};

    const std::lock_guard lock(fftw_planner);
    if (Library::start_threads() == 0) fail({"FFTW cannot start its threads"});
    const int applications_threads = Library::threads();
    Library::use_threads(key.threads);
    if (kind_ == Kind::from_real) {
      plan_ = Library::plan_from_real(transform.axes, axes, 2, batch, reals(in), pairs(out), FFTW_ESTIMATE);
    } else if (kind_ == Kind::to_real) {
      plan_ = Library::plan_to_real(transform.axes, axes, 2, batch, pairs(in), reals(out), FFTW_ESTIMATE);
    } else {
      plan_ = Library::plan_complex(transform.axes, axes, 2, batch, pairs(in), pairs(out),
                                    kind_ == Kind::forward ? FFTW_FORWARD : FFTW_BACKWARD, FFTW_ESTIMATE);
    }
    Library::use_threads(applications_threads);
    if (plan_ == nullptr)
      fail<DeviceFailure>({"FFTW has no plan for a transform of ", transform.points_in(), " points"});
  }
  FftwPlan(const FftwPlan&) = delete;
  FftwPlan& operator=(const FftwPlan&) = delete;
  ~FftwPlan() {
    const std::lock_guard lock(fftw_planner);
    Library::destroy(plan_);
  }

  static bool is_pinned() { return false; }

  void run(void* in, void* out) const {
    if (kind_ == Kind::from_real) return Library::run_from_real(plan_, reals(in), pairs(out));
    if (kind_ == Kind::to_real) return Library::run_to_real(plan_, pairs(in), reals(out));
    Library::run_complex(plan_, pairs(in), pairs(out));
  }

 private:
  static Real* reals(void* data) { return static_cast<Real*>(data); }
  static Pair* pairs(void* data) { return static_cast<Pair*>(data); }

  Kind kind_;
  typename Library::Plan plan_;
};

template <class Real>
using FftwPlans = PlanCache<FftwKey, FftwPlan<Real>>;

}  // namespace weft::detail::host
