#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

#include "weft/backend/lapack/eigh.hpp"
#include "weft/solve/eigen/result.hpp"
#include "weft/solve/system.hpp"

namespace weft::detail {

struct LanczosLimits {
  Which which;
  std::optional<std::int64_t> max_products, basis;
  bool finds_repeats;
};

/// Thick-restart Lanczos (Wu and Simon, 2000) with full reorthogonalisation. The basis begins with the pairs that have
/// been found, and later runs stay orthogonal to those.
template <class Vec>
class Lanczos {
  using Real = real_t<Vec>;

 public:
  Lanczos(const char* solver, Product<Vec> multiply_by_a, const typename Vec::space_type& space, std::int64_t k,
          const EigenTolerance& tolerance, const LanczosLimits& limits)
      : multiply_by_a_(multiply_by_a),
        tolerance_(tolerance),
        limits_(limits),
        n_(space.size()),
        k_(k),
        most_(checked_basis(solver)),
        basis_(space, k + most_ + 1),
        spare_(space, most_) {}

  /// `start` may be null.
  EigenResult<Vec> solve(const Vec* start) {
    EigenResult<Vec> result{{Status::converged}, {}, {}};
    if (k_ == 0) return result;
    if (start != nullptr) fuse(into(basis_[0]) = *start);
    if (start == nullptr || basis_.orthonormalise(0).norm() == 0) basis_.extend(0);
    result.status = run(k_, std::nullopt);
    // A Krylov space has but one direction of each eigenspace, and none of those that its start lacks.
    while (result.converged() && limits_.finds_repeats && k_ < n_ && (k_ > 1 || start != nullptr)) {
      const auto worst = std::ranges::min_element(found_, {}, [&](double value) { return merit_of(value); });
      const std::int64_t place = worst - found_.begin();
      const double bar = merit_of(*worst) + tolerance_(*worst);
      basis_.extend(k_);
      result.status = run(1, bar);
      const bool is_better = std::ssize(found_) > k_ && merit_of(found_.back()) > bar;
      if (is_better) {
        found_.data()[place] = found_.back();
        std::swap(basis_[place], basis_[k_]);
      }
      found_.resize(static_cast<std::size_t>(k_));
      if (!is_better) break;
    }
    result.iterations = products_;
    for (std::int64_t j = 0; j < std::ssize(found_); ++j) {
      result.values.push_back(static_cast<Real>(found_.data()[j]));
      result.vectors.push_back(std::move(basis_[j]));
    }
    return result;
  }

  const EigenTolerance& tolerance() const { return tolerance_; }

 private:
  std::int64_t checked_basis(const char* solver) const {
    check_count(solver, k_, n_);
    const std::int64_t most = limits_.basis.value_or(std::max(2 * k_, k_ + 32));
    if (most < std::min(k_ + 2, n_)) fail({"basis must be at least k + 2, but is ", most});
    return std::min(most, n_);
  }

  double merit_of(double value) const { return merit(limits_.which, value); }
  bool is_spent() const { return products_ >= limits_.max_products.value_or(std::max<std::int64_t>(10000, 100 * n_)); }

  /// Appends `wanted` pairs to those found, from the vector after them. A pair that is sure to stay below the `bar`
  /// need not converge.
  Status run(std::int64_t wanted, std::optional<double> bar) {
    const std::int64_t first = std::ssize(found_), size = std::min(most_, n_ - first);
    SmallMatrix<double> projection(size, size + 1);
    for (std::int64_t kept = 0;;) {
      std::int64_t m = kept;
      for (; m < size && (m < wanted || !is_spent()); ++m) {
        if (!step(first, m, m > kept, projection)) return Status::not_finite;
      }
      const double coupling = projection(m - 1, m);
      SmallMatrix<double> vectors = projection.resized(m, m);
      const std::vector<double> values = diagonalise(vectors);
      tolerance_.observe(std::max(-values.front(), values.back()));
      std::vector<std::int64_t> order(values.size());
      std::iota(order.begin(), order.end(), 0);
      std::ranges::sort(order, {}, [&](std::int64_t j) { return std::pair(-merit_of(values.data()[j]), j); });
      const bool has_rival = limits_.which == Which::largest_magnitude && wanted < m;
      if (has_rival) bring_rival_forward(values, order, wanted);
      const auto value = [&](std::int64_t j) { return values.data()[order.data()[j]]; };
      const auto residual = [&](std::int64_t j) { return coupling * vectors(m - 1, order.data()[j]); };

      // The residuals of the pairs that were found add to that of a later one.
      const double margin = 2 * std::sqrt(static_cast<double>(k_ + 1));
      bool has_converged = true;
      for (std::int64_t j = 0; j < wanted; ++j) {
        const double enough = std::max(tolerance_(value(j)) / margin, bar ? 1e-4 * (*bar - merit_of(value(j))) : 0);
        has_converged &= std::abs(residual(j)) <= enough;
      }
      if (has_rival) {
        const double lead = std::max(merit_of(value(wanted - 1)), bar.value_or(0)) - merit_of(value(wanted));
        has_converged &= std::abs(residual(wanted)) <= std::max(tolerance_(value(wanted)), lead / 10);
      }
      if (wanted < m && !bar) tolerance_.next_value = value(wanted);
      const bool ends = has_converged || is_spent();
      kept = ends ? wanted : wanted + (m - wanted) / 2;
      SmallMatrix<double> rotation(m, kept);
      for (std::int64_t j = 0; j < kept; ++j) std::copy_n(&vectors(0, order.data()[j]), m, &rotation(0, j));
      Lists<Vec>::combine(spare_.part(0, kept), basis_.part(first, first + m), rotation);
      projection = {size, size + 1};
      for (std::int64_t j = 0; j < kept; ++j) {
        std::swap(basis_[first + j], spare_[j]);
        projection(j, j) = value(j);
        projection(j, kept) = residual(j);
        if (ends) found_.push_back(value(j));
      }
      if (ends) return has_converged ? Status::converged : Status::iteration_limit;
      std::swap(basis_[first + kept], basis_[first + m]);
    }
  }

  /// The other end of the spectrum may converge later and yet be larger. Puts its first value that is not wanted right
  /// after those that are, where a restart keeps it.
  static void bring_rival_forward(const std::vector<double>& values, std::vector<std::int64_t>& order,
                                  std::int64_t wanted) {
    const auto rest = order.begin() + wanted;
    const auto [lowest, highest] = std::minmax_element(rest, order.end());
    const auto rival = values.data()[rest[-1]] >= 0 ? lowest : highest;
    std::rotate(rest, rival, rival + 1);
  }

  /// From vector j of the run to the next. Returns whether all is finite.
  bool step(std::int64_t first, std::int64_t j, bool has_predecessor, SmallMatrix<double>& projection) {
    Vec &w = basis_[first + j + 1], &v = basis_[first + j];
    multiply_by_a_(v, w);
    ++products_;
    // With the large terms gone, one sweep over the basis suffices for what rounding has left.
    const auto beta = static_cast<Real>(has_predecessor ? projection(j - 1, j) : 0);
    fuse(into(w) -= beta * (has_predecessor ? basis_[first + j - 1] : v), into(alpha_) = real_dot(v, w),
         into(w) -= alpha_ * v);
    const auto rest = basis_.orthonormalise(first + j + 1);
    projection(j, j) = alpha_.value() + std::real(rest(first + j));
    const bool fills_space = first + j + 1 == n_;
    const double length = std::real(rest(first + j + 1));
    projection(j, j + 1) = fills_space ? 0 : length;
    if (length == 0 && !fills_space) basis_.extend(first + j + 1);
    return std::isfinite(length) && std::isfinite(projection(j, j));
  }

  Product<Vec> multiply_by_a_;
  EigenTolerance tolerance_;
  LanczosLimits limits_;
  std::int64_t n_, k_, most_, products_ = 0;
  Basis<Vec> basis_, spare_;
  std::vector<double> found_;
  Scalar<Real, typename Vec::backend_type> alpha_;
};

}  // namespace weft::detail
