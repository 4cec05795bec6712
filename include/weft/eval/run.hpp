#pragma once

#include <cstddef>
#include <cstdint>
#include <new>
#include <utility>

#include "weft/eval/evaluation.hpp"
#include "weft/eval/launches.hpp"
#include "weft/eval/routine.hpp"
#include "weft/eval/spread_pass.hpp"
#include "weft/plan/passes.hpp"

/// The evaluation point, where a plan meets a backend and a distribution.
namespace weft::detail {

template <bool IsSpread, class B, class Pass>
void run_pass(Evaluation<B>& evaluation, Pass& pass, const std::int32_t* stop) {
  const B& backend = evaluation.backend();
  const auto launch = [&](const Launch& which) { run_launch(backend, pass, which); };
  if constexpr (IsSpread && touches_arrays<Pass>) {
    if (is_several(evaluation.team())) {
      return spread_pass(evaluation, pass, stop, nullptr, launch,
                         [&](std::size_t first, std::size_t last, FunctionRef<const Launch&> run) {
                           for_each_launch(backend, pass, first, last, stop, run);
                         });
    }
  }
  for_each_launch(backend, pass, 0, Pass::size, stop, launch);
}

template <bool IsSpread, class B, AnyRoutine Step>
void run_pass(Evaluation<B>& evaluation, IndexedTuple<std::index_sequence<0>, Step>& pass, const std::int32_t* stop) {
  // A library's calls cannot be frozen on the device, so here the host has to wait.
  if (stop != nullptr && downloaded(evaluation.backend(), stop) != 0) return;
  run_routine(evaluation, at<0>(pass), nullptr);
}

/// Passes do nothing once `*stop`, in the backend's memory, is not zero.
template <bool IsSpread, class B, class Steps>
void run_steps(Evaluation<B>& evaluation, const Steps& steps, const std::int32_t* stop = nullptr) {
  for_each_pass(steps, [&](auto& pass) { run_pass<IsSpread>(evaluation, pass, stop); });
  evaluation.commit();
}

/// Runs the whole of an evaluation, in which no rank may be left waiting for one that has failed.
template <bool IsSpread, class F>
WEFT_INLINE void evaluate_on([[maybe_unused]] Team* const& team, const F& work) {
  if constexpr (IsSpread) {
    abort_if_stranded(team, work);
  } else {
    try {
      work();
    } catch (const std::bad_alloc&) {
      fail_heap_exhausted();
    }
  }
}

}  // namespace weft::detail
