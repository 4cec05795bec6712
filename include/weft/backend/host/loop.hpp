#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "weft/backend/host/threads.hpp"
#include "weft/backend/host/tile.hpp"

/// The loop of a pass. It calls its steps through pointers, once for each tile, so it is compiled only once.
namespace weft::detail::host {

/// Room for the running value of any reduction. It fills a cache line, so that threads never share one.
struct alignas(64) AnyTotal {
  std::byte bytes[64];
};

/// What the loop needs of a reduction, whatever its operand.
struct Folding {
  void (*clear)(void* total);
  void (*merge)(void* total, const void* more);
};

template <class Fold, class T>
  requires(sizeof(T) <= sizeof(AnyTotal))
inline constexpr Folding folding_of{[](void* total) { *static_cast<T*>(total) = Fold::template identity<T>(); },
                                    [](void* total, const void* more) {
                                      *static_cast<T*>(total) =
                                          Fold{}(*static_cast<T*>(total), *static_cast<const T*>(more));
                                    }};

struct LoopStep {
  /// Null if the step takes no part in the loop.
  void (*run_tile)(const void* step, std::int64_t first, std::int64_t last, void* total) = nullptr;
  const void* step = nullptr;
  const Folding* folding = nullptr;  ///< null unless it is a reduction
  void* total = nullptr;
  int slot = 0;  ///< of a reduction, among a thread's totals
};

inline void clear_totals(std::span<const LoopStep> steps, AnyTotal* totals) {
  for (const LoopStep& step : steps) {
    if (step.folding != nullptr) step.folding->clear(totals + step.slot);
  }
}

/// Runs the tiles from `tile` up to `last_tile`.
WEFT_NOINLINE inline void run_tiles(std::span<const LoopStep> steps, const Launch& launch, std::int64_t tile,
                                    std::int64_t last_tile, AnyTotal* totals, AnyTotal* block) {
  // Lanes, tiles, blocks and threads are summed in turn, so rounding errors grow far more slowly than the length.
  constexpr std::int64_t block_tiles = 256;
  clear_totals(steps, totals);
  while (tile < last_tile) {
    clear_totals(steps, block);
    for (const std::int64_t block_end = math::min(tile + block_tiles, last_tile); tile < block_end; ++tile) {
      const std::int64_t first = launch.entry(tile * tile_entries),
                         last = math::min(first + tile_entries, launch.length);
      for (const LoopStep& step : steps) step.run_tile(step.step, first, last, block + step.slot);
    }
    for (const LoopStep& step : steps) {
      if (step.folding != nullptr) step.folding->merge(totals + step.slot, block + step.slot);
    }
  }
}

/// Moves the cuts between threads, so that they have equal shares of the entries of a matrix whose rows differ much.
struct Weights {
  const void* offsets = nullptr;  ///< null for equal shares of the tiles
  std::int64_t (*offset_of)(const void* offsets, std::int64_t row) = nullptr;

  /// The tile that is as far into the work as `tile` is into the tiles.
  std::int64_t cut(const Launch& launch, std::int64_t tile, std::int64_t tiles) const {
    if (offsets == nullptr || tile == 0 || tile == tiles) return tile;
    const auto before = [&](std::int64_t row) { return offset_of(offsets, std::min(row, launch.length)); };
    const std::int64_t left_out = before(launch.skip_from + launch.skipped) - before(launch.skip_from);
    const auto work_before = [&](std::int64_t t) {
      const std::int64_t rows = t * tile_entries;
      return static_cast<double>(4 * rows + before(launch.entry(rows)) - (rows < launch.skip_from ? 0 : left_out));
    };
    const double wanted = work_before(tiles) * static_cast<double>(tile) / static_cast<double>(tiles);
    std::int64_t low = 0;
    for (std::int64_t high = tiles; low < high;) {
      const std::int64_t middle = (low + high) / 2;
      if (work_before(middle) < wanted) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low;
  }
};

/// `partial` has two places for each reduction and thread.
template <class Threads>
WEFT_NOINLINE void run_loop(LoopStep* all_steps, const Launch& launch, const Weights& weights, AnyTotal* partial) {
  std::size_t count = 0;
  std::int64_t slots = 0;
  for (int s = launch.first; s < launch.last; ++s) {
    if (all_steps[s].folding != nullptr) all_steps[s].slot = static_cast<int>(slots++);
    if (all_steps[s].run_tile != nullptr) all_steps[count++] = all_steps[s];
  }
  const std::span<const LoopStep> steps(all_steps, count);
  const std::int64_t tiles = math::ceil_div(launch.visited(), tile_entries);
  const auto run_part = [&](int part, std::int64_t first, std::int64_t last) {
    AnyTotal* const totals = partial + 2 * slots * part;
    run_tiles(steps, launch, weights.cut(launch, first, tiles), weights.cut(launch, last, tiles), totals,
              totals + slots);
  };
  const int parts = for_each_range<Threads>(tiles, launch.work, run_part);
  for (const LoopStep& step : steps) {
    if (step.folding == nullptr) continue;
    for (int part = 0; part < parts; ++part) step.folding->merge(step.total, partial + 2 * slots * part + step.slot);
  }
}

}  // namespace weft::detail::host
