#pragma once

#include <cstdint>
#include <optional>
#include <utility>

#include "weft/solve/driver.hpp"
#include "weft/solve/judges.hpp"

namespace weft {

struct CgsOptions {
  std::optional<double> rtol{};  ///< by default the square root of the epsilon of x
  double atol = 0;
  std::optional<std::int64_t> max_iterations{};  ///< by default ten for each unknown, and at least 1000
  Monitor monitor{};
};

namespace detail {

/// Preconditioned on the right.
template <class Sys>
class Cgs {
  using Real = typename Sys::Real;
  using Backend = typename Sys::Backend;
  using Vector = typename Sys::Vector;
  static constexpr bool stores_y = Sys::is_preconditioned;
  static constexpr Real noise = Sys::epsilon * Sys::epsilon;

 public:
  static constexpr bool iterations_are_alike = true;

  explicit Cgs(const Sys& system) : system_(system) {
    for (Vector* vector : {&r, &shadow, &p, &q, &u}) *vector = system.work_vector();
    if (stores_y) y = system.work_vector();
  }

  auto& residual() { return r; }
  static std::int64_t cycle_length() { return never_restarts; }

  void start(Real scale, Real norm) {
    unscale_ = 1 / scale;
    r *= scale;
    shadow = r;
    p = value_t<Vector>{};
    q = value_t<Vector>{};
    beta = Real{0};
    rho = (scale * norm) * (scale * norm);
  }

  /// Between the first product and the update, q holds A p.
  void queue(const Iteration<Real, Backend>& it) {
    it.fuse(into(u) = r + beta * q,               //
            into(p) = u + beta * (q + beta * p),  //
            store_y(p),                           //
            into(q) = system_.A * y_of(p),        //
            into(product) = dot(shadow, q),       //
            into(length) = norm(q),               //
            into(it.stop) = elementwise(JudgeDivisor<Real, false>{it.judge, Sys::epsilon}, product, length),
            into(alpha) = rho / product);
    it.fuse(into(q) = u - alpha * q,                          //
            into(u) += q,                                     //
            store_y(u),                                       //
            into(r) -= alpha * (system_.A * y_of(u)),         //
            into(system_.x) += unscale_ * (alpha * y_of(u)),  //
            into(length) = real_dot(r, r),                    //
            into(product) = dot(shadow, r),                   //
            into(it.estimate) = sqrt(length),                 //
            into(it.stop) = elementwise(JudgeResidualAndRho<Real>{{it.judge, noise}}, it.estimate, product),
            into(beta) = product / rho,  //
            into(rho) = product);
  }

  void finish(std::int64_t /*iterations*/, Outcome /*outcome*/) {}

 private:
  auto store_y(const Vector& from) { return system_.template precondition<stores_y>(y, from); }
  auto y_of(const Vector& from) const { return system_.template preconditioned<stores_y>(y, from); }

  const Sys& system_;
  Real unscale_ = 1;
  Vector r, shadow, p, q, u, y;
  scalar_t<Vector> alpha, beta, rho, product;
  Scalar<Real, Backend> length;
};

}  // namespace detail

/// Conjugate gradients squared, for any square `A`. `x` is the starting guess and the solution.
template <LinearOperator Op, detail::ArrayExpression Rhs, detail::Dense X,
          detail::Preconditioner M = detail::NoPreconditioner>
SolveResult cgs(const Op& A, Rhs&& b, X&& x, const CgsOptions& options = {}, const M& preconditioner = {}) {
  return detail::solve<detail::Cgs>("cgs", A, std::forward<Rhs>(b), std::forward<X>(x), detail::Limits::of(options),
                                    preconditioner);
}

template <LinearOperator Op, detail::ArrayExpression Rhs, detail::Dense X, LinearOperator M>
SolveResult cgs(const Op& A, Rhs&& b, X&& x, const M& preconditioner) {
  return cgs(A, std::forward<Rhs>(b), std::forward<X>(x), {}, preconditioner);
}

}  // namespace weft
