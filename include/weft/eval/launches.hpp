#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>
#include <utility>

#include "weft/backend/buffer.hpp"
#include "weft/backend/row_product.hpp"
#include "weft/backend/tiled/tiled.hpp"
#include "weft/core/function_ref.hpp"
#include "weft/plan/splits.hpp"

/// A pass on the memory of one process, where a plan meets a backend.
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

/// Runs the steps from `first` on in as few launches as its operands allow.
template <class B>
WEFT_NOINLINE void run_launches(const B& backend, std::span<const Footprint> steps, const Detour<B>* detours,
                                std::size_t first, const std::int32_t* stop, FunctionRef<const Launch&> run) {
  while (first < steps.size()) {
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

/// Calls `run` with each launch of the steps from `first` up to `last`.
template <class B, std::size_t... I, class... Steps>
void for_each_launch(const B& backend, IndexedTuple<std::index_sequence<I...>, Steps...>& pass, std::size_t first,
                     std::size_t last, const std::int32_t* stop, FunctionRef<const Launch&> run) {
  const Footprints<Tuple<Steps...>> footprints(pass);
  const Detour<B> detours[] = {Detour<B>::of(at<I>(pass))...};
  run_launches(backend, footprints.steps().first(last), detours, first, stop, run);
}

/// Whether an `S` that is computed with as a `T` is stored as it was.
template <class S, class T>
concept SurvivesAs =
    std::is_same_v<S, T> || Narrow<real_of<S>> || (Floating<S> && Floating<T> && sizeof(T) > sizeof(S));

/// Copies entries that lie `strides` apart, row by row.
template <class B>
WEFT_NOINLINE void copy_strided(const B& backend, const void* from, int order, const std::int64_t* extents,
                                const std::int64_t* strides, const Destination& to, Width width) {
  Modes modes;
  std::int64_t pitch = to.stride;
  for (int a = order - 1; a >= 0; pitch *= extents[a--]) modes.add({extents[a], strides[a], 0, pitch});
  copy_modes(backend, static_cast<const std::byte*>(from), static_cast<std::byte*>(to.data), modes, width);
}

/// Runs a step that only changes the order of entries as a tiled copy. False for any other.
template <class B, class Step>
bool run_tiled(const B& /*backend*/, const Step& /*step*/) {
  return false;
}

template <class B, class T, SurvivesAs<T> S>
bool run_tiled(const B& backend, const StoreStep<S, TransposedLoad<T, S>>& step) {
  const std::int64_t extents[] = {step.term.cols, step.term.rows}, strides[] = {1, step.term.cols};
  copy_strided(backend, step.term.data, 2, extents, strides, step.destination, Width::of<S>());
  return true;
}

template <class B, class T, SurvivesAs<T> S, int Rank, bool IsReshaped>
  requires(Rank > 1)
bool run_tiled(const B& backend, const StoreStep<S, StridedLoad<T, S, Rank, IsReshaped>>& step) {
  const auto& load = step.term;
  if (load.offsets.hop_count == 0) return false;  // perhaps the destination itself, which a tiled copy may not read
  copy_strided(backend, load.data, load.order, load.extents, load.strides, step.destination, Width::of<S>());
  return true;
}

/// Choosing tiles for fewer entries would take longer than moving them.
inline constexpr std::int64_t least_tiled_entries = 4096;

template <class B, std::size_t... I, class... Steps>
void run_launch(const B& backend, const IndexedTuple<std::index_sequence<I...>, Steps...>& pass, const Launch& launch) {
  if constexpr (((Steps::kind == StepKind::call) || ...)) {
    // A user's operator is never run ahead, so here the host has to wait.
    if (launch.stop != nullptr && downloaded(backend, launch.stop) != 0) return;
    at<0>(pass).call(at<0>(pass).term, at<0>(pass).destination);
  } else {
    if constexpr ((usage_of<Steps>.gathers || ...)) {
      const bool is_plain = launch.last == launch.first + 1 && launch.stop == nullptr && launch.skipped == 0 &&
                            launch.deferred == nullptr && launch.length >= least_tiled_entries;
      if (is_plain && ((launch.runs(I) && run_tiled(backend, at<I>(pass))) || ...)) return;
    }
    for_each_product(pass, launch, [&](const auto& product) {
      if (product.summary.refresh != nullptr && launch.length > 0) {
        product.summary.refresh(product.summary.original, &backend);
      }
    });
    Engine<B>::run(backend, pass, launch);
  }
}

}  // namespace weft::detail
