#pragma once

#include <cstdint>
#include <type_traits>
#include <utility>

#include "weft/dense/factor/job.hpp"
#include "weft/dense/factor/operands.hpp"
#include "weft/dense/factor/site.hpp"

namespace weft {
namespace detail::factor {

template <class T>
WEFT_FN double size_of(T value) {
  return static_cast<double>(math::abs(math::real(value))) + math::abs(math::imag(value));
}

/// The rounding error of one term that elimination has subtracted from a pivot.
template <class T>
struct RoundingInPivot {
  Entries<const T> lu;

  WEFT_FN double operator()(std::int64_t pivot, std::int64_t k) const {
    return k < pivot ? 2 * math::epsilon<real_of<T>> * size_of(lu(pivot, k)) * size_of(lu(k, pivot)) : 0;
  }
};

template <class T>
struct MarkIfLost {
  Entries<const T> lu;
  std::int64_t* marks;

  WEFT_FN void operator()(std::int64_t pivot, double rounding) const {
    marks[pivot] = size_of(lu(pivot, pivot)) > rounding ? lu.rows : pivot;
  }
};

struct Mark {
  const std::int64_t* marks;

  WEFT_FN std::int64_t operator()(std::int64_t k) const { return marks[k]; }
};

/// The libraries report only a pivot of exactly zero, which few singular matrices have after rounding. This finds the
/// first that is no larger than its own rounding error, whatever the scale of its row and column, or else the order.
template <Backend B, class T>
void find_lost_pivot(const B& backend, Entries<const T> lu, std::int64_t* first) {
  const Buffer<std::int64_t> marks(backend, lu.rows);
  fold_lines<Sum>(backend, lu.rows, lu.rows, RoundingInPivot<T>{lu}, MarkIfLost<T>{lu, marks.data()});
  queue_reduction<Min>(backend, lu.rows, Mark{marks.data()}, first);
}

template <class T, Backend B, class SA, class SB, class SX>
void solve_whole(const B& backend, Entries<const SA> A, Entries<const SB> b, Entries<SX> x) {
  Job<T, B> job("solve", backend);
  Panel<T> lu = job.load(A, job.screen(A));
  Panel<T> solution = job.load(b, job.screen(b));
  Lapack<B>::solve(backend, lu, solution, job.code());
  find_lost_pivot(backend, entries_of(lu).constant(), &job.findings()->pivot);
  copy<T>(backend, x, entries_of(solution));
  if (const std::int64_t pivot = job.finish().pivot; pivot < A.rows) {
    fail({"solve needs a regular matrix, but this one is singular: pivot ", pivot, " is zero, or mere rounding error"});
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
  check_square("solve", A);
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
