#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "weft/backend/cuda/tile.cuh"

/// Tiles in which each lane loads up to 16 bytes of neighbouring entries at once. With one entry for each load, types
/// under 8 bytes keep too few bytes in flight to use the bandwidth of the memory.
namespace weft::detail::gpu {

inline constexpr std::size_t widest_load = 16;

/// The size of the largest entry that a term loads. A leaf that is no plain array counts as too large.
template <class Term>
inline constexpr std::size_t entry_bytes = widest_load;
template <class T>
inline constexpr std::size_t entry_bytes<Constant<T>> = 0;
template <class T>
inline constexpr std::size_t entry_bytes<ScalarLoad<T>> = 0;
template <class T, class S>
inline constexpr std::size_t entry_bytes<Load<T, S>> = sizeof(S);
template <class F, class... Args>
inline constexpr std::size_t entry_bytes<Apply<F, Args...>> = std::max({entry_bytes<Args>...});
template <class S, class Term>
inline constexpr std::size_t entry_bytes<StoreStep<S, Term>> = std::max(sizeof(S), entry_bytes<Term>);
template <class Fold, class Term>
inline constexpr std::size_t entry_bytes<ReduceStep<Fold, Term>> = entry_bytes<Term>;
template <class T, class Term>
inline constexpr std::size_t entry_bytes<ScalarStep<T, Term>> = 0;

/// How many entries a lane takes at once, or 0 if these steps have no wide tiles. It is the same for all steps, so that
/// an entry stays with one thread.
template <class... Steps>
constexpr int wide_entries_of() {
  constexpr std::size_t bytes = std::max({entry_bytes<Steps>...});
  return bytes == 0 || bytes >= 8 ? 0 : static_cast<int>(widest_load / std::max<std::size_t>(bytes, 1));
}

/// Whether all arrays of a step are consecutive, and aligned for `Count` entries at once.
template <int Count, class Step>
bool allows_wide_tiles([[maybe_unused]] const Step& step) {
  bool allows = true;
  [[maybe_unused]] const auto require = [&]<class S>(const S* data, std::int64_t stride) {
    allows &= stride == 1 && reinterpret_cast<std::uintptr_t>(data) % (Count * sizeof(S)) == 0;
  };
  if constexpr (Step::kind == StepKind::store) {
    require(static_cast<const typename Step::stored*>(step.destination.data), step.destination.stride);
  }
  if constexpr (runs_in_loop<Step>) {
    for_each_leaf(step.term, [&]<class Leaf>([[maybe_unused]] const Leaf& leaf) {
      if constexpr (is_load<Leaf>) require(leaf.data, leaf.stride);
    });
  }
  return allows;
}

/// Neighbouring entries in registers, as a term.
template <class T, class S, int Count>
struct Neighbours {
  using type = T;
  using Words =
      std::conditional_t<Count * sizeof(S) == 16, uint4, std::conditional_t<Count * sizeof(S) == 8, uint2, uint1>>;
  static constexpr Usage usage{};
  S entries[Count];

  __device__ WEFT_INLINE const S& operator[](std::int64_t k) const { return entries[k]; }

  __device__ WEFT_INLINE void load(const S* data) {
    const Words words = *reinterpret_cast<const Words*>(data);
    memcpy(entries, &words, sizeof words);
  }

  __device__ WEFT_INLINE void store(S* data) const {
    Words words;
    memcpy(&words, entries, sizeof words);
    *reinterpret_cast<Words*>(data) = words;
  }
};

template <int Count>
struct LoadNeighbours : Stage<1> {
  template <class T, class S>
  __device__ WEFT_INLINE Neighbours<T, S, Count> leaf(const Load<T, S>& array) const {
    Neighbours<T, S, Count> loaded;
    loaded.load(array.data + first);
    return loaded;
  }

  template <class T>
  __device__ WEFT_INLINE Constant<T> leaf(const Constant<T>& constant) const {
    return constant;
  }
};

/// One step on the `Count` entries from `i` on.
template <int Count, class Step, class Total>
__device__ WEFT_INLINE void run_wide_tile([[maybe_unused]] const Step& step, [[maybe_unused]] std::int64_t i,
                                          [[maybe_unused]] Total& total) {
  if constexpr (runs_in_loop<Step>) {
    const LoadNeighbours<Count> loader{{i, i + Count}};
    const auto term = fold(step.term, loader);
    if constexpr (Step::kind == StepKind::store) {
      using S = typename Step::stored;
      Neighbours<S, S, Count> results;
#pragma unroll
      for (int k = 0; k < Count; ++k) {
        const AtEntry entry{k, 0};
        results.entries[k] = convert<S>(fold(term, entry));
      }
      results.store(static_cast<S*>(step.destination.data) + i);
    } else {
#pragma unroll
      for (int k = 0; k < Count; ++k) {
        const AtEntry entry{k, 0};
        total = typename Step::fold_type{}(total, fold(term, entry));
      }
    }
  }
}

}  // namespace weft::detail::gpu
