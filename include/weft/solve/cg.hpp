#pragma once

#include <cstdint>
#include <optional>
#include <utility>

#include "weft/solve/driver.hpp"
#include "weft/solve/judges.hpp"

namespace weft {

struct CgOptions {
  std::optional<double> rtol{};  ///< by default the square root of the epsilon of x
  double atol = 0;
  std::optional<std::int64_t> max_iterations{};  ///< by default ten for each unknown, and at least 1000
  Monitor monitor{};
};

namespace detail {

/// x is updated an iteration late, in the pass that reads p anyway: ten vectors move in an iteration, not eleven.
template <class Sys>
class Cg {
  using Real = typename Sys::Real;
  using Backend = typename Sys::Backend;
  // q is free from the update of r until the next product, which is just when z is needed.
  static constexpr bool stores_z = !Sys::preconditioner_fuses;

 public:
  static constexpr bool iterations_are_alike = true;
  static constexpr bool iteration_is_one_fuse = Sys::is_all_formulas;

  explicit Cg(const Sys& system)
      : system_(system), r(system.work_vector()), p(system.work_vector()), q(system.work_vector()) {}

  auto& residual() { return r; }
  static std::int64_t cycle_length() { return never_restarts; }

  void start(Real scale, Real /*norm*/) {
    unscale_ = 1 / scale;
    r *= scale;
    p = value_t<decltype(p)>{};
    alpha = beta = last_rz = Real{0};
    fuse(store_z(), into(rz) = real_dot(r, z()));
  }

  template <class It>
  void queue(const It& it) {
    it.fuse(update_x(), update_p(),     //
            into(q) = system_.A * p,    //
            into(pq) = real_dot(p, q),  //
            into(it.stop) = elementwise(JudgeDefiniteness<Real>{it.judge}, rz, pq, last_rz, alpha),
            into(alpha) = rz / pq,                               //
            into(last_rz) = rz,                                  //
            into(r) -= alpha * q,                                //
            into(rr) = real_dot(r, r),                           //
            into(it.estimate) = sqrt(rr),                        //
            into(it.stop) = elementwise(it.judge, it.estimate),  //
            store_z(),                                           //
            into(rz) = next_rz(),                                //
            into(beta) = rz / last_rz);
  }

  void finish(std::int64_t /*iterations*/, Outcome outcome) {
    // After any other outcome the last update has been made, or is not finite. With p, it is a pass that exists
    // already.
    if (outcome == Outcome::running || outcome == Outcome::small_residual) fuse(update_x(), update_p());
  }

 private:
  auto update_x() const { return into(system_.x) += unscale_ * (alpha * p); }
  auto update_p() { return into(p) = z() + beta * p; }
  auto store_z() { return system_.template precondition<stores_z>(q, r); }
  auto z() const { return system_.template preconditioned<stores_z>(q, r); }

  auto next_rz() const {
    if constexpr (Sys::is_preconditioned) {
      return real_dot(r, z());
    } else {
      return operand(rr);
    }
  }

  const Sys& system_;
  Real unscale_ = 1;
  typename Sys::Vector r, p, q;
  Scalar<Real, Backend> alpha, beta, pq, rr, rz, last_rz;
};

}  // namespace detail

/// Conjugate gradients, for a Hermitian definite `A` and preconditioner. `x` is the starting guess and the solution.
template <LinearOperator Op, detail::ArrayExpression Rhs, detail::Dense X,
          detail::Preconditioner M = detail::NoPreconditioner>
SolveResult cg(const Op& A, Rhs&& b, X&& x, const CgOptions& options = {}, const M& preconditioner = {}) {
  return detail::solve<detail::Cg>("cg", A, std::forward<Rhs>(b), std::forward<X>(x), detail::Limits::of(options),
                                   preconditioner);
}

template <LinearOperator Op, detail::ArrayExpression Rhs, detail::Dense X, LinearOperator M>
SolveResult cg(const Op& A, Rhs&& b, X&& x, const M& preconditioner) {
  return cg(A, std::forward<Rhs>(b), std::forward<X>(x), {}, preconditioner);
}

}  // namespace weft
