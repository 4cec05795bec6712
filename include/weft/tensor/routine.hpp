#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>

#include "weft/tensor/kernels.hpp"
#include "weft/tensor/slice_move.hpp"

namespace weft::detail::tensor {

/// What a contraction is run with, whatever its types.
struct Run {
  std::shared_ptr<const Contraction> contraction;
  Partition::Pointer chosen_range;  ///< for a result that has no map yet
  std::span<std::byte> lent;        ///< for the workspace, if it is enough
  std::optional<WholeArray> summand{};
  std::shared_ptr<const Program> program{};  ///< null if there is nothing to add up

  /// An operand that the result overlaps, or else an empty region.
  static Region overlapped(Givens operands, const WholeArray& result) {
    for (const Given& operand : operands) {
      if (overlap(operand.array.region(), result.region())) return operand.array.region();
    }
    return {};
  }

  bool writes_in_place(Givens operands, const WholeArray& result) const {
    const bool is_update = summand && summand->memory.data == result.memory.data &&
                           summand->memory.stride == result.memory.stride &&
                           is_same_memory(summand->partition, result.partition);
    return program && overlapped(operands, result).count == 0 && (!summand || is_update);
  }

  /// Finds the program. `team` is null unless the ranks may communicate.
  WEFT_NOINLINE void prepare(Givens operands, const WholeArray& result, Team* team) {
    if (contraction->is_empty()) return;
    program = contraction->program(result.partition);
    double share = static_cast<double>(result.width.bytes);
    for (const Axis& axis : program->venue.result.axes) share *= static_cast<double>(most_owned(&axis, axis.extent));
    const std::int64_t budget = contraction->options().workspace;
    const double spare = static_cast<double>(budget) - program->schedule.workspace;
    if (3 * share <= spare) return;
    // Only some ranks may see that the result overlaps an operand.
    on_all_ranks(team, [&] {
      const double needed = share * copies_of_result(operands, result);
      if (needed <= spare) return;
      const char* const cause = overlapped(operands, result).count > 0 ? "the result overlaps an operand"
                                                                       : "the summand lies elsewhere than the result";
      fail({"einsum: ", cause, ", and going through a copy needs a workspace of ",
            static_cast<std::int64_t>(program->schedule.workspace + needed), " bytes, but the budget is ", budget});
    });
  }

 private:
  /// At most, in `Workshop::deliver`. Moving a summand packs and unpacks it.
  int copies_of_result(Givens operands, const WholeArray& result) const {
    if (writes_in_place(operands, result)) return 0;
    const bool is_consecutive =
        result.memory.stride == 1 && (result.partition == nullptr || result.partition->is_consecutive());
    const bool is_direct = is_consecutive && overlapped(operands, result).count == 0 &&
                           !(summand && overlap(summand->region(), result.region()));
    const bool moves =
        summand && result.partition != nullptr && !supply_in(summand->partition, 0).is_usable_in(*result.partition);
    return (is_direct ? 0 : 1) + (moves ? 2 : 0);
  }
};

inline const char* remark_on(const Task& task) {
  if (task.kind == Task::Kind::product) return ", a dense product of a contraction";
  if (task.kind == Task::Kind::fold) return ", sums of a contraction";
  return task.b >= 0 ? ", a contraction in tiles" : ", a permutation";
}

/// Alpha, beta and one. All have cells, or none has.
template <class T>
using Weights = std::array<Weight<T>, 3>;

template <class Kernels, bool MaySpread, class B>
WEFT_NOINLINE void run_program(Workshop<B>& workshop, const Run& run, Givens operands, const Given& result,
                               const Weights<typename Kernels::type>& weights) {
  using T = typename Kernels::type;
  const Weights<T> plain{{{convert<T>(1)}, {T{}}, {convert<T>(1)}}};
  const bool allows_tf32 = run.contraction->problem().arithmetic.allows_tf32;
  const Program& program = *run.program;
  const Schedule& schedule = program.schedule;
  const auto bytes = static_cast<std::int64_t>(schedule.workspace);
  const bool borrows = bytes <= std::ssize(run.lent);
  const Buffer<std::byte> workspace = workshop.workspace(borrows ? 0 : bytes);
  Cursor& at = Cursor::start(program, operands, result, borrows ? run.lent.data() : workspace.data());
  for (std::int64_t slice = 0; slice < schedule.slices; ++slice) {
    at.go_to_slice(slice);
    const std::int64_t sums_done = slice % schedule.summed_slices;
    for (std::size_t t = 0; t < schedule.tasks.size(); ++t) {
      const Task& task = schedule.tasks[t];
      if (task.when == Task::When::once && slice > 0) continue;
      if (task.when == Task::When::after_sums && sums_done + 1 < schedule.summed_slices) continue;
      at.enter(task);
      if (task.kind == Task::Kind::move) {
        if constexpr (MaySpread) move_slice(workshop, program, t, at);
        continue;
      }
      const Weights<T>& own = schedule.holdings[task.c].operand == Holding::is_result ? weights : plain;
      const Weight<T> beta = task.adds_up && sums_done > 0 ? own[2] : own[1];
      workshop.pass(remark_on(task), at.count(task.kept), static_cast<std::int64_t>(task.bytes),
                    [&] { Kernels::run(workshop.backend(), task, at, own[0], beta, own[2], allows_tf32); });
    }
  }
}

/// result = alpha contraction + beta summand. `Operands` is a list of `Given`.
template <class Kernels, class SC, class Operands, bool MaySpread>
struct ContractionRoutine : Run {
  Operands operands;
  Weights<typename Kernels::type> weights;

  template <class B>
  const Partition* range([[maybe_unused]] Evaluation<B>& evaluation) {
    if constexpr (MaySpread) {
      if (!chosen_range && is_several(evaluation.team()))
        chosen_range = contraction->natural_range(evaluation.shared_team());
      evaluation.join(chosen_range.get());
    }
    return chosen_range.get();
  }

  template <class B>
  void aim(const WholeArray& result, Evaluation<B>& evaluation) {
    prepare(operands, result, evaluation.will_run() ? evaluation.team() : nullptr);
  }

  template <class B>
  void operator()(Workshop<B>& workshop, const WholeArray& result) const {
    if (result.size == 0) return;
    const auto write = [&](const WholeArray& array) {
      const Given target(array, contraction->extents(), Kernels::template format<SC>());
      run_program<Kernels, MaySpread>(workshop, *this, operands, target, weights);
    };
    if (writes_in_place(operands, result)) return write(result);
    const Region read[] = {overlapped(operands, result)};
    const Partition* const home = result.partition != nullptr ? &result.partition->bare() : nullptr;
    workshop.deliver(result, home, read, summand ? &*summand : nullptr, [&](void* memory) {
      if (program) return write({Memory::at(memory), result.width, result.size, home});
      const std::int64_t count = home != nullptr ? home->owned() : result.size;
      workshop.pass(", a contraction without terms", count, count * result.width.bytes, [&] {
        Kernels::scale(workshop.backend(), static_cast<SC*>(memory), count, weights[0], weights[1]);
      });
    });
  }
};

}  // namespace weft::detail::tensor
