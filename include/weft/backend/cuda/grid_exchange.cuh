#pragma once

#include <cstddef>
#include <cstdint>

#include "weft/backend/cuda/warp.cuh"
#include "weft/plan/epilogue.hpp"

namespace weft::detail::gpu {

/// A barrier for the blocks of a cooperative kernel, at which each also learns the totals of all. A block posts its
/// totals and reads everyone's, so that takes one trip through memory, where a counter would take three.
class GridExchange {
 public:
  /// Each half has a number of the exchange beside four bytes of data, and is written and read at once.
  struct alignas(16) Letter {
    std::uint64_t halves[2];
  };
  static constexpr int most_letters = 8, most_blocks = 4 * warp_lanes;
  /// Blocks read different copies of the letters, since one cache line serves them one after another.
  static constexpr int copies = 8, box_letters = most_letters * most_blocks;
  /// Two sets take turns: no block gets more than one exchange ahead of another.
  static constexpr int mailbox_letters = 2 * copies * box_letters;

  /// `mailbox` must be zeros.
  __device__ explicit GridExchange(Letter* mailbox) : mailbox_(mailbox) {}

  /// All threads call this. True in one thread of each block, which then has the same bits in `totals` as in every
  /// other block. If `Publishes`, what any thread stored earlier is visible after the block's next barrier.
  template <bool Publishes, class PassTotals>
  __device__ WEFT_INLINE bool merge(PassTotals& totals) {
    constexpr int words = PassTotals::packed_size / sizeof(std::uint64_t), letters = words > 0 ? words : 1;
    static_assert(letters <= most_letters && PassTotals::is_sum_of_doubles);
    __shared__ std::uint64_t of_warp[block_warps][letters];
    ++number_;
    merge_lanes<warp_lanes, words>(totals);
    if (lane_index() == 0) totals.pack(reinterpret_cast<std::byte*>(of_warp[warp_in_block()]));
    __syncthreads();
    if (warp_in_block() != 0) return false;

    totals = PassTotals::empty();
    totals.merge_packed(reinterpret_cast<const std::byte*>(of_warp[lane_index() % block_warps]));
    merge_lanes<block_warps, words>(totals);
    if (gridDim.x == 1) return lane_index() == 0;

    Letter* const boxes = mailbox_ + number_ % 2 * copies * box_letters;
    if (lane_index() < copies) {
      std::uint64_t packed[letters]{};
      totals.pack(reinterpret_cast<std::byte*>(packed));
      if constexpr (Publishes) fence<true>();
#pragma unroll
      for (int w = 0; w < letters; ++w)
        post(boxes + lane_index() * box_letters + w * most_blocks + blockIdx.x, packed[w]);
    }
    collect<letters>(boxes + blockIdx.x % copies * box_letters, totals);
    if constexpr (Publishes) fence<false>();
    merge_lanes<warp_lanes, words>(totals);
    return lane_index() == 0;
  }

 private:
  template <bool Releases>
  __device__ WEFT_INLINE static void fence() {
#if __CUDA_ARCH__ >= 900
    if constexpr (Releases) asm volatile("fence.release.gpu;" ::: "memory");
    if constexpr (!Releases) asm volatile("fence.acquire.gpu;" ::: "memory");
#else
    __threadfence();
#endif
  }

  /// Merges the totals of each `Lanes` neighbours. Sums commute, so all of those get the same bits.
  template <int Lanes, int Words, class PassTotals>
  __device__ WEFT_INLINE static void merge_lanes([[maybe_unused]] PassTotals& totals) {
    if constexpr (Words > 0) {
#pragma unroll
      for (int distance = Lanes / 2; distance > 0; distance /= 2) {
        std::uint64_t packed[Words]{};
        totals.pack(reinterpret_cast<std::byte*>(packed));
#pragma unroll
        for (std::uint64_t& word : packed) word = __shfl_xor_sync(all_lanes, word, distance);
        totals.merge_packed(reinterpret_cast<const std::byte*>(packed));
      }
    }
  }

  __device__ WEFT_INLINE void post(Letter* to, std::uint64_t word) const {
    const std::uint64_t stamp = std::uint64_t{number_} << 32;
    asm volatile("st.relaxed.gpu.global.v2.b64 [%0], {%1, %2};" ::"l"(to), "l"(stamp | (word & 0xffffffff)),
                 "l"(stamp | word >> 32)
                 : "memory");
  }

  /// Waits for the letters of all blocks, of which each lane takes every 32nd.
  template <int Letters, class PassTotals>
  __device__ WEFT_INLINE void collect(const Letter* box, PassTotals& totals) const {
    constexpr int turns = most_blocks / warp_lanes;
    std::uint64_t packed[turns][Letters];
    for (bool has_all = false; !has_all;) {
      Letter read[turns][Letters];
#pragma unroll
      for (int t = 0; t < turns; ++t) {
#pragma unroll
        for (int w = 0; w < Letters; ++w) {
          auto& [low, high] = read[t][w].halves;
          low = high = std::uint64_t{number_} << 32;
          const unsigned block = t * warp_lanes + lane_index();
          if (block >= gridDim.x) continue;
          asm volatile("ld.relaxed.gpu.global.v2.b64 {%0, %1}, [%2];"
                       : "=l"(low), "=l"(high)
                       : "l"(box + w * most_blocks + block)
                       : "memory");
        }
      }
      has_all = true;
#pragma unroll
      for (int t = 0; t < turns; ++t) {
#pragma unroll
        for (int w = 0; w < Letters; ++w) {
          const auto [low, high] = read[t][w].halves;
          has_all &= low >> 32 == number_ && high >> 32 == number_;
          packed[t][w] = high << 32 | (low & 0xffffffff);
        }
      }
      has_all = __all_sync(all_lanes, has_all);
    }
    totals = PassTotals::empty();
#pragma unroll
    for (int t = 0; t < turns; ++t) {
      if (t * warp_lanes + lane_index() < gridDim.x) totals.merge_packed(reinterpret_cast<const std::byte*>(packed[t]));
    }
  }

  Letter* mailbox_;
  std::uint32_t number_ = 0;
};

}  // namespace weft::detail::gpu
