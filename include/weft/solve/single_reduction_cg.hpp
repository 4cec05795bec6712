#pragma once

#include <cstdint>
#include <utility>

#include "weft/solve/cg.hpp"

namespace weft {

namespace detail {

/// Here dot(p, A p) is a difference. If it only just has the wrong sign, rounding may be to blame: a restart will tell.
template <class Real>
struct JudgeDerivedForm : JudgeDefiniteness<Real> {
  static constexpr Real doubtful = Real{1} / 64;

  WEFT_FN std::int32_t operator()(Real rz, Real zw, Real pq, Real last_rz, Real last_alpha) const {
    const std::int32_t measured = JudgeDefiniteness<Real>::operator()(rz, zw, last_rz, last_alpha);
    if (measured != 0) return measured;
    const std::int32_t derived = JudgeDefiniteness<Real>::operator()(rz, pq, last_rz, last_alpha);
    return derived == 0 || math::abs(pq) > doubtful * math::abs(zw) ? derived : this->before_update(Outcome::breakdown);
  }
};

/// Chronopoulos and Gear's (1989): the product is taken with z, and q = A p follows by a recurrence.
template <class Sys>
class SingleReductionCg {
  using Real = typename Sys::Real;
  using Backend = typename Sys::Backend;
  using Vector = typename Sys::Vector;
  static constexpr bool stores_z = Sys::is_preconditioned;

 public:
  static constexpr bool iterations_are_alike = true;

  explicit SingleReductionCg(const Sys& system) : system_(system) {
    for (Vector* vector : {&r, &p, &q, &w}) *vector = system.work_vector();
    if (stores_z) stored_z = system.work_vector();
  }

  auto& residual() { return r; }
  static std::int64_t cycle_length() { return never_restarts; }

  void start(Real scale, Real /*norm*/) {
    unscale_ = 1 / scale;
    r *= scale;
    p = value_t<Vector>{};
    q = value_t<Vector>{};
    alpha = last_rz = pq = Real{0};
    fuse(store_z(), into(w) = system_.A * z(), into(rz) = real_dot(r, z()), into(zw) = real_dot(z(), w));
  }

  void queue(const Iteration<Real, Backend>& it) {
    it.fuse(into(beta) = where(last_rz != 0, rz / last_rz, 0),  //
            into(pq) = zw - beta * beta * pq,                   //
            into(it.stop) = elementwise(JudgeDerivedForm<Real>{{it.judge}}, rz, zw, pq, last_rz, alpha),
            into(alpha) = rz / pq,  //
            into(last_rz) = rz);
    it.fuse(into(p) = z() + beta * p,                   //
            into(q) = w + beta * q,                     //
            into(system_.x) += unscale_ * (alpha * p),  //
            into(r) -= alpha * q,                       //
            store_z(),                                  //
            into(w) = system_.A * z(),                  //
            into(rz) = real_dot(r, z()),                //
            into(zw) = real_dot(z(), w),                //
            into(rr) = real_dot(r, r),                  //
            into(it.estimate) = sqrt(rr),               //
            into(it.stop) = elementwise(it.judge, it.estimate));
  }

  void finish(std::int64_t /*iterations*/, Outcome /*outcome*/) {}

 private:
  auto store_z() { return system_.template precondition<stores_z>(stored_z, r); }
  auto z() const { return system_.template preconditioned<stores_z>(stored_z, r); }

  const Sys& system_;
  Real unscale_ = 1;
  Vector r, p, q, w, stored_z;
  Scalar<Real, Backend> alpha, beta, pq, rr, rz, zw, last_rz;
};

}  // namespace detail

/// `cg` with one collective in an iteration rather than two, for more traffic to memory.
template <LinearOperator Op, detail::ArrayExpression Rhs, detail::Dense X,
          detail::Preconditioner M = detail::NoPreconditioner>
SolveResult single_reduction_cg(const Op& A, Rhs&& b, X&& x, const CgOptions& options = {},
                                const M& preconditioner = {}) {
  return detail::solve<detail::SingleReductionCg>("single_reduction_cg", A, std::forward<Rhs>(b), std::forward<X>(x),
                                                  detail::Limits::of(options), preconditioner);
}

template <LinearOperator Op, detail::ArrayExpression Rhs, detail::Dense X, LinearOperator M>
SolveResult single_reduction_cg(const Op& A, Rhs&& b, X&& x, const M& preconditioner) {
  return single_reduction_cg(A, std::forward<Rhs>(b), std::forward<X>(x), {}, preconditioner);
}

}  // namespace weft
