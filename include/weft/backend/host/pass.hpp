#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include "weft/backend/host/threads.hpp"
#include "weft/backend/host/tile.hpp"

namespace weft::detail::host {

struct Side {
  template <class F, class... Args>
  WEFT_INLINE static auto call(const F& f, const Args&... args) {
    return f(args...);
  }
};

template <class Threads, class Product>
WEFT_NOINLINE void sum_chunks(const Product& product) {
  if (product.chunk_sums == nullptr) return;
  const std::int64_t entries = product.summary.entries;
  for_each_range<Threads>(entries / chunk_entries, entries, [&](int, std::int64_t first, std::int64_t last) {
    for (std::int64_t chunk = first; chunk < last; ++chunk) {
      if (!is_within_one_row(product.matrix, chunk)) continue;
      product.chunk_sums[chunk] = sum_entries(product, chunk * chunk_entries, (chunk + 1) * chunk_entries);
    }
  });
}

template <class PassTotals, std::size_t... I, class... Steps>
PassTotals run_tiles(const IndexedTuple<std::index_sequence<I...>, Steps...>& loop, const Launch launch,
                     std::int64_t tile, std::int64_t last_tile) {
  // Lanes, tiles, blocks and threads are summed in turn, so rounding errors grow far more slowly than the length.
  constexpr std::int64_t block_tiles = 256;
  auto totals = PassTotals::empty();
  while (tile < last_tile) {
    auto block = PassTotals::empty();
    for (const std::int64_t block_end = math::min(tile + block_tiles, last_tile); tile < block_end; ++tile) {
      const std::int64_t first = tile * tile_entries, last = math::min(first + tile_entries, launch.length);
      ((launch.runs(I) ? run_tile(at<I>(loop), first, last, at<I>(block.values)) : void()), ...);
    }
    totals.merge(block);
  }
  return totals;
}

template <class Threads, std::size_t... I, class... Steps>
void run_pass(const IndexedTuple<std::index_sequence<I...>, Steps...>& pass, const Launch& launch) {
  using PassTotals = Totals<Tuple<Steps...>>;
  if (launch.stop != nullptr && *launch.stop != 0) return;
  auto totals = PassTotals::empty();
  if constexpr ((runs_in_loop<Steps> || ...)) {
    for_each_product(pass, launch, [](const auto& product) { sum_chunks<Threads>(product); });
    const auto loop = tuple_of(hoist_step<Side>(at<I>(pass))...);
    PassTotals partial[Threads::most];
    const int parts = for_each_range<Threads>(math::ceil_div(launch.length, tile_entries), launch.work,
                                              [&](int part, std::int64_t first, std::int64_t last) {
                                                partial[part] = run_tiles<PassTotals>(loop, launch, first, last);
                                              });
    for (int part = 0; part < parts; ++part) totals.merge(partial[part]);
  }
  run_epilogue<Side>(pass, launch, totals);
}

}  // namespace weft::detail::host
