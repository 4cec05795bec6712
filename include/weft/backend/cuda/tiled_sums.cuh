#pragma once

#include <cstdint>
#include <cstring>

#include "weft/backend/cuda/policy.cuh"
#include "weft/backend/cuda/start.cuh"
#include "weft/backend/cuda/tile_stream.cuh"
#include "weft/backend/tiled/short_sums.hpp"

namespace weft::detail::gpu {

/// With the padding, these fill the 48 KB of shared memory that a kernel has without asking.
inline constexpr int summed_tile_bytes = 32768, staged_bytes = 8192;

/// Where it can, a thread's rows run along modes that b lacks, so that one load of b serves them all.
struct SummedTiles {
  BlockTiles tiles;
  bool rows_share_b;
  int staged;  ///< unless 0, the entries that b spans, which each block copies to shared memory
  int depth;
  struct {
    std::int64_t b;
    std::int32_t slot;
  } terms[most_tiled_depth];  ///< in bytes

  WEFT_NOINLINE static SummedTiles of(const Modes& kept, const Modes& summed, int entry_bytes, const void* c,
                                      int result_bytes) {
    const TileRoom room{entry_bytes, summed_tile_bytes};
    const int most_written = math::min(room.entries(), 4096);
    TileShape shape(
        kept, summed,
        BlockTiles::limits(room, kept.volume() * summed.volume(), most_written, splits_sectors(c, kept, result_bytes)));
    const TileShape::Order of_b = shape.written.where([](const Mode& mode) { return mode.b > 0; });
    const bool shares = of_b.volume() <= block_threads && shape.split(of_b.then(shape.written)) <= room.rows() &&
                        neighbouring_lanes(shape.written) >= math::min(32 / result_bytes, shape.written.run());
    if (!shares) shape.split(shape.written);

    SummedTiles result{BlockTiles::of(shape, room, result_bytes), shares, 0, 0, {}};
    const std::int64_t span = 1 + kept.reach(&Mode::b) + summed.reach(&Mode::b);
    if (shares && span > 1 && span * entry_bytes <= staged_bytes) result.staged = static_cast<int>(span);
    for (const Digits terms = shape.terms(); result.depth < terms.size; ++result.depth) {
      const Place term = terms(result.depth);
      result.terms[result.depth] = {term.b * entry_bytes, term.slot * entry_bytes};
    }
    return result;
  }

 private:
  static int neighbouring_lanes(const TileShape::Order& order) {
    int lanes = 1;
    for (const TileShape::Part* const part : order) {
      lanes *= part->lanes;
      if (part->lanes < part->extent) break;
    }
    return lanes;
  }
};

template <class To, class From>
__device__ WEFT_INLINE To same_bits(From from) {
  To to;
  memcpy(static_cast<void*>(&to), &from, sizeof to);
  return to;
}

/// Complex numbers need only be aligned as their parts are. If they are as a whole, one instruction moves them.
template <class S>
__device__ WEFT_INLINE bool is_whole(const S* data) {
  return sizeof(S) == alignof(S) || reinterpret_cast<std::uintptr_t>(data) % sizeof(S) == 0;
}

/// All of a small b. Lanes often read it at strides that are powers of two, which in global memory would take a turn
/// each.
template <class S>
struct SharedFactor {
  Word<sizeof(S)> words[staged_bytes / sizeof(S)];

  __device__ WEFT_INLINE S get(std::uint32_t i) const { return same_bits<S>(words[scattered(i)]); }
  __device__ WEFT_INLINE void set(std::uint32_t i, S entry) { words[scattered(i)] = same_bits<Word<sizeof(S)>>(entry); }

 private:
  __device__ WEFT_INLINE static std::uint32_t scattered(std::uint32_t i) {
    constexpr std::uint32_t banks = 128 / sizeof(S);
    return i ^ ((i / banks ^ i / banks / banks) % banks);
  }
};

/// Computes and stores a thread's entries in some rows of a tile.
template <int Batch, class T, class S, class SC>
__device__ WEFT_INLINE void sum_rows(const SummedTiles& plan, const SumArithmetic<T, S, SC>& arithmetic, const S* b,
                                     const SharedFactor<S>& staged, const SC* c, const Column& column,
                                     const Place* row) {
  using Arithmetic = SumArithmetic<T, S, SC>;
  using Sum = typename Arithmetic::Sum;
  Sum sums[Batch];
  std::uint32_t slots[Batch];
  WEFT_UNROLL
  for (int r = 0; r < Batch; ++r) {
    sums[r] = Arithmetic::empty();
    slots[r] = settled(column.slot + column.within(row[r]).slot);
  }
  const auto left = [&](int r, int k) {
    return Arithmetic::left(same_bits<S>(in_shared<const Word<sizeof(S)>>(slots[r] + plan.terms[k].slot)));
  };
  const std::uintptr_t b_column = __cvta_generic_to_global(b) + column.b;

  if (b == nullptr) {
    WEFT_NO_UNROLL
    for (int k = 0; k < plan.depth; ++k) {
      WEFT_UNROLL
      for (int r = 0; r < Batch; ++r) sums[r] = sums[r] + left(r, k);
    }
  } else if (plan.rows_share_b) {
    WEFT_NO_UNROLL
    for (int k = 0; k < plan.depth; ++k) {
      const std::int64_t term = plan.terms[k].b;
      const Sum factor =
          arithmetic.right(plan.staged > 0 ? staged.get(static_cast<std::uint32_t>(column.b + term) / sizeof(S))
                                           : in_global<const S>(b_column + term));
      WEFT_UNROLL
      for (int r = 0; r < Batch; ++r) sums[r] = Arithmetic::add_product(sums[r], left(r, k), factor);
    }
  } else {
    WEFT_NO_UNROLL
    for (int k = 0; k < plan.depth; ++k) {
      const std::uintptr_t term = settled(b_column + plan.terms[k].b);
      S factors[Batch];
      WEFT_UNROLL
      for (int r = 0; r < Batch; ++r) factors[r] = in_global<const S>(term + column.within(row[r]).b);
      WEFT_UNROLL
      for (int r = 0; r < Batch; ++r)
        sums[r] = Arithmetic::add_product(sums[r], left(r, k), arithmetic.right(factors[r]));
    }
  }

  SC results[Batch]{};
  if (arithmetic.reads_c()) {
    WEFT_UNROLL
    for (int r = 0; r < Batch; ++r) results[r] = column.entry<const SC>(column.within(row[r]));
  }
  WEFT_UNROLL
  for (int r = 0; r < Batch; ++r) results[r] = arithmetic.finish(sums[r], results + r);
  const auto store_as = [&]<class W>(W) {
    WEFT_UNROLL
    for (int r = 0; r < Batch; ++r) {
      if (column.has(row[r].edge)) column.entry<W>(row[r]) = same_bits<W>(results[r]);
    }
  };
  is_whole(c) ? store_as(Word<sizeof(SC)>{}) : store_as(SC{});
}

template <class T, class S, class SC>
__global__ void __launch_bounds__(block_threads, 3)
    tiled_sums_kernel(const __grid_constant__ SummedTiles plan, const SumArithmetic<T, S, SC> weighted, const S* a,
                      const S* b, SC* c) {
  using W = Word<sizeof(S)>;
  constexpr TileRoom room{sizeof(S), summed_tile_bytes};
  constexpr int rows = room.rows(), batch = sizeof(total_t<T>) > 8 ? 4 : 8;
  const BlockTiles& tiles = plan.tiles;
  const SumArithmetic<T, S, SC> arithmetic = weighted.resolved();
  __shared__ SharedFactor<S> staged;
  const auto stage = [&] {
    for (auto i = static_cast<int>(threadIdx.x); i < plan.staged; i += static_cast<int>(blockDim.x))
      staged.set(i, b[i]);
  };

  const auto read = [&](const Column& column) {
    if (is_whole(a)) return read_column<rows, W, moves_unattended<W>>(tiles.read, column);
    WEFT_NO_UNROLL
    for (int r = 0; r < tiles.read.rows; ++r) {
      const Place& row = tiles.read.row[r];
      if (column.has(row.edge)) column.buffered<S>(row) = column.entry<const S>(row);
    }
  };
  pass_tile<room.slots()>(tiles, a, c, read, stage, [&](const Column& column) {
    WEFT_NO_UNROLL
    for (int first = 0; first < tiles.written.rows; first += batch) {
      sum_rows<batch>(plan, arithmetic, b, staged, c, column, tiles.written.row + first);
    }
  });
}

template <class T, class S, class SC>
void sum_tiles(const Cuda& backend, const ShortSums<T, S, SC>& sums) {
  const OnDevice scope(backend.device);
  const SummedTiles plan = SummedTiles::of(sums.kept, sums.summed, sizeof(S), sums.c, sizeof(SC));
  launch_kernel(backend.stream, plan.tiles.origins.count, plan.tiles.threads(), tiled_sums_kernel<T, S, SC>, plan,
                SumArithmetic<T, S, SC>::of(sums), sums.a, sums.b, sums.c);
}

}  // namespace weft::detail::gpu
