#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>

#include "weft/solve/progress.hpp"
#include "weft/solve/result.hpp"

namespace weft::detail {

/// The options that all solvers have.
struct Limits {
  std::optional<double> rtol;
  double atol;
  std::optional<std::int64_t> max_iterations;
  const Monitor& monitor;

  template <class Options>
  static Limits of(const Options& options) {
    return {options.rtol, options.atol, options.max_iterations, options.monitor};
  }

  void check() const {
    if (!(rtol.value_or(0) >= 0)) fail({"rtol must be a number that is not negative"});
    if (!(atol >= 0)) fail({"atol must be a number that is not negative"});
    if (max_iterations.value_or(0) < 0) fail({"max_iterations must not be negative, but is ", *max_iterations});
  }
};

/// How far the iterations may get before the host hears of them.
enum class Pace : std::uint8_t {
  in_step,
  ahead,      ///< as far as convergence is expected, since each costs a little even after the stop
  unwatched,  ///< as far as a batch allows
};

/// The decisions of a solve, which are the same for every method and number type: when to stop, when to restart, and
/// how far to queue ahead. A cycle runs from one true residual to the next.
class Course {
 public:
  Course(const Limits& limits, double b_norm, double epsilon, std::int64_t unknowns)
      : monitor_(limits.monitor),
        b_norm_(b_norm),
        epsilon_(epsilon),
        target_(std::max(limits.rtol.value_or(std::sqrt(epsilon)) * b_norm, limits.atol)),
        aim_(target_),
        max_iterations_(limits.max_iterations.value_or(std::max<std::int64_t>(1000, 10 * unknowns))) {}

  /// The status, if a solve with this true residual is over. Otherwise a cycle begins.
  std::optional<Status> judge(double r_norm) {
    if (const std::optional<Status> status = status_at(r_norm)) return status;
    // The recurrence had met its aim, so it has drifted from the truth.
    if (outcome_ == Outcome::small_residual) aim_ = std::min(aim_, estimate_) / 2;
    best_ = std::min(best_, r_norm);
    estimate_ = cycle_start_ = r_norm;
    cycle_iterations_ = 0;
    outcome_ = Outcome::running;
    has_begun_ = true;
    return std::nullopt;
  }

  /// Below epsilon times its start, a recurrence says nothing about the true residual, and would go on to underflow.
  double aim() const { return std::max(aim_, epsilon_ * cycle_start_); }

  /// How many iterations to queue next, in a cycle of at most `cycle_length`. None once the cycle is over.
  int next_batch(std::int64_t cycle_length, Pace pace) const {
    if (outcome_ != Outcome::running) return 0;
    const std::int64_t allowed = std::min(cycle_length - cycle_iterations_, max_iterations_ - iterations_);
    if (pace == Pace::unwatched) return static_cast<int>(std::min<std::int64_t>(allowed, longest_batch));
    return static_cast<int>(std::min(allowed, pace == Pace::ahead ? expected_iterations() : 1));
  }

  void count_iteration(double estimate) {
    ++iterations_;
    ++cycle_iterations_;
    estimate_ = estimate;
    if (monitor_) monitor_(iterations_, estimate / b_norm_);
  }

  void end_batch(Outcome outcome) { outcome_ = outcome; }
  Outcome outcome() const { return outcome_; }
  std::int64_t iterations() const { return iterations_; }
  std::int64_t cycle_iterations() const { return cycle_iterations_; }

 private:
  // A breakdown comes at a chance point of an erratic residual, so it says little about the next cycle.
  static constexpr int fruitless_cycles_allowed = 3, fruitless_breakdowns_allowed = 10;
  static constexpr std::int64_t first_batch = 16, shortest_batch = 4;

  std::optional<Status> status_at(double r_norm) {
    if (!std::isfinite(r_norm)) return Status::not_finite;
    if (r_norm <= target_) return Status::converged;
    if (outcome_ == Outcome::not_finite) return Status::not_finite;
    if (outcome_ == Outcome::indefinite) return Status::indefinite;
    if (iterations_ >= max_iterations_) return Status::iteration_limit;
    if (!has_begun_) return std::nullopt;

    // Rounding has undone nearly all that this cycle gained, and would do so again.
    if (outcome_ == Outcome::small_residual && r_norm > 10 * estimate_ && r_norm > best_ / 2) return Status::stagnated;

    // A restart that the method had planned is not a setback, so any progress justifies it.
    const double enough = outcome_ == Outcome::running ? 1 - 16 * epsilon_ : 0.9;
    fruitless_cycles_ = r_norm < enough * best_ ? 0 : fruitless_cycles_ + 1;
    const bool broke_down = outcome_ == Outcome::breakdown;
    const int allowed = broke_down ? fruitless_breakdowns_allowed : fruitless_cycles_allowed;
    if (cycle_iterations_ > 0 && fruitless_cycles_ < allowed) return std::nullopt;
    return broke_down ? Status::breakdown : Status::stagnated;
  }

  /// Until the aim is met, at the rate so far.
  std::int64_t expected_iterations() const {
    if (iterations_ == 0) return first_batch;
    const double achieved = std::log(cycle_start_ / estimate_), wanted = std::log(estimate_ / aim());
    const double expected = achieved > 0 ? static_cast<double>(cycle_iterations_) * wanted / achieved : longest_batch;
    const auto at_most = static_cast<double>(std::min<std::int64_t>(longest_batch, first_batch + 2 * iterations_));
    return std::max(shortest_batch, static_cast<std::int64_t>(std::min(expected + 1, at_most)));
  }

  const Monitor& monitor_;
  double b_norm_, epsilon_;
  double target_;  ///< for the true residual
  double aim_;     ///< for the estimate
  std::int64_t max_iterations_;

  double best_ = std::numeric_limits<double>::infinity(), cycle_start_ = 0, estimate_ = 0;
  std::int64_t iterations_ = 0, cycle_iterations_ = 0;
  int fruitless_cycles_ = 0;
  Outcome outcome_ = Outcome::running;
  bool has_begun_ = false;
};

}  // namespace weft::detail
