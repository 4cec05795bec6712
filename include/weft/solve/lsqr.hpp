#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <utility>

#include "weft/solve/driver.hpp"
#include "weft/solve/judges.hpp"

namespace weft {

struct LsqrOptions {
  std::optional<double> rtol{};  ///< by default the square root of the epsilon of x
  double atol = 0;
  std::optional<std::int64_t> max_iterations{};  ///< by default ten for each unknown, and at least 1000
  Monitor monitor{};
};

namespace detail {

/// Paige and Saunders's (1982), on A M. If A is tall, it aims at the smaller of ‖r‖ and ‖b‖ ‖(A M)ᴴ r‖ / (‖A M‖ ‖r‖),
/// of which the second vanishes at a minimum that is not zero. That is also small if A is merely ill-conditioned, so
/// for any other shape only ‖r‖ counts, and such a minimum is a breakdown.
template <class Sys>
class Lsqr {
  using Real = typename Sys::Real;
  using Backend = typename Sys::Backend;
  using Vector = typename Sys::Vector;

 public:
  static constexpr bool iterations_are_alike = true;

  explicit Lsqr(const Sys& system)
      : system_(system),
        is_tall_(system.A.range().size() > system.x.size()),
        u(Access{}, {system.A.range().extents(), system.x.space().backend(), system.A.range().distribution()}) {
    for (Vector* vector : {&v, &w, &update}) *vector = system.work_vector();
  }

  auto& residual() { return u; }
  static std::int64_t cycle_length() { return never_restarts; }

  Real distance(Real r_norm, Real b_norm) {
    if (r_norm == 0 || !math::is_finite(r_norm)) return r_norm;
    r_norm_ = r_norm;
    b_norm_ = b_norm;
    u /= r_norm;
    fuse(into(v) = system_.adjoint_product(u), into(alpha) = norm(v), into(size) = maximum(size, alpha));
    const Real slope = alpha.value();
    if (!math::is_finite(slope)) return slope;
    if (!is_tall_) return r_norm;
    return slope == 0 ? 0 : math::min(r_norm, slope / size.value() * b_norm);
  }

  void start(Real scale, Real /*distance*/) {
    scale_ = scale;
    v /= where(alpha > 0, alpha, 1);
    w = v;
    update = value_t<Vector>{};
    diagonal = alpha;
    remainder = Real{1};
  }

  void queue(const Iteration<Real, Backend>& it) {
    it.fuse(into(u) = system_.A * system_.preconditioned(v) - alpha * u,         //
            into(beta) = norm(u),                                                //
            into(size) = maximum(size, elementwise(Hypotenuse{}, alpha, beta)),  //
            into(u) /= where(beta > 0, beta, 1));
    it.fuse(into(v) = system_.adjoint_product(u) - beta * v,          //
            into(alpha) = norm(v),                                    //
            into(pivot) = elementwise(Hypotenuse{}, diagonal, beta),  //
            into(c) = diagonal / pivot,                               //
            into(s) = beta / pivot,                                   //
            into(diagonal) = -c * alpha,                              //
            into(step) = c * remainder / pivot,                       //
            into(remainder) *= s,                                     //
            into(it.stop) = elementwise(JudgePivot<Real>{it.judge, Real{0}}, pivot, alpha));
    const Real ignored_slope = is_tall_ ? 0 : std::numeric_limits<Real>::infinity();
    const JudgeResidualAndRho<Real> judge{{it.judge, is_tall_ ? 0 : 16 * Sys::epsilon}};
    it.fuse(into(update) += step * w,             //
            into(v) /= alpha,                     //
            into(w) = v - s * alpha / pivot * w,  //
            into(it.estimate) = scale_ * minimum(r_norm_ * remainder, abs(diagonal) / size * b_norm_ + ignored_slope),
            into(it.stop) = elementwise(judge, it.estimate, diagonal / size * it.estimate));
  }

  void finish(std::int64_t /*iterations*/, Outcome /*outcome*/) {
    system_.x += r_norm_ * system_.preconditioned(update);
  }

 private:
  const Sys& system_;
  bool is_tall_;
  Real scale_ = 1, r_norm_ = 0, b_norm_ = 0;
  Vector u, v, w, update;
  Scalar<Real, Backend> alpha, beta, diagonal, pivot, c, s, step, remainder;
  Scalar<Real, Backend> size;  ///< at most the norm of A M
};

template <>
inline constexpr bool takes_rectangles<Lsqr> = true;

}  // namespace detail

/// Minimises ‖b − Ax‖ for an `A` of any shape that has an adjoint. `x` is the starting guess and the solution.
template <LinearOperator Op, detail::ArrayExpression Rhs, detail::Dense X,
          detail::Preconditioner M = detail::NoPreconditioner>
SolveResult lsqr(const Op& A, Rhs&& b, X&& x, const LsqrOptions& options = {}, const M& preconditioner = {}) {
  return detail::solve<detail::Lsqr>("lsqr", A, std::forward<Rhs>(b), std::forward<X>(x), detail::Limits::of(options),
                                     preconditioner);
}

template <LinearOperator Op, detail::ArrayExpression Rhs, detail::Dense X, LinearOperator M>
SolveResult lsqr(const Op& A, Rhs&& b, X&& x, const M& preconditioner) {
  return lsqr(A, std::forward<Rhs>(b), std::forward<X>(x), {}, preconditioner);
}

}  // namespace weft
