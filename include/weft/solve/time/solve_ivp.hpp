#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <type_traits>
#include <utility>
#include <vector>

#include "weft/solve/time/result.hpp"
#include "weft/solve/time/root.hpp"
#include "weft/solve/time/stepper.hpp"

namespace weft {

struct IvpOptions {
  RungeKutta method = RungeKutta::rk45;
  double rtol = 1e-3, atol = 1e-6;  ///< for the error of one step, entry by entry
  std::optional<double> first_step{}, max_step{};
  std::optional<std::int64_t> equal_steps{};  ///< so many, without any control of the error
  std::int64_t max_steps = 10'000'000;
  std::vector<double> t_eval{};  ///< the times of the samples, in the order of the integration
  bool dense_output = false;     ///< whether the result keeps what `at` needs
};

/// Occurs where its function crosses zero. All ranks must get the same number from that.
template <class Vec>
struct Event {
  std::function<double(double t, View<const Vec> y)> function;
  bool terminal = false;
  int direction = 0;  ///< if positive, only rising counts; if negative, only falling
};

namespace detail {
template <class Vec>
class Integration;
}

template <class Vec>
class IvpResult : public TimeResult {
 public:
  struct Occurrence {
    std::size_t event;  ///< its place in the list
    double t;
    Vec y;
  };

  std::vector<Vec> samples;        ///< at those times of `t_eval` that were reached
  std::vector<Occurrence> events;  ///< in the order of the integration

  /// y at any time that was reached. Needs `dense_output`.
  Vec at(double time) const {
    if (pieces_.empty()) detail::fail({"at() needs the option dense_output, and at least one step"});
    const double start = pieces_.front().start, direction = pieces_.front().step;
    if (!(std::min(start, t) <= time && time <= std::max(start, t))) {
      detail::fail({"at() needs a time within the span that was integrated"});
    }
    const auto has_begun = [&](const auto& piece) { return direction > 0 ? piece.start <= time : piece.start >= time; };
    const auto& piece = *(std::ranges::partition_point(pieces_, has_begun) - 1);
    Vec y(detail::Access{}, piece.terms.front().space());
    piece.evaluate(time, y);
    return y;
  }

 private:
  friend detail::Integration<Vec>;

  std::vector<detail::Interpolant<Vec>> pieces_;
};

namespace detail {

WEFT_COLD inline void check_options(const IvpOptions& options, double start, double end) {
  if (!std::isfinite(end - start)) fail({"the times of an integration must be finite"});
  if (!(options.rtol >= 0 && options.atol >= 0)) fail({"rtol and atol must be numbers that are not negative"});
  if (!(options.first_step.value_or(1) > 0)) fail({"first_step must be positive"});
  if (!(options.max_step.value_or(1) > 0)) fail({"max_step must be positive"});
  if (options.equal_steps.value_or(1) < 1) fail({"equal_steps must be at least 1, but is ", *options.equal_steps});
  if (options.max_steps < 0) fail({"max_steps must not be negative, but is ", options.max_steps});
  for (std::size_t k = 0; k < options.t_eval.size(); ++k) {
    const double time = options.t_eval[k], before = k > 0 ? options.t_eval[k - 1] : start;
    if (std::min(before, end) <= time && time <= std::max(before, end)) continue;
    fail({"t_eval[", k, "] is out of order, or not within the span of the integration"});
  }
}

/// Chooses the steps, as SciPy does, and looks for samples and events in each.
template <class Vec>
class Integration {
 public:
  Integration(Derivative<Vec> f, const typename Vec::space_type& space, const IvpOptions& options,
              const std::vector<Event<Vec>>& events)
      : options_(options),
        events_(events),
        stepper_(f, space, options.method, std::max(options.rtol, 100 * Basis<Vec>::epsilon), options.atol) {}

  Vec& y() { return stepper_.y(); }

  IvpResult<Vec> run(double start, double end) {
    result_.t = start;
    while (next_sample() == start) result_.samples.push_back(y());
    if (start != end) result_.status = stepper_.start(start) ? step_until(start, end) : TimeStatus::not_finite;
    result_.evaluations = stepper_.evaluations();
    return std::move(result_);
  }

 private:
  TimeStatus step_until(double start, double end) {
    if (!measure_levels(start, y())) return TimeStatus::not_finite;
    const std::optional<std::int64_t> count = options_.equal_steps;
    if (!count) step_ = options_.first_step ? *options_.first_step : stepper_.first_step(start, end - start);
    while (result_.t != end) {
      if (result_.steps == options_.max_steps) return TimeStatus::step_limit;
      double next = end;
      if (count) {
        const double share = static_cast<double>(result_.steps + 1) / static_cast<double>(*count);
        if (share < 1) next = start + share * (end - start);
        if (stepper_.attempt(result_.t, next - result_.t, false) != 0) return TimeStatus::not_finite;
      } else if (const std::optional<TimeStatus> failure = adapt(next)) {
        return *failure;
      }
      if (!measure_levels(next, stepper_.next_y())) return TimeStatus::not_finite;
      ++result_.steps;
      stepper_.complete(next);
      if (observe(next)) return TimeStatus::event;
      stepper_.advance();
      result_.t = next;
    }
    return TimeStatus::finished;
  }

  /// Attempts steps until one is accepted. `next` comes as the end of all, and leaves as that of the step.
  std::optional<TimeStatus> adapt(double& next) {
    const double t = result_.t, end = next, least = 10 * std::abs(std::nextafter(t, end) - t);
    step_ = std::min(std::max(step_, least), options_.max_step.value_or(std::numeric_limits<double>::infinity()));
    double error = 0;
    for (double most_growth = 10; step_ >= least; most_growth = 1, ++result_.rejected_steps) {
      next = step_ < std::abs(end - t) ? t + std::copysign(step_, end - t) : end;
      error = stepper_.attempt(t, next - t, true);
      const double factor = std::isnan(error) ? 0 : 0.9 * std::pow(error, stepper_.exponent());
      step_ = std::abs(next - t) * std::clamp(factor, 0.2, most_growth);
      if (error < 1) return std::nullopt;
    }
    return std::isnan(error) ? TimeStatus::not_finite : TimeStatus::step_too_small;
  }

  /// Returns whether none is NaN.
  bool measure_levels(double t, const Vec& at) {
    std::swap(levels_, earlier_levels_);
    levels_.clear();
    for (const Event<Vec>& event : events_) levels_.push_back(event.function(t, at));
    return std::ranges::none_of(levels_, [](double level) { return std::isnan(level); });
  }

  /// NaN if there is none.
  double next_sample() const {
    const std::size_t k = result_.samples.size();
    return k < options_.t_eval.size() ? options_.t_eval[k] : std::numeric_limits<double>::quiet_NaN();
  }

  /// Records what falls into the step. Returns whether an event ends it, and then leaves y at that event.
  bool observe(double next) {
    const double t = result_.t, direction = next > t ? 1 : -1;
    bool is_interpolated = options_.dense_output;
    if (is_interpolated) stepper_.interpolate(t, next - t, result_.pieces_.emplace_back());
    const auto y_at = [&](double time) {
      if (!std::exchange(is_interpolated, true)) stepper_.interpolate(t, next - t, piece_);
      Vec between(Access{}, y().space());
      (options_.dense_output ? result_.pieces_.back() : piece_).evaluate(time, between);
      return between;
    };

    std::vector<std::pair<double, std::size_t>> crossings;
    for (std::size_t k = 0; k < events_.size(); ++k) {
      const Event<Vec>& event = events_[k];
      const double before = earlier_levels_[k], after = levels_[k];
      if (!(event.direction >= 0 && before < 0 && after >= 0) && !(event.direction <= 0 && before > 0 && after <= 0)) {
        continue;
      }
      const auto level = [&](double time) {
        const Vec between = y_at(time);
        return event.function(time, between);
      };
      crossings.emplace_back(direction * first_past_root(level, t, before, next, after), k);
    }
    std::ranges::sort(crossings);
    bool ends = false;
    for (const auto& [progress, k] : crossings) {
      result_.events.push_back({k, direction * progress, y_at(direction * progress)});
      ends = events_[k].terminal;
      if (ends) break;
    }
    const double reached = ends ? result_.events.back().t : next;
    while (direction * next_sample() <= direction * reached) {
      result_.samples.push_back(next_sample() == next ? stepper_.next_y() : y_at(next_sample()));
    }
    if (ends) {
      y() = result_.events.back().y;
      result_.t = reached;
    }
    return ends;
  }

  const IvpOptions& options_;
  const std::vector<Event<Vec>>& events_;
  Stepper<Vec> stepper_;
  IvpResult<Vec> result_;
  Interpolant<Vec> piece_;
  std::vector<double> levels_, earlier_levels_;  ///< of the events' functions
  double step_ = 0;                              ///< the magnitude of the next attempt
};

}  // namespace detail

/// Integrates dy/dt = f(t, y) from `start` to `end`, where `f(double t, View<const Vec> y, View<Vec> dydt)` writes the
/// derivative. `y` is the initial value, and then the one at the time of the result.
template <class F, detail::Dense Y>
  requires(detail::Assignable<Y> && detail::rank_of<Y> == 1)
[[nodiscard]] auto solve_ivp(F&& f, double start, double end, Y&& y, const IvpOptions& options = {},
                             const std::vector<Event<detail::array_for<Y>>>& events = {}) {
  using Vec = detail::array_for<Y>;
  static_assert(std::is_invocable_v<F&, double, View<const Vec>&, View<Vec>&>,
                "weft: solve_ivp needs an f(double t, View<const Vec> y, View<Vec> dydt)");
  detail::check_options(options, start, end);
  const auto derivative = [&](double t, View<const Vec> at, View<Vec> slope) { f(t, at, slope); };
  IvpResult<Vec> result;
  detail::evaluate_on<detail::is_spread<Y>>(detail::team_of(y.space()), [&] {
    detail::Integration<Vec> integration(derivative, y.space(), options, events);
    fuse(into(integration.y()) = y);
    result = integration.run(start, end);
    fuse(into(y) = integration.y());
  });
  return result;
}

}  // namespace weft
