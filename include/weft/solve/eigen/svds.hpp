#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>
#include <utility>
#include <vector>

#include "weft/solve/eigen/lanczos.hpp"

namespace weft {

struct SvdsOptions {
  std::optional<double> rtol{};  ///< by default the square root of epsilon
  double atol = 0;
  std::optional<std::int64_t> max_iterations{};  ///< products with Aᴴ A; the default is that of `eigsh`
  std::optional<std::int64_t> basis{};
  bool finds_repeats = true;
};

/// `residual` is the largest of all ‖A v − σ u‖ and ‖Aᴴ u − σ v‖.
template <class Vec>
struct SvdResult : SolveResult {
  std::vector<real_t<Vec>> values;  ///< descending
  std::vector<Vec> left, right;     ///< u and v, each orthonormal
};

namespace detail {

/// For an operator from `narrow` to a space that is at least as large, by Lanczos on Aᴴ A.
template <class Vec>
SvdResult<Vec> singular_triples(Product<Vec> forward, Product<Vec> backward, const typename Vec::space_type& narrow,
                                const typename Vec::space_type& wide, std::int64_t k, const SvdsOptions& options) {
  using Real = real_t<Vec>;
  const EigenTolerance tolerance(options, Basis<Vec>::epsilon);
  Basis<Vec> small(narrow, 1), large(wide, std::clamp<std::int64_t>(k, 0, narrow.size()) + 1);
  // Divided by about its norm, the operator has a square within range.
  small.draw(0);
  forward(small[0], large[0]);
  Real unit = norm(large[0]) / norm(small[0]);
  if (!std::isnormal(unit)) unit = 1;
  const auto square = [&](const Vec& x, Vec& y) {
    forward(x, large[0]);
    large[0] /= unit;
    backward(large[0], y);
    y /= unit;
  };
  EigenTolerance squared = tolerance;
  squared.atol = std::pow(tolerance.atol / unit, 2);
  EigenResult<Vec> pairs = Lanczos<Vec>("svds", square, narrow, k, squared,
                                        {Which::largest, options.max_iterations, options.basis, options.finds_repeats})
                               .solve(nullptr);
  SvdResult<Vec> result{{pairs.status, pairs.iterations, 0}, {}, {}, {}};
  const std::int64_t found = std::ssize(pairs.values);
  for (std::int64_t j = 0; j < found; ++j) {
    Real* const largest = std::max_element(pairs.values.data(), pairs.values.data() + found);
    *largest = std::numeric_limits<Real>::lowest();
    const Vec& v = result.right.emplace_back(std::move(pairs.vectors.data()[largest - pairs.values.data()]));
    forward(v, large[j]);
    const auto coefficients = large.orthonormalise(j);
    const auto sigma = static_cast<Real>(std::real(coefficients(j)));
    if (sigma == 0) large.extend(j);
    backward(large[j], small[0]);
    const double residual = norm(small[0] - sigma * v).value();
    if (!(residual <= result.residual)) result.residual = residual;
    result.residual = std::max(result.residual, coefficients.resized(j, 1).norm());
    // Rounding must not upset the order of equal values.
    result.values.push_back(j > 0 ? std::min(sigma, result.values.back()) : sigma);
  }
  for (Vec& u : large.part(0, found)) result.left.push_back(std::move(u));
  if (result.status == Status::not_finite) result.residual = std::numeric_limits<double>::quiet_NaN();
  if (result.converged() && found > 0) {
    const double allowed = std::max(std::max(tolerance.rtol, 100 * tolerance.epsilon) * result.values[0], options.atol);
    if (!(result.residual <= allowed)) result.status = Status::stagnated;
  }
  return result;
}

}  // namespace detail

/// The k largest singular values, and their vectors, of an `A` that has an adjoint.
template <class Chosen = void, LinearOperator Op>
[[nodiscard]] auto svds(const Op& A, std::int64_t k, const SvdsOptions& options = {}) {
  using Vec = detail::vector_for<Op, Chosen>;
  const auto forward = [&](const Vec& x, Vec& y) { y = A * x; };
  const auto backward = [&](const Vec& x, Vec& y) { y = adjoint(A) * x; };
  SvdResult<Vec> result;
  detail::evaluate_on<detail::is_spread<Vec>>(detail::team_of(A.domain()), [&] {
    if (A.domain().size() <= A.range().size()) {
      result = detail::singular_triples<Vec>(forward, backward, A.domain(), A.range(), k, options);
    } else {
      result = detail::singular_triples<Vec>(backward, forward, A.range(), A.domain(), k, options);
      std::swap(result.left, result.right);
    }
  });
  return result;
}

}  // namespace weft
