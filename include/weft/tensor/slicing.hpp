#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "weft/tensor/scheduler.hpp"

/// Over its budget, a contraction runs once for each range of indices of a few labels.
namespace weft::detail::tensor {

inline constexpr std::int64_t most_slices = 1 << 16;

/// Halves one label after another, always the one that saves the most memory for the time it costs. The sequence does
/// not depend on the budget, so the least that it reaches is a budget that works.
class Slicer {
 public:
  Slicer(const Problem& problem, const Outline& outline, const Venue& venue)
      : problem_(problem), outline_(outline), venue_(venue) {}

  /// One that fits or, failing that, the smallest.
  WEFT_COLD Schedule within(double limit) const {
    Lengths lengths = outline_.network.extents;
    if (Schedule whole = draft(lengths, Room::ample); whole.workspace <= limit) return whole;
    Schedule current = draft(lengths, Room::tight), smallest = current;
    std::vector<Lengths> earlier;
    while (current.workspace > limit) {
      earlier.push_back(lengths);
      if (!halve_one(lengths, current)) return smallest;
      if (current.workspace < smallest.workspace) smallest = current;
    }
    undo_needless(earlier, limit, lengths, current);
    Schedule ample = draft(lengths, Room::ample);
    return ample.workspace <= limit ? std::move(ample) : std::move(current);
  }

 private:
  /// A later halving may have done all that an earlier one was for.
  void undo_needless(const std::vector<Lengths>& earlier, double limit, Lengths& lengths, Schedule& current) const {
    for (std::size_t round = earlier.size(); round > 1; --round) {
      const Lengths &before = earlier[round - 2], &after = earlier[round - 1];
      const auto label = std::mismatch(before.begin(), before.end(), after.begin()).first - before.begin();
      Lengths longer = lengths;
      longer[label] = std::min(2 * lengths[label], outline_.network.extents[label]);
      if (Schedule trial = draft(longer, Room::tight); trial.workspace <= limit && trial.seconds <= current.seconds) {
        lengths = std::move(longer);
        current = std::move(trial);
      }
    }
  }

  Schedule draft(const Lengths& lengths, Room room) const {
    return Scheduler(problem_, outline_, venue_, lengths, room).schedule();
  }

  /// Unlike the peak, this falls when only one of two equal pieces shrinks.
  static double weight(const Schedule& schedule) {
    double sum = 0;
    for (const Holding& holding : schedule.holdings) sum += holding.bytes;
    return schedule.workspace + sum / 4;
  }

  struct Candidate {
    int label;
    double bytes = 0;       ///< of the pieces and the tasks that have it
    std::int64_t held = 1;  ///< the most indices that a piece has
  };

  /// The most promising first, and fewer of them the longer a draft takes.
  std::vector<Candidate> candidates(const Lengths& lengths, const Schedule& schedule) const {
    std::vector<Candidate> all;
    for (int label = 0; label < std::ssize(problem_.network.extents); ++label) all.push_back({label});
    const auto note = [&](const std::vector<Part>& parts, double bytes) {
      for (const Part& part : parts) {
        const int label = outline_.origins[part.label];
        if (label >= std::ssize(all)) continue;
        all[label].bytes += bytes;
        all[label].held = std::max(all[label].held, most_owned(part.cut, lengths[label]));
      }
    };
    for (const Holding& holding : schedule.holdings) {
      if (holding.bytes > 0) note(holding.axes, holding.bytes);
    }
    for (const Task& task : schedule.tasks) {
      if (task.room >= 0) note(task.scope, schedule.holdings[task.room].bytes);
    }
    std::erase_if(all, [](const Candidate& candidate) { return candidate.held == 1; });
    sort_by(all, [](const Candidate& candidate) { return -candidate.bytes; });
    all.resize(std::min(all.size(), std::max<std::size_t>(3, 256 / outline_.steps.size())));
    return all;
  }

  /// Even slices that keep long lines aligned. Those of a label that is cut into blocks must be shorter than a block.
  std::int64_t halved(const Candidate& candidate, std::int64_t length) const {
    const std::int64_t extent = outline_.network.extents[candidate.label];
    const std::int64_t half = math::ceil_div(std::min(length, candidate.held), 2);
    const std::int64_t even = math::ceil_div(extent, math::ceil_div(extent, half));
    return even >= 64 ? math::ceil_div(even, 16) * 16 : even;
  }

  /// False if no label is left to halve.
  bool halve_one(Lengths& lengths, Schedule& current) const {
    std::optional<std::pair<Lengths, Schedule>> best;
    double best_merit = 0;
    for (const Candidate& candidate : candidates(lengths, current)) {
      Lengths shorter = lengths;
      shorter[candidate.label] = halved(candidate, lengths[candidate.label]);
      const std::int64_t extent = outline_.network.extents[candidate.label];
      const std::int64_t others = current.slices / math::ceil_div(extent, lengths[candidate.label]);
      if (math::ceil_div(extent, shorter[candidate.label]) > most_slices / others) continue;
      Schedule trial = draft(shorter, Room::tight);
      const double saving = std::log(weight(current) / weight(trial));
      const double price = 0.02 + std::max(0.0, std::log(trial.seconds / current.seconds));
      const double merit = saving > 0 ? saving / price : saving * price;
      if (best && merit <= best_merit) continue;
      best = {std::move(shorter), std::move(trial)};
      best_merit = merit;
    }
    if (best) std::tie(lengths, current) = std::move(*best);
    return best.has_value();
  }

  const Problem& problem_;
  const Outline& outline_;
  const Venue& venue_;
};

}  // namespace weft::detail::tensor
