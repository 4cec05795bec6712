#pragma once

#include <type_traits>

#include "weft/dense/operator_algebra.hpp"

/// Which operators are made of sparse matrices alone, and can therefore be formed as one.
namespace weft::detail {

template <class M>
concept SparseMatrix = std::remove_cvref_t<M>::is_sparse;

/// Stands in for the result of arithmetic on two operands where only types are combined.
template <class Left, class Right>
struct Combined {
  using T = complex_if<typename Promotion<Left, Right>::type, compute_of<Left>, compute_of<Right>>;
  using traits = typename DerivedTraits<T, 1, Left, Right>::type;
};

/// `First` is the type of the leftmost matrix, which `first` finds, and `Values` has the traits of the entries.
template <class E>
struct SparseTree {};

template <class E>
concept SparseExpression = requires { typename SparseTree<std::remove_cvref_t<E>>::First; };
/// One that is not a matrix yet.
template <class E>
concept SparseFormula = SparseExpression<E> && !SparseMatrix<E>;

template <SparseMatrix M>
struct SparseTree<M> {
  using First = M;
  using Values = TypedAs<M, typename M::precision_type>;
  static const M& first(const M& matrix) { return matrix; }
};

template <SparseMatrix M, class Handle>
struct SparseTree<Leaf<M, Handle>> : SparseTree<M> {
  static const M& first(const Leaf<M, Handle>& leaf) { return leaf.get(); }
};

template <class F, SparseExpression Op, class Factor>
struct SparseTree<Scaled<F, Op, Factor>> : SparseTree<Op> {
  using Values = Combined<typename SparseTree<Op>::Values, Factor>;
  static const auto& first(const Scaled<F, Op, Factor>& node) { return SparseTree<Op>::first(node.op); }
};

template <SparseExpression Op, bool Conjugates>
struct SparseTree<Transposed<Op, Conjugates>> : SparseTree<Op> {
  static const auto& first(const Transposed<Op, Conjugates>& node) { return SparseTree<Op>::first(node.op); }
};

template <class Left, class Right>
struct SparsePair : SparseTree<Left> {
  using Values = Combined<typename SparseTree<Left>::Values, typename SparseTree<Right>::Values>;
  static const auto& first(const auto& node) { return SparseTree<Left>::first(node.left); }
};

template <SparseExpression Left, SparseExpression Right>
struct SparseTree<Composed<Left, Right>> : SparsePair<Left, Right> {};
template <class F, SparseExpression Left, SparseExpression Right>
struct SparseTree<Summed<F, Left, Right>> : SparsePair<Left, Right> {};

template <class E>
using values_of = typename SparseTree<std::remove_cvref_t<E>>::Values;
template <class E>
using first_of = typename SparseTree<std::remove_cvref_t<E>>::First;

template <SparseExpression E>
const first_of<E>& first_matrix(const E& e) {
  return SparseTree<E>::first(e);
}

template <class M, class P>
struct WithPrecision;
template <template <class, class, class, class> class Format, class Old, class B, class D, class Index, class P>
struct WithPrecision<Format<Old, B, D, Index>, P> {
  using type = Format<P, B, D, Index>;
};

template <class E, class... More>
struct JointValues {
  using type = values_of<E>;
};
template <class E, class Next, class... More>
struct JointValues<E, Next, More...> {
  using type = Combined<values_of<E>, typename JointValues<Next, More...>::type>;
};

/// The matrix that holds a result of these operands, in the format of the first.
template <class E, class... More>
using matrix_for = typename WithPrecision<first_of<E>, precision_of<typename JointValues<E, More...>::type>>::type;

}  // namespace weft::detail
