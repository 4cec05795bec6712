#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <utility>
#include <vector>

#include "weft/solve/basis.hpp"
#include "weft/solve/course.hpp"

namespace weft {

/// The end of the spectrum that is wanted.
enum class Which : std::uint8_t { largest_magnitude, largest, smallest };

/// `residual` is the largest ‖A x − λ x‖, recomputed from the pairs that are returned.
// The solvers are [[nodiscard]] in its stead, since nvcc would warn at each assignment of a result that owns memory.
template <class Vec>
struct EigenResult : SolveResult {
  std::vector<real_t<Vec>> values;  ///< ascending
  std::vector<Vec> vectors;         ///< orthonormal
};

namespace detail {

/// When the residual of an eigenpair is small enough.
struct EigenTolerance {
  double rtol, atol, epsilon;
  double operator_norm = 0;  ///< the best lower bound so far
  double next_value = 0;     ///< after those that are wanted, if the method has an estimate

  template <class Options>
  EigenTolerance(const Options& options, double unit)
      : rtol(options.rtol.value_or(std::sqrt(unit))), atol(options.atol), epsilon(unit) {
    Limits{options.rtol, options.atol, options.max_iterations, {}}.check();
  }

  void observe(double magnitude) { operator_norm = std::max(operator_norm, std::abs(magnitude)); }

  double asked(double value) const { return std::max(rtol * std::abs(value), atol); }

  /// Rounding alone leaves a residual of some epsilon times the norm, however small the eigenvalue is.
  double operator()(double value) const { return std::max(asked(value), 100 * epsilon * operator_norm); }
};

inline void check_count(const char* solver, std::int64_t k, std::int64_t most) {
  if (k < 0 || k > most) fail({solver, " can find from 0 to ", most, " values of this operator, but k is ", k});
}

/// The larger, the more wanted.
inline double merit(Which which, double value) {
  return which == Which::largest_magnitude ? std::abs(value) : which == Which::largest ? value : -value;
}

/// Whether a residual that is mere rounding beside the norm of A is small beside what A does near this vector too. It
/// is not where a few huge entries, such as penalties, make the norm. `scale` is that of the eigenvalues nearby.
template <class Vec>
bool is_resolved(const Vec& x, double residual, double scale, Product<Vec> multiply_by_a, double epsilon) {
  if (residual <= std::sqrt(epsilon) * scale) return true;
  Basis<Vec> probe(x.space(), 2);
  probe.draw(0);
  probe[0] = multiply(probe[0], x);
  multiply_by_a(probe[0], probe[1]);
  return residual <= std::sqrt(epsilon) * norm(probe[1]).value();
}

/// Sorts the pairs and measures their residuals. A status of `converged` stays only if those bear it out.
template <class Vec>
void conclude(EigenResult<Vec>& result, Product<Vec> multiply_by_a, const EigenTolerance& tolerance) {
  double scale = std::abs(tolerance.next_value);
  for (const double value : result.values) scale = std::max(scale, std::abs(value));
  for (std::size_t k = 0; k < result.values.size(); ++k) {
    const auto least = std::min_element(result.values.data() + k, result.values.data() + result.values.size());
    std::swap(result.vectors[k], result.vectors.data()[least - result.values.data()]);
    std::swap(result.values[k], *least);
    Vec product(Access{}, result.vectors[k].space());
    multiply_by_a(result.vectors[k], product);
    const double residual = norm(product - result.values[k] * result.vectors[k]).value();
    if (!(residual <= result.residual)) result.residual = residual;
    const bool is_right = residual <= tolerance.asked(result.values[k]) ||
                          (residual <= tolerance(result.values[k]) &&
                           is_resolved(result.vectors[k], residual, scale, multiply_by_a, tolerance.epsilon));
    if (!is_right && result.converged()) result.status = Status::stagnated;
  }
  if (result.status == Status::not_finite) result.residual = std::numeric_limits<double>::quiet_NaN();
}

}  // namespace detail
}  // namespace weft
