#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include "weft/eval/aligner.hpp"
#include "weft/plan/epilogue.hpp"

/// A pass on several ranks.
///
/// Its exchanges follow from the types of its steps and from partitions, which all ranks know alike. Within a pass,
/// gathers come before all writes to arrays and no loop reads a scalar that the pass writes. So halos can leave at the
/// start, the epilogue can wait until the end, and how each rank splits the loop between them is its own affair.
namespace weft::detail {

template <class Pass>
inline constexpr bool touches_arrays = false;
template <class Indices, class... Steps>
inline constexpr bool touches_arrays<IndexedTuple<Indices, Steps...>> = ((Steps::kind != StepKind::scalar) || ...);

/// `f(first, last, run)` calls `run` with each launch of those steps.
using Launches = FunctionRef<std::size_t, std::size_t, FunctionRef<const Launch&>>;

template <class B>
struct SpreadLeaf {
  void* term;
  void (*align)(Aligner<B>&, void* term, const Partition& home, std::size_t step);
};

/// A step, whatever its type.
template <class B>
struct SpreadStep {
  StepKind kind = StepKind::scalar;
  std::int64_t* length = nullptr;
  Destination* destination = nullptr;
  Width stored{};
  std::span<const Supply> supplies;
  const SpreadLeaf<B>* leaves = nullptr;  ///< one for each supply
  const Partition* home = nullptr;

  Supply result() const { return destination != nullptr ? supply_in(destination->partition, stored.bytes) : Supply{}; }
  bool moves_result() const { return home != nullptr && !result().is_usable_in(*home); }
  bool moves_operand() const {
    if (home == nullptr) return false;
    return std::any_of(supplies.begin(), supplies.end(), [&](const Supply& each) { return !each.is_usable_in(*home); });
  }
};

/// How the totals of a pass travel.
struct Reductions {
  bool has_epilogue;
  std::size_t bytes;
  bool is_sum_of_doubles;
};

template <class B>
class SpreadPass {
 public:
  SpreadPass(Evaluation<B>& evaluation, Aligner<B>& aligner, std::span<SpreadStep<B>> steps)
      : evaluation_(evaluation), aligner_(aligner), steps_(steps) {}

  WEFT_NOINLINE void run(const Reductions& reductions, bool has_products, const std::int32_t* stop,
                         FunctionRef<const Launch&> run_launch, Launches for_each_launch) {
    for (SpreadStep<B>& step : steps_) step.home = cheapest_home(step.supplies, step.result());
    // A loop that runs in pieces must not run its epilogue with each.
    const bool defers = reductions.bytes > 0 || (reductions.has_epilogue && has_products);
    const auto ranks = static_cast<std::size_t>(evaluation_.team()->size());
    // Few sizes, so that passes share their blocks of the pool.
    const std::size_t bytes = std::bit_ceil(64 + reductions.bytes * (reductions.is_sum_of_doubles ? 1 : 1 + ranks));
    std::byte* const totals = evaluation_.template scratch<std::byte>(defers ? static_cast<std::int64_t>(bytes) : 0);
    int earlier = 0;
    const auto run_deferred = [&](Launch launch) {
      launch.earlier = launch.deferred = totals;
      launch.earlier_count = std::exchange(earlier, defers ? 1 : 0);
      run_launch(launch);
    };
    for (std::size_t first = 0, last = 0; first < steps_.size(); first = last) {
      last = end_of_stage(first);
      run_stage(first, last, run_deferred, for_each_launch);
    }
    if (!defers) return;

    Launch epilogue{0, static_cast<int>(steps_.size()), 0, 0, stop};
    epilogue.earlier = totals;
    epilogue.earlier_count = 1;
    if (!reductions.is_sum_of_doubles) {
      aligner_.channel().all_gather(totals, totals + reductions.bytes, reductions.bytes);
      epilogue.earlier += reductions.bytes;
      epilogue.earlier_count = static_cast<int>(ranks);
    } else if (reductions.bytes > 0) {
      aligner_.channel().sum({reinterpret_cast<double*>(totals), reductions.bytes / sizeof(double)});
    }
    run_launch(epilogue);
  }

 private:
  /// Operands move before a stage and a result after it, so a move must not pass a step that could touch its array.
  std::size_t end_of_stage(std::size_t first) const {
    bool has_written = false;
    for (std::size_t s = first; s < steps_.size(); ++s) {
      if (has_written && steps_[s].moves_operand()) return s;
      if (steps_[s].moves_result()) return s + 1;
      has_written |= steps_[s].kind == StepKind::store;
    }
    return steps_.size();
  }

  void run_stage(std::size_t first, std::size_t last, FunctionRef<const Launch&> run, Launches for_each_launch) {
    const SpreadStep<B>& final_step = steps_[last - 1];
    const Destination target = final_step.moves_result() ? *final_step.destination : Destination{};
    for (std::size_t s = first; s < last; ++s) align(s);
    const std::span<const Gathering> gatherings = aligner_.start_halos();
    const auto arrive = [&] { aligner_.channel().finish(); };
    for_each_launch(first, last, [&](const Launch& launch) { run_around_halos(gatherings, launch, arrive, run); });
    arrive();
    if (target.partition == nullptr) return;
    aligner_.move_result(result_, final_step.home->bare(), Memory::at(target.data, target.stride), *target.partition,
                         final_step.stored);
  }

  void align(std::size_t s) {
    SpreadStep<B>& step = steps_[s];
    if (step.home == nullptr) {
      // Nothing places this reduction, so one rank does all of it.
      if (step.kind == StepKind::reduce && evaluation_.team()->rank() != 0) *step.length = 0;
      return;
    }
    const Partition& home = *step.home;
    for (std::size_t k = 0; k < step.supplies.size(); ++k) step.leaves[k].align(aligner_, step.leaves[k].term, home, s);
    *step.length = step.kind == StepKind::reduce && !home.is_first_copy() ? 0 : home.owned();
    // An array whose extents are all zero has no partition, though a formula for it may.
    if (step.destination == nullptr || step.destination->partition == nullptr) return;
    Destination& to = *step.destination;
    const Memory memory = step.moves_result()
                              ? result_ = aligner_.temporary(home.bare(), step.stored)
                              : Memory::at(to.data, to.stride).from(to.partition->first_owned(), step.stored);
    to = {memory.data, memory.stride};
  }

  Evaluation<B>& evaluation_;
  Aligner<B>& aligner_;
  std::span<SpreadStep<B>> steps_;
  Memory result_{};
};

/// Collects the leaves of the steps of a pass.
template <class B>
struct LeafCollector {
  Supply* supplies;
  SpreadLeaf<B>* leaves;

  template <class Leaf>
  static void align(Aligner<B>& aligner, void* term, const Partition& home, std::size_t step) {
    aligner.align(*static_cast<Leaf*>(term), home, step);
  }

  template <class Step>
  SpreadStep<B> operator()([[maybe_unused]] Step& step) {
    SpreadStep<B> erased;
    if constexpr (runs_in_loop<Step>) {
      [[maybe_unused]] const Supply* const first = supplies;
      erased.kind = Step::kind;
      erased.length = &step.length;
      erased.leaves = leaves;
      for_each_leaf(step.term, [&]<class Leaf>([[maybe_unused]] const Leaf& leaf) {
        if constexpr (Supplies<Leaf>) {
          *supplies++ = supply_of(leaf);
          *leaves++ = {const_cast<Leaf*>(&leaf), align<Leaf>};
        }
      });
      erased.supplies = {first, supplies};
    }
    if constexpr (Step::kind == StepKind::store) {
      erased.destination = &step.destination;
      erased.stored = Width::of<typename Step::stored>();
    }
    return erased;
  }
};

/// A user's operator gets its operand, and gives its result, in the memory of its own spaces.
template <class B, class Step>
void spread_call(Team& team, Aligner<B>& aligner, Step& step, FunctionRef<> call) {
  using S = typename Step::stored;
  constexpr Width width = Width::of<S>();
  const Destination target = step.destination;
  bool moves_result = !is_same_memory(target.partition, step.range);
  if (!moves_result && step.range != nullptr && step.range->has_overlap() && step.term.partition != nullptr) {
    // The usual way through a temporary would overwrite the overlap too.
    const Region written = Region::of(static_cast<S*>(target.data), step.range->held(), target.stride);
    moves_result = target.stride != 1 ||
                   overlap(written, Region::of(step.term.data, step.term.partition->held(), step.term.stride));
  }
  abort_on_exception(team, [&] {
    if (!is_same_memory(step.term.partition, step.domain)) {
      const Memory copy = aligner.temporary(*step.domain, width);
      aligner.move_operand(Memory::at(step.term.data, step.term.stride), *step.term.partition, copy, *step.domain,
                           width);
      step.term = {reinterpret_cast<const S*>(copy.data), 1};
    }
    if (moves_result) step.destination = {aligner.temporary(*step.range, width).data, 1};
  });
  step.input_length = step.domain != nullptr ? step.domain->held() : 0;
  step.length = step.range != nullptr ? step.range->held() : 0;
  const Memory result = Memory::at(step.destination.data);
  call();
  if (!moves_result) return;
  abort_on_exception(team, [&] {
    aligner.move_result(result, *step.range, Memory::at(target.data, target.stride), *target.partition, width);
  });
}

/// Runs the pass or, with a plan, describes it.
template <class B, std::size_t... I, class... Steps>
void spread_pass(Evaluation<B>& evaluation, IndexedTuple<std::index_sequence<I...>, Steps...>& pass,
                 const std::int32_t* stop, Plan* plan, FunctionRef<const Launch&> run_launch,
                 Launches for_each_launch) {
  if constexpr (!Engine<B>::is_device) {
    if (stop != nullptr && *stop != 0) return;
  }
  constexpr std::size_t products = (0 + ... + usage_of<Steps>.products);
  Gathering gatherings[1 + products];
  Aligner<B> aligner(evaluation, stop, plan, gatherings);
  if constexpr (((Steps::kind == StepKind::call) || ...)) {
    spread_call(*evaluation.team(), aligner, at<0>(pass), [&] { for_each_launch(0, 1, run_launch); });
  } else {
    constexpr std::size_t most = (1 + ... + most_supplies<decltype(Steps::term)>);
    Supply supplies[most];
    SpreadLeaf<B> leaves[most];
    LeafCollector<B> collect{supplies, leaves};
    SpreadStep<B> steps[] = {collect(at<I>(pass))...};
    using PassTotals = Totals<Tuple<Steps...>>;
    constexpr Reductions reductions{((Steps::kind != StepKind::store) || ...), PassTotals::packed_size,
                                    PassTotals::is_sum_of_doubles};
    abort_on_exception(*evaluation.team(), [&] {
      SpreadPass<B>(evaluation, aligner, steps).run(reductions, products > 0, stop, run_launch, for_each_launch);
    });
  }
}

}  // namespace weft::detail
