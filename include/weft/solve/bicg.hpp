#pragma once

#include <cstdint>
#include <optional>
#include <utility>

#include "weft/solve/driver.hpp"
#include "weft/solve/judges.hpp"

namespace weft {

struct BicgOptions {
  std::optional<double> rtol{};  ///< by default the square root of the epsilon of x
  double atol = 0;
  std::optional<std::int64_t> max_iterations{};  ///< by default ten for each unknown, and at least 1000
  Monitor monitor{};
};

namespace detail {

/// Preconditioned on the right.
template <class Sys>
class Bicg {
  using Real = typename Sys::Real;
  using Backend = typename Sys::Backend;
  using Vector = typename Sys::Vector;
  static constexpr bool stores_y = Sys::is_preconditioned;
  static constexpr Real noise = Sys::epsilon * Sys::epsilon;

 public:
  static constexpr bool iterations_are_alike = true;

  explicit Bicg(const Sys& system) : system_(system) {
    for (Vector* vector : {&r, &shadow_r, &p, &shadow_p, &q}) *vector = system.work_vector();
    if (stores_y) y = system.work_vector();
  }

  auto& residual() { return r; }
  static std::int64_t cycle_length() { return never_restarts; }

  void start(Real scale, Real norm) {
    unscale_ = 1 / scale;
    r *= scale;
    shadow_r = r;
    p = value_t<Vector>{};
    shadow_p = value_t<Vector>{};
    beta = Real{0};
    rho = (scale * norm) * (scale * norm);
  }

  void queue(const Iteration<Real, Backend>& it) {
    const JudgeDivisor<Real, false> judge_divisor{it.judge, noise};
    const JudgeResidualAndRho<Real> judge_rho{{it.judge, noise}};
    it.fuse(into(p) = r + beta * p,                              //
            into(shadow_p) = shadow_r + conj(beta) * shadow_p,   //
            store_y(p),                                          //
            into(q) = system_.A * y_of(p),                       //
            into(product) = dot(shadow_p, q),                    //
            into(length) = norm(q),                              //
            into(shadow_length) = real_dot(shadow_p, shadow_p),  //
            into(it.stop) = elementwise(judge_divisor, product, length * sqrt(shadow_length)),
            into(alpha) = rho / product);
    it.fuse(into(shadow_r) -= conj(alpha) * system_.adjoint_product(shadow_p),
            into(system_.x) += unscale_ * (alpha * y_of(p)),     //
            into(r) -= alpha * q,                                //
            into(length) = real_dot(r, r),                       //
            into(shadow_length) = real_dot(shadow_r, shadow_r),  //
            into(product) = dot(shadow_r, r),                    //
            into(it.estimate) = sqrt(length),                    //
            into(it.stop) = elementwise(judge_rho, it.estimate, product, sqrt(shadow_length)),
            into(beta) = product / rho,  //
            into(rho) = product);
  }

  void finish(std::int64_t /*iterations*/, Outcome /*outcome*/) {}

 private:
  auto store_y(const Vector& from) { return system_.template precondition<stores_y>(y, from); }
  auto y_of(const Vector& from) const { return system_.template preconditioned<stores_y>(y, from); }

  const Sys& system_;
  Real unscale_ = 1;
  Vector r, shadow_r, p, shadow_p, q, y;
  scalar_t<Vector> alpha, beta, rho, product;
  Scalar<Real, Backend> length, shadow_length;
};

}  // namespace detail

/// Biconjugate gradients, for a square `A` and a preconditioner that have adjoints. `x` is the starting guess and the
/// solution.
template <LinearOperator Op, detail::ArrayExpression Rhs, detail::Dense X,
          detail::Preconditioner M = detail::NoPreconditioner>
SolveResult bicg(const Op& A, Rhs&& b, X&& x, const BicgOptions& options = {}, const M& preconditioner = {}) {
  return detail::solve<detail::Bicg>("bicg", A, std::forward<Rhs>(b), std::forward<X>(x), detail::Limits::of(options),
                                     preconditioner);
}

template <LinearOperator Op, detail::ArrayExpression Rhs, detail::Dense X, LinearOperator M>
SolveResult bicg(const Op& A, Rhs&& b, X&& x, const M& preconditioner) {
  return bicg(A, std::forward<Rhs>(b), std::forward<X>(x), {}, preconditioner);
}

}  // namespace weft
