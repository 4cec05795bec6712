#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "weft/dense/vector_lists.hpp"
#include "weft/solve/driver.hpp"
#include "weft/solve/hessenberg.hpp"
#include "weft/solve/judges.hpp"

namespace weft {

struct GmresOptions {
  std::optional<double> rtol{};  ///< by default the square root of the epsilon of x
  double atol = 0;
  std::optional<std::int64_t> max_iterations{};  ///< inner steps; by default ten for each unknown, and at least 1000
  std::int64_t restart = 30;
  Monitor monitor{};
};

namespace detail {

/// Preconditioned on the right. A step sweeps over the basis twice and has two collectives, however long the basis is.
template <class Sys>
class Gmres {
  using Real = typename Sys::Real;
  using Backend = typename Sys::Backend;
  using Vector = typename Sys::Vector;
  static constexpr bool stores_y = Sys::is_preconditioned;

 public:
  static constexpr bool iterations_are_alike = false;

  /// If it `is_flexible`, it keeps each preconditioned vector, and so needs no preconditioner to be linear.
  Gmres(const Sys& system, std::int64_t restart, bool is_flexible)
      : system_(system),
        restart_(std::min(restart, system.x.size())),
        is_flexible_(is_flexible && stores_y),
        small_(system.x.space().backend()) {
    basis_.push_back(system.work_vector());
    preconditioned_.push_back(stores_y ? system.work_vector() : Vector());
  }

  auto& residual() { return basis_.front(); }
  std::int64_t cycle_length() const { return restart_; }

  void start(Real scale, Real norm) {
    unscale_ = 1 / scale;
    length = norm;
    remainder = scale * norm;
  }

  void queue(const Iteration<Real, Backend>& it) {
    const std::int64_t j = it.index;
    if (std::ssize(basis_) < j + 2) basis_.push_back(system_.work_vector());
    if (is_flexible_ && std::ssize(preconditioned_) < j + 1) preconditioned_.push_back(system_.work_vector());
    small_.reserve_column(j);
    const std::span<Vector> basis = first(basis_, j + 1), newest = first(basis_, j + 2).last(2);
    Vector &v = newest[0], &w = newest[1], &y = preconditioned_.data()[is_flexible_ ? j : 0];

    it.fuse(into(v) /= length,                              //
            system_.template precondition<stores_y>(y, v),  //
            into(w) = system_.A * system_.template preconditioned<stores_y>(y, v));
    Lists<Vector>::queue_inner_products(basis, newest, small_.products(), it.stop_word);
    Lists<Vector>::queue_addition(w, basis, small_.queue_column(j, it.stop_word), it.stop_word);

    const auto steps = small_.steps();
    const auto c = small_.at(steps.cosine(j)), s = small_.at(steps.sine(j)), last = small_.at(steps.column(j) + j);
    const JudgePivot<Real> judge_pivot{it.judge, Sys::epsilon};
    it.fuse(into(length) = norm(w),                                 //
            into(pivot) = elementwise(Hypotenuse{}, last, length),  //
            into(c) = last / pivot,                                 //
            into(s) = length / pivot,                               //
            into(last) = pivot,                                     //
            into(small_.at(steps.rhs(j))) = conj(c) * remainder,    //
            into(remainder) *= -real(s),                            //
            into(it.estimate) = abs(remainder),                     //
            into(it.stop) = elementwise(judge_pivot, pivot, real(small_.at(steps.largest(j)))),
            into(it.stop) = where(it.stop != 0, it.stop, elementwise(it.judge, it.estimate)));
  }

  void finish(std::int64_t iterations, Outcome /*outcome*/) {
    if (iterations == 0) return;
    Vector &update = basis_.data()[iterations], &y = preconditioned_.front();
    Lists<Vector>::combine({&update, 1}, first(is_flexible_ ? preconditioned_ : basis_, iterations),
                           small_.solve(iterations));
    const bool preconditions = stores_y && !is_flexible_;
    if constexpr (stores_y) {
      if (preconditions) fuse(system_.template precondition<true>(y, update));
    }
    system_.x += unscale_ * (preconditions ? y : update);
  }

 private:
  static std::span<Vector> first(std::vector<Vector>& list, std::int64_t count) {
    return {list.data(), static_cast<std::size_t>(count)};
  }

  const Sys& system_;
  std::int64_t restart_;
  bool is_flexible_;
  Real unscale_ = 1;
  RotatedHessenberg<typename Sys::T, Backend> small_;
  std::vector<Vector> basis_, preconditioned_;
  Scalar<Real, Backend> length, pivot, remainder;
};

inline std::int64_t checked_restart(const GmresOptions& options) {
  if (options.restart < 1) fail({"restart must be at least 1, but is ", options.restart});
  return options.restart;
}

}  // namespace detail

/// Restarted GMRES, for any square `A`. `x` is the starting guess and the solution.
template <LinearOperator Op, detail::ArrayExpression Rhs, detail::Dense X,
          detail::Preconditioner M = detail::NoPreconditioner>
SolveResult gmres(const Op& A, Rhs&& b, X&& x, const GmresOptions& options = {}, const M& preconditioner = {}) {
  return detail::solve<detail::Gmres>("gmres", A, std::forward<Rhs>(b), std::forward<X>(x), detail::Limits::of(options),
                                      preconditioner, detail::checked_restart(options), false);
}

template <LinearOperator Op, detail::ArrayExpression Rhs, detail::Dense X, LinearOperator M>
SolveResult gmres(const Op& A, Rhs&& b, X&& x, const M& preconditioner) {
  return gmres(A, std::forward<Rhs>(b), std::forward<X>(x), {}, preconditioner);
}

/// The same for a preconditioner that may differ from one call to the next, such as an inner solve.
template <LinearOperator Op, detail::ArrayExpression Rhs, detail::Dense X,
          detail::Preconditioner M = detail::NoPreconditioner>
SolveResult fgmres(const Op& A, Rhs&& b, X&& x, const GmresOptions& options = {}, const M& preconditioner = {}) {
  return detail::solve<detail::Gmres>("fgmres", A, std::forward<Rhs>(b), std::forward<X>(x),
                                      detail::Limits::of(options), preconditioner, detail::checked_restart(options),
                                      true);
}

template <LinearOperator Op, detail::ArrayExpression Rhs, detail::Dense X, LinearOperator M>
SolveResult fgmres(const Op& A, Rhs&& b, X&& x, const M& preconditioner) {
  return fgmres(A, std::forward<Rhs>(b), std::forward<X>(x), {}, preconditioner);
}

}  // namespace weft
