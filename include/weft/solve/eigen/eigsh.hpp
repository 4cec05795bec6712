#pragma once

#include <cstdint>
#include <optional>

#include "weft/solve/eigen/lanczos.hpp"

namespace weft {

struct EigshOptions {
  std::optional<double> rtol{};  ///< by default the square root of epsilon
  double atol = 0;
  std::optional<std::int64_t> max_iterations{};  ///< products; by default 100 for each unknown, and at least 10,000
  Which which = Which::largest_magnitude;
  std::optional<std::int64_t> basis{};  ///< its vectors at a restart; by default the larger of 2k and k + 32
  bool finds_repeats = true;            ///< whether further runs look for other copies of the eigenvalues
};

namespace detail {

template <class Vec, class Op>
EigenResult<Vec> lanczos_pairs(const Op& A, std::int64_t k, const Vec* start, const EigshOptions& options) {
  check_square("eigsh", shape_of(A));
  const auto multiply_by_a = [&](const Vec& x, Vec& y) { y = A * x; };
  EigenResult<Vec> result;
  evaluate_on<is_spread<Vec>>(team_of(A.domain()), [&] {
    Lanczos<Vec> lanczos("eigsh", multiply_by_a, A.domain(), k, {options, Basis<Vec>::epsilon},
                         {options.which, options.max_iterations, options.basis, options.finds_repeats});
    result = lanczos.solve(start);
    conclude<Vec>(result, multiply_by_a, lanczos.tolerance());
  });
  return result;
}

}  // namespace detail

/// k eigenpairs of a Hermitian `A`. `Vec` is needed only if the operator does not tell the type of its vectors.
template <class Vec = void, LinearOperator Op>
[[nodiscard]] auto eigsh(const Op& A, std::int64_t k, const EigshOptions& options = {}) {
  return detail::lanczos_pairs<detail::vector_for<Op, Vec>>(A, k, nullptr, options);
}

/// The same from a starting vector.
template <LinearOperator Op, detail::Dense Start>
  requires(Start::rank == 1)
[[nodiscard]] auto eigsh(const Op& A, std::int64_t k, const Start& start, const EigshOptions& options = {}) {
  const detail::array_for<Start>& vector = start;  // a copy only if it is a view
  return detail::lanczos_pairs(A, k, &vector, options);
}

}  // namespace weft
