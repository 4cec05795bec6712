#pragma once

#include <type_traits>
#include <utility>

#include "weft/dense/factor/job.hpp"
#include "weft/dense/factor/operands.hpp"
#include "weft/dense/factor/regularity.hpp"
#include "weft/dense/factor/site.hpp"

namespace weft {
namespace detail::factor {

template <class T, Backend B, class SA, class SB, class SX>
void solve_whole(const B& backend, Entries<const SA> A, Entries<const SB> b, Entries<SX> x) {
  Job<T, B> job("solve", backend);
  Panel<T> lu = job.load(A, job.screen(A));
  Panel<T> solution = job.load(b, job.screen(b));
  const Pivots pivots(backend, A.rows);
  Lapack<B>::eliminate(backend, lu, pivots, job.code());
  if (b.cols > 0) Lapack<B>::substitute(backend, lu, pivots, solution, job.code());
  copy<T>(backend, x, entries_of(solution));
  const Regularity<T, B> regularity(backend, lu, pivots, &job.findings()->has_doubts);
  if (job.finish().has_doubts == 0) return;
  if (const auto pivot = regularity.lost_pivot(A, job.code())) {
    fail(
        {"solve needs a regular matrix, but this one is singular: pivot ", *pivot, " is zero, or mere rounding error"});
  }
}

/// A right-hand side in memory. It takes the matrix's place and precision if it has none, as `ones(n)`.
template <Dense X, Expression E>
decltype(auto) evaluated_beside(const X& A, E&& b) {
  if constexpr (Dense<E>) {
    return std::as_const(b);
  } else {
    using P = std::conditional_t<typing_of<E> == Typing::array, precision_of<E>, precision_of<X>>;
    using Result = Array<P, rank_of<E>, backend_of<X>, typename X::distribution_type>;
    Result result(Access{}, {Extents<rank_of<E>>{}, A.space().backend(), A.space().distribution().with(Map())});
    result = std::forward<E>(b);
    return result;
  }
}

template <Dense X, Dense Y>
auto solve_arrays(const X& A, const Y& b) {
  using T = complex_if<typename Promotion<X, Y>::type, compute_of<X>, compute_of<Y>>;
  using B = typename Placement<X, Y>::backend;
  using P = typename DerivedTraits<T, Y::rank, X, Y>::type::precision;
  check_square("solve", A.space().extents());
  if (b.rows() != A.rows()) fail_shapes("solve", A.space().extents(), b.space().extents());
  Array<P, Y::rank, B, typename Y::distribution_type> x(Access{}, b.space());
  if (A.size() == 0) return x;

  Evaluation<B> evaluation;
  evaluation.offer(b.space().backend(), Pull::array);
  evaluation.use(A.space().backend());
  evaluation.join(partition_of(A.space()));
  evaluation.join(partition_of(b.space()));
  const Site site("solve", evaluation.backend(), partition_of(A.space()));
  site.announce("solve", A);
  const auto matrix = site.gather(A);
  const auto rhs = site.gather(b);
  site.fill([&](auto solution) { solve_whole<T>(evaluation.backend(), matrix.entries, rhs.entries, solution); }, x);
  return x;
}

}  // namespace detail::factor

/// The x of A x = b, for a dense square A and a vector or a matrix b, by LU with partial pivoting. It is placed like b.
template <detail::factor::MatrixExpression E, detail::Expression Rhs>
  requires(detail::rank_of<Rhs> == 1 || detail::rank_of<Rhs> == 2)
[[nodiscard]] auto solve(E&& A, Rhs&& b) {
  if constexpr (detail::factor::check_precision<detail::precision_of<E>>()) {
    const auto& matrix = detail::factor::evaluated(std::forward<E>(A));
    const auto& rhs = detail::factor::evaluated_beside(matrix, std::forward<Rhs>(b));
    if constexpr (detail::factor::check_precision<detail::precision_of<decltype(rhs)>>()) {
      return detail::factor::solve_arrays(matrix, rhs);
    }
  }
}

}  // namespace weft
