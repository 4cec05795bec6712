#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include "weft/plan/terms.hpp"

/// Statements, lowered to the five things that a pass can do. A pass is a `Tuple` of steps.
namespace weft::detail {

enum class StepKind : std::uint8_t {
  store,    ///< the loop writes an array
  reduce,   ///< the loop accumulates and the epilogue writes a scalar
  scalar,   ///< the epilogue writes a scalar
  call,     ///< code that weft cannot see into; a pass of its own
  routine,  ///< an operation on whole arrays that moves them between ranks itself; see eval/routine.hpp
};

struct Destination {
  void* data;
  std::int64_t stride;
  const Partition* partition = nullptr;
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
  const Partition *domain, *range;  ///< in which `call` reads and writes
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

  /// The loop leaves out `skipped` entries from `skip_from` on. Both are multiples of `slice_rows`.
  std::int64_t skip_from = 0, skipped = 0;
  /// The packed totals of other launches or ranks, which are merged into this one's.
  const std::byte* earlier = nullptr;
  int earlier_count = 0;
  std::byte* deferred = nullptr;  ///< unless null, the totals are packed here and the epilogue does not run

  WEFT_FN WEFT_INLINE std::int64_t visited() const { return length - skipped; }
  /// The entry that the loop reaches after visiting `count` others.
  WEFT_FN WEFT_INLINE std::int64_t entry(std::int64_t count) const {
    return count < skip_from ? count : count + skipped;
  }
  WEFT_FN bool visits(std::int64_t i) const { return i < length && (i < skip_from || i >= skip_from + skipped); }

  WEFT_FN WEFT_INLINE bool runs(std::size_t step) const {
    return first <= static_cast<int>(step) && static_cast<int>(step) < last;
  }
};

struct NoTotal {};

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

}  // namespace weft::detail
