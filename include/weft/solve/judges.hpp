#pragma once

#include <cmath>
#include <cstdint>
#include <limits>

#include "weft/solve/progress.hpp"

/// The tests by which methods find that they cannot go on.
namespace weft::detail {

struct Hypotenuse {
  template <class A, class B>
  WEFT_FN auto operator()(A a, B b) const {
    return std::hypot(math::abs(a), math::abs(b));
  }
};

/// Both quadratic forms keep their signs, which may be either, if the operator and the preconditioner are definite.
template <class Real>
struct JudgeDefiniteness : Judge<Real> {
  static constexpr Real smallest_normal = std::numeric_limits<Real>::min();

  WEFT_FN std::int32_t operator()(Real rz, Real pq, Real last_rz, Real last_alpha) const {
    const Real alpha = rz / pq;
    if (!math::is_finite(rz) || !math::is_finite(pq)) return this->before_update(Outcome::not_finite);
    // With a very large or small operator, the forms underflow as the residual shrinks. A restart scales it up again.
    if (last_rz != 0 && (underflows(rz) || underflows(pq))) return this->before_update(Outcome::breakdown);
    if (rz == 0 || pq == 0 || differ_in_sign(rz, last_rz) || differ_in_sign(alpha, last_alpha)) {
      return this->before_update(Outcome::indefinite);
    }
    return this->before_update(math::is_finite(alpha) ? Outcome::running : Outcome::not_finite);
  }

  WEFT_FN static bool underflows(Real form) { return math::abs(form) < smallest_normal; }
  WEFT_FN static bool differ_in_sign(Real a, Real b) { return a > 0 ? b < 0 : b > 0; }
};

/// For a method that divides by inner products. One that is no more than rounding error, given the norm of its vectors,
/// is a breakdown.
template <class Real, bool AfterUpdate>
struct JudgeDivisor : Judge<Real> {
  Real noise;

  template <class T>
  WEFT_FN std::int32_t operator()(T product, Real norm) const {
    Outcome outcome = math::abs(product) <= noise * norm ? Outcome::breakdown : Outcome::running;
    if (!math::is_finite(product) || !math::is_finite(norm)) outcome = Outcome::not_finite;
    return AfterUpdate ? this->after_update(outcome) : this->before_update(outcome);
  }
};

template <class Real>
struct JudgeResidualAndRho : JudgeDivisor<Real, true> {
  template <class T>
  WEFT_FN std::int32_t operator()(Real estimate, T rho, Real shadow_norm = 1) const {
    const std::int32_t stop = Judge<Real>::operator()(estimate);
    return stop != 0 ? stop : JudgeDivisor<Real, true>::operator()(rho, estimate * shadow_norm);
  }
};

/// A pivot that is no more than the rounding error of its column means that the operator is singular on the basis.
template <class Real>
struct JudgePivot : Judge<Real> {
  Real noise;

  WEFT_FN std::int32_t operator()(Real pivot, Real above_pivot) const {
    if (!math::is_finite(pivot) || !math::is_finite(above_pivot)) return this->before_update(Outcome::not_finite);
    return this->before_update(pivot <= noise * above_pivot ? Outcome::breakdown : Outcome::running);
  }
};

}  // namespace weft::detail
