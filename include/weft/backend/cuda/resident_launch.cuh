#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "weft/backend/buffer.hpp"
#include "weft/backend/cuda/algorithms.cuh"
#include "weft/backend/cuda/policy.cuh"
#include "weft/backend/cuda/resident.cuh"

/// The host's side of the kernel that repeats passes.
namespace weft::detail::gpu {

/// Redirects the scalars of passes to `Cells`, and finds out whether their products suit the kernel.
class ResidentSurvey {
 public:
  Cells cells;
  bool is_suitable = true;
  std::int64_t entries = 0;  ///< of the largest matrix

  template <std::size_t... I, class... Parts>
  void visit(IndexedTuple<std::index_sequence<I...>, Parts...>& parts) {
    (visit(at<I>(parts)), ...);
  }

  template <class Part>
  void visit([[maybe_unused]] Part& part) {
    if constexpr (requires { Part::kind; }) {
      visit(part.term);
      if constexpr (Part::kind != StepKind::store) redirect(part.result);
    } else if constexpr (Branch<Part>) {
      visit(part.args);
    } else if constexpr (ProductTerm<Part>) {
      is_suitable &= part.summary.longest_row <= short_row_limit && part.summary.refresh == nullptr;
      entries = std::max(entries, part.summary.entries);
    } else if constexpr (Part::usage.reads_scalar) {
      redirect(part.data);
    } else {
      static_assert(!Part::usage.gathers, "only sparse products read what other blocks have published");
    }
  }

  template <class T>
  void redirect(T*& scalar) {
    static_assert(sizeof(T) <= Cells::bytes_each);
    scalar = reinterpret_cast<T*>(offset_of(const_cast<std::remove_const_t<T>*>(scalar), sizeof(T)));
  }

 private:
  std::uintptr_t offset_of(void* home, int bytes) {
    const auto cell = static_cast<int>(std::find(cells.homes, cells.homes + cells.count, home) - cells.homes);
    if (cell == Cells::most) {
      is_suitable = false;
    } else if (cell == cells.count) {
      cells.homes[cell] = static_cast<std::byte*>(home);
      cells.bytes[cells.count++] = bytes;
    }
    return static_cast<std::uintptr_t>(cell) * Cells::bytes_each;
  }
};

/// False, with nothing done, if the passes are better run one by one.
template <class Passes, class Watched>
bool repeat_passes(const Cuda& backend, Passes passes, std::int64_t length, Rounds<Watched> rounds) {
  // A larger matrix needs its sliced layout more than it needs short waits.
  constexpr std::int64_t most_entries = 1'500'000, entries_per_warp = 150;
  ResidentSurvey survey;
  survey.visit(passes);
  survey.redirect(rounds.stop);
  survey.redirect(rounds.watched);
  if (!survey.is_suitable || std::max(length, survey.entries) > most_entries) return false;

  const OnDevice scope(backend.device);
  const std::int64_t most_blocks = std::min(device_state(backend.device).multiprocessors, GridExchange::most_blocks);
  const std::int64_t rows = std::max(entries_per_warp * length / std::max<std::int64_t>(survey.entries, 1),
                                     math::ceil_div(length, most_blocks * block_warps));
  constexpr std::size_t mailbox_bytes = GridExchange::mailbox_letters * sizeof(GridExchange::Letter);
  const Buffer<GridExchange::Letter> mailbox(allocate(backend, mailbox_bytes));
  check(cudaMemsetAsync(mailbox.data(), 0, mailbox_bytes, backend.stream), "starting a kernel");
  ResidentGrid grid{static_cast<int>(length), static_cast<int>(std::min<std::int64_t>(rows, warp_lanes)),
                    mailbox.data()};
  void* arguments[] = {&passes, &survey.cells, &rounds, &grid};
  start(backend.stream, {.function = reinterpret_cast<const void*>(resident_kernel<Passes, Watched>),
                         .blocks = std::min(math::ceil_div(length, grid.entries_per_warp * block_warps), most_blocks),
                         .threads = block_threads,
                         .arguments = arguments,
                         .is_cooperative = true});
  return true;
}

}  // namespace weft::detail::gpu
