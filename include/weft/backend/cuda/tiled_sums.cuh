#pragma once

#include <cstdint>
#include <cstring>

#include "weft/backend/cuda/start.cuh"
#include "weft/backend/cuda/tile_stream.cuh"
#include "weft/backend/tiled/short_sums.hpp"

namespace weft::detail::gpu {

inline constexpr int summed_tile_bytes = 16384, sum_stages = 2, sum_blocks = 4;

/// Where it can, a thread's rows run along modes that b lacks, so that one load of b serves them all.
struct SummedTiles {
  BlockTiles tiles;
  bool rows_share_b;
  int depth;
  struct {
    std::int64_t b;
    std::int32_t slot;
  } terms[most_tiled_depth];

  WEFT_NOINLINE static SummedTiles of(const Modes& kept, const Modes& summed, int entry_bytes) {
    const TileRoom room{entry_bytes, summed_tile_bytes};
    const int most_written = math::min(room.entries(), 4096);
    TileShape shape(kept, summed, BlockTiles::limits(room, kept.volume() * summed.volume(), most_written));
    const TileShape::Order of_b = shape.written.where([](const Mode& mode) { return mode.b > 0; });
    const bool shares = of_b.volume() <= block_threads && shape.split(of_b.then(shape.written)) <= room.rows() &&
                        neighbouring_lanes(shape.written) >= math::min(32 / entry_bytes, shape.written.run());
    if (!shares) shape.split(shape.written);

    SummedTiles result{BlockTiles::of(shape, room), shares, 0, {}};
    for (const Digits terms = shape.terms(); result.depth < terms.size; ++result.depth) {
      const Place term = terms(result.depth);
      result.terms[result.depth] = {term.b, term.slot};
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
__device__ WEFT_INLINE To same_bits(const From& from) {
  To to;
  memcpy(static_cast<void*>(&to), &from, sizeof to);
  return to;
}

/// Complex numbers need only be aligned as their parts are. If they are as a whole, one instruction moves them.
template <class S>
struct Entries {
  using Whole = Word<sizeof(S)>;
  S* data;

  __device__ WEFT_INLINE bool are_whole() const {
    return sizeof(S) == alignof(S) || reinterpret_cast<std::uintptr_t>(data) % sizeof(S) == 0;
  }
  __device__ WEFT_INLINE std::remove_const_t<S> load(std::int64_t i) const {
    if (sizeof(S) == alignof(S) || !are_whole()) return data[i];
    const Whole whole = reinterpret_cast<const Whole*>(data)[i];
    return same_bits<std::remove_const_t<S>>(whole);
  }
  __device__ WEFT_INLINE void store(std::int64_t i, const S& value) const {
    if (sizeof(S) == alignof(S) || !are_whole()) {
      data[i] = value;
    } else {
      reinterpret_cast<Whole*>(data)[i] = same_bits<Whole>(value);
    }
  }
};

/// Computes and stores a thread's entries in some rows of a tile.
template <int Batch, class T, class S, class SC>
__device__ WEFT_INLINE void sum_rows(const SummedTiles& plan, const SumArithmetic<T, S, SC>& arithmetic,
                                     const Word<sizeof(S)>* slots, Entries<const S> b, Entries<SC> c,
                                     const Place& column, const Place* row) {
  using Arithmetic = SumArithmetic<T, S, SC>;
  using Sum = typename Arithmetic::Sum;
  const auto exists = [&](int r) { return ((column.edge + row[r].edge) & plan.tiles.origins.guards) == 0; };
  const auto left = [&](int r, int k) {
    // A row that does not exist may lie past the buffer.
    const Word<sizeof(S)> word = slots[(exists(r) ? row[r].slot : 0) + plan.terms[k].slot];
    return Arithmetic::left(same_bits<S>(word));
  };

  Sum sums[Batch];
  WEFT_UNROLL
  for (Sum& sum : sums) sum = Arithmetic::empty();
  if (b.data == nullptr) {
    WEFT_NO_UNROLL
    for (int k = 0; k < plan.depth; ++k) {
      WEFT_UNROLL
      for (int r = 0; r < Batch; ++r) sums[r] = sums[r] + left(r, k);
    }
  } else if (plan.rows_share_b) {
    S next = b.load(column.b);
    WEFT_NO_UNROLL
    for (int k = 0; k < plan.depth; ++k) {
      const Sum factor = arithmetic.right(next);
      if (k + 1 < plan.depth) next = b.load(column.b + plan.terms[k + 1].b);
      WEFT_UNROLL
      for (int r = 0; r < Batch; ++r) sums[r] = Arithmetic::add_product(sums[r], left(r, k), factor);
    }
  } else {
    WEFT_NO_UNROLL
    for (int k = 0; k < plan.depth; ++k) {
      S factors[Batch];
      WEFT_UNROLL
      for (int r = 0; r < Batch; ++r) factors[r] = b.load(column.b + plan.terms[k].b + (exists(r) ? row[r].b : 0));
      WEFT_UNROLL
      for (int r = 0; r < Batch; ++r)
        sums[r] = Arithmetic::add_product(sums[r], left(r, k), arithmetic.right(factors[r]));
    }
  }

  SC old[Batch]{};
  if (arithmetic.reads_c()) {
    WEFT_UNROLL
    for (int r = 0; r < Batch; ++r) old[r] = c.load(column.at + (exists(r) ? row[r].at : 0));
  }
  WEFT_UNROLL
  for (int r = 0; r < Batch; ++r) {
    if (exists(r)) c.store(column.at + row[r].at, arithmetic.finish(sums[r], old + r));
  }
}

template <class T, class S, class SC>
__global__ void __launch_bounds__(block_threads, sum_blocks)
    tiled_sums_kernel(const __grid_constant__ SummedTiles plan, const SumArithmetic<T, S, SC> weighted,
                      Entries<const S> a, Entries<const S> b, Entries<SC> c) {
  using W = Word<sizeof(S)>;
  constexpr TileRoom room{sizeof(S), summed_tile_bytes};
  constexpr int rows = room.rows(), batch = sizeof(total_t<T>) > 8 ? 4 : 8;
  const BlockTiles& tiles = plan.tiles;
  const SumArithmetic<T, S, SC> arithmetic = weighted.resolved();

  const auto read = [&](std::int64_t at, W* slots, std::uint32_t edge) {
    if (a.are_whole()) return read_column<rows>(tiles, reinterpret_cast<const W*>(a.data) + at, slots, edge);
    WEFT_NO_UNROLL
    for (int r = 0; r < tiles.read.rows; ++r) {
      const Place& row = tiles.read.row[r];
      if (((edge + row.edge) & tiles.origins.guards) == 0) slots[row.slot] = same_bits<W>(S(a.data[at + row.at]));
    }
  };
  stream_tiles<W, room.slots(), sum_stages>(tiles, read, [&](const W* slots, const Place& column) {
    if ((column.edge & tiles.origins.guards) != 0) return;
    WEFT_NO_UNROLL
    for (int first = 0; first < tiles.written.rows; first += batch) {
      sum_rows<batch>(plan, arithmetic, slots, b, c, column, tiles.written.row + first);
    }
  });
}

template <class T, class S, class SC>
void sum_tiles(const Cuda& backend, const ShortSums<T, S, SC>& sums) {
  const OnDevice scope(backend.device);
  const SummedTiles plan = SummedTiles::of(sums.kept, sums.summed, sizeof(S));
  launch_kernel(backend.stream, plan.tiles.blocks(backend), plan.tiles.threads(), tiled_sums_kernel<T, S, SC>, plan,
                SumArithmetic<T, S, SC>::of(sums), {sums.a}, {sums.b}, {sums.c});
}

}  // namespace weft::detail::gpu
