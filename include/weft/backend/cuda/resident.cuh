#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "weft/backend/cuda/grid_exchange.cuh"
#include "weft/backend/cuda/pass.cuh"
#include "weft/backend/rounds.hpp"

/// One kernel that repeats a sequence of short passes. Its blocks stay on the device, and each runs all epilogues on a
/// copy of the scalars.
namespace weft::detail::gpu {

/// The scalars of the passes. In the kernel's copy of those, a pointer to a scalar holds its offset in shared memory.
struct Cells {
  static constexpr int most = 32, bytes_each = 32;
  int count = 0;
  std::byte* homes[most];
  int bytes[most];
};

struct ResidentSide : Side {
  template <class T>
  __device__ WEFT_INLINE static T* cell(T* offset) {
    return reinterpret_cast<T*>(memory() + static_cast<int>(reinterpret_cast<std::uintptr_t>(offset)));
  }

  __device__ WEFT_INLINE static std::byte* memory() {
    __shared__ alignas(16) std::byte cells[Cells::most * Cells::bytes_each];
    return cells;
  }
};

/// Up to a strip of entries. A warp takes fewer where rows are long, so that it reads theirs in one go.
struct ResidentStage : Stage<1> {
  template <class Term>
  __device__ WEFT_INLINE auto leaf(const Term& term) const {
    if constexpr (ProductTerm<Term>) {
      using T = typename Term::type;
      const auto* const offsets = term.matrix.offsets;
      const std::int64_t row = first + lane_index();
      const auto from = offsets[first], to = offsets[end];
      const auto begin = offsets[math::min(row, end)], next = offsets[math::min(row + 1, end)];
      Staged<T, 1> sum{};
      const auto stream = [&](auto depth) {
        // Products of all types share one window, since a kernel's static shared memory is small.
        stream_entries<depth.value>(term.matrix.values + from, term.matrix.columns + from, term.x,
                                    static_cast<int>(to - from), static_cast<int>(begin - from),
                                    static_cast<int>(next - from), static_cast<T*>(window_memory<32>()),
                                    sum.by_strip[0]);
      };
      // A second round would wait for memory twice more, and needless loads cost time too.
      constexpr int usual = sizeof(T) == 16 ? 4 : 8;
      if (to - from <= usual * warp_lanes) {
        stream(std::integral_constant<int, usual>{});
      } else {
        stream(std::integral_constant<int, 2 * usual>{});
      }
      return sum;
    } else {
      return term;
    }
  }
};

struct ResidentGrid {
  int length;
  int entries_per_warp;
  GridExchange::Letter* mailbox;
};

template <class Pass>
inline constexpr bool gathers = false;
template <class Indices, class... Steps>
inline constexpr bool gathers<IndexedTuple<Indices, Steps...>> = (usage_of<Steps>.gathers || ...);

/// Entry i belongs to the same thread in all passes, so blocks meet only for scalars and around gathers.
template <class Next, std::size_t... I, class... Steps>
__device__ WEFT_INLINE void run_resident_pass(const IndexedTuple<std::index_sequence<I...>, Steps...>& pass,
                                              const ResidentGrid& grid, GridExchange& exchange) {
  using Pass = Tuple<Steps...>;
  auto totals = Totals<Pass>::empty();
  const auto loop = hoist_steps<ResidentSide>(pass);
  const int warp = static_cast<int>(blockIdx.x) * block_warps + warp_in_block();
  const int stride = static_cast<int>(gridDim.x) * block_warps * grid.entries_per_warp;
#pragma unroll 1
  for (int first = warp * grid.entries_per_warp; first < grid.length; first += stride) {
    const ResidentStage stage{{first, math::min(first + grid.entries_per_warp, grid.length)}};
    (run_tile(at<I>(loop), stage, at<I>(totals.values)), ...);
  }
  if constexpr (PassShape<Pass>::has_epilogue || gathers<Pass> || gathers<Next>) {
    if (exchange.merge<gathers<Next>>(totals)) (finish_step<ResidentSide>(at<I>(pass), at<I>(totals.values)), ...);
    __syncthreads();
  }
}

/// False if a pass has stopped the work.
template <std::size_t... P, class... Passes>
__device__ WEFT_INLINE bool run_round(const IndexedTuple<std::index_sequence<P...>, Passes...>& passes,
                                      const ResidentGrid& grid, const std::int32_t& stop, GridExchange& exchange) {
  return ((run_resident_pass<std::remove_cvref_t<decltype(at<(P + 1) % sizeof...(P)>(passes))>>(at<P>(passes), grid,
                                                                                                exchange),
           stop == 0) &&
          ...);
}

template <class Passes, class Watched>
__global__ void __launch_bounds__(block_threads, 1)
    resident_kernel(const __grid_constant__ Passes passes, const __grid_constant__ Cells cells,
                    const __grid_constant__ Rounds<Watched> rounds, const __grid_constant__ ResidentGrid grid) {
  const auto for_each_byte = [&](auto f) {
    for (auto k = static_cast<int>(threadIdx.x); k < cells.count * Cells::bytes_each; k += block_threads) {
      const int cell = k / Cells::bytes_each, byte = k % Cells::bytes_each;
      if (byte < cells.bytes[cell]) f(ResidentSide::memory()[k], cells.homes[cell][byte]);
    }
  };
  for_each_byte([](std::byte& copy, const std::byte& home) { copy = home; });
  __syncthreads();

  GridExchange exchange(grid.mailbox);
  const bool keeps_books = blockIdx.x == 0 && threadIdx.x == 0;
  for (int round = 0; round < rounds.most; ++round) {
    const bool goes_on = run_round(passes, grid, *ResidentSide::cell(rounds.stop), exchange);
    if (keeps_books) rounds.history[round] = *ResidentSide::cell(rounds.watched);
    if (goes_on) continue;
    if (keeps_books) *rounds.earlier = round;
    break;
  }
  // Every block has read the scalars, since they have met since.
  if (blockIdx.x == 0) for_each_byte([](const std::byte& copy, std::byte& home) { home = copy; });
}

}  // namespace weft::detail::gpu
