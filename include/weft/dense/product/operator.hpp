#pragma once

#include <utility>

#include "weft/dense/operator.hpp"
#include "weft/dense/product/lower.hpp"

namespace weft {
namespace detail {

/// Holds its matrix as a tree would.
template <class MatrixLeaf>
class DenseOperator {
 public:
  explicit DenseOperator(const MatrixLeaf& matrix) : matrix_(matrix), domain_(along(1)), range_(along(0)) {}

  const auto& domain() const { return domain_; }
  const auto& range() const { return range_; }

  template <Dense X, Dense Y>
  void apply(const X& x, Y&& y) const {
    y = matrix_ * x;
  }
  template <Dense X, Dense Y>
  void apply_adjoint(const X& x, Y&& y) const {
    y = adjoint(matrix_) * x;
  }

 private:
  using Line = Space<1, backend_of<MatrixLeaf>, typename traits_of<MatrixLeaf>::distribution>;

  Line along(int axis) const {
    const auto& space = matrix_.get().space();
    return {space.extents()[axis], space.backend(), space.distribution().with(Map())};
  }

  MatrixLeaf matrix_;
  Line domain_, range_;
};

}  // namespace detail

/// A dense matrix as an operator, for the iterative solvers. It borrows a matrix that has a name.
template <detail::Dense M>
  requires(detail::rank_of<M> == 2)
auto make_operator(M&& matrix) {
  return detail::DenseOperator(detail::operand(std::forward<M>(matrix)));
}

}  // namespace weft
