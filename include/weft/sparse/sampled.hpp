#pragma once

#include <cstdint>
#include <utility>

#include "weft/dense/own_entries.hpp"
#include "weft/dist/halo_exchange.hpp"
#include "weft/sparse/functions.hpp"

/// The entry-wise product of a sparse matrix with a dense one, with a product of two, or with a vector.
namespace weft {
namespace detail {

template <class T, class S, class Index, class X, class Out>
struct SampleEntry {
  const Index* columns;
  ColumnNames names;
  const S* values;
  const X* dense;
  std::int64_t width;
  Out* result;

  WEFT_FN void operator()(std::int64_t row, std::int64_t k) const {
    result[k] = convert<Out>(entry_product<T>(values[k], dense[row * width + names(columns[k])]));
  }
};

template <class E>
auto transposed_tree(const E& tree) {
  return make_node(Transposition{}, tree);
}

template <class E>
E transposed_tree(const Node<Transposition, E>& tree) {
  return at<0>(tree.args);
}

template <class Result, class Where, SparseMatrix M, class X>
Result sampled(Where site, const M& matrix, const X& dense) {
  using B = typename M::backend_type;
  using P = stored_precision<X, typename Result::precision_type>;
  using Out = storage_t<typename Result::precision_type>;
  const auto extents = extents_of(dense);
  if (extents[0] != matrix.rows() || extents[1] != matrix.cols()) fail_shapes("multiply", shape_of(matrix), extents);
  const OwnEntries<P, 2, B, typename M::distribution_type> own(site.evaluation,
                                                               with_columns(matrix.range(), matrix.cols()), dense);
  const auto& storage = Access::storage(matrix);
  using Sample = SampleEntry<compute_t<typename Result::precision_type>, storage_t<typename M::precision_type>,
                             typename M::index_type, storage_t<P>, Out>;
  return with_pattern_of<Result>(matrix, [&](Out* result) {
    for_each_entry(site.backend(), storage.indices(),
                   Sample{storage.indices().columns, column_names(Access::halo(matrix).get(), matrix.cols()),
                          storage.values(site.backend()), own.data(), matrix.cols(), result});
  });
}

/// SDDMM. The rows of the right factor's transpose travel like the x of a product.
template <class Result, class Where, SparseMatrix M, class Left, class Right>
Result sampled(Where site, const M& matrix, const Node<DenseProduct, Left, Right>& product) {
  using B = typename M::backend_type;
  using D = typename M::distribution_type;
  using Index = typename M::index_type;
  using L = stored_precision<Left, typename Result::precision_type>;
  using R = stored_precision<Right, typename Result::precision_type>;
  using Out = storage_t<typename Result::precision_type>;
  const auto a = extents_of(at<0>(product.args)), b = extents_of(at<1>(product.args));
  if (a[1] != b[0]) fail_shapes("a product", a, b);
  if (OperatorShape{a[0], b[1]} != shape_of(matrix))
    fail_shapes("multiply", shape_of(matrix), OperatorShape{a[0], b[1]});
  const std::int64_t width = a[1];
  const OwnEntries<L, 2, B, D> left(site.evaluation, with_columns(matrix.range(), width), at<0>(product.args));
  const OwnEntries<R, 2, B, D> right(site.evaluation, with_columns(matrix.domain(), width),
                                     transposed_tree(at<1>(product.args)));
  const B& backend = site.backend();
  const auto& storage = Access::storage(matrix);
  using Product = SampledProduct<compute_t<typename Result::precision_type>, storage_t<typename M::precision_type>,
                                 Index, storage_t<L>, storage_t<R>, Out>;
  const Index* const entry_rows = storage.structure()->entry_rows(backend);
  return with_pattern_of<Result>(matrix, [&](Out* result) {
    HaloExchange exchange(backend, Access::halo(matrix).get(), right.data(), width);
    Engine<B>::sample_products(backend, Product{storage.indices(), entry_rows, storage.values(backend), left.data(),
                                                exchange.when_arrived(), result});
  });
}

template <class T, class S, class Index, class X, class Out>
struct ScaleByLine {
  const Index* columns;  ///< null if the factors belong to the rows
  const S* values;
  RowsByColumn<X> factors;
  Out* result;

  WEFT_FN void operator()(std::int64_t row, std::int64_t k) const {
    result[k] = convert<Out>(entry_product<T>(values[k], *factors[columns != nullptr ? columns[k] : row]));
  }
};

template <class E, class X>
using product_matrix = typename WithPrecision<first_of<E>, precision_of<Combined<values_of<E>, X>>>::type;

template <SparseExpression E, class X>
product_matrix<E, X> scaled_lines(const E& e, const X& factors, bool by_column) {
  using Result = product_matrix<E, X>;
  using M = matrix_for<E>;
  using P = stored_precision<X, typename Result::precision_type>;
  using Out = storage_t<typename Result::precision_type>;
  using Scale = ScaleByLine<compute_t<typename Result::precision_type>, storage_t<typename M::precision_type>,
                            typename M::index_type, storage_t<P>, Out>;
  static_assert(rank_of<X> == 1, "weft: rows and columns are scaled by a vector");
  const Formed<E> matrix(e);
  const auto space = by_column ? matrix->domain() : matrix->range();
  if (extents_of(factors) != space.extents()) {
    fail_shapes(by_column ? "scale_columns" : "scale_rows", shape_of(e), extents_of(factors));
  }
  return at_site_of(*matrix, [&](auto site) {
    const OwnEntries<P, 1, typename M::backend_type, typename M::distribution_type> own(site.evaluation, space,
                                                                                        factors);
    const auto& storage = Access::storage(*matrix);
    return with_pattern_of<Result>(*matrix, [&](Out* result) {
      HaloExchange exchange(site.backend(), by_column ? Access::halo(*matrix).get() : nullptr, own.data());
      for_each_entry(site.backend(), storage.indices(),
                     Scale{by_column ? storage.indices().columns : nullptr, storage.values(site.backend()),
                           exchange.when_arrived(), result});
    });
  });
}

}  // namespace detail

/// `diags(factors) * A`, with the pattern of A.
template <detail::SparseExpression E, detail::ArrayExpression X>
[[nodiscard]] auto scale_rows(const E& A, X&& factors) {
  return detail::scaled_lines(A, detail::operand(std::forward<X>(factors)), false);
}

/// `A * diags(factors)`, with the pattern of A.
template <detail::SparseExpression E, detail::ArrayExpression X>
[[nodiscard]] auto scale_columns(const E& A, X&& factors) {
  return detail::scaled_lines(A, detail::operand(std::forward<X>(factors)), true);
}

/// The stored entries of A times those of a dense matrix. Of a product `P * transpose(Q)`, only those are computed.
template <detail::SparseExpression E, detail::ArrayExpression X>
[[nodiscard]] auto multiply(const E& A, X&& dense) {
  static_assert(
      detail::rank_of<X> == 2,
      "weft: multiply() of a sparse matrix needs another matrix; for a vector use scale_rows() or scale_columns()");
  const detail::Formed<E> matrix(A);
  const auto tree = detail::operand(std::forward<X>(dense));
  return detail::at_site_of(*matrix, [&](auto site) {
    return detail::sampled<detail::product_matrix<E, detail::operand_t<X>>>(site, *matrix, tree);
  });
}

template <detail::ArrayExpression X, detail::SparseExpression E>
[[nodiscard]] auto multiply(X&& dense, const E& A) {
  return multiply(A, std::forward<X>(dense));
}

}  // namespace weft
