#pragma once

#include <utility>

#include "weft/backend/lists.hpp"
#include "weft/dense/factor/cholesky_qr.hpp"
#include "weft/dense/factor/job.hpp"
#include "weft/dense/factor/operands.hpp"
#include "weft/dense/factor/phases.hpp"
#include "weft/dense/factor/site.hpp"

namespace weft {

template <class M>
struct Qr {
  M Q;  ///< orthonormal columns
  M R;  ///< upper triangular, with a real diagonal that is not negative
};

namespace detail::factor {

template <class T, Backend B, class S>
void householder_qr(const B& backend, Entries<const S> A, Entries<S> Q, Entries<S> R) {
  Job<T, B> job("qr", backend);
  Panel<T> panel = job.load(A, job.screen_and_scale(A));
  Panel<T> tau(backend, R.rows, 1);
  Lapack<B>::reflect(backend, panel, tau, job.code());
  const Buffer<T> phases = tabulated<T>(backend, R.rows, 1, DiagonalPhase<T>{entries_of(panel).constant()});
  Changes<T> to_triangle = job.unscaled().keeping(Keep::upper);
  to_triangle.row_phases = phases.data();
  copy(backend, R, entries_of(panel), to_triangle);
  Lapack<B>::expand(backend, panel, tau, job.code());
  copy<T>(backend, Q, entries_of(panel), {.column_phases = phases.data()});
  job.finish();
}

template <Dense X>
Qr<array_for<X>> qr_of(const X& A) {
  auto [Q, R] = thin_factors(A);
  if (A.size() == 0) return {std::move(Q), std::move(R)};
  const Site site("qr", A.space().backend(), partition_of(A.space()));
  if constexpr (is_spread<X>) {
    if (const auto factors = CholeskyQr<X>::attempt(A)) {
      factors->store_q(Q);
      factors->store_r(R);
      return {std::move(Q), std::move(R)};
    }
  }
  site.announce("qr", A, reason_to_gather(A));
  const auto whole = site.gather(A);
  site.fill([&](auto... results) { householder_qr<compute_of<X>>(A.space().backend(), whole.entries, results...); }, Q,
            R);
  return {std::move(Q), std::move(R)};
}

}  // namespace detail::factor

/// The thin factorisation A = Q R.
template <detail::factor::MatrixExpression E>
[[nodiscard]] Qr<detail::array_for<E>> qr(E&& A) {
  if constexpr (detail::factor::check_precision<detail::precision_of<E>>()) {
    return detail::factor::qr_of(detail::factor::evaluated(std::forward<E>(A)));
  }
}

}  // namespace weft
