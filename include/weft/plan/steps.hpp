#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include "weft/plan/terms.hpp"

/// Statements, lowered to the four things that a pass can do. A pass is a `Tuple` of steps.
namespace weft::detail {

enum class StepKind : std::uint8_t {
  store,   ///< the loop writes an array
  reduce,  ///< the loop accumulates and the epilogue writes a scalar
  scalar,  ///< the epilogue writes a scalar
  call,    ///< code that weft cannot see into; a pass of its own
};

struct Destination {
  void* data;
  std::int64_t stride;
};

template <class S, class Term>
struct StoreStep {
  static constexpr StepKind kind = StepKind::store;
  using stored = S;
  Term term;
  std::int64_t length;
  Destination destination;
};

template <class Fold, class Term>
struct ReduceStep {
  static constexpr StepKind kind = StepKind::reduce;
  using fold_type = Fold;
  using type = typename Term::type;
  Term term;
  std::int64_t length;
  type* result;
};

template <class T, class Term>
struct ScalarStep {
  static constexpr StepKind kind = StepKind::scalar;
  using type = T;
  Term term;
  T* result;
};

/// `call(term, destination)` reads all of the array `term` and writes `length` consecutive entries.
template <class S, class Term, class F>
struct CallStep {
  static constexpr StepKind kind = StepKind::call;
  using stored = S;
  Term term;
  std::int64_t input_length;
  F call;
  std::int64_t length;
  Destination destination;
};

template <class Step>
inline constexpr Usage usage_of = decltype(Step::term)::usage;
template <class Step>
inline constexpr bool writes_array = Step::kind == StepKind::store || Step::kind == StepKind::call;
template <class Step>
inline constexpr bool runs_in_loop = Step::kind == StepKind::store || Step::kind == StepKind::reduce;

/// One run of a pass. A run-time split runs the same code again with other steps switched on.
struct Launch {
  int first, last;  ///< the steps that run
  std::int64_t length;
  std::int64_t work;         ///< entries touched, those of matrices included
  const std::int32_t* stop;  ///< if this points to anything but zero, the launch does nothing

  WEFT_FN WEFT_INLINE bool runs(std::size_t step) const {
    return first <= static_cast<int>(step) && static_cast<int>(step) < last;
  }
};

struct NoTotal {};

/// What a step has accumulated before its first entry.
template <class Step>
WEFT_FN WEFT_INLINE auto empty_total() {
  if constexpr (Step::kind == StepKind::reduce) {
    return Step::fold_type::template identity<typename Step::type>();
  } else {
    return NoTotal{};
  }
}

/// The running values of the reductions of a pass: all that threads, blocks or ranks exchange before its epilogue.
template <class Pass>
struct Totals;

template <std::size_t... I, class... Steps>
struct Totals<IndexedTuple<std::index_sequence<I...>, Steps...>> {
  Tuple<decltype(empty_total<Steps>())...> values;

  WEFT_FN WEFT_INLINE static Totals empty() { return {{{empty_total<Steps>()}...}}; }

  WEFT_FN WEFT_INLINE void merge(const Totals& other) { (merge_one<Steps>(at<I>(values), at<I>(other.values)), ...); }

  template <class Step, class T>
  WEFT_FN WEFT_INLINE static void merge_one([[maybe_unused]] T& total, [[maybe_unused]] const T& more) {
    if constexpr (Step::kind == StepKind::reduce) total = typename Step::fold_type{}(total, more);
  }
};

/// The step with its scalar subtrees computed.
WEFT_CALLS_EITHER_SIDE
template <class Side, class Step>
WEFT_FN WEFT_INLINE auto hoist_step([[maybe_unused]] const Step& step) {
  if constexpr (Step::kind == StepKind::store) {
    return StoreStep<typename Step::stored, decltype(hoist<Side>(step.term))>{hoist<Side>(step.term), step.length,
                                                                              step.destination};
  } else if constexpr (Step::kind == StepKind::reduce) {
    return ReduceStep<typename Step::fold_type, decltype(hoist<Side>(step.term))>{hoist<Side>(step.term), step.length,
                                                                                  step.result};
  } else {
    return ScalarStep<NoTotal, NoTotal>{};
  }
}

WEFT_CALLS_EITHER_SIDE
template <class Side, class Step, class Total>
WEFT_FN WEFT_INLINE void finish_step([[maybe_unused]] const Step& step, [[maybe_unused]] const Total& total) {
  if constexpr (Step::kind == StepKind::reduce) {
    *step.result = total;
  } else if constexpr (Step::kind == StepKind::scalar) {
    *step.result = convert<typename Step::type>(hoist<Side>(step.term).value);
  }
}

/// Runs once, after the whole loop: stores the reductions and runs the scalar statements, in the order they were
/// written.
WEFT_CALLS_EITHER_SIDE
template <class Side, std::size_t... I, class... Steps, class PassTotals>
WEFT_FN WEFT_INLINE void run_epilogue(const IndexedTuple<std::index_sequence<I...>, Steps...>& pass,
                                      const Launch& launch, const PassTotals& totals) {
  ((launch.runs(I) ? finish_step<Side>(at<I>(pass), at<I>(totals.values)) : void()), ...);
}

}  // namespace weft::detail
