#pragma once

#include <cstdint>

#include "weft/sparse/block_product.hpp"
#include "weft/sparse/storage.hpp"
#include "weft/sparse/traits.hpp"

namespace weft::detail {

/// The product of a sparse matrix and a vector, which is computed inside whatever pass needs it.
template <bool Adjoint>
struct SparseProduct {
  template <class MatrixLeaf, class X>
  struct Result {
    using type = traits_of<Combined<values_of<MatrixLeaf>, X>>;
  };
};

template <SparseMatrix M>
struct Multiplier<M> {
  static constexpr bool is_entrywise = false;

  template <bool Adjoint, class MatrixLeaf, class X>
  static auto times(const MatrixLeaf& matrix, const X& x) {
    using Result = Combined<values_of<M>, X>;
    if constexpr (rank_of<X> == 2) {
      return make_node(SparseTimesBlock<Adjoint>{}, matrix, converted<compute_of<Result>>(x));
    } else {
      return make_node(SparseProduct<Adjoint>{}, matrix, with_real_type<real_of<compute_of<Result>>>(x));
    }
  }
};

/// How a gathered vector is stored: as it is, if it is in memory, and otherwise unrounded.
template <class Term>
struct GatheredAs {
  using type = typename Term::type;
};
template <class T, class S>
struct GatheredAs<Load<T, S>> {
  using type = S;
};

template <bool Adjoint, class MatrixLeaf, class X, class B>
auto lower(const Node<SparseProduct<Adjoint>, MatrixLeaf, X>& node, Context<B> context) {
  using M = typename MatrixLeaf::held_type;
  using T = compute_of<Node<SparseProduct<Adjoint>, MatrixLeaf, X>>;
  Evaluation<B>& evaluation = context.evaluation;
  const M& matrix = at<0>(node.args).get();

  const auto operand = lower(at<1>(node.args), context);
  const OperatorShape shape{Adjoint ? matrix.cols() : matrix.rows(), Adjoint ? matrix.rows() : matrix.cols()};
  check_product_shapes(shape, operand.extents);
  using Stored = typename GatheredAs<decltype(operand.term)>::type;
  const Halo* const halo = Access::halo(matrix).get();
  const Partition* const wanted = halo != nullptr ? (Adjoint ? halo->frame.range : halo->frame.domain).get() : nullptr;
  const auto x = in_memory<Stored>(operand, wanted, evaluation);

  const auto& storage = Access::storage(matrix);
  const bool counted = evaluation.will_run() && !Engine<B>::is_recording(evaluation.backend());
  ReadyMatrix<storage_t<typename M::precision_type>, typename M::index_type> ready;
  if constexpr (Adjoint) {
    ready = storage.for_adjoint_product(counted);
  } else {
    ready = storage.for_product(counted);
  }
  ready.summary.halo = halo;
  ready.summary.is_adjoint = Adjoint;
  evaluation.use(storage.backend());
  const bool by_runs = ready.summary.marks != nullptr;
  const std::int64_t entries = ready.summary.longest_row >= chunk_entries ? ready.summary.entries : 0;
  T* const chunk_sums = evaluation.template scratch<T>(by_runs ? math::ceil_div(entries, RowMarks::run_entries)
                                                               : entries / chunk_entries);
  const T* const sums = evaluation.template scratch<T>(by_runs ? ready.rows.rows : 0);
  using Product = RowProduct<T, storage_t<typename M::precision_type>, typename M::index_type, Stored>;
  return lowered(x.steps,
                 Product{ready.rows, {x.term.data, x.term.stride, x.term.partition}, chunk_sums, ready.summary, sums},
                 Extents<1>(shape[0]));
}

}  // namespace weft::detail
