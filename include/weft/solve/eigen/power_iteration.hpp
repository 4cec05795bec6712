#pragma once

#include <cmath>
#include <cstdint>
#include <optional>

#include "weft/solve/eigen/result.hpp"

namespace weft {

struct PowerOptions {
  std::optional<double> rtol{};  ///< by default the square root of the epsilon of x
  double atol = 0;
  std::optional<std::int64_t> max_iterations{};  ///< by default 10,000
};

/// `residual` is ‖A x − value x‖.
template <class T>
struct [[nodiscard("a solve can fail; look at converged()")]] PowerResult : SolveResult {
  T value{};
};

/// The eigenvalue of the largest magnitude of any square `A`. `x` is the start, or random if it is empty or zero, and
/// then the eigenvector.
template <LinearOperator Op, detail::Dense X>
  requires(detail::Assignable<X> && detail::rank_of<X> == 1)
auto power_iteration(const Op& A, X&& x, const PowerOptions& options = {}) {
  using Vec = detail::array_for<X>;
  detail::check_square("power_iteration", detail::shape_of(A));
  if (A.domain().size() == 0) detail::fail({"an operator without rows has no eigenvalue"});
  detail::EigenTolerance tolerance(options, detail::Basis<Vec>::epsilon);
  detail::Basis<Vec> basis(A.domain(), 2);
  Vec &v = basis[0], &product = basis[1];
  if (x.size() > 0) fuse(into(v) = x);
  if (x.size() == 0 || norm(v).value() == 0) basis.draw(0);
  v /= norm(v);

  PowerResult<typename scalar_t<Vec>::value_type> result;
  scalar_t<Vec> value;
  for (;; ++result.iterations) {
    fuse(into(product) = A * v, into(value) = dot(v, product));
    result.residual = norm(product - value * v).value();
    result.value = value.value();
    tolerance.observe(std::abs(result.value));
    if (!std::isfinite(result.residual)) result.status = Status::not_finite;
    if (result.residual <= tolerance(std::abs(result.value))) result.status = Status::converged;
    if (result.status != Status::iteration_limit || result.iterations == options.max_iterations.value_or(10000)) break;
    v = product / norm(product);
  }
  fuse(into(x) = v);
  return result;
}

}  // namespace weft
