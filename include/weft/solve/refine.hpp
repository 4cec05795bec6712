#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <optional>
#include <utility>

#include "weft/solve/driver.hpp"

namespace weft {

struct RefineOptions {
  std::optional<double> rtol{};  ///< by default the square root of the epsilon of x
  double atol = 0;
  std::optional<std::int64_t> max_iterations{};  ///< inner solves; by default 100
  Monitor monitor{};
};

namespace detail {

/// Each cycle is one inner solve, for the residual scaled to the length one.
template <class Low>
struct Refinement {
  template <class Sys>
  class Method {
    using Real = typename Sys::Real;
    using Backend = typename Sys::Backend;
    using Vector = typename Sys::Vector;
    using LowVector = Array<host_t<complex_if<Low, typename Sys::T>>, 1, Backend, typename Vector::distribution_type>;

   public:
    static constexpr bool iterations_are_alike = false;

    template <class Inner>
    Method(const Sys& system, const Inner* inner)
        : system_(system),
          inner_([inner](const LowVector& rhs, LowVector& solution) { (void)(*inner)(rhs, solution); }),
          r(system.work_vector()),
          update(system.work_vector()),
          low_r(system.x.space()),
          low_update(system.x.space()) {}

    auto& residual() { return r; }
    static std::int64_t cycle_length() { return 1; }

    void start(Real scale, Real /*norm*/) {
      unscale_ = 1 / scale;
      fuse(into(r) *= scale, into(low_r) = cast<value_t<LowVector>>(r), into(low_update) = Low{0});
      inner_(low_r, low_update);
    }

    void queue(const Iteration<Real, Backend>& it) {
      it.fuse(into(update) = cast<host_t<typename Sys::T>>(low_update),
              into(it.estimate) = norm(r - system_.A * update), into(it.stop) = elementwise(it.judge, it.estimate));
    }

    void finish(std::int64_t /*iterations*/, Outcome outcome) {
      if (outcome != Outcome::not_finite) system_.x += unscale_ * update;
    }

   private:
    const Sys& system_;
    std::function<void(const LowVector&, LowVector&)> inner_;
    Real unscale_ = 1;
    Vector r, update;
    LowVector low_r, low_update;
  };
};

}  // namespace detail

/// Iterative refinement: `inner(r, d)` solves A d = r roughly, for vectors whose real type is `Low`, and `x` gets the
/// accuracy of its own type.
template <detail::RealFloating Low = float, LinearOperator Op, detail::ArrayExpression Rhs, detail::Dense X,
          class Inner>
SolveResult refine(const Op& A, Rhs&& b, X&& x, const RefineOptions& options, const Inner& inner) {
  const detail::Limits limits{options.rtol, options.atol, options.max_iterations.value_or(100), options.monitor};
  return detail::solve<detail::Refinement<Low>::template Method>("refine", A, std::forward<Rhs>(b), std::forward<X>(x),
                                                                 limits, detail::NoPreconditioner{}, &inner);
}

template <detail::RealFloating Low = float, LinearOperator Op, detail::ArrayExpression Rhs, detail::Dense X,
          class Inner>
SolveResult refine(const Op& A, Rhs&& b, X&& x, const Inner& inner) {
  return refine<Low>(A, std::forward<Rhs>(b), std::forward<X>(x), {}, inner);
}

}  // namespace weft
