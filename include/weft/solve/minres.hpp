#pragma once

#include <cstdint>
#include <optional>
#include <utility>

#include "weft/solve/driver.hpp"
#include "weft/solve/judges.hpp"

namespace weft {

struct MinresOptions {
  std::optional<double> rtol{};  ///< by default the square root of the epsilon of x
  double atol = 0;
  std::optional<std::int64_t> max_iterations{};  ///< by default ten for each unknown, and at least 1000
  Monitor monitor{};
};

namespace detail {

/// A definite preconditioner gives all vectors a square of one sign.
template <class Real>
struct JudgeSquare : Judge<Real> {
  WEFT_FN std::int32_t operator()(Real square, Real first_square, std::int32_t otherwise) const {
    const bool is_definite = first_square != 0 && (square == 0 || (square > 0) == (first_square > 0));
    return is_definite ? otherwise : this->before_update(Outcome::indefinite);
  }
};

/// Paige and Saunders's (1975). The Lanczos vectors u have the length one in the norm of M, and z is M u. That is also
/// the norm which the method minimises, so with a preconditioner the residual is carried along to be measured.
template <class Sys>
class Minres {
  using Real = typename Sys::Real;
  using Backend = typename Sys::Backend;
  using Vector = typename Sys::Vector;
  static constexpr bool has_m = Sys::is_preconditioned;

 public:
  static constexpr bool iterations_are_alike = false;

  explicit Minres(const Sys& system) : system_(system) {
    for (Vector* vector : {u, u + 1, w, w + 1}) *vector = system.work_vector();
    for (Vector* vector : {z, z + 1, &r}) *vector = has_m ? system.work_vector() : Vector();
  }

  auto& residual() { return u[0]; }
  static std::int64_t cycle_length() { return never_restarts; }

  void start(Real scale, Real norm) {
    unscale_ = 1 / scale;
    u[0] *= scale;
    for (Vector* vector : {u + 1, w, w + 1}) *vector = value_t<Vector>{};
    if constexpr (has_m) {
      r = u[0];
      fuse(into(z[0]) = system_.M * r, into(first_square) = real_dot(r, z[0]));
      fuse(into(remainder) = sqrt(abs(first_square)), into(sign) = where(first_square < 0, Real{-1}, Real{1}));
      z[0] /= sign * remainder;
    } else {
      remainder = scale * norm;
    }
    u[0] /= remainder;
    beta = s = next_above = next_far_above = Real{0};
    c = Real{-1};
  }

  void queue(const Iteration<Real, Backend>& it) {
    const auto now = static_cast<int>(it.index % 2), next = 1 - now;
    const Vector& direction = has_m ? z[now] : u[now];
    it.fuse(into(u[next]) = system_.A * direction - beta * u[next], into(alpha) = real_dot(direction, u[next]));
    const auto rotate = [&](const auto& finish_judging, const auto&... measure) {
      it.fuse(into(u[next]) -= alpha * u[now], measure...,           //
              into(far_above) = next_far_above,                      //
              into(above) = c * next_above + s * alpha,              //
              into(alpha) = s * next_above - c * alpha,              //
              into(next_far_above) = s * beta,                       //
              into(next_above) = -c * beta,                          //
              into(pivot) = elementwise(Hypotenuse{}, alpha, beta),  //
              into(c) = alpha / pivot,                               //
              into(s) = beta / pivot,                                //
              into(step) = c * remainder,                            //
              into(remainder) *= s,                                  //
              into(it.stop) = elementwise(JudgePivot<Real>{it.judge, Sys::epsilon}, pivot, abs(above) + abs(far_above)),
              finish_judging);
    };
    const auto advance = [&](const auto&... measure) {
      it.fuse(into(w[now]) = (direction - above * w[next] - far_above * w[now]) / pivot,
              into(system_.x) += unscale_ * (step * w[now]), measure...,
              into(it.stop) = elementwise(it.judge, it.estimate));
    };
    if constexpr (has_m) {
      rotate(into(it.stop) = elementwise(JudgeSquare<Real>{it.judge}, square, first_square, it.stop),
             into(z[next]) = system_.M * u[next], into(square) = real_dot(u[next], z[next]),
             into(beta) = sqrt(abs(square)));
      advance(into(r) = s * s * r - step / pivot * u[next], into(u[next]) /= beta, into(z[next]) /= sign * beta,
              into(square) = real_dot(r, r), into(it.estimate) = sqrt(square));
    } else {
      rotate(NoStatement{}, into(beta) = norm(u[next]));
      advance(into(u[next]) /= beta, into(it.estimate) = remainder);
    }
  }

  void finish(std::int64_t /*iterations*/, Outcome /*outcome*/) {}

 private:
  const Sys& system_;
  Real unscale_ = 1;
  Vector u[2], z[2], w[2], r;
  Scalar<Real, Backend> alpha, beta, square, first_square, sign, c, s, step, remainder;
  Scalar<Real, Backend> pivot, above, far_above, next_above, next_far_above;  ///< of the rotated tridiagonal matrix
};

}  // namespace detail

/// The minimal residual method, for a Hermitian `A`, definite or not, and a definite preconditioner. `x` is the
/// starting guess and the solution.
template <LinearOperator Op, detail::ArrayExpression Rhs, detail::Dense X,
          detail::Preconditioner M = detail::NoPreconditioner>
SolveResult minres(const Op& A, Rhs&& b, X&& x, const MinresOptions& options = {}, const M& preconditioner = {}) {
  return detail::solve<detail::Minres>("minres", A, std::forward<Rhs>(b), std::forward<X>(x),
                                       detail::Limits::of(options), preconditioner);
}

template <LinearOperator Op, detail::ArrayExpression Rhs, detail::Dense X, LinearOperator M>
SolveResult minres(const Op& A, Rhs&& b, X&& x, const M& preconditioner) {
  return minres(A, std::forward<Rhs>(b), std::forward<X>(x), {}, preconditioner);
}

}  // namespace weft
