#pragma once

#include <algorithm>
#include <utility>

#include "weft/dense/factor/cholesky_qr.hpp"
#include "weft/dense/factor/job.hpp"
#include "weft/dense/factor/operands.hpp"
#include "weft/dense/factor/phases.hpp"
#include "weft/dense/factor/site.hpp"

namespace weft {

template <class M>
struct Svd {
  M U;                              ///< orthonormal columns
  detail::factor::values_for<M> s;  ///< descending
  M Vh;                             ///< orthonormal rows
};

namespace detail::factor {

template <class T, Backend B, class SA, class S>
void svd_whole(const B& backend, Entries<const SA> A, Entries<SA> U, Entries<real_of<S>> s, Entries<S> Vh) {
  Job<T, B> job("svd", backend);
  // The factors of a wide matrix are those of its transpose, transposed and exchanged.
  const bool is_wide = A.rows < A.cols;
  Panel<T> panel = job.load(is_wide ? A.transposed() : A, job.screen_and_scale(A));
  Panel<T> tall(backend, panel.rows, panel.cols), square(backend, panel.cols, panel.cols);
  Panel<real_of<T>> values(backend, panel.cols, 1);
  Lapack<B>::svd(backend, panel, values, tall, square, job.code());
  const Entries<T> left = is_wide ? entries_of(square).transposed() : entries_of(tall);
  const Entries<T> right = is_wide ? entries_of(tall).transposed() : entries_of(square);
  const Buffer<T> phases = leading_phases(backend, right);
  copy<T>(backend, U, left, {.column_phases = phases.data()});
  copy<T>(backend, Vh, right, {.row_phases = phases.data()});
  copy(backend, s, entries_of(values), job.template unscaled<real_of<T>>());
  job.finish_iteration();
}

/// With A = Q R and R = X diag(s) Vh, U is Q X.
template <Dense X, class M>
void svd_from_qr(const Site<backend_of<X>>& site, const CholeskyQr<X>& factors, Svd<M>& result) {
  using Wide = typename CholeskyQr<X>::Wide;
  Array<host_t<Wide>, 2, backend_of<X>, typename X::distribution_type> rotation(Access{}, result.Vh.space());
  site.fill([&](auto... results) { svd_whole<Wide>(rotation.space().backend(), factors.r(), results...); }, rotation,
            result.s, result.Vh);
  factors.store_q_times(Access::data(rotation), result.U);
}

template <Dense X, class M = array_for<X>>
Svd<M> svd_of(const X& A) {
  auto [U, Vh] = thin_factors(A);
  auto s = replicated_beside<values_for<M>>(A, std::min(A.rows(), A.cols()));
  Svd<M> result{std::move(U), std::move(s), std::move(Vh)};
  if (A.size() == 0) return result;
  const Site site("svd", A.space().backend(), partition_of(A.space()));
  if constexpr (is_spread<X>) {
    if (const auto factors = CholeskyQr<X>::attempt(A)) {
      svd_from_qr(site, *factors, result);
      return result;
    }
  }
  site.announce("svd", A, reason_to_gather(A));
  const auto whole = site.gather(A);
  site.fill([&](auto... results) { svd_whole<compute_of<X>>(A.space().backend(), whole.entries, results...); },
            result.U, result.s, result.Vh);
  return result;
}

}  // namespace detail::factor

/// The thin singular value decomposition A = U diag(s) Vh.
template <detail::factor::MatrixExpression E>
[[nodiscard]] Svd<detail::array_for<E>> svd(E&& A) {
  if constexpr (detail::factor::check_precision<detail::precision_of<E>>()) {
    return detail::factor::svd_of(detail::factor::evaluated(std::forward<E>(A)));
  }
}

}  // namespace weft
