#pragma once

#include <cstdint>
#include <cub/block/block_scan.cuh>
#include <type_traits>

#include "weft/backend/cuda/warp.cuh"
#include "weft/core/row_indices.hpp"

/// The columns of those rows of a product of two sparse matrices that are too long for one thread.
namespace weft::detail::gpu {

/// Rows that one kernel leaves to the next. Their order varies, and no result depends on it.
struct RowQueue {
  unsigned long long* count;
  std::int64_t* rows;

  __device__ void push(std::int64_t row) const { rows[atomicAdd(count, 1)] = row; }
  __device__ std::int64_t size() const { return static_cast<std::int64_t>(*count); }
};

/// Either counts the columns of each row or, if `counts` is null, lists them.
template <class Index>
struct ColumnSearch {
  RowIndices<Index> left, right;
  std::int64_t* counts;
  const Index* offsets;
  Index* columns;
};

/// Goes through the products of a row in order, a warp at a time. All lanes call `f(is_active, k, l)` together, for
/// entry k of the left matrix and l of the right, until that returns false.
template <class Index, class F>
__device__ WEFT_INLINE void for_each_product_of_row(const RowIndices<Index>& left, const RowIndices<Index>& right,
                                                    std::int64_t row, const F& f) {
  const std::int64_t end = left.end(row);
  for (std::int64_t first = left.begin(row); first < end; first += warp_lanes) {
    Index begin = 0, length = 0;
    if (first + lane_index() < end) {
      const Index middle = left.columns[first + lane_index()];
      begin = right.offsets[middle];
      length = right.offsets[middle + 1] - begin;
    }
    Index through = length;
#pragma unroll
    for (int distance = 1; distance < warp_lanes; distance *= 2) {
      const Index more = __shfl_up_sync(all_lanes, through, distance);
      if (lane_index() >= distance) through += more;
    }
    const Index total = __shfl_sync(all_lanes, through, warp_lanes - 1), shift = begin - (through - length);
    for (std::int64_t done = 0; done < total; done += warp_lanes) {
      const auto mine = static_cast<Index>(math::min<std::int64_t>(done + lane_index(), total - 1));
      int owner = 0;
#pragma unroll
      for (int step = warp_lanes / 2; step > 0; step /= 2) {
        if (__shfl_sync(all_lanes, through, owner + step - 1) <= mine) owner += step;
      }
      if (!f(done + lane_index() < total, first + owner, mine + __shfl_sync(all_lanes, shift, owner))) return;
    }
  }
}

inline constexpr int table_warps = 4, table_slots = 1024, most_in_table = 768;

/// Its greatest value marks an empty slot.
template <class Index>
using TableKey = std::conditional_t<sizeof(Index) == 4, unsigned, unsigned long long>;

/// Moves the `count` keys of a table to its front and sorts them there, with a bitonic network.
template <class Key>
__device__ WEFT_INLINE void sort_table(Key* table, int slots, int count) {
  for (int first = 0, kept = 0; first < slots; first += warp_lanes) {
    const Key key = table[first + lane_index()];
    const unsigned used = __ballot_sync(all_lanes, key != ~Key{0});
    __syncwarp();
    if (key != ~Key{0}) table[kept + __popc(used & ((1U << lane_index()) - 1))] = key;
    kept += __popc(used);
  }
  __syncwarp();
  // Every exchange puts the smaller key first, so the keys that would pad the count to a power of two need not exist.
  for (int run = 2; run / 2 < count; run *= 2) {
    for (int distance = run / 2; distance > 0; distance /= 2) {
      for (int pair = lane_index();; pair += warp_lanes) {
        const int low = 2 * pair - (pair & (distance - 1));
        if (low >= count) break;
        const int high = distance == run / 2 ? low ^ (run - 1) : low + distance;
        if (high >= count || table[low] <= table[high]) continue;
        const Key larger = table[low];
        table[low] = table[high];
        table[high] = larger;
      }
      __syncwarp();
    }
  }
}

/// A warp collects a row in a hash table, and passes it on if it does not fit.
template <class Index>
__global__ void __launch_bounds__(table_warps* warp_lanes)
    hash_columns(const ColumnSearch<Index> search, const RowQueue rows, const RowQueue too_long) {
  using Key = TableKey<Index>;
  __shared__ Key tables[table_warps][table_slots];
  Key* const table = tables[warp_in_block()];
  const std::int64_t warps = std::int64_t{gridDim.x} * table_warps, queued = rows.size();
  for (std::int64_t next = std::int64_t{blockIdx.x} * table_warps + warp_in_block(); next < queued; next += warps) {
    const std::int64_t row = rows.rows[next];
    const std::int64_t known = search.counts != nullptr ? most_in_table : search.offsets[row + 1] - search.offsets[row];
    int count = most_in_table + 1, bits = 5;
    if (known <= most_in_table) {
      while (1 << bits < math::min<std::int64_t>(2 * known, table_slots)) ++bits;
      for (int slot = lane_index(); slot < 1 << bits; slot += warp_lanes) table[slot] = ~Key{0};
      __syncwarp();
      count = 0;
      for_each_product_of_row(search.left, search.right, row, [&](bool is_active, std::int64_t, Index l) {
        const auto key = static_cast<Key>(search.right.columns[l]);
        Key found = key;
        for (unsigned slot = static_cast<unsigned>(key) * 0x9e3779b1U >> (32 - bits); is_active; ++slot) {
          found = atomicCAS(table + (slot & ((1U << bits) - 1)), ~Key{0}, key);
          if (found == key || found == ~Key{0}) break;
        }
        count += lanes_where(found != key);
        return count <= most_in_table;
      });
      __syncwarp();
    }
    if (count > most_in_table) {
      if (lane_index() == 0) too_long.push(row);
    } else if (search.counts != nullptr) {
      if (lane_index() == 0) search.counts[row] = count;
    } else {
      sort_table(table, 1 << bits, count);
      Index* const columns = search.columns + search.offsets[row];
      for (int k = lane_index(); k < count; k += warp_lanes) columns[k] = static_cast<Index>(table[k]);
    }
    __syncwarp();
  }
}

/// A block marks a row in a bitmap, one window of columns after another, each from the first column that is left.
template <class Index>
__global__ void __launch_bounds__(block_threads) mark_columns(const ColumnSearch<Index> search, const RowQueue rows) {
  constexpr int thread_words = 31, words = thread_words * block_threads;  // odd, so that threads use different banks
  constexpr long long none = math::highest<long long>;
  using Scan = cub::BlockScan<int, block_threads>;
  __shared__ typename Scan::TempStorage scan;
  __shared__ unsigned bitmap[words];
  __shared__ long long next_window;
  const RowIndices<Index>&left = search.left, &right = search.right;
  unsigned* const mine = bitmap + threadIdx.x * thread_words;
  for (std::int64_t next = blockIdx.x; next < rows.size(); next += gridDim.x) {
    const std::int64_t row = rows.rows[next];
    // The lanes that share a row of the right matrix: fewer if there are many such rows, since each begins with a
    // search.
    const int lanes = left.length(row) >= 4 * block_threads ? 2 : warp_lanes, thread = static_cast<int>(threadIdx.x);
    std::int64_t count = 0;
    for (long long window = 0; window != none;) {
      for (int w = 0; w < thread_words; ++w) mine[w] = 0;
      if (threadIdx.x == 0) next_window = none;
      __syncthreads();
      long long beyond = none;
      for (std::int64_t k = left.begin(row) + thread / lanes; k < left.end(row); k += block_threads / lanes) {
        const std::int64_t middle = left.columns[k], end = right.end(middle);
        for (std::int64_t l = right.place_of(middle, window) + thread % lanes; l < end; l += lanes) {
          const long long bit = right.columns[l] - window;
          if (bit >= words * 32) {
            beyond = math::min(beyond, window + bit);
            break;
          }
          atomicOr(bitmap + bit / 32, 1U << bit % 32);
        }
      }
      if (beyond != none) atomicMin(&next_window, beyond);
      __syncthreads();
      int marked = 0, before = 0, total = 0;
      for (int w = 0; w < thread_words; ++w) marked += __popc(mine[w]);
      Scan(scan).ExclusiveSum(marked, before, total);
      if (search.counts == nullptr) {
        Index* out = search.columns + search.offsets[row] + count + before;
        for (int w = 0; w < thread_words; ++w) {
          const long long first = window + (threadIdx.x * thread_words + w) * 32;
          for (unsigned word = mine[w]; word != 0; word &= word - 1) {
            *out++ = static_cast<Index>(first + __ffs(static_cast<int>(word)) - 1);
          }
        }
      }
      count += total;
      window = next_window;
      __syncthreads();
    }
    if (search.counts != nullptr && threadIdx.x == 0) search.counts[row] = count;
  }
}

}  // namespace weft::detail::gpu
