#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <vector>

#include "weft/backend/arena.hpp"
#include "weft/tensor/schedule.hpp"

/// Where in the workspace each of its pieces lies.
namespace weft::detail::tensor {

inline void find_lifetimes(Schedule& schedule) {
  const int last = static_cast<int>(schedule.tasks.size()) - 1;
  for (Holding& holding : schedule.holdings) holding.first_task = last;
  for (int t = 0; t <= last; ++t) {
    const Task& task = schedule.tasks[t];
    for (const int h : {task.a, task.b, task.c, task.room}) {
      if (h < 0) continue;
      Holding& holding = schedule.holdings[h];
      const bool is_input = h == task.a || h == task.b;
      const bool outlives_slice =
          is_input ? !holding.varies && task.when != Task::When::once : h == task.c && task.adds_up;
      holding.first_task = outlives_slice ? 0 : std::min(holding.first_task, t);
      holding.last_task = outlives_slice ? last : std::max(holding.last_task, t);
    }
  }
}

/// The largest pieces first, each at the lowest offset that is free for as long as it lives.
inline void pack_workspace(Schedule& schedule) {
  find_lifetimes(schedule);
  std::vector<Holding*> waiting, placed;
  for (Holding& holding : schedule.holdings) {
    holding.bytes = std::ceil(holding.bytes / Arena::alignment) * Arena::alignment;
    if (holding.operand == Holding::in_workspace) waiting.push_back(&holding);
  }
  sort_by(waiting, [](const Holding* piece) { return -piece->bytes; });
  for (Holding* const piece : waiting) {
    for (const Holding* const other : placed) {
      if (other->last_task < piece->first_task || piece->last_task < other->first_task) continue;
      if (piece->offset + piece->bytes <= other->offset) break;
      piece->offset = std::max(piece->offset, other->offset + other->bytes);
    }
    const auto lies_before = [](const Holding* a, const Holding* b) { return a->offset < b->offset; };
    placed.insert(std::upper_bound(placed.begin(), placed.end(), piece, lies_before), piece);
    schedule.workspace = std::max(schedule.workspace, piece->offset + piece->bytes);
  }
}

}  // namespace weft::detail::tensor
