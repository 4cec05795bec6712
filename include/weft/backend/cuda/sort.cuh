#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>

// At -O1, GCC takes an empty member of CUB's dispatchers for uninitialised.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#include <cub/device/device_radix_sort.cuh>
#pragma GCC diagnostic pop

#include "weft/backend/cuda/algorithms.cuh"
#include "weft/backend/positions.hpp"
#include "weft/core/row_indices.hpp"

/// A radix sort of positions. A key holds the row above the column, each in only the bits that its extent needs.
namespace weft::detail::gpu {

template <class Index>
struct WriteKeys {
  const Index *high, *low;  ///< either may be null
  int low_bits;
  bool starts_order;
  std::uint32_t* order;
  std::int64_t* keys;

  __device__ void operator()(std::int64_t k) const {
    const std::int64_t source = starts_order ? k : order[k];
    if (starts_order) order[k] = static_cast<std::uint32_t>(k);
    keys[k] = (high != nullptr ? std::int64_t{high[source]} << low_bits : 0) | (low != nullptr ? low[source] : 0);
  }
};

template <class Index>
struct ReadKeys {
  Positions<Index> at;
  const std::int64_t* keys;
  const std::uint32_t* narrow_order;
  int column_bits;  ///< zero if the keys hold no columns
  std::int64_t* starts;
  Index* columns;
  std::int64_t* order;

  __device__ void operator()(std::int64_t k) const {
    if (k <= at.rows) starts[k] = first_not_below(keys, 0, at.count, k << column_bits);
    if (k >= at.count) return;
    order[k] = narrow_order[k];
    columns[k] =
        column_bits > 0 ? static_cast<Index>(keys[k] & ((std::int64_t{1} << column_bits) - 1)) : at.j[order[k]];
  }
};

template <class Index>
void sort_entries(const Cuda& backend, const Positions<Index>& at, std::int64_t* starts, Index* columns,
                  std::int64_t* order) {
  if (at.count > UINT32_MAX) fail({"a GPU sorts fewer than 2^32 entries at once, but there are ", at.count});
  const Buffer<std::int64_t> key_memory(allocate(backend, bytes_for(at.count + 1, 2 * sizeof(std::int64_t))));
  const Buffer<std::uint32_t> order_memory(allocate(backend, bytes_for(at.count + 1, 2 * sizeof(std::uint32_t))));
  cub::DoubleBuffer<std::int64_t> keys(key_memory.data(), key_memory.data() + at.count);
  cub::DoubleBuffer<std::uint32_t> orders(order_memory.data(), order_memory.data() + at.count);
  const auto sort = [&](const Index* high, const Index* low, int low_bits, int bits, bool starts_order) {
    if (at.count == 0) return;
    for_each(backend, at.count, WriteKeys<Index>{high, low, low_bits, starts_order, orders.Current(), keys.Current()});
    call_cub(backend, "sorting", [&](void* scratch, std::size_t& bytes) {
      return cub::DeviceRadixSort::SortPairs(scratch, bytes, keys, orders, static_cast<std::uint32_t>(at.count), 0,
                                             bits, backend.stream);
    });
  };
  const auto bits_for = [](std::int64_t extent) {
    return static_cast<int>(std::bit_width(static_cast<std::uint64_t>(math::max<std::int64_t>(extent - 1, 1))));
  };
  const int row_bits = bits_for(at.rows), column_bits = bits_for(at.cols);
  const bool fits_one_key = row_bits + column_bits < 63;
  if (fits_one_key) {
    sort(at.i, at.j, column_bits, row_bits + column_bits, true);
  } else {
    sort(nullptr, at.j, 0, column_bits, true);
    sort(at.i, nullptr, 0, row_bits, false);
  }
  for_each(
      backend, math::max(at.count, at.rows + 1),
      ReadKeys<Index>{at, keys.Current(), orders.Current(), fits_one_key ? column_bits : 0, starts, columns, order});
}

}  // namespace weft::detail::gpu
