#pragma once

#include <cstdint>
#include <optional>
#include <utility>

#include "weft/solve/driver.hpp"
#include "weft/solve/judges.hpp"

namespace weft {

struct BicgstabOptions {
  std::optional<double> rtol{};  ///< by default the square root of the epsilon of x
  double atol = 0;
  std::optional<std::int64_t> max_iterations{};  ///< by default ten for each unknown, and at least 1000
  Monitor monitor{};
};

namespace detail {

/// Preconditioned on the right. r holds the s of the literature between the two halves of an iteration.
template <class Sys>
class Bicgstab {
  using Real = typename Sys::Real;
  using Backend = typename Sys::Backend;
  using Vector = typename Sys::Vector;
  static constexpr bool stores_y = Sys::is_preconditioned;
  static constexpr Real noise = Sys::epsilon * Sys::epsilon;

 public:
  static constexpr bool iterations_are_alike = true;

  explicit Bicgstab(const Sys& system)
      : system_(system),
        r(system.work_vector()),
        shadow(system.work_vector()),
        p(system.work_vector()),
        v(system.work_vector()),
        t(system.work_vector()),
        y(stores_y ? system.work_vector() : Vector()) {}

  auto& residual() { return r; }
  static std::int64_t cycle_length() { return never_restarts; }

  void start(Real scale, Real norm) {
    unscale_ = 1 / scale;
    r *= scale;
    shadow = r;
    p = value_t<Vector>{};
    v = value_t<Vector>{};
    beta = omega = Real{0};
    rho = (scale * norm) * (scale * norm);
  }

  void queue(const Iteration<Real, Backend>& it) {
    it.fuse(into(p) = r + beta * (p - omega * v),  //
            store_y(p),                            //
            into(v) = system_.A * y_of(p),         //
            into(product) = dot(shadow, v),        //
            into(length) = norm(v),                //
            into(it.stop) = elementwise(JudgeDivisor<Real, false>{it.judge, Sys::epsilon}, product, length),
            into(alpha) = rho / product);
    it.fuse(into(system_.x) += unscale_ * (alpha * y_of(p)),  //
            into(r) -= alpha * v,                             //
            into(length) = real_dot(r, r),                    //
            into(it.estimate) = sqrt(length),                 //
            into(it.stop) = elementwise(it.judge, it.estimate), store_y(r));
    // The square of the norm of t could leave the range of numbers, since t has the scale of A.
    it.fuse(
        into(t) = system_.A * y_of(r),  //
        into(product) = dot(t, r),      //
        into(length) = norm(t),         //
        into(it.stop) = elementwise(JudgeDivisor<Real, true>{it.judge, Sys::epsilon}, product / it.estimate, length),
        into(omega) = product / length / length);
    it.fuse(into(system_.x) += unscale_ * (omega * y_of(r)),  //
            into(r) -= omega * t,                             //
            into(length) = real_dot(r, r),                    //
            into(product) = dot(shadow, r),                   //
            into(it.estimate) = sqrt(length),                 //
            into(it.stop) = elementwise(JudgeResidualAndRho<Real>{{it.judge, noise}}, it.estimate, product),
            into(beta) = product / rho * (alpha / omega),  //
            into(rho) = product);
  }

  void finish(std::int64_t /*iterations*/, Outcome /*outcome*/) {}

 private:
  auto store_y(const Vector& from) { return system_.template precondition<stores_y>(y, from); }
  auto y_of(const Vector& from) const { return system_.template preconditioned<stores_y>(y, from); }

  const Sys& system_;
  Real unscale_ = 1;
  Vector r, shadow, p, v, t, y;
  scalar_t<Vector> alpha, beta, omega, rho, product;
  Scalar<Real, Backend> length;
};

}  // namespace detail

/// The stabilised biconjugate gradient method, for any square `A`. `x` is the starting guess and the solution.
template <LinearOperator Op, detail::ArrayExpression Rhs, detail::Dense X,
          detail::Preconditioner M = detail::NoPreconditioner>
SolveResult bicgstab(const Op& A, Rhs&& b, X&& x, const BicgstabOptions& options = {}, const M& preconditioner = {}) {
  return detail::solve<detail::Bicgstab>("bicgstab", A, std::forward<Rhs>(b), std::forward<X>(x),
                                         detail::Limits::of(options), preconditioner);
}

template <LinearOperator Op, detail::ArrayExpression Rhs, detail::Dense X, LinearOperator M>
SolveResult bicgstab(const Op& A, Rhs&& b, X&& x, const M& preconditioner) {
  return bicgstab(A, std::forward<Rhs>(b), std::forward<X>(x), {}, preconditioner);
}

}  // namespace weft
