#pragma once

#include <array>
#include <cstddef>
#include <utility>

#include "weft/plan/steps.hpp"

/// The compile-time half of the planner: from the types of the steps to the fewest passes that are safe for them.
namespace weft::detail {

template <std::size_t Steps>
struct PassBounds {
  std::size_t count = 0;
  std::array<std::size_t, Steps + 1> first{};  ///< pass p has the steps from first[p] up to first[p + 1]
};

struct StepTraits {
  StepKind kind;
  Usage usage;
};

template <std::size_t Steps>
constexpr PassBounds<Steps> plan_passes(const std::array<StepTraits, Steps>& steps) {
  PassBounds<Steps> passes;
  bool wrote_array = false;
  bool wrote_scalar = false;
  bool closed = true;
  for (std::size_t i = 0; i < Steps; ++i) {
    const auto [kind, usage] = steps[i];
    // A gather may need any entry of an array, and a scalar is not written until the loop has ended.
    const bool must_wait =
        (usage.gathers && wrote_array) || (kind != StepKind::scalar && usage.reads_scalar && wrote_scalar);
    const bool runs_alone = kind == StepKind::call || kind == StepKind::routine;
    if (closed || must_wait || runs_alone) {
      passes.first[passes.count++] = i;
      wrote_array = wrote_scalar = false;
    }
    (kind == StepKind::store ? wrote_array : wrote_scalar) = true;
    closed = runs_alone;
  }
  passes.first[passes.count] = Steps;
  return passes;
}

template <class... Steps>
inline constexpr PassBounds<sizeof...(Steps)> passes_of =
    plan_passes(std::array<StepTraits, sizeof...(Steps)>{StepTraits{Steps::kind, usage_of<Steps>}...});

template <std::size_t Pass, class Indices, class... Steps>
auto pass_at(const IndexedTuple<Indices, Steps...>& steps) {
  constexpr std::size_t first = passes_of<Steps...>.first[Pass];
  constexpr std::size_t last = passes_of<Steps...>.first[Pass + 1];
  return subtuple<first>(steps, std::make_index_sequence<last - first>{});
}

template <std::size_t Pass = 0, class Indices, class... Steps, class F>
void for_each_pass([[maybe_unused]] const IndexedTuple<Indices, Steps...>& steps, [[maybe_unused]] const F& f) {
  if constexpr (Pass < passes_of<Steps...>.count) {
    auto pass = pass_at<Pass>(steps);
    f(pass);
    for_each_pass<Pass + 1>(steps, f);
  }
}

/// A `Tuple` of all passes.
template <class Indices, class... Steps>
auto passes_in(const IndexedTuple<Indices, Steps...>& steps) {
  return [&]<std::size_t... Pass>(std::index_sequence<Pass...>) {
    return tuple_of(pass_at<Pass>(steps)...);
  }(std::make_index_sequence<passes_of<Steps...>.count>{});
}

}  // namespace weft::detail
