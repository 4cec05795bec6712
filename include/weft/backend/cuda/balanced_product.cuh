#pragma once

#include <cstdint>

#include "weft/backend/cuda/algorithms.cuh"
#include "weft/backend/cuda/groups.cuh"
#include "weft/backend/row_product.hpp"

/// The product of a matrix whose entries are largely in long rows, such as a power-law graph. Every warp takes as many
/// entries, wherever the rows begin, and the whole product is ready before the pass that needs it.
namespace weft::detail::gpu {

template <class T>
struct ClearSum {
  T* sums;

  __device__ void operator()(std::int64_t row) const { sums[row] = T{}; }
};

/// Writes the sum of each row that begins in this warp's run of entries, as far as the run goes, and the sum of the
/// entries before the first such row as the run's head.
template <class T, class S, class Index, class X>
__global__ void __launch_bounds__(block_threads, sizeof(T) > 8 ? 2 : 4)
    sum_runs(const RowProduct<T, S, Index, X> product, const RowMarks marks, const Launch launch, T* sums) {
  constexpr int depth = 8, rounds = RowMarks::run_entries / warp_lanes;
  const SparseRows<S, Index>& matrix = product.matrix;
  const std::int64_t run = warp_in_grid(), first = run * RowMarks::run_entries;
  if (first >= product.summary.entries) return;
  // The rows that the launch leaves out may refer to another x.
  const auto in_run = [&](std::int64_t row) {
    return static_cast<int>(math::max<std::int64_t>(
        0, math::min<std::int64_t>(matrix.offsets[math::min(row, launch.length)] - first, RowMarks::run_entries)));
  };
  const int skip_from = in_run(launch.skip_from), skip_to = in_run(launch.skip_from + launch.skipped);
  const int end = in_run(launch.length);
  const std::uint32_t own_word = marks.begins_row[run * rounds + lane_index() % rounds];
  const std::int64_t* next_row = marks.rows + marks.rows_before[run];
  T* open_sum = product.chunk_sums + run;
  T open{};
  bool is_in_all_lanes = false;
#pragma unroll 1
  for (int round = 0; round < rounds; round += depth) {
    T terms[depth];
    {
      S value[depth];
      Index column[depth];
#pragma unroll
      for (int u = 0; u < depth; ++u) {
        const int k = (round + u) * warp_lanes + lane_index();
        const bool is_visited = k < end && (k < skip_from || k >= skip_to);
        column[u] = is_visited ? load_streamed(matrix.columns + first + k) : -1;
        value[u] = is_visited ? load_streamed(matrix.values + first + k) : S{};
      }
#pragma unroll
      for (int u = 0; u < depth; ++u)
        terms[u] = entry_product<T>(value[u], column[u] >= 0 ? product.x[column[u]] : X{});
    }
#pragma unroll
    for (int u = 0; u < depth; ++u) {
      const std::uint32_t word = __shfl_sync(all_lanes, own_word, round + u);
      T sum = terms[u];
      if (word == 0) {
        add_to(open, sum);
        is_in_all_lanes = true;
        continue;
      }
      const std::uint32_t above = word >> lane_index() >> 1;
      const bool begins_row = (word >> lane_index() & 1) != 0;
      T* const own_sum = sums + (begins_row ? next_row[__popc(word) - __popc(above) - 1] : 0);
      const int length = above != 0 ? __ffs(static_cast<int>(above)) : warp_lanes - lane_index();
#pragma unroll
      for (int distance = 1; distance < warp_lanes; distance *= 2) {
        const T more = cub::ShuffleDown<warp_lanes>(sum, distance, warp_lanes - 1, all_lanes);
        if (distance < length) add_to(sum, more);
      }
      if (is_in_all_lanes) open = warp_sum(open);
      if (lane_index() == 0) *open_sum = begins_row ? open : static_cast<T>(open + sum);
      if (begins_row && above != 0) *own_sum = sum;
      const int last = warp_lanes - 1 - __clz(static_cast<int>(word));
      open = cub::ShuffleIndex<warp_lanes>(sum, last, all_lanes);
      if (lane_index() != 0) open = T{};
      next_row += __popc(word);
      open_sum = sums + next_row[-1];
      is_in_all_lanes = false;
    }
  }
  open = warp_sum(open);
  if (lane_index() == 0) *open_sum = open;
}

/// A group of `fold_groups`: adds to the last row that begins in a run the heads of the runs that it reaches.
template <class T, class Index>
struct AddHeads {
  RowMarks marks;
  const Index* offsets;
  const T* heads;
  T* sums;

  __device__ std::int64_t last_row(std::int64_t run) const {
    return marks.rows_before[run + 1] > marks.rows_before[run] ? marks.rows[marks.rows_before[run + 1] - 1] : -1;
  }

  __device__ T add(T a, T b) const { return static_cast<T>(a + b); }

  __device__ T share(std::int64_t run, int lane, int lanes) const {
    const std::int64_t row = last_row(run);
    const std::int64_t last = row >= 0 ? (offsets[row + 1] - 1) / RowMarks::run_entries : 0;
    T sum{};
#pragma unroll 4
    for (std::int64_t later = run + 1 + lane; later <= last; later += lanes) add_to(sum, heads[later]);
    return sum;
  }

  __device__ void store(std::int64_t run, T sum) const {
    if (const std::int64_t row = last_row(run); row >= 0) add_to(sums[row], sum);
  }
};

template <class T, class S, class Index, class X>
void multiply_balanced(const Cuda& backend, const RowProduct<T, S, Index, X>& product, const Launch& launch) {
  const RowMarks& marks = *product.summary.marks;
  const std::int64_t runs = math::ceil_div(product.summary.entries, RowMarks::run_entries);
  T* const sums = const_cast<T*>(product.ready);
  for_each(backend, launch.length, ClearSum<T>{sums});
  launch_kernel(backend.stream, math::ceil_div(runs, block_warps), block_threads, sum_runs<T, S, Index, X>, product,
                marks, launch, sums);
  fold_groups(backend, runs, 32, AddHeads<T, Index>{marks, product.matrix.offsets, product.chunk_sums, sums});
}

}  // namespace weft::detail::gpu
