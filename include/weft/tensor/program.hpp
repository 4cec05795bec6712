#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <memory>
#include <utility>
#include <vector>

#include "weft/core/log.hpp"
#include "weft/tensor/path.hpp"
#include "weft/tensor/slicing.hpp"

namespace weft::detail::tensor {

/// The plan of one rank, for one path and one grid of the result.
struct Program {
  Program(Problem along_path, Venue where, double limit)
      : problem(std::move(along_path)),
        venue(std::move(where)),
        outline(problem, venue.ranks, &venue.result),
        schedule(Slicer(problem, outline, venue).within(limit)) {}
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;

  Problem problem;
  Venue venue;
  Outline outline;
  Schedule schedule;
  mutable std::map<std::vector<std::int64_t>, std::shared_ptr<Partition::Cached>> moves;  ///< made in the first run
};

/// If the path of the problem has to be sliced, those with smaller intermediates may be faster. Throws if none fits.
WEFT_COLD inline std::shared_ptr<const Program> program_for(Problem problem, const Venue& venue,
                                                            const EinsumOptions& options) {
  constexpr double most_bytes = 0x1p53;  // that a double counts exactly
  const double limit = std::min(static_cast<double>(options.workspace), most_bytes);
  const auto cost = [&](const Program& program) {
    return std::pair(std::max(program.schedule.workspace, limit), program.schedule.seconds);
  };
  auto best = std::make_shared<const Program>(problem, venue, limit);
  if (best->schedule.slices == 1 && best->schedule.workspace <= limit) return best;

  const double unsliced =
      Scheduler(best->problem, best->outline, venue, best->outline.network.extents, Room::tight).schedule().flops;
  std::vector<EinsumPath> tried{problem.path};
  for (const double entry_cost : {1e2, 1e4, 1e8}) {
    if (!options.path.empty()) break;
    problem.path = best_path(problem.network, entry_cost);
    if (std::find(tried.begin(), tried.end(), problem.path) != tried.end()) continue;
    tried.push_back(problem.path);
    if (auto other = std::make_shared<const Program>(problem, venue, limit); cost(*other) < cost(*best))
      best = std::move(other);
  }

  const Schedule& schedule = best->schedule;
  if (schedule.workspace > most_bytes)
    fail<OutOfMemory>({"einsum: an intermediate result is too large for any machine, even in slices"});
  if (schedule.workspace > limit) {
    fail({"einsum: the smallest slice needs a workspace of ", static_cast<std::int64_t>(schedule.workspace),
          " bytes, but the budget is ", options.workspace, "; that would take ", schedule.slices,
          schedule.slices == 1 ? " slice" : " slices"});
  }
  if (schedule.flops > 4 * unsliced && schedule.flops > 1e9 && venue.rank == 0) {
    log_note({"einsum: within ", options.workspace, " bytes, slices repeat the work ",
              static_cast<std::int64_t>(schedule.flops / unsliced), " times"});
  }
  return best;
}

}  // namespace weft::detail::tensor
