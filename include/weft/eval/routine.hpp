#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include "weft/dist/move.hpp"
#include "weft/eval/alignment.hpp"
#include "weft/eval/lower.hpp"
#include "weft/eval/plan.hpp"

/// Routines: operations such as a matrix product, which read whole arrays and write one.
///
/// A node becomes one through two overloads. `lower_call(std::type_identity<S>, node, evaluation)` returns
/// `lowered(earlier steps, RoutineStep<S, F>, extents)`, which an assignment points at its target. `lower` passes that
/// to `as_operand`, for a node within a larger formula.
namespace weft::detail {

/// An array in memory, whatever its type.
struct WholeArray {
  Memory memory{};
  Width width{};
  std::int64_t size = 0;  ///< on all ranks together
  const Partition* partition = nullptr;

  template <class T, class S>
  static WholeArray of(const Load<T, S>& load, std::int64_t size) {
    return {Memory::at(load.data, load.stride), Width::of<S>(), size, load.partition};
  }

  Region region() const {
    const std::int64_t held = partition != nullptr ? partition->held() : size;
    return {reinterpret_cast<std::intptr_t>(memory.data), held, (held > 1 ? memory.stride : 1) * width.bytes,
            width.bytes};
  }
};

/// `routine(workshop, result)` holds its own operands.
template <class S, class F>
struct RoutineStep {
  static constexpr StepKind kind = StepKind::routine;
  using stored = S;
  F routine;
  std::int64_t length;     ///< of the whole result
  const Partition* range;  ///< that a new array for the result gets; `routine` keeps it alive
  Destination destination{};
  Constant<bool> term{};  ///< tells the planner that no loop reads anything
};

template <class Step>
concept AnyRoutine = Step::kind == StepKind::routine;

/// A routine whose plan depends on the place of its result chooses its `range` only on demand, and is told that place
/// through `aim`, where it may still throw on all ranks.
template <class Step, class B>
concept PlansForTarget = requires(Step& step, Evaluation<B>& evaluation) { step.routine.range(evaluation); };

template <class Step, class B>
const Partition* range_of(Step& step, [[maybe_unused]] Evaluation<B>& evaluation) {
  if constexpr (PlansForTarget<Step, B>) step.range = step.routine.range(evaluation);
  return step.range;
}

template <class S, class F>
WholeArray result_of(const RoutineStep<S, F>& step) {
  const Destination& to = step.destination;
  return {Memory::at(to.data, to.stride), Width::of<S>(), step.length, to.partition};
}

template <class Step, class B>
void aim(Step& step, const Destination& destination, [[maybe_unused]] Evaluation<B>& evaluation) {
  step.destination = destination;
  if constexpr (PlansForTarget<Step, B>) step.routine.aim(result_of(step), evaluation);
}

/// Where a routine runs or, for `explain`, is described. On one rank, partitions are ignored and may be null.
template <class B>
class Workshop {
 public:
  Workshop(Evaluation<B>& evaluation, Plan* plan) : evaluation_(evaluation), plan_(plan) {
    if (is_spread()) channel_.emplace(*evaluation.team(), backend(), plan != nullptr ? &listener_ : nullptr);
  }
  Workshop(const Workshop&) = delete;
  Workshop& operator=(const Workshop&) = delete;

  const B& backend() { return evaluation_.backend(); }
  bool is_spread() const { return is_several(evaluation_.team()); }
  bool only_describes() const { return plan_ != nullptr; }
  const std::shared_ptr<Team>& team() const { return evaluation_.shared_team(); }

  /// Lasts as long as the evaluation.
  Memory temporary(std::int64_t count, Width width) {
    return Memory::at(evaluation_.template temporary<std::byte>(
        static_cast<std::int64_t>(bytes_for(count, static_cast<std::size_t>(width.bytes)))));
  }

  /// A temporary that lasts as long as the result.
  Buffer<std::byte> workspace(std::int64_t bytes) {
    if (only_describes() && bytes > 0) ++plan_->temporaries;
    return {backend(), bytes};
  }

  /// Runs `work`, which writes `length` entries and moves `bytes`, as one pass.
  void pass(const char* remark, std::int64_t length, std::int64_t bytes, FunctionRef<> work) {
    if (only_describes()) return describe_loop(*plan_, length, bytes, remark);
    ++counters.passes;
    work();
  }

  /// Only on several ranks.
  Channel<B>& channel() { return channel_.value(); }  // NOLINT(bugprone-unchecked-optional-access)

  /// The same.
  void move(const char* what, Memory from, const Partition& source, Memory to, const Partition& target, Width width) {
    if (channel_) Move<B>::between(backend(), source, target, Wanted::owned).run(*channel_, what, from, to, width);
  }

  /// The entries that this rank owns in `home`, row-major: in place and with the array's stride if they are there.
  WEFT_NOINLINE Memory brought(const WholeArray& array, const Partition* home) {
    if (is_at(array, home)) return own_part(array);
    const Memory copy = temporary(home->owned(), array.width);
    move("moves an operand", array.memory, *array.partition, copy, home->bare(), array.width);
    return copy;
  }

  /// Calls `write` with memory for the entries of the result that this rank owns in `home`. It overlaps none of the
  /// `operands`, holds the entries of `initial` unless that is null, and is consecutive.
  WEFT_NOINLINE void deliver(const WholeArray& result, const Partition* home, std::span<const Region> operands,
                             const WholeArray* initial, FunctionRef<void*> write) {
    const std::int64_t count = is_spread() && home != nullptr ? home->owned() : result.size;
    const bool stays = is_at(result, home), starts_here = initial != nullptr && is_at(*initial, home);
    const bool is_update = starts_here && stays && own_part(*initial).data == own_part(result).data &&
                           initial->memory.stride == result.memory.stride;
    bool is_direct = stays && (result.memory.stride == 1 || count <= 1);
    for (const Region& operand : operands) is_direct &= !overlap(operand, result.region());
    if (initial != nullptr && !is_update) is_direct &= !overlap(initial->region(), result.region());

    const Memory memory = is_direct ? own_part(result) : temporary(count, result.width);
    if (initial != nullptr && !starts_here) {
      move("moves an operand", initial->memory, *initial->partition, memory, home->bare(), result.width);
    } else if (initial != nullptr && !(is_update && is_direct)) {
      copy(", copies the summand", own_part(*initial), memory, count, result.width);
    }
    write(memory.data);
    if (!stays) return move("moves a result", memory, home->bare(), result.memory, *result.partition, result.width);
    if (!is_direct) copy(", copies that result from a temporary", memory, own_part(result), count, result.width);
  }

  /// Whether `brought` would find it in place, which all ranks know alike.
  bool is_at(const WholeArray& array, const Partition* home) const {
    return !is_spread() || home == nullptr || supply_in(array.partition, array.width.bytes).is_usable_in(*home);
  }

 private:
  struct Narrator {
    Plan* plan;
    void operator()(std::string_view text) const { describe_exchange(*plan, text); }
  };

  static Memory own_part(const WholeArray& array) {
    return array.partition != nullptr ? array.memory.from(array.partition->first_owned(), array.width) : array.memory;
  }

  void copy(const char* remark, Memory from, Memory to, std::int64_t count, Width width) {
    Selection all;
    all.add(0, count);
    pass(remark, count, 2 * count * width.bytes, [&] { copy_box(backend(), from, Box(all), to, Box(all), width); });
  }

  Evaluation<B>& evaluation_;
  Plan* plan_;
  Narrator narrator_{plan_};
  typename Channel<B>::Listener listener_{narrator_};
  std::optional<Channel<B>> channel_;
};

/// Runs the step or, with a plan, describes it.
template <class B, class S, class F>
void run_routine(Evaluation<B>& evaluation, const RoutineStep<S, F>& step, Plan* plan) {
  Workshop<B> workshop(evaluation, plan);
  const auto run = [&] { step.routine(workshop, result_of(step)); };
  if (workshop.is_spread()) return abort_on_exception(*evaluation.team(), run);
  run();
}

/// The result of a routine or a call as an operand, with entries of type `T`.
template <class T, class Steps, class Step, int Rank, class B, bool Transposed>
auto into_temporary(Lowered<Steps, Step, Rank> call, Context<B, Transposed> context) {
  using S = typename Step::stored;
  const Partition* const range = range_of(call.term, context.evaluation);
  S* const result = context.evaluation.template temporary<S>(range != nullptr ? range->held() : call.term.length);
  aim(call.term, {result, 1, range}, context.evaluation);
  const auto steps = call.steps + tuple_of(call.term);
  if constexpr (Transposed) {
    return lowered(steps, TransposedLoad<T, S>{result, call.extents[0], call.extents[1], range},
                   oriented<true>(call.extents));
  } else {
    return lowered(steps, Load<T, S>{result, 1, range}, call.extents);
  }
}

}  // namespace weft::detail
