#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include "weft/backend/row_product.hpp"
#include "weft/core/function_ref.hpp"
#include "weft/eval/evaluation.hpp"
#include "weft/plan/passes.hpp"
#include "weft/plan/splits.hpp"

/// The evaluation point, where a plan meets a backend.
namespace weft::detail {

template <class S, class B>
void copy_entries(const B& backend, const void* from, const Destination& to, const Launch& launch) {
  const StoreStep<S, Load<S, S>> step{{static_cast<const S*>(from), 1}, launch.length, to};
  Engine<B>::run(backend, tuple_of(step), Launch{0, 1, launch.length, launch.length, launch.stop});
}

/// How to send a step's result through a temporary.
template <class B>
struct Detour {
  Destination* destination = nullptr;
  void (*copy)(const B&, const void*, const Destination&, const Launch&) = nullptr;

  template <class Step>
  static Detour of([[maybe_unused]] Step& step) {
    if constexpr (writes_array<Step>) {
      return {&step.destination, copy_entries<typename Step::stored, B>};
    } else {
      return {};
    }
  }
};

/// Runs a pass in as few launches as its operands allow.
template <class B>
WEFT_NOINLINE void run_launches(const B& backend, std::span<const Footprint> steps, const Detour<B>* detours,
                                const std::int32_t* stop, FunctionRef<const Launch&> run) {
  for (std::size_t first = 0; first < steps.size();) {
    Launch launch = next_launch(steps, first);
    launch.stop = stop;
    ++counters.passes;
    if (needs_temporary(steps[first])) {
      const Detour<B>& detour = detours[first];
      const Buffer<std::byte> temporary(backend, steps[first].write.bytes());
      const Destination destination = std::exchange(*detour.destination, {temporary.data(), 1});
      run(launch);
      ++counters.passes;
      detour.copy(backend, temporary.data(), destination, launch);
    } else {
      run(launch);
    }
    first = static_cast<std::size_t>(launch.last);
  }
}

template <class B, std::size_t... I, class... Steps>
void run_pass(const B& backend, IndexedTuple<std::index_sequence<I...>, Steps...>& pass, const std::int32_t* stop) {
  const Footprints<Tuple<Steps...>> footprints(pass);
  const Detour<B> detours[] = {Detour<B>::of(at<I>(pass))...};
  run_launches(backend, footprints.steps(), detours, stop, [&]([[maybe_unused]] const Launch& launch) {
    if constexpr (((Steps::kind == StepKind::call) || ...)) {
      // A user's operator is never run ahead, so here the host has to wait.
      if (stop == nullptr || downloaded(backend, stop) == 0)
        at<0>(pass).call(at<0>(pass).term, at<0>(pass).destination);
    } else {
      for_each_product(pass, launch, [&](const auto& product) {
        if (product.summary.refresh != nullptr) product.summary.refresh(product.summary.original, &backend);
      });
      Engine<B>::run(backend, pass, launch);
    }
  });
}

/// Passes do nothing once `*stop`, in the backend's memory, is not zero.
template <class B, class Steps>
void run_steps(Evaluation<B>& evaluation, const Steps& steps, const std::int32_t* stop = nullptr) {
  for_each_pass(steps, [&](auto& pass) { run_pass(evaluation.backend(), pass, stop); });
  evaluation.commit();
}

}  // namespace weft::detail
