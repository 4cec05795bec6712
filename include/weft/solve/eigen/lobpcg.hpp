#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "weft/backend/lapack/eigh.hpp"
#include "weft/solve/driver.hpp"
#include "weft/solve/eigen/result.hpp"

namespace weft {

struct LobpcgOptions {
  std::optional<double> rtol{};  ///< by default the square root of epsilon
  double atol = 0;
  std::optional<std::int64_t> max_iterations{};  ///< of the whole block; by default 10,000
  Which which = Which::smallest;
};

namespace detail {

/// Knyazev's (2001), on an orthonormal basis [X, P, W] as in Duersch and others (2018), so that it does not break down
/// near convergence. The block has a few more vectors than are wanted, lest it cut through a cluster.
template <class Vec>
class Lobpcg {
  using Real = real_t<Vec>;
  using Small = SmallMatrix<typename Basis<Vec>::Wide>;

 public:
  Lobpcg(Product<Vec> multiply_by_a, Product<Vec> precondition, const typename Vec::space_type& space, std::int64_t k,
         const LobpcgOptions& options)
      : multiply_by_a_(multiply_by_a),
        precondition_(precondition),
        options_(options),
        tolerance_(options, Basis<Vec>::epsilon),
        k_(k),
        block_(std::min(k + 1 + k / 4, space.size())),
        basis_(space, 3 * block_),
        products_(space, 3 * block_),
        spare_(space, 2 * block_) {}

  EigenResult<Vec> solve(std::span<const Vec> start) {
    EigenResult<Vec> result{{Status::converged}, {}, {}};
    if (k_ == 0) return result;
    for (std::int64_t j = 0; j < block_; ++j) {
      if (j < std::ssize(start)) fuse(into(basis_[j]) = start.data()[j]);
      if (j >= std::ssize(start) || std::abs(basis_.orthonormalise(j)(j)) == 0) basis_.extend(j);
    }
    has_start_ = !start.empty();
    result.status = iterate(result.iterations);
    for (std::int64_t j = 0; j < k_ && result.status != Status::not_finite; ++j) {
      result.values.push_back(static_cast<Real>(values_.data()[j]));
      result.vectors.push_back(std::move(basis_[j]));
    }
    conclude(result, multiply_by_a_, tolerance_);
    return result;
  }

 private:
  /// The products with A follow by recurrences, and drift. They are renewed before anything is believed.
  Status iterate(std::int64_t& iterations) {
    constexpr int renewals_allowed = 5, iterations_between_renewals = 200;
    for (int false_alarms = 0; false_alarms < renewals_allowed;) {
      for (std::int64_t j = 0; j < block_; ++j) basis_.orthonormalise(j);
      projection_ = {};
      if (!absorb(block_, {})) return Status::not_finite;
      for (int since = 0; since < iterations_between_renewals; ++since, ++iterations) {
        const std::vector<std::int64_t> active = write_residuals();
        const bool has_converged = active.empty() || (active.front() >= k_ && !may_be_overtaken_);
        if (has_converged && since == 0) return Status::converged;
        if (!has_converged && iterations >= options_.max_iterations.value_or(10000)) return Status::iteration_limit;
        const std::int64_t size = has_converged ? projection_.rows : add_directions(active);
        if (size == projection_.rows) {
          ++false_alarms;
          break;
        }
        if (!absorb(size, active)) return Status::not_finite;
      }
    }
    return Status::stagnated;
  }

  /// Into the spare vectors. Returns those that are still too large.
  std::vector<std::int64_t> write_residuals() {
    std::vector<std::int64_t> active;
    for (std::int64_t j = 0; j < block_; ++j) {
      const double value = values_.data()[j];
      fuse(into(spare_[j]) = products_[j] - static_cast<Real>(value) * basis_[j], into(length_) = norm(spare_[j]));
      const double length = length_.value();
      if (!(length <= tolerance_(value) / 2)) active.push_back(j);
      // A start may be an eigenvector, but not one that is wanted. Only the random vector after it can tell.
      if (j == k_ && has_start_) {
        may_be_overtaken_ = length > std::max(tolerance_(value), std::abs(value - values_.data()[j - 1]) / 100);
      }
    }
    return active;
  }

  /// The preconditioned residuals, but for those that the basis spans already. Returns its new size.
  std::int64_t add_directions(const std::vector<std::int64_t>& active) {
    std::int64_t size = projection_.rows;
    for (const std::int64_t j : active) {
      if (size == basis_[0].size()) break;
      precondition_(spare_[j], basis_[size]);
      if (std::abs(basis_.orthonormalise(size)(size)) != 0) ++size;
    }
    return size;
  }

  /// Rayleigh-Ritz on the first `size` vectors, after which X and P are all that is left. Returns whether all is
  /// finite.
  bool absorb(std::int64_t size, const std::vector<std::int64_t>& active) {
    const std::int64_t known = projection_.rows;
    for (std::int64_t j = known; j < size; ++j) multiply_by_a_(basis_[j], products_[j]);
    const Small columns = Lists<Vec>::inner_products(basis_.part(0, size), products_.part(known, size));
    if (!std::isfinite(columns.norm())) return false;
    projection_ = projection_.resized(size, size);
    for (std::int64_t j = known; j < size; ++j) {
      for (std::int64_t i = 0; i <= j; ++i) projection_(j, i) = conjugate(projection_(i, j) = columns(i, j - known));
    }
    const double sign = options_.which == Which::smallest ? 1 : -1;
    Small vectors = sign * projection_;
    values_ = diagonalise(vectors);
    for (double& value : values_) tolerance_.observe(value *= sign);

    Small rotation = vectors.resized(size, block_);
    for (const std::int64_t j : active) append_direction(rotation, j);
    projection_ = rotation.adjoint() * (projection_ * rotation);
    for (Basis<Vec>* vectors_of : {&basis_, &products_}) {
      Lists<Vec>::combine(spare_.part(0, rotation.cols), vectors_of->part(0, size), rotation);
      for (std::int64_t j = 0; j < rotation.cols; ++j) std::swap((*vectors_of)[j], spare_[j]);
    }
    return true;
  }

  /// The step that vector j has just made out of the old X, as a column that is orthonormal to the others.
  void append_direction(Small& rotation, std::int64_t j) const {
    Small step(rotation.rows, 1);
    for (std::int64_t i = block_; i < rotation.rows; ++i) step(i) = rotation(i, j);
    const double before = step.norm();
    for (int round = 0; round < 2; ++round) step.add(-1, rotation * (rotation.adjoint() * step));
    if (!(step.norm() > 1e-8 * before)) return;
    rotation = rotation.resized(rotation.rows, rotation.cols + 1);
    std::ranges::copy((1 / step.norm() * step).values, &rotation(0, rotation.cols - 1));
  }

  Product<Vec> multiply_by_a_, precondition_;
  LobpcgOptions options_;
  EigenTolerance tolerance_;
  std::int64_t k_, block_;
  bool has_start_ = false, may_be_overtaken_ = false;
  Basis<Vec> basis_, products_, spare_;
  Small projection_;  ///< of A on X and P
  std::vector<double> values_;
  Scalar<Real, typename Vec::backend_type> length_;
};

template <class Vec, class Op, class M>
EigenResult<Vec> block_pairs(const Op& A, std::int64_t k, std::span<const Vec> start, const LobpcgOptions& options,
                             [[maybe_unused]] const M& preconditioner) {
  check_square("lobpcg", shape_of(A));
  check_count("lobpcg", k, A.domain().size());
  if (options.which == Which::largest_magnitude) fail({"lobpcg finds the smallest or the largest eigenvalues"});
  const auto multiply_by_a = [&](const Vec& x, Vec& y) { y = A * x; };
  const auto precondition = [&](const Vec& x, Vec& y) {
    if constexpr (Operator<M>) {
      y = preconditioner * x;
    } else {
      y = x;
    }
  };
  EigenResult<Vec> result;
  evaluate_on<is_spread<Vec>>(team_of(A.domain()), [&] {
    result = Lobpcg<Vec>(multiply_by_a, precondition, A.domain(), k, options).solve(start);
  });
  return result;
}

}  // namespace detail

/// The k smallest or largest eigenpairs of a Hermitian `A`, with a definite preconditioner.
template <class Vec = void, LinearOperator Op, detail::Preconditioner M = detail::NoPreconditioner>
[[nodiscard]] auto lobpcg(const Op& A, std::int64_t k, const LobpcgOptions& options = {},
                          const M& preconditioner = {}) {
  return detail::block_pairs<detail::vector_for<Op, Vec>>(A, k, {}, options, preconditioner);
}

template <class Vec = void, LinearOperator Op, LinearOperator M>
[[nodiscard]] auto lobpcg(const Op& A, std::int64_t k, const M& preconditioner) {
  return lobpcg<Vec>(A, k, {}, preconditioner);
}

/// The same for as many as there are starting vectors, such as those of an earlier result.
template <LinearOperator Op, detail::Dense Vec, detail::Preconditioner M = detail::NoPreconditioner>
[[nodiscard]] auto lobpcg(const Op& A, const std::vector<Vec>& start, const LobpcgOptions& options = {},
                          const M& preconditioner = {}) {
  return detail::block_pairs<Vec>(A, std::ssize(start), start, options, preconditioner);
}

template <LinearOperator Op, detail::Dense Vec, LinearOperator M>
[[nodiscard]] auto lobpcg(const Op& A, const std::vector<Vec>& start, const M& preconditioner) {
  return lobpcg(A, start, {}, preconditioner);
}

}  // namespace weft
