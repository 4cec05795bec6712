#pragma once

#include <utility>

#include "weft/dense/factor/job.hpp"
#include "weft/dense/factor/operands.hpp"
#include "weft/dense/factor/phases.hpp"
#include "weft/dense/factor/site.hpp"

namespace weft {

template <class M>
struct Eigh {
  detail::factor::values_for<M> values;  ///< ascending
  M vectors;                             ///< orthonormal columns
};

namespace detail::factor {

template <class T, Backend B, class S>
void eigh_whole(const B& backend, Entries<const S> A, Entries<real_of<S>> values, Entries<S> vectors) {
  Job<T, B> job("eigh", backend);
  Panel<T> panel = job.load(A, job.screen_and_scale(A, Keep::lower));
  Panel<real_of<T>> found(backend, A.rows, 1);
  Lapack<B>::eigh(backend, panel, found, job.code());
  const Buffer<T> phases = leading_phases(backend, entries_of(panel).transposed());
  copy<T>(backend, vectors.transposed(), entries_of(panel).transposed(), {.row_phases = phases.data()});
  copy(backend, values, entries_of(found), job.template unscaled<real_of<T>>());
  job.finish_iteration();
}

template <Dense X, class M = array_for<X>>
Eigh<M> eigh_of(const X& A) {
  check_square("eigh", A.space().extents());
  auto values = replicated_beside<values_for<M>>(A, A.rows());
  M vectors(Access{}, A.space());
  if (A.size() > 0) {
    const Site site("eigh", A.space().backend(), partition_of(A.space()));
    site.announce("eigh", A);
    const auto whole = site.gather(A);
    site.fill([&](auto... results) { eigh_whole<compute_of<X>>(A.space().backend(), whole.entries, results...); },
              values, vectors);
  }
  return {std::move(values), std::move(vectors)};
}

}  // namespace detail::factor

/// All eigenvalues and eigenvectors of the Hermitian matrix that has this lower triangle.
template <detail::factor::MatrixExpression E>
[[nodiscard]] Eigh<detail::array_for<E>> eigh(E&& A) {
  if constexpr (detail::factor::check_precision<detail::precision_of<E>>()) {
    return detail::factor::eigh_of(detail::factor::evaluated(std::forward<E>(A)));
  }
}

}  // namespace weft
