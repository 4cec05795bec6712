#pragma once

#include <cstdint>
#include <type_traits>
#include <utility>

#include "weft/dense/operator_algebra.hpp"
#include "weft/sparse/diagonal.hpp"

namespace weft {
namespace detail {

/// The row, if its inverse is of no use, and otherwise `none`.
struct RowIfUnusable {
  std::int64_t none;
  template <class T>
  WEFT_FN std::int64_t operator()(T inverse, std::int64_t row) const {
    return math::is_finite(inverse) && !(inverse == T(0)) ? none : row;
  }
};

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
    if (A.rows() != A.cols())
      detail::fail({"Jacobi needs a square matrix, but A is ", detail::shape_text(detail::shape_of(A))});
    Vec inverse = detail::diagonal_of(A);
    inverse = divide(real_t<Vec>{1}, inverse);
    const std::int64_t n = A.rows();
    const std::int64_t row = n > 0 ? min(elementwise(detail::RowIfUnusable{n}, inverse, iota(n))).value() : n;
    if (row < n) {
      detail::fail({"Jacobi cannot divide by the diagonal entry of row ", row,
                    ": it is missing, zero, not finite or too close to zero (rows count from 0)"});
    }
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
Jacobi(const M&) -> Jacobi<Vector<typename M::precision_type, typename M::backend_type, typename M::distribution_type>>;

template <class Vec>
struct detail::Multiplier<Jacobi<Vec>> {
  static constexpr bool is_entrywise = true;

  template <bool Adjoint, class JacobiLeaf, class X>
  static auto times(const JacobiLeaf& jacobi, const X& x) {
    return map_promoted(Times{}, conjugated_if<Adjoint>(part_of(jacobi, jacobi.get().inverse_)), x);
  }
};

}  // namespace weft
