#pragma once

#include <cstdint>
#include <type_traits>
#include <utility>

#include "weft/dense/operator_algebra.hpp"
#include "weft/sparse/inverse_diagonal.hpp"

namespace weft {
namespace detail {

template <SparseMatrix M>
auto checked_inverse_diagonal(const char* user, const M& A) {
  check_square(user, shape_of(A));
  return inverse_diagonal_of(A, [&](std::int64_t row) {
    fail({user, " cannot divide by the diagonal entry of row ", row,
          ": it is missing, zero, not finite or too close to zero (rows count from 0)"});
  });
}

}  // namespace detail

/// The preconditioner that divides by the diagonal of a sparse matrix, as it was when given. Solvers fuse it into their
/// passes. Write `Jacobi(A)`: `Vec` is deduced.
template <detail::Dense Vec>
class Jacobi : public detail::AppliedAsFormula<Jacobi<Vec>> {
 public:
  template <detail::SparseMatrix M>
  explicit Jacobi(const M& A) {
    update(A);
  }

  /// Takes the diagonal again. If this throws, the preconditioner is as it was.
  template <detail::SparseMatrix M>
  void update(const M& A) {
    Vec inverse(detail::checked_inverse_diagonal("Jacobi", A));
    // A copy keeps the address, which a captured graph may refer to.
    if (inverse_.space() == inverse.space()) {
      inverse_ = inverse;
    } else {
      inverse_ = std::move(inverse);
    }
  }

  const auto& domain() const { return inverse_.space(); }
  const auto& range() const { return inverse_.space(); }

 private:
  friend detail::Multiplier<Jacobi>;

  Vec inverse_;
};

template <detail::SparseMatrix M>
Jacobi(const M&) -> Jacobi<
    Vector<detail::not_narrow_t<typename M::precision_type>, typename M::backend_type, typename M::distribution_type>>;

template <class Vec>
struct detail::Multiplier<Jacobi<Vec>> {
  static constexpr bool is_entrywise = true;

  template <bool Adjoint, class JacobiLeaf, class X>
  static auto times(const JacobiLeaf& jacobi, const X& x) {
    return map_promoted(Times{}, conjugated_if<Adjoint>(part_of(jacobi, jacobi.get().inverse_)), x);
  }
};

}  // namespace weft
