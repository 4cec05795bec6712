#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include "weft/backend/cuda/policy.cuh"
#include "weft/backend/cuda/warp.cuh"
#include "weft/backend/gemm/gemm.hpp"

namespace weft::detail::gpu {

/// A tile is a square of this many bits a side if it is transposed, and otherwise as wide as the matrix allows.
template <class S>
inline constexpr int side_bits = sizeof(S) < 8 ? 6 : 5;

struct MatrixTiles {
  std::int64_t rows, cols;
  std::int64_t down, across, count;
  int width_bits;
  bool reads_down;
};

template <class S, class F>
__global__ void __launch_bounds__(block_threads) fill_matrices_kernel(MatrixTiles tiles, Matrices<S> out, F f) {
  constexpr int side = 1 << side_bits<S>, depth = side * side / block_threads;
  constexpr int padding = sizeof(S) < 4 ? 4 / sizeof(S) : 1;  // gives each row another bank
  __shared__ S square[side][side + padding];
  const int mask = (1 << tiles.width_bits) - 1;
  for (std::int64_t tile = blockIdx.x; tile < tiles.count; tile += gridDim.x) {
    const std::int64_t band = tile / tiles.across, b = band / tiles.down;
    const std::int64_t top = (band - b * tiles.down) * (side * side >> tiles.width_bits);
    const std::int64_t left = (tile - band * tiles.across) << tiles.width_bits;
    S entries[depth];
#pragma unroll
    for (int d = 0; d < depth; ++d) {
      const int k = d * block_threads + static_cast<int>(threadIdx.x), slow = k >> tiles.width_bits, fast = k & mask;
      const std::int64_t i = top + (tiles.reads_down ? fast : slow), j = left + (tiles.reads_down ? slow : fast);
      entries[d] = i < tiles.rows && j < tiles.cols ? f(b, i, j) : S{};
    }
    if (tiles.reads_down) {
      const int first = static_cast<int>(threadIdx.x) / side, fast = static_cast<int>(threadIdx.x) % side;
#pragma unroll
      for (int d = 0; d < depth; ++d) square[fast][first + d * (block_threads / side)] = entries[d];
      __syncthreads();
#pragma unroll
      for (int d = 0; d < depth; ++d) entries[d] = square[first + d * (block_threads / side)][fast];
      __syncthreads();
    }
#pragma unroll
    for (int d = 0; d < depth; ++d) {
      const int k = d * block_threads + static_cast<int>(threadIdx.x);
      const std::int64_t i = top + (k >> tiles.width_bits), j = left + (k & mask);
      if (i < tiles.rows && j < tiles.cols) out(b, i, j) = entries[d];
    }
  }
}

template <class S, class F>
void fill_matrices(const Cuda& backend, std::int64_t batch, std::int64_t rows, std::int64_t cols,
                   const Matrices<S>& out, const F& f, bool reads_down) {
  constexpr int tile_bits = 2 * side_bits<S>;
  const auto needed = static_cast<int>(std::bit_width(static_cast<std::uint64_t>(cols - 1)));
  const int width_bits = reads_down ? side_bits<S> : std::min(needed, rows < 16 ? tile_bits : 8);
  const std::int64_t down = math::ceil_div(rows, 1 << (tile_bits - width_bits));
  const std::int64_t across = math::ceil_div(cols, 1 << width_bits);
  const MatrixTiles tiles{rows, cols, down, across, batch * down * across, width_bits, reads_down};
  const OnDevice scope(backend.device);
  launch_kernel(backend.stream, std::min<std::int64_t>(tiles.count, 1 << 30), block_threads, fill_matrices_kernel<S, F>,
                tiles, out, f);
}

}  // namespace weft::detail::gpu
