#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "weft/eval/scalar.hpp"
#include "weft/solve/basis.hpp"
#include "weft/solve/time/tableau.hpp"

namespace weft::detail {

template <class Vec>
using Derivative = FunctionRef<double, View<const Vec>, View<Vec>>;

/// The square of an entry in units of its tolerance, and NaN if the new y is not finite.
template <class Real>
struct WeightedSquare {
  Real rtol, atol;

  template <class T>
  WEFT_FN Real operator()(T entry, T before, T after) const {
    const Real size = math::abs(after);
    const Real ratio = entry == T(0) ? 0 : math::abs(entry) / (atol + rtol * math::max(math::abs(before), size));
    return ratio * ratio + 0 * size;
  }
};

/// The dense output of one step: y = c0 + θ (c1 + (1 − θ) (c2 + θ (c3 + …))), where θ runs from 0 to 1.
template <class Vec>
struct Interpolant {
  double start = 0, step = 0;
  std::vector<Vec> terms;

  void evaluate(double t, Vec& y) const {
    const double theta = (t - start) / step;
    SmallMatrix<double> weights(std::ssize(terms), 1);
    weights(0) = 1;
    for (std::int64_t k = 1; k < weights.rows; ++k) weights(k) = weights(k - 1) * (k % 2 == 1 ? theta : 1 - theta);
    Lists<Vec>::combine({&y, 1}, terms, weights);
  }
};

/// The steps of an explicit Runge-Kutta method. The argument of each stage takes one pass.
template <class Vec>
class Stepper {
  using Real = real_t<Vec>;

 public:
  Stepper(Derivative<Vec> f, const typename Vec::space_type& space, RungeKutta method, double rtol, double atol)
      : f_(f),
        tableau_(tableau_of(method)),
        weighted_{static_cast<Real>(rtol), static_cast<Real>(atol)},
        known_(space, 1 + tableau_.size()),
        results_(space, 3) {}

  Vec& y() { return known_[0]; }
  Vec& next_y() { return results_[0]; }
  std::int64_t evaluations() const { return evaluations_; }
  double exponent() const { return -1.0 / (tableau_.error_order + 1); }

  /// Returns whether y and its derivative are finite.
  bool start(double t) {
    derive(t, y(), slope(0));
    return std::isfinite(norm(y()).value()) && std::isfinite(norm(slope(0)).value());
  }

  /// Hairer, Nørsett and Wanner's guess, from the first two derivatives. `span` has the direction.
  double first_step(double t, double span) {
    const auto size_of = [&](const Vec& v) {
      return std::sqrt(mean(sum(elementwise(weighted_, v, y(), y())).value()));
    };
    const double value = size_of(y()), first = size_of(slope(0));
    const bool is_telling = value >= 1e-5 && first >= 1e-5 && std::isfinite(first);
    const double probe = std::min(is_telling ? 0.01 * value / first : 1e-6, std::abs(span));
    combine(results_.part(0, 1), std::array{Tableau::Row{1}}, std::copysign(probe, span), 1);
    derive(t + std::copysign(probe, span), next_y(), slope(1));
    slope(1) -= slope(0);
    const double most = std::max(size_of(slope(1)) / probe, first);
    if (!std::isfinite(most)) return probe;
    return std::min(100 * probe, most <= 1e-15 ? std::max(1e-6, 1e-3 * probe) : std::pow(100 * most, exponent()));
  }

  /// Writes `next_y`, and returns its error in units of the tolerance. Unless it `measures`, that is 0 or NaN.
  double attempt(double t, double h, bool measures) {
    const std::vector<Tableau::Row>& errors = tableau_.errors;
    has_last_slope_ = measures && std::ssize(errors[0]) > tableau_.last;
    const bool has_two_estimates = measures && !has_last_slope_;
    const int end = has_two_estimates ? tableau_.last : tableau_.last + 1;
    // The first stages have too few terms to share, and a narrow sum would be rounded twice.
    constexpr bool shares = std::is_same_v<storage_t<precision_of<Vec>>, compute_of<Vec>>;
    for (int first = 1, last = 1; first < end; first = last) {
      last = first < 3 || !shares ? first + 1 : end - first <= 4 ? end : first + 3;
      run_together(first, last, t, h);
    }
    if (has_two_estimates) {
      combine(results_.part(0, 3), std::array{tableau_.stage(tableau_.last), errors[0], errors[1]}, h, 1);
      fuse(into(high_) = sum(elementwise(weighted_, results_[1], y(), next_y())),
           into(low_) = sum(elementwise(weighted_, results_[2], y(), next_y())));
      const double high = mean(high_.value());
      return high == 0 ? 0 : high / std::sqrt(high + 0.01 * mean(low_.value()));
    }
    if (!measures) return 0 * norm(next_y()).value();
    derive(t + h, next_y(), slope(tableau_.last));
    combine(results_.part(1, 2), errors, h, 0);
    return std::sqrt(mean(sum(elementwise(weighted_, results_[1], y(), next_y())).value()));
  }

  /// Completes an attempt that is accepted.
  void complete(double end) {
    if (!has_last_slope_) derive(end, next_y(), slope(tableau_.last));
  }

  /// Of the step that has been completed.
  void interpolate(double t, double h, Interpolant<Vec>& dense) {
    for (int s = tableau_.last + 1; s < tableau_.size(); ++s) run_together(s, s + 1, t, h);
    const auto last = static_cast<std::size_t>(tableau_.last);
    std::vector<Tableau::Row> rows{{}, tableau_.stage(tableau_.last), Tableau::Row(last), Tableau::Row(last + 1)};
    for (std::size_t s = 0; s < last; ++s) {
      rows[2][s] = (s == 0 ? 1 : 0) - rows[1][s];
      rows[3][s] = rows[1][s] - rows[2][s];
    }
    rows[3][last] = -1;
    rows.insert(rows.end(), tableau_.bulges.begin(), tableau_.bulges.end());
    while (dense.terms.size() < rows.size()) dense.terms.emplace_back(Access{}, y().space());
    combine(dense.terms, rows, h, 1);
    dense.start = t;
    dense.step = h;
  }

  void advance() {
    std::swap(y(), next_y());
    std::swap(slope(0), slope(tableau_.last));
  }

 private:
  Vec& slope(int stage) { return known_[1 + stage]; }
  double mean(Real squares) { return squares / static_cast<double>(std::max<std::int64_t>(y().size(), 1)); }

  void derive(double t, const Vec& at, Vec& into_slope) {
    ++evaluations_;
    f_(t, at, into_slope);
  }

  /// The stages from `first` up to `last`, which read the earlier slopes only once: each keeps its sum of those where
  /// its own slope will be. The stage whose argument is the new y is left without a slope.
  void run_together(int first, int last, double t, double h) {
    const auto weight = [&](int s, int k) {
      return k < std::ssize(tableau_.stage(s)) ? h * tableau_.stage(s).data()[k] : 0;
    };
    SmallMatrix<double> earlier(1 + first, last - first);
    for (int s = first; s < last; ++s) {
      earlier(0, s - first) = 1;
      for (int k = 0; k < first; ++k) earlier(1 + k, s - first) = weight(s, k);
    }
    Lists<Vec>::combine(known_.part(1 + first, 1 + last), known_.part(0, 1 + first), earlier);

    for (int s = first; s < last; ++s) {
      Vec& argument = s == tableau_.last ? next_y() : results_[1];
      if (s == first) {
        std::swap(argument, slope(s));
      } else {
        SmallMatrix<double> later(s - first + 1, 1);
        for (int k = first; k <= s; ++k) later(k - first) = k < s ? weight(s, k) : 1;
        Lists<Vec>::combine({&argument, 1}, known_.part(1 + first, 2 + s), later);
      }
      if (s != tableau_.last) derive(t + tableau_.node(s) * h, argument, slope(s));
    }
  }

  /// to[j] = h times row j of the slopes, and for the first of them `of_y` times y.
  void combine(std::span<Vec> to, std::span<const Tableau::Row> rows, double h, double of_y) {
    const std::int64_t longest = std::ssize(*std::ranges::max_element(rows, {}, std::ranges::size));
    SmallMatrix<double> weights(1 + longest, std::ssize(rows));
    weights(0, 0) = of_y;
    for (std::int64_t j = 0; j < weights.cols; ++j) {
      std::ranges::transform(rows.data()[j], &weights(1, j), [h](double weight) { return h * weight; });
    }
    Lists<Vec>::combine(to, known_.part(0, weights.rows), weights);
  }

  Derivative<Vec> f_;
  const Tableau& tableau_;
  WeightedSquare<Real> weighted_;
  Basis<Vec> known_;  ///< y, and the slope of each stage
  Basis<Vec> results_;
  Scalar<Real, typename Vec::backend_type> high_, low_;
  bool has_last_slope_ = false;
  std::int64_t evaluations_ = 0;
};

}  // namespace weft::detail
