#pragma once

#include <utility>

#include "weft/dense/factor/job.hpp"
#include "weft/dense/factor/operands.hpp"
#include "weft/dense/factor/site.hpp"

namespace weft {
namespace detail::factor {

template <class T, Backend B, class S>
void cholesky_whole(const B& backend, Entries<const S> A, Entries<S> L) {
  Job<T, B> job("cholesky", backend);
  Panel<T> panel = job.load(A, job.screen(A).keeping(Keep::lower));
  Lapack<B>::cholesky(backend, panel, job.code());
  copy<T>(backend, L, entries_of(panel), {.keep = Keep::lower});
  if (const int code = job.finish().code; code != 0) {
    fail({"cholesky needs a positive definite matrix, but pivot ", code - 1, " is not positive"});
  }
}

template <Dense X>
array_for<X> cholesky_of(const X& A) {
  check_square("cholesky", A.space().extents());
  array_for<X> L(Access{}, A.space());
  if (A.size() == 0) return L;
  const Site site("cholesky", A.space().backend(), partition_of(A.space()));
  site.announce("cholesky", A);
  const auto whole = site.gather(A);
  site.fill([&](auto l) { cholesky_whole<compute_of<X>>(A.space().backend(), whole.entries, l); }, L);
  return L;
}

}  // namespace detail::factor

/// The lower triangular L of A = L Lᴴ, for the positive definite A that has this lower triangle.
template <detail::factor::MatrixExpression E>
[[nodiscard]] detail::array_for<E> cholesky(E&& A) {
  if constexpr (detail::factor::check_precision<detail::precision_of<E>>()) {
    return detail::factor::cholesky_of(detail::factor::evaluated(std::forward<E>(A)));
  }
}

}  // namespace weft
