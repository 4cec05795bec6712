#pragma once

#include <algorithm>
#include <complex>
#include <cstddef>
#include <cstdint>

#include "weft/plan/terms.hpp"

/// Strided entries are gathered a tile at a time, so that their formula runs in packs and finds each run only once.
namespace weft::detail::host {

template <class Term>
inline constexpr int strided_leaves = is_strided<Term>;
template <class F, class... Args>
inline constexpr int strided_leaves<Apply<F, Args...>> = (0 + ... + strided_leaves<Args>);

inline constexpr int tile_entries = slice_rows;

/// Where the entries from `first` up to `last` are consecutive: in place, or else in the buffer.
template <class S, int Rank>
const S* gathered(const S* data, const Offsets<Rank>& offsets, std::int64_t first, std::int64_t last, S* buffer) {
  const std::int64_t step = offsets.step;
  std::int64_t end = offsets.end_of_run(first);
  if (step == 1 && last <= end) return data + offsets(first);
  for (S* out = buffer; first < last; first = end, end += offsets.run) {
    const S* const in = data + offsets(first);
    const std::int64_t count = std::min(end, last) - first;
    if (step == 0 && count == tile_entries) {
      std::fill_n(out, tile_entries, S(*in));
    } else {
      for (std::int64_t k = 0; k < count; ++k) out[k] = in[k * step];
    }
    out += count;
  }
  return buffer;
}

/// Turns the strided leaves of a term into loads, for one tile.
template <int Leaves>
struct Gatherer {
  static constexpr std::size_t leaf_bytes = tile_entries * sizeof(std::complex<long double>);

  std::int64_t first, last;
  int used = 0;
  alignas(64) std::byte memory[Leaves * leaf_bytes];

  WEFT_INLINE Gatherer(std::int64_t first_entry, std::int64_t last_entry) : first(first_entry), last(last_entry) {}

  template <class Term>
  WEFT_INLINE const Term& leaf(const Term& term) {
    return term;
  }

  template <class T, class S, int Rank, bool IsReshaped>
  WEFT_INLINE Load<T, S> leaf(const StridedLoad<T, S, Rank, IsReshaped>& load) {
    S* const buffer = reinterpret_cast<S*>(memory + leaf_bytes * used++);
    return {gathered(load.data, load.offsets, first, last, buffer) - first, 1};
  }

  template <class F, class... Args>
  WEFT_INLINE Apply<F, Args...> branch(const F& op, const Args&... args) {
    return {op, {{args}...}};
  }
};

/// Calls `f(term, first, last)` for consecutive ranges, with a term that has no strided leaves.
template <class Term, class F>
WEFT_INLINE void for_each_gathered(const Term& term, std::int64_t first, std::int64_t last, const F& f) {
  if constexpr (strided_leaves<Term> == 0) {
    f(term, first, last);
  } else {
    for (; first < last; first += tile_entries) {
      Gatherer<strided_leaves<Term>> gatherer(first, std::min(first + tile_entries, last));
      f(fold(term, gatherer), gatherer.first, gatherer.last);
    }
  }
}

}  // namespace weft::detail::host
