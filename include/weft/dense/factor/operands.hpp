#pragma once

#include <cstdint>
#include <type_traits>
#include <utility>

#include "weft/dense/values.hpp"

/// What the factorisations take, and the types and spaces of what they give.
namespace weft::detail::factor {

template <class E>
concept MatrixExpression = Expression<E> && (rank_of<E> == 2);

template <class P>
constexpr bool check_precision() {
  constexpr bool is_known = LibraryNumber<storage_t<P>> && LibraryNumber<compute_t<P>>;
  static_assert(
      is_known,
      "weft: a factorisation needs float or double, real or complex, since LAPACK and cuSOLVER have no narrow "
      "or integer types; use cast<P>()");
  return is_known;
}

template <class P>
struct RealPrecision {
  using type = real_of<P>;
};
template <class Storage, class Compute>
struct RealPrecision<Precision<Storage, Compute>> {
  using type = Precision<real_of<Storage>, real_of<Compute>>;
};

/// The vector of the singular values or eigenvalues of a matrix.
template <class M>
using values_for = Array<typename RealPrecision<typename M::precision_type>::type, 1, typename M::backend_type,
                         typename M::distribution_type>;

/// An array or a view as it is, and the value of a formula.
template <Expression E>
decltype(auto) evaluated(E&& e) {
  if constexpr (Dense<E>) {
    return std::as_const(e);
  } else {
    return eval(std::forward<E>(e));
  }
}

/// An array that is whole on each rank of the matrix, and is not initialised.
template <class Result, Dense X, Integer... Sizes>
Result replicated_beside(const X& A, Sizes... sizes) {
  return {Access{},
          {Extents<Result::rank>(sizes...), A.space().backend(), A.space().distribution().with(Map::replicated())}};
}

/// The factors of A = left * right, whose inner extent is the lesser of A's. The one with A's shape has its map too.
template <Dense X>
std::pair<array_for<X>, array_for<X>> thin_factors(const X& A) {
  using M = array_for<X>;
  if (A.rows() >= A.cols()) return {M(Access{}, A.space()), replicated_beside<M>(A, A.cols(), A.cols())};
  return {replicated_beside<M>(A, A.rows(), A.rows()), M(Access{}, A.space())};
}

}  // namespace weft::detail::factor
