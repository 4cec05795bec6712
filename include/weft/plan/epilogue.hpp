#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>
#include <utility>

#include "weft/expr/reductions.hpp"
#include "weft/plan/steps.hpp"

/// What follows the loop of a pass: merging the totals of its reductions, and writing its scalars.
namespace weft::detail {

/// How a total travels between launches and ranks. Floats travel as doubles, so that one collective can sum them all.
template <class T>
using Packed = std::conditional_t<std::is_same_v<real_of<T>, float>, complex_if<double, T>, T>;

template <class Step>
constexpr std::size_t packed_bytes() {
  if constexpr (Step::kind == StepKind::reduce) {
    return math::ceil_div(sizeof(Packed<typename Step::type>), sizeof(double)) * sizeof(double);
  } else {
    return 0;
  }
}

template <class Step>
constexpr bool packs_as_sum_of_doubles() {
  if constexpr (Step::kind == StepKind::reduce) {
    using T = Packed<typename Step::type>;
    return std::is_same_v<typename Step::fold_type, Sum> &&
           (std::is_same_v<real_of<T>, double> || std::is_same_v<T, ScaledSquares>);
  } else {
    return true;
  }
}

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
  static constexpr std::size_t packed_size = (0 + ... + packed_bytes<Steps>());
  static constexpr bool is_sum_of_doubles = (packs_as_sum_of_doubles<Steps>() && ...);

  Tuple<decltype(empty_total<Steps>())...> values;

  WEFT_FN WEFT_INLINE static Totals empty() { return {{{empty_total<Steps>()}...}}; }

  WEFT_FN WEFT_INLINE void merge(const Totals& other) { (merge_one<Steps>(at<I>(values), at<I>(other.values)), ...); }

  WEFT_FN WEFT_INLINE void pack(std::byte* to) const { (pack_one<Steps>(at<I>(values), to), ...); }
  WEFT_FN WEFT_INLINE void merge_packed(const std::byte* from) { (merge_packed_one<Steps>(at<I>(values), from), ...); }

  template <class Step>
  static constexpr std::size_t bytes_of = packed_bytes<Step>();

  template <class Step, class T>
  WEFT_FN WEFT_INLINE static void pack_one([[maybe_unused]] const T& total, [[maybe_unused]] std::byte*& to) {
    if constexpr (Step::kind == StepKind::reduce) {
      const Packed<T> packed = convert<Packed<T>>(total);
      memcpy(to, &packed, sizeof packed);
      to += bytes_of<Step>;
    }
  }

  template <class Step, class T>
  WEFT_FN WEFT_INLINE static void merge_packed_one([[maybe_unused]] T& total, [[maybe_unused]] const std::byte*& from) {
    if constexpr (Step::kind == StepKind::reduce) {
      Packed<T> packed;
      memcpy(&packed, from, sizeof packed);
      merge_one<Step>(total, convert<T>(packed));
      from += bytes_of<Step>;
    }
  }

  template <class Step, class T>
  WEFT_FN WEFT_INLINE static void merge_one([[maybe_unused]] T& total, [[maybe_unused]] const T& more) {
    if constexpr (Step::kind == StepKind::reduce) total = typename Step::fold_type{}(total, more);
  }
};

WEFT_CALLS_EITHER_SIDE
template <class Side, class Step, class Total>
WEFT_FN WEFT_INLINE void finish_step([[maybe_unused]] const Step& step, [[maybe_unused]] const Total& total) {
  if constexpr (Step::kind == StepKind::reduce) {
    *Side::cell(step.result) = total;
  } else if constexpr (Step::kind == StepKind::scalar) {
    *Side::cell(step.result) = convert<typename Step::type>(hoist<Side>(step.term).value);
  }
}

/// Runs once, after the whole loop: stores the reductions and runs the scalar statements, in the order they were
/// written.
WEFT_CALLS_EITHER_SIDE
template <class Side, std::size_t... I, class... Steps, class PassTotals>
WEFT_FN WEFT_INLINE void run_epilogue(const IndexedTuple<std::index_sequence<I...>, Steps...>& pass,
                                      const Launch& launch, PassTotals& totals) {
  if constexpr (PassTotals::packed_size > 0) {
    WEFT_NO_UNROLL
    for (int k = 0; k < launch.earlier_count; ++k) {
      totals.merge_packed(launch.earlier + static_cast<std::size_t>(k) * PassTotals::packed_size);
    }
  }
  if (launch.deferred != nullptr) return totals.pack(launch.deferred);
  ((launch.runs(I) ? finish_step<Side>(at<I>(pass), at<I>(totals.values)) : void()), ...);
}

}  // namespace weft::detail
