#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "weft/dist/move.hpp"
#include "weft/tensor/cursor.hpp"

/// The part of a move between ranks that belongs to one slice.
namespace weft::detail::tensor {

/// Slices of the same kind have the same move: the same ranks own the same stretches of each of its labels.
WEFT_NOINLINE inline const std::vector<std::int64_t>& kind_of_move(const Task& task, std::size_t index,
                                                                   const Cursor& at) {
  thread_local std::vector<std::int64_t> kind;
  kind.assign(1, static_cast<std::int64_t>(index));
  for (const int label : task.kept) {
    const auto [first, last] = at.window(label);
    kind.push_back(last - first);
    for (const Axis* const cut : {cut_of(*task.from, label), cut_of(*task.to, label)}) {
      if (cut == nullptr) continue;
      kind.push_back(cut->part_of(first));
      kind.push_back(std::min(cut->end_of_run(first), last) - first);
    }
  }
  return kind;
}

WEFT_COLD inline Partition::Pointer slice_of(const Program& program, const LabelledGrid& grid, const LabelList& labels,
                                             const Cursor& at, const std::shared_ptr<Team>& team) {
  RankGrid sliced = program.outline.grid_of(grid, labels);
  for (std::size_t a = 0; a < labels.size(); ++a) {
    sliced.axes[a] = sliced.axes[a].sliced(at.window(labels[a]).first, at.window(labels[a]).last);
  }
  return Partition::on(team, std::move(sliced));
}

template <class B>
WEFT_NOINLINE void move_slice(Workshop<B>& workshop, const Program& program, std::size_t index, const Cursor& at) {
  const Task& task = program.schedule.tasks[index];
  std::shared_ptr<Partition::Cached>& kept = program.moves[kind_of_move(task, index, at)];
  if (const auto* const known = dynamic_cast<const Move<B>*>(kept.get());
      known == nullptr || known->backend() != workshop.backend()) {
    std::vector<std::int64_t> pitches;
    for (const int label : task.kept) pitches.push_back(at.mode(label).a);
    kept =
        std::make_shared<Move<B>>(workshop.backend(), *slice_of(program, *task.from, task.kept, at, workshop.team()),
                                  *slice_of(program, *task.to, task.kept, at, workshop.team()), Wanted::owned, pitches);
  }
  static_cast<const Move<B>&>(*kept).run(workshop.channel(), "moves a tensor", {at.a.data, 1}, {at.c.data, 1},
                                         at.a.format.width, nullptr, at.room(task));
}

}  // namespace weft::detail::tensor
