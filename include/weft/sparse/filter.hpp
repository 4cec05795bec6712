#pragma once

#include <cstdint>
#include <type_traits>
#include <utility>

#include "weft/sparse/formula.hpp"

/// A matrix with only some of its entries.
namespace weft {
namespace detail {

/// The entries k for which `keeps(k)` holds. They lie within `columns`, which become the domain of `frame`.
template <class T, class Where, class Predicate>
OwnRows<T, Where> filtered(Where site, const OwnRows<T, Where>& rows, const Predicate& keeps, const Frame& frame,
                           IndexRange columns) {
  OwnRows<T, Where> result{{frame, nullptr}, {}};
  on_all_ranks(frame.ranks(), [&] {
    const auto kept =
        picked_entries(site.backend(), rows.at(), indices_where(site.backend(), rows.entries(), keeps), columns);
    result.structure = kept.structure;
    result.values = kept.values(site.backend(), rows.values.data);
  });
  return result;
}

template <class T, class Where, class Predicate>
OwnRows<T, Where> filtered(Where site, const OwnRows<T, Where>& rows, const Predicate& keeps) {
  return filtered(site, rows, keeps, rows.frame, {0, rows.frame.cols});
}

/// A NaN is kept.
template <class T>
struct ExceedsTolerance {
  const T* values;
  double tolerance;

  WEFT_FN bool operator()(std::int64_t k) const {
    using Wide = std::conditional_t<Floating<T>, compute_t<T>,
                                    complex_if<double, T>>;  // the most negative integer has no magnitude of its type
    return !(math::abs(convert<Wide>(values[k])) <= tolerance);
  }
};

template <class Index>
struct IsBetweenDiagonals {
  const Index *rows, *columns;
  std::int64_t lowest, highest;

  WEFT_FN bool operator()(std::int64_t k) const {
    const std::int64_t offset = std::int64_t{columns[k]} - rows[k];
    return lowest <= offset && offset <= highest;
  }
};

template <class T, class Where>
OwnRows<T, Where> between_diagonals(Where site, const OwnRows<T, Where>& rows, std::int64_t lowest,
                                    std::int64_t highest) {
  using Global = typename Where::Global;
  const Buffer<Global> entry_rows = rows_of_entries<Global>(site.backend(), rows.at(), rows.first_row());
  return filtered(site, rows, IsBetweenDiagonals<Global>{entry_rows.data(), rows.at().columns, lowest, highest});
}

}  // namespace detail

/// Without the entries whose magnitude is at most the tolerance.
template <detail::SparseExpression E>
[[nodiscard]] detail::matrix_for<E> prune(const E& A, double tolerance = 0) {
  using T = detail::entry_t<E>;
  return detail::derived_matrix<detail::matrix_for<E>, T>(A, [&](auto site, const auto& rows) {
    return detail::filtered(site, rows, detail::ExceedsTolerance<T>{rows.values.data, tolerance});
  });
}

/// The entries on and below the k-th diagonal above the main one.
template <detail::SparseExpression E>
[[nodiscard]] detail::matrix_for<E> tril(const E& A, std::int64_t k = 0) {
  return detail::derived_matrix<detail::matrix_for<E>, detail::entry_t<E>>(A, [&](auto site, const auto& rows) {
    return detail::between_diagonals(site, rows, detail::math::lowest<std::int64_t>, k);
  });
}

/// Those on and above it.
template <detail::SparseExpression E>
[[nodiscard]] detail::matrix_for<E> triu(const E& A, std::int64_t k = 0) {
  return detail::derived_matrix<detail::matrix_for<E>, detail::entry_t<E>>(A, [&](auto site, const auto& rows) {
    return detail::between_diagonals(site, rows, k, detail::math::highest<std::int64_t>);
  });
}

template <class M>
M detail::without_zeros(const M& matrix) {
  return prune(matrix);
}

}  // namespace weft
