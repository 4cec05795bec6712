#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "weft/dist/move.hpp"
#include "weft/tensor/cursor.hpp"

/// The part of a move between ranks that belongs to one slice.
namespace weft::detail::tensor {

/// Slices have the same kind if their moves are the same: if they differ only in labels that no grid cuts, and have
/// as many indices of those.
inline std::int64_t kind_of_slice(const Program& program, const Task& task, const Cursor& at) {
  std::int64_t kind = 0;
  for (const auto& [label, length, count] : program.schedule.sliced) {
    std::int64_t index = 0;
    for (const int own : task.kept) {
      if (program.outline.origins[own] != label) continue;
      const bool is_cut = cut_of(*task.from, own) != nullptr || cut_of(*task.to, own) != nullptr;
      if (is_cut || at.window(label).size() < length) index = at.window(label).first / length;
    }
    kind = kind * count + index;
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
  std::shared_ptr<Partition::Cached>& kept = program.moves[{index, kind_of_slice(program, task, at)}];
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
