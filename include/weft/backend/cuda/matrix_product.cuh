#pragma once

#include <cstdint>

#include "weft/backend/cuda/algorithms.cuh"
#include "weft/backend/cuda/product_columns.cuh"
#include "weft/backend/row_product.hpp"

/// The product of two sparse matrices. A thread merges a short row, and warps or blocks take the others. The workspace
/// is two numbers for each row, however many products there are.
namespace weft::detail::gpu {

/// Merges the few short rows of the right matrix that a row of the left refers to, with all its cursors in registers.
template <class Index>
struct RowMerge {
  static constexpr int ways = 8, most_products = 128;
  static constexpr Index none = math::highest<Index>;

  Index next[ways], end[ways], head[ways];
  const Index* columns;

  /// False if the row is too long for this.
  __device__ WEFT_INLINE bool start(const RowIndices<Index>& left, const RowIndices<Index>& right, std::int64_t row) {
    const std::int64_t first = left.begin(row), length = left.end(row) - first;
    if (length > ways) return false;
    columns = right.columns;
    std::int64_t products = 0;
#pragma unroll
    for (int w = 0; w < ways; ++w) {
      const Index* const offsets = right.offsets + (w < length ? left.columns[first + w] : 0);
      next[w] = offsets[0];
      end[w] = w < length ? offsets[1] : next[w];
      products += end[w] - next[w];
      load(w);
    }
    return products <= most_products;
  }

  __device__ WEFT_INLINE void load(int w) { head[w] = next[w] < end[w] ? columns[next[w]] : none; }

  /// Passes the least column, calling `f(w, l)` for each entry l that lies in it. `none` at the end.
  template <class F>
  __device__ WEFT_INLINE Index advance(const F& f) {
    Index least = head[0];
#pragma unroll
    for (int w = 1; w < ways; ++w) least = math::min(least, head[w]);
    if (least == none) return none;
#pragma unroll
    for (int w = 0; w < ways; ++w) {
      if (head[w] != least) continue;
      f(w, next[w]++);
      load(w);
    }
    return least;
  }
};

template <class Index>
struct CountShortRow {
  ColumnSearch<Index> search;
  RowQueue others;

  __device__ void operator()(std::int64_t row) const {
    RowMerge<Index> merge;
    if (!merge.start(search.left, search.right, row)) return others.push(row);
    int count = 0;
    while (merge.advance([](int, Index) {}) != merge.none) ++count;
    search.counts[row] = count;
  }
};

template <class T, class Index>
struct MultiplyShortRow {
  MatrixProduct<T, Index> product;
  RowQueue others;

  __device__ void operator()(std::int64_t row) const {
    RowMerge<Index> merge;
    if (!merge.start(product.left, product.right, row)) return others.push(row);
    const T* const factors = product.left_values + product.left.begin(row);
    for (std::int64_t k = product.result.begin(row), end = product.result.end(row); k < end; ++k) {
      T sum{};
      const Index column =
          merge.advance([&](int w, Index l) { add_to(sum, entry_product<T>(factors[w], product.right_values[l])); });
      if (product.unwritten_columns != nullptr) product.unwritten_columns[k] = column;
      product.values[k] = sum;
    }
  }
};

/// A warp sums a row whose columns are known, in shared memory if it fits. Lanes with the same column take turns.
template <class T, class Index>
__global__ void __launch_bounds__(table_warps* warp_lanes)
    sum_products(const MatrixProduct<T, Index> product, const RowQueue rows) {
  constexpr int capacity = 4096 / (sizeof(T) + sizeof(Index));
  __shared__ Index near_columns[table_warps][capacity];
  __shared__ T near_sums[table_warps][capacity];
  const std::int64_t warps = std::int64_t{gridDim.x} * table_warps, queued = rows.size();
  for (std::int64_t next = std::int64_t{blockIdx.x} * table_warps + warp_in_block(); next < queued; next += warps) {
    const std::int64_t row = rows.rows[next], first = product.result.begin(row);
    const auto count = static_cast<Index>(product.result.end(row) - first);
    const auto sum_row = [&](const Index* columns, T* sums) {
      for (Index k = lane_index(); k < count; k += warp_lanes) sums[k] = T{};
      __syncwarp();
      for_each_product_of_row(product.left, product.right, row, [&](bool is_active, std::int64_t k, Index l) {
        const Index column = product.right.columns[l];
        const T term = entry_product<T>(product.left_values[k], product.right_values[l]);
        Index place = 0;
        for (Index left = count; left > 1; left -= left / 2)
          place += columns[place + left / 2] <= column ? left / 2 : 0;
        const unsigned rivals = __match_any_sync(all_lanes, place) & ((1U << lane_index()) - 1);
        for (int turn = is_active ? __popc(rivals) : -1; __any_sync(all_lanes, turn >= 0); --turn) {
          if (turn == 0) add_to(sums[place], term);
          __syncwarp();
        }
        return true;
      });
    };
    if (count > capacity) {
      sum_row(product.result.columns + first, product.values + first);
      continue;
    }
    Index* const columns = near_columns[warp_in_block()];
    T* const sums = near_sums[warp_in_block()];
    for (Index k = lane_index(); k < count; k += warp_lanes) columns[k] = product.result.columns[first + k];
    sum_row(columns, sums);
    for (Index k = lane_index(); k < count; k += warp_lanes) product.values[first + k] = sums[k];
    __syncwarp();
  }
}

/// The queues of one product, and the kernels that empty them.
class LongRows {
 public:
  LongRows(const Cuda& backend, std::int64_t rows)
      : backend_(backend), rows_(rows), memory_(allocate(backend, bytes_for(rows + 1, 2 * sizeof(std::int64_t)))) {
    check(cudaMemsetAsync(memory_.data(), 0, 2 * sizeof(std::int64_t), backend.stream), "clearing memory");
  }

  RowQueue queue(int which = 0) const {
    return {reinterpret_cast<unsigned long long*>(memory_.data() + which), memory_.data() + 2 + which * rows_};
  }

  template <class Index>
  void find_columns(const ColumnSearch<Index>& search) const {
    launch_kernel(backend_.stream, blocks(64), table_warps * warp_lanes, hash_columns<Index>, search, queue(0),
                  queue(1));
    launch_kernel(backend_.stream, blocks(6), block_threads, mark_columns<Index>, search, queue(1));
  }

  template <class T, class Index>
  void sum(const MatrixProduct<T, Index>& product) const {
    launch_kernel(backend_.stream, blocks(64), table_warps * warp_lanes, sum_products<T, Index>, product, queue());
  }

 private:
  /// The host does not wait to learn how many rows are queued, so the kernels loop.
  std::int64_t blocks(int per_multiprocessor) const {
    return math::min<std::int64_t>(rows_, per_multiprocessor * device_state(backend_.device).multiprocessors);
  }

  Cuda backend_;
  std::int64_t rows_;
  Buffer<std::int64_t> memory_;
};

template <class Index>
void count_product_rows(const Cuda& backend, const RowIndices<Index>& left, const RowIndices<Index>& right,
                        std::int64_t* counts) {
  if (left.rows == 0) return;
  const OnDevice scope(backend.device);
  const LongRows long_rows(backend, left.rows);
  const ColumnSearch<Index> search{left, right, counts, nullptr, nullptr};
  for_each(backend, left.rows, CountShortRow<Index>{search, long_rows.queue()});
  long_rows.find_columns(search);
}

template <class T, class Index>
void multiply_matrices(const Cuda& backend, const MatrixProduct<T, Index>& product) {
  if (product.result.entries == 0) return;
  const OnDevice scope(backend.device);
  const LongRows long_rows(backend, product.left.rows);
  for_each(backend, product.left.rows, MultiplyShortRow<T, Index>{product, long_rows.queue()});
  if (product.unwritten_columns != nullptr) {
    long_rows.find_columns(
        ColumnSearch<Index>{product.left, product.right, nullptr, product.result.offsets, product.unwritten_columns});
  }
  long_rows.sum(product);
}

}  // namespace weft::detail::gpu
