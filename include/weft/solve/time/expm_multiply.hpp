#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>

#include "weft/solve/basis.hpp"
#include "weft/solve/time/result.hpp"

namespace weft {

struct ExpmOptions {
  std::optional<double> rtol{};  ///< for the estimated error, relative to ‖y‖; by default 100 epsilon
  std::int64_t basis = 30;       ///< the most products in one step
  std::int64_t max_steps = 100'000;
};

namespace detail {

/// The first column of the exponential, by scaling, a Taylor polynomial and squaring.
template <class W>
SmallMatrix<W> exponential_column(SmallMatrix<W> matrix) {
  const double size = matrix.norm();
  const int squarings = size > 0.5 && std::isfinite(size) ? std::ilogb(size) + 2 : 0;
  matrix = std::ldexp(1.0, -squarings) * matrix;
  SmallMatrix<W> result(matrix.rows, matrix.rows);
  for (int degree = 17; degree > 0; --degree) {
    result = 1.0 / degree * (matrix * result);
    for (std::int64_t i = 0; i < matrix.rows; ++i) result(i, i) += 1;
  }
  for (int k = 0; k < squarings; ++k) result = result * result;
  return result.resized(matrix.rows, 1);
}

/// Steps by the exponential of Arnoldi's projection (Saad, 1992), each as long as its error estimate allows.
template <class Vec>
class KrylovExponential {
  using Small = SmallMatrix<typename Basis<Vec>::Wide>;

 public:
  KrylovExponential(Product<Vec> multiply_by_a, const typename Vec::space_type& space, const ExpmOptions& options)
      : multiply_by_a_(multiply_by_a),
        options_(options),
        most_(std::min(options.basis, space.size())),
        basis_(space, most_ + 1),
        y_(Access{}, bare_space(space)) {}

  Vec& y() { return y_; }

  TimeResult run(double end) {
    end_ = end;
    for (step_ = end; result_.t != end; ++result_.steps) {
      if (result_.steps == options_.max_steps) return ended(TimeStatus::step_limit);
      basis_[0] = y_;
      const double length = std::real(basis_.orthonormalise(0)(0));
      if (length == 0) break;
      const double rest = end - result_.t;
      const Small projection = project(rest);
      if (!std::isfinite(length) || !std::isfinite(projection.norm())) return ended(TimeStatus::not_finite);
      if (std::abs(step_) > std::abs(rest) || projection.rows <= most_) step_ = rest;
      std::optional<Small> coefficients;
      while (!(coefficients = attempt(projection, step_))) {
        ++result_.rejected_steps;
        step_ *= 0.75;
        if (result_.t + step_ == result_.t) return ended(TimeStatus::step_too_small);
      }
      *coefficients = length * *coefficients;
      if (!(coefficients->norm() <= std::numeric_limits<real_of<value_t<Vec>>>::max()))
        return ended(TimeStatus::not_finite);
      Lists<Vec>::combine({&y_, 1}, basis_.part(0, projection.rows - 1), *coefficients);
      result_.t = step_ == rest ? end : result_.t + step_;
      step_ *= 1.25;
    }
    result_.t = end;
    return result_;
  }

 private:
  TimeResult ended(TimeStatus status) {
    result_.status = status;
    return result_;
  }

  double tolerance(double step) const {
    return std::max(options_.rtol.value_or(100 * Basis<Vec>::epsilon) * step / end_, Basis<Vec>::epsilon);
  }

  /// The Hessenberg matrix, with a last column of zeros. It is cut short if it serves for all the rest of the time.
  Small project(double rest) {
    Small projection(most_ + 1, most_ + 1);
    double next_term = 1;  // of the Taylor series
    for (std::int64_t j = 0; j < most_; ++j) {
      multiply_by_a_(basis_[j], basis_[j + 1]);
      ++result_.evaluations;
      Small column = basis_.orthonormalise(j + 1);
      if (j + 1 == y_.size()) column(j + 1) *= 0;
      std::ranges::copy(column.values, &projection(0, j));
      next_term *= std::abs(rest * column(j + 1)) / static_cast<double>(j + 1);
      if (next_term > tolerance(rest)) continue;
      Small part = projection.resized(j + 2, j + 2);
      if (!(std::abs(column(j + 1)) > 0) || attempt(part, rest)) return part;
    }
    return projection;
  }

  /// The coefficients of the new y, unless the step is too long. The last row gives the integral of the residual, in
  /// which oscillations might cancel, so its final value counts too.
  std::optional<Small> attempt(const Small& projection, double step) const {
    const std::int64_t m = projection.rows - 1;
    const Small column = exponential_column(step * projection);
    Small kept = column.resized(m, 1);
    const double final_share = std::abs(step * projection(m, m - 1) * column(m - 1)) / static_cast<double>(m);
    const double size = kept.norm();
    if (!std::isnormal(size) || !(std::max(std::abs(column(m)), final_share) <= tolerance(step) * size)) return {};
    return kept;
  }

  Product<Vec> multiply_by_a_;
  const ExpmOptions& options_;
  std::int64_t most_;
  Basis<Vec> basis_;
  Vec y_;
  TimeResult result_;
  double end_ = 0, step_ = 0;
};

}  // namespace detail

/// Replaces y by exp(t A) y, for any square `A`.
template <LinearOperator Op, detail::Dense Y>
  requires(detail::Assignable<Y> && detail::rank_of<Y> == 1)
TimeResult expm_multiply(const Op& A, double t, Y&& y, const ExpmOptions& options = {}) {
  using Vec = detail::array_for<Y>;
  detail::check_square("expm_multiply", detail::shape_of(A));
  detail::check_product_shapes(detail::shape_of(A), y.space().extents());
  if (!std::isfinite(t)) detail::fail({"the time of expm_multiply must be finite"});
  if (!(options.rtol.value_or(0) >= 0)) detail::fail({"rtol must be a number that is not negative"});
  if (options.basis < 2 || options.basis > 1000) detail::fail({"basis must be from 2 to 1000, but is ", options.basis});
  if (options.max_steps < 0) detail::fail({"max_steps must not be negative, but is ", options.max_steps});
  const auto multiply_by_a = [&](const Vec& x, Vec& product) { product = A * x; };
  TimeResult result;
  detail::evaluate_on<detail::is_spread<Y>>(detail::team_of(y.space()), [&] {
    detail::KrylovExponential<Vec> exponential(multiply_by_a, A.domain(), options);
    fuse(into(exponential.y()) = y);
    result = exponential.run(t);
    fuse(into(y) = exponential.y());
  });
  return result;
}

}  // namespace weft
