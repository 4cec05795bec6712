#pragma once

#include <cstdint>
#include <type_traits>

#include "weft/sparse/diagonal.hpp"
#include "weft/sparse/functions.hpp"
#include "weft/sparse/select.hpp"

/// Sums, extremes and norms of sparse matrices. As in SciPy, an entry that is not stored is a zero.
namespace weft {

enum class Norm : std::uint8_t {
  frobenius,
  one,       ///< the greatest sum of the magnitudes in a column
  infinity,  ///< the same of a row
};

namespace detail {

template <class E>
Scalar<host_t<compute_of<E>>, backend_of<E>> as_scalar(E&& reduction) {
  return std::forward<E>(reduction);
}

/// For a tree that has been passed on by reference, and will be evaluated once.
template <SparseExpression E>
decltype(auto) tree_of(const E& e) {
  if constexpr (SparseMatrix<E>) {
    return e;
  } else {
    return E(e);
  }
}

/// `reduce(values)`, where `values` is a vector of the stored entries of all ranks.
template <SparseExpression E, class F>
auto reduce_values(const E& e, const F& reduce) {
  using M = matrix_for<E>;
  using Values = Vector<typename M::precision_type, typename M::backend_type, typename M::distribution_type>;
  const Formed<E> matrix(e);
  const auto range = matrix->range();
  const typename M::space_type space(matrix->nnz(), range.backend(),
                                     range.distribution().with(Map::my_size(matrix->local_nnz())));
  const auto* const values = reinterpret_cast<const value_t<M>*>(Access::storage(*matrix).values(range.backend()));
  return as_scalar(reduce(View<const Values>(Access{}, values, space, 1)));
}

template <class Fold, class T, class Index, class S>
struct ExtremeOfRow {
  using type = T;

  RowIndices<Index> at;
  const T* values;
  S* result;

  WEFT_FN T zero() const { return Fold::template identity<T>(); }
  WEFT_FN T add(T a, T b) const { return Fold{}(a, b); }
  WEFT_FN T term(std::int64_t k) const { return values[k]; }
  WEFT_FN void store(std::int64_t row, T total) const {
    result[row] = convert<S>(at.length(row) < at.cols ? add(total, T{}) : total);
  }
};

template <class Fold, SparseExpression E>
auto extremes(const E& e, int axis) {
  using M = matrix_for<E>;
  using P = typename M::precision_type;
  using D = typename M::distribution_type;
  using T = entry_t<E>;
  check_axis(axis);
  if (shape_of(e)[static_cast<std::size_t>(axis)] == 0) {
    fail({Fold::name, " needs an axis that is not empty, but the shape is ", shape_text(shape_of(e))});
  }
  return at_site_of(first_matrix(e), [&](auto site) {
    auto rows = rows_of<T>(site, e);
    if (axis == 0) rows = transposed(site, rows);
    const auto& backend = site.backend();
    Vector<P, typename M::backend_type, D> result(Access{}, rows.frame.template range_space<D>(backend));
    using Extreme = ExtremeOfRow<Fold, T, typename decltype(site)::Global, storage_t<P>>;
    fold_rows(backend, rows.at(), rows.structure->longest_row(backend), {0, rows.at().rows},
              Extreme{rows.at(), rows.values.data, first_own(result)});
    return result;
  });
}

}  // namespace detail

template <detail::SparseExpression E>
[[nodiscard]] auto sum(const E& A) {
  return detail::reduce_values(A, [](const auto& values) { return sum(values); });
}

/// For each column (axis 0) or each row (axis 1).
template <detail::SparseExpression E>
[[nodiscard]] auto sum(const E& A, int axis) {
  if constexpr (std::is_same_v<detail::compute_of<detail::values_of<E>>, bool>) {
    return sum(cast<std::int64_t>(A), axis);
  } else if constexpr (detail::SparseFormula<E> && !detail::Floating<detail::compute_of<detail::values_of<E>>>) {
    return sum(eval(A), axis);  // a division rounds each entry
  } else {
    detail::check_axis(axis);
    using M = detail::matrix_for<E>;
    Vector<typename M::precision_type, typename M::backend_type, typename M::distribution_type> sums(
        detail::Access{}, axis == 0 ? A.domain() : A.range());
    if (axis == 0) {
      sums = transpose(detail::tree_of(A)) * ones(A.range().size());
    } else {
      sums = detail::tree_of(A) * ones(A.domain().size());
    }
    return sums;
  }
}

template <detail::SparseExpression E>
[[nodiscard]] auto min(const E& A, int axis) {
  return detail::extremes<detail::Min>(A, axis);
}

template <detail::SparseExpression E>
[[nodiscard]] auto max(const E& A, int axis) {
  return detail::extremes<detail::Max>(A, axis);
}

template <detail::SparseExpression E>
[[nodiscard]] auto min(const E& A) {
  return detail::as_scalar(min(min(A, 1)));
}

template <detail::SparseExpression E>
[[nodiscard]] auto max(const E& A) {
  return detail::as_scalar(max(max(A, 1)));
}

template <detail::SparseExpression E>
[[nodiscard]] auto norm(const E& A) {
  return detail::reduce_values(A, [](const auto& values) { return norm(values); });
}

template <detail::SparseExpression E>
[[nodiscard]] auto norm(const E& A, Norm kind) {
  const bool is_empty = A.range().size() == 0 || A.domain().size() == 0;
  if (kind == Norm::frobenius || is_empty) return norm(A);
  return decltype(norm(A))(
      max(sum(abs(cast<detail::host_t<detail::compute_of<detail::values_of<E>>>>(A)), kind == Norm::one ? 0 : 1)));
}

template <detail::SparseExpression E>
[[nodiscard]] auto trace(const E& A) {
  return detail::as_scalar(sum(diagonal(A)));
}

}  // namespace weft
