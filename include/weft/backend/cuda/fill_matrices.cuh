#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include "weft/backend/cuda/policy.cuh"
#include "weft/backend/cuda/warp.cuh"
#include "weft/backend/gemm/gemm.hpp"

namespace weft::detail::gpu {

/// A tile is a square with 2 to this power a side if it is transposed, and otherwise as wide as the matrix allows.
template <class S>
inline constexpr int side_bits = sizeof(S) < 8 ? 6 : 5;

struct MatrixTiles {
  std::int64_t rows, cols;
  std::int64_t down, across;
  int width_bits;
  bool reads_down;
};

/// The entries of a tile that one thread takes: (i, j), and then in steps.
struct TileWalk {
  std::int64_t i, j;
  int down, across;

  __device__ WEFT_INLINE TileWalk(std::int64_t top, std::int64_t left, int width_bits, bool is_transposed) {
    const int slow = static_cast<int>(threadIdx.x >> width_bits), fast = threadIdx.x & ((1 << width_bits) - 1);
    const int lines = block_threads >> width_bits;
    i = top + (is_transposed ? fast : slow);
    j = left + (is_transposed ? slow : fast);
    down = is_transposed ? 0 : lines;
    across = is_transposed ? lines : lines == 0 ? block_threads : 0;
  }
};

template <class S, class F>
__global__ void __launch_bounds__(block_threads) fill_matrices_kernel(MatrixTiles tiles, Matrices<S> out, F f) {
  constexpr int side = 1 << side_bits<S>, depth = side * side / block_threads;
  constexpr int padding = sizeof(S) < 4 ? 4 / sizeof(S) : 1;  // gives each row another bank
  __shared__ S square[side][side + padding];
  const int height = side * side >> tiles.width_bits, width = 1 << tiles.width_bits;
  const std::int64_t tile = blockIdx.x;
  const std::int64_t band = tile / tiles.across, b = band / tiles.down;
  const std::int64_t top = (band - b * tiles.down) * height, left = (tile - band * tiles.across) * width;
  const TileWalk in(top, left, tiles.width_bits, tiles.reads_down), to(top, left, tiles.width_bits, false);

  if (top + height > tiles.rows || left + width > tiles.cols) {
#pragma unroll 1
    for (int d = 0; d < depth; ++d) {
      const std::int64_t i = in.i + d * in.down, j = in.j + d * in.across;
      if (i < tiles.rows && j < tiles.cols) out(b, i, j) = f(b, i, j);
    }
    return;
  }
  S entries[depth];
#pragma unroll
  for (int d = 0; d < depth; ++d) entries[d] = f(b, in.i + d * in.down, in.j + d * in.across);
  if (tiles.reads_down) {
    const int first = static_cast<int>(threadIdx.x) / side, fast = static_cast<int>(threadIdx.x) % side;
#pragma unroll
    for (int d = 0; d < depth; ++d) square[fast][first + d * (block_threads / side)] = entries[d];
    __syncthreads();
#pragma unroll
    for (int d = 0; d < depth; ++d) entries[d] = square[first + d * (block_threads / side)][fast];
  }
  S* const first = &out(b, to.i, to.j);
  const std::int64_t step = to.down * out.row_pitch + to.across * out.col_pitch;
#pragma unroll
  for (int d = 0; d < depth; ++d) first[d * step] = entries[d];
}

template <class S, class F>
void fill_matrices(const Cuda& backend, std::int64_t batch, std::int64_t rows, std::int64_t cols,
                   const Matrices<S>& out, const F& f, bool reads_down) {
  constexpr int tile_bits = 2 * side_bits<S>;
  const auto needed = static_cast<int>(std::bit_width(static_cast<std::uint64_t>(cols - 1)));
  const int width_bits = reads_down ? side_bits<S> : rows < 16 && needed >= tile_bits ? tile_bits : std::min(needed, 8);
  const std::int64_t down = math::ceil_div(rows, 1 << (tile_bits - width_bits));
  const std::int64_t across = math::ceil_div(cols, 1 << width_bits);
  const MatrixTiles tiles{rows, cols, down, across, width_bits, reads_down};
  const OnDevice scope(backend.device);
  launch_kernel(backend.stream, batch * down * across, block_threads, fill_matrices_kernel<S, F>, tiles, out, f);
}

}  // namespace weft::detail::gpu
