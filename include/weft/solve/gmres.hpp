#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "weft/solve/driver.hpp"
#include "weft/solve/least_squares.hpp"

namespace weft {

struct GmresOptions {
  std::optional<double> rtol{};  ///< by default the square root of the epsilon of x
  double atol = 0;
  std::optional<std::int64_t> max_iterations{};  ///< inner steps; by default ten for each unknown, and at least 1000
  std::int64_t restart = 30;
  Monitor monitor{};
};

namespace detail {

struct Hypotenuse {
  template <class A, class B>
  WEFT_FN auto operator()(A a, B b) const {
    return std::hypot(math::abs(a), math::abs(b));
  }
};

/// A pivot that is no more than the rounding error of its column means that the operator is singular on the basis.
template <class Real>
struct JudgePivot : Judge<Real> {
  Real noise;

  WEFT_FN std::int32_t operator()(Real estimate, Real pivot, Real above_pivot) const {
    if (!math::is_finite(pivot) || !math::is_finite(above_pivot)) return this->before_update(Outcome::not_finite);
    return pivot <= noise * above_pivot ? this->before_update(Outcome::breakdown) : Judge<Real>::operator()(estimate);
  }
};

/// Modified Gram-Schmidt, preconditioned on the right. Each pass removes one direction from the new vector and measures
/// the next, and its epilogue applies one of the earlier rotations to the new column.
template <class Sys>
class Gmres {
  using Real = typename Sys::Real;
  using Backend = typename Sys::Backend;
  using Vector = typename Sys::Vector;
  static constexpr bool stores_y = Sys::is_preconditioned;

 public:
  static constexpr bool iterations_are_alike = false;

  Gmres(const Sys& system, std::int64_t restart)
      : system_(system),
        restart_(std::min(restart, system.x.size())),
        small_(system.x.space().backend()),
        y(stores_y ? system.work_vector() : Vector()) {
    basis_.push_back(system.work_vector());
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
    small_.reserve_column(j);
    Vector& w = v(j + 1);

    it.fuse(into(v(j)) /= length,                                                      //
            system_.template precondition<stores_y>(y, v(j)),                          //
            into(w) = system_.A * system_.template preconditioned<stores_y>(y, v(j)),  //
            into(h) = dot(v(0), w),                                                    //
            into(carry) = h,                                                           //
            into(above_pivot) = Real{0});
    for (std::int64_t i = 0; i < j; ++i) {
      const auto c = small_.cosine(i), s = small_.sine(i), entry = small_.triangle(i, j);
      it.fuse(into(w) -= h * v(i),                    //
              into(h) = dot(v(i + 1), w),             //
              into(entry) = conj(c) * carry + s * h,  //
              into(carry) = c * h - s * carry,        //
              into(above_pivot) = maximum(above_pivot, abs(entry)));
    }
    const auto c = small_.cosine(j), s = small_.sine(j);
    it.fuse(into(w) -= h * v(j),                                     //
            into(length) = norm(w),                                  //
            into(pivot) = elementwise(Hypotenuse{}, carry, length),  //
            into(small_.triangle(j, j)) = pivot,                     //
            into(c) = carry / pivot,                                 //
            into(s) = length / pivot,                                //
            into(small_.rhs(j)) = conj(c) * remainder,               //
            into(remainder) *= -real(s),                             //
            into(it.estimate) = abs(remainder),                      //
            into(it.stop) = elementwise(JudgePivot<Real>{it.judge, Sys::epsilon}, it.estimate, pivot, above_pivot));
  }

  void finish(std::int64_t iterations, Outcome /*outcome*/) {
    if (iterations == 0) return;
    const auto coefficients = small_.solve(iterations);
    Vector& update = v(iterations);
    update = coefficients[0] * v(0);
    for (std::int64_t i = 1; i < iterations; ++i) update += coefficients.data()[i] * v(i);
    fuse(system_.template precondition<stores_y>(y, update),
         into(system_.x) += unscale_ * system_.template preconditioned<stores_y>(y, update));
  }

 private:
  Vector& v(std::int64_t i) { return basis_[static_cast<std::size_t>(i)]; }

  const Sys& system_;
  std::int64_t restart_;
  Real unscale_ = 1;
  RotatedHessenberg<typename Sys::T, Backend> small_;
  std::vector<Vector> basis_;
  Vector y;
  scalar_t<Vector> h, carry;
  Scalar<Real, Backend> length, pivot, above_pivot, remainder;
};

}  // namespace detail

/// Restarted GMRES, for any square `A`. `x` is the starting guess and the solution.
template <LinearOperator Op, detail::ArrayExpression Rhs, detail::Dense X,
          detail::Preconditioner M = detail::NoPreconditioner>
SolveResult gmres(const Op& A, Rhs&& b, X&& x, const GmresOptions& options = {}, const M& preconditioner = {}) {
  if (options.restart < 1) detail::fail({"restart must be at least 1, but is ", options.restart});
  return detail::solve<detail::Gmres>("gmres", A, std::forward<Rhs>(b), std::forward<X>(x), detail::Limits::of(options),
                                      preconditioner, options.restart);
}

template <LinearOperator Op, detail::ArrayExpression Rhs, detail::Dense X, LinearOperator M>
SolveResult gmres(const Op& A, Rhs&& b, X&& x, const M& preconditioner) {
  return gmres(A, std::forward<Rhs>(b), std::forward<X>(x), {}, preconditioner);
}

}  // namespace weft
