#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "weft/backend/host/pack.hpp"

/// The product of a jagged slice, on a CPU. Rows end together, so there is no branch to mispredict for each.
namespace weft::detail::host {

/// Walks through the entries of a jagged record.
template <class T, class S, class Column, class X>
struct JaggedEntries {
  const S* values;
  const Column* columns;
  const X* x;
  const std::byte* ahead;  ///< in a later record, which is fetched at the same pace

  static constexpr int entry_bytes = sizeof(S) + sizeof(Column);

  /// The products from `offset` entries further on.
  WEFT_INLINE Pack<T> products(int offset) const {
    return (Pack<T>::load(values + offset) * gathered(columns + offset)).rounded();
  }

  /// Loads bound this loop, so 16-bit columns are loaded in pairs.
  WEFT_INLINE Pack<T> gathered(const Column* places) const {
    if constexpr (sizeof(Column) == 2 && std::endian::native == std::endian::little) {
      std::size_t apart[pack_lanes];
      WEFT_UNROLL
      for (int l = 0; l < pack_lanes; l += 2) {
        std::uint32_t pair = 0;
        std::memcpy(&pair, places + l, sizeof pair);
        apart[l] = pair & 0xffff;
        apart[l + 1] = pair >> 16;
      }
      return Pack<T>::gather(x, apart);
    } else {
      return Pack<T>::gather(x, places);
    }
  }

  /// Moves on, and prefetches as many bytes as `Most` entries have.
  template <int Most>
  WEFT_INLINE void advance(std::ptrdiff_t count) {
    WEFT_UNROLL
    for (int line = 0; line < Most * entry_bytes; line += 64) prefetch_ahead(ahead, line, 0);
    values += count;
    columns += count;
    ahead += count * entry_bytes;
  }
};

/// How many of a pack of sorted rows have more than `k` entries.
WEFT_INLINE int rows_longer_than(const std::uint16_t* keys, int k) {
  using Keys = std::uint16_t __attribute__((vector_size(pack_lanes * 2)));
  using Flags = std::int8_t __attribute__((vector_size(pack_lanes)));
  Keys pack;
  std::memcpy(&pack, keys, sizeof pack);
  const Flags flags = __builtin_convertvector(pack >= static_cast<std::uint16_t>((k + 1) * slice_rows), Flags);
  return std::countr_one(std::bit_cast<std::uint64_t>(flags)) / 8;
}

/// Adds entry `k` and the later ones of a strip, in which only the first `Packs` packs of rows have so many.
template <int Packs, class T, class Entries>
WEFT_INLINE void add_jagged_packs(Entries& entries, const std::uint16_t* keys, int k, Pack<T>* sums) {
  constexpr int last = Packs - 1;
  for (const int end = SortedRows::length(keys[last * pack_lanes]); k < end; ++k) {
    WEFT_UNROLL
    for (int p = 0; p < last; ++p) sums[p] = sums[p] + entries.products(p * pack_lanes);
    const int lanes = rows_longer_than(keys + last * pack_lanes, k);
    sums[last] = sums[last] + entries.products(last * pack_lanes).only((1U << lanes) - 1);
    entries.template advance<Packs * pack_lanes>(last * pack_lanes + lanes);
  }
  if constexpr (last > 0) add_jagged_packs<last>(entries, keys, k, sums);
}

/// Writes a whole slice to `out`.
template <class T, class S, class Index, class Column, class X>
WEFT_NOINLINE void multiply_jagged(const Record<S, Index> record, const Column* columns, const X* x, T* out) {
  constexpr int packs = strip_rows / pack_lanes, least_distance = 16384;
  static_assert(pack_lanes <= Record<S, Index>::spare_entries);
  const int size = record.size(record.slice), distance = std::max(size, least_distance);
  JaggedEntries<T, S, Column, X> entries{record.values(), columns, x, record.bytes + distance};
  for (int top = 0; top < slice_rows; top += strip_rows) {
    const std::uint16_t* const keys = record.sorted().keys + top;
    prefetch_ahead(record.bytes, distance + size - 2 * top - 64, 0);
    prefetch_ahead(record.bytes, distance + size - 2 * top - 128, 0);
    T sums[strip_rows];
    if constexpr (Packable<T> && PackStorage<S> && PackStorage<X>) {
      Pack<T> packed[packs];
      WEFT_UNROLL
      for (int p = 0; p < packs; ++p) packed[p] = Pack<T>::all(0);
      add_jagged_packs<packs>(entries, keys, 0, packed);
      WEFT_UNROLL
      for (int p = 0; p < packs; ++p) packed[p].store(sums + p * pack_lanes);
    } else {
      std::fill_n(sums, strip_rows, T{});
      for (int k = 0, lanes = strip_rows; k < SortedRows::length(keys[0]); ++k) {
        while (SortedRows::length(keys[lanes - 1]) <= k) --lanes;
        for (int l = 0; l < lanes; ++l) add_to(sums[l], entry_product<T>(entries.values[l], x[entries.columns[l]]));
        entries.template advance<0>(lanes);
      }
    }
    WEFT_UNROLL
    for (int l = 0; l < strip_rows; ++l) out[SortedRows::row(keys[l])] = sums[l];
  }
}

}  // namespace weft::detail::host
