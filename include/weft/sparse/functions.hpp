#pragma once

#include <cstdint>
#include <utility>

#include "weft/sparse/formula.hpp"

/// Entry-wise functions of sparse matrices. They see the stored entries, and compute at once.
namespace weft {
namespace detail {

/// A matrix that shares the structure and the halo of another, with the values that `write(values)` leaves.
template <SparseMatrix Result, SparseMatrix M, class Write>
Result with_pattern_of(const M& matrix, const Write& write) {
  const auto& storage = Access::storage(matrix);
  const std::shared_ptr<const Halo>& halo = Access::halo(matrix);
  std::unique_ptr<storage_for<Result>> result;
  on_all_ranks(halo ? halo->frame.ranks() : nullptr, [&] {
    result =
        storage_for<Result>::owning(storage.backend(), storage.structure(), {storage.backend(), matrix.local_nnz()});
  });
  write(result->values_to_change());
  return Result(Access{}, {std::move(result), halo});
}

/// The matrix with the values `formula(values)`, which is a dense formula.
template <SparseExpression E, class F>
auto map_values(const E& e, const F& formula) {
  const Formed<E> matrix(e);
  const auto& storage = Access::storage(*matrix);
  const auto values = formula(vector_over<precision_of<values_of<E>>>(
      storage.backend(), storage.values(storage.backend()), matrix->local_nnz()));
  using P = precision_of<decltype(values)>;
  return with_pattern_of<typename WithPrecision<first_of<E>, P>::type>(
      *matrix, [&](storage_t<P>* result) { vector_over<P>(storage.backend(), result, matrix->local_nnz()) = values; });
}

/// `combine(site, left, right)` of the rows of two formulas of one shape.
template <class Left, class Right, class F>
matrix_for<Left, Right> map_pairs(const char* name, const Left& left, const Right& right, const F& combine) {
  using M = matrix_for<Left, Right>;
  using T = compute_t<typename M::precision_type>;
  if (shape_of(left) != shape_of(right)) fail_shapes(name, shape_of(left), shape_of(right));
  return derived_matrix<M, T>(
      left, [&](auto site, const auto& rows) { return combine(site, rows, rows_of<T>(site, right)); });
}

}  // namespace detail

#define WEFT_OF_STORED_ENTRIES(function)                                               \
  template <detail::SparseExpression E>                                                \
  [[nodiscard]] auto function(const E& A) {                                            \
    return detail::map_values(A, [](const auto& values) { return function(values); }); \
  }
#define WEFT_OF_STORED_ENTRIES_AND_NUMBER(function)                                             \
  template <detail::SparseExpression E, detail::Number N>                                       \
  [[nodiscard]] auto function(const E& A, const N& number) {                                    \
    return detail::map_values(A, [&](const auto& values) { return function(values, number); }); \
  }

WEFT_OF_STORED_ENTRIES(abs)
WEFT_OF_STORED_ENTRIES(sqrt)
WEFT_OF_STORED_ENTRIES(exp)
WEFT_OF_STORED_ENTRIES(log)
WEFT_OF_STORED_ENTRIES(sin)
WEFT_OF_STORED_ENTRIES(cos)
WEFT_OF_STORED_ENTRIES(real)
WEFT_OF_STORED_ENTRIES(imag)
WEFT_OF_STORED_ENTRIES(conj)
WEFT_OF_STORED_ENTRIES_AND_NUMBER(pow)
WEFT_OF_STORED_ENTRIES_AND_NUMBER(minimum)
WEFT_OF_STORED_ENTRIES_AND_NUMBER(maximum)
WEFT_OF_STORED_ENTRIES_AND_NUMBER(operator==)
WEFT_OF_STORED_ENTRIES_AND_NUMBER(operator!=)
WEFT_OF_STORED_ENTRIES_AND_NUMBER(operator<)
WEFT_OF_STORED_ENTRIES_AND_NUMBER(operator<=)
WEFT_OF_STORED_ENTRIES_AND_NUMBER(operator>)
WEFT_OF_STORED_ENTRIES_AND_NUMBER(operator>=)

#undef WEFT_OF_STORED_ENTRIES
#undef WEFT_OF_STORED_ENTRIES_AND_NUMBER

template <class P, detail::SparseExpression E>
[[nodiscard]] auto cast(const E& A) {
  return detail::map_values(A, [](const auto& values) { return cast<P>(values); });
}

template <class F, detail::SparseExpression E>
[[nodiscard]] auto elementwise(F f, const E& A) {
  return detail::map_values(A, [&](const auto& values) { return elementwise(f, values); });
}

/// Where both have an entry.
template <detail::SparseExpression Left, detail::SparseExpression Right>
[[nodiscard]] auto multiply(const Left& A, const Right& B) {
  return detail::map_pairs("multiply", A, B, [](auto site, const auto& a, auto b) {
    return detail::intersected<detail::Times>(site, a, std::move(b));
  });
}

/// Where either has an entry, with zero for the other.
template <detail::SparseExpression Left, detail::SparseExpression Right>
[[nodiscard]] auto minimum(const Left& A, const Right& B) {
  return detail::map_pairs("minimum", A, B, [](auto site, const auto& a, auto b) {
    return detail::overlaid<detail::Minimum>(site, a, std::move(b));
  });
}

template <detail::SparseExpression Left, detail::SparseExpression Right>
[[nodiscard]] auto maximum(const Left& A, const Right& B) {
  return detail::map_pairs("maximum", A, B, [](auto site, const auto& a, auto b) {
    return detail::overlaid<detail::Maximum>(site, a, std::move(b));
  });
}

}  // namespace weft
