#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <ostream>
#include <string>
#include <vector>

#include "weft/sparse/structure.hpp"
#include "weft/storage/streamed/room.hpp"

namespace weft {

struct StreamedCsrOptions {
  Resources resources{};
  std::int64_t vectors = 8;  ///< how many the budget is to leave room for
  ProgressCallback progress{};
};

/// Where the blocks of a `StreamedCsr` wait between products.
struct StreamedCsrPlan {
  std::vector<Tier> tiers{};        ///< of each block, in the order of the rows
  std::int64_t block_bytes = 0;     ///< set aside for each
  std::int64_t streamed_bytes = 0;  ///< at most, in each product
  std::int64_t vector_bytes = 0;    ///< left for vectors and scalars, and part of the peak
  std::int64_t device_peak = 0, host_peak = 0, disk_peak = 0;

  friend std::ostream& operator<<(std::ostream& out, const StreamedCsrPlan& plan) {
    out << "blocks of " << detail::size_text(plan.block_bytes);
    for (const Tier tier : {Tier::device, Tier::host, Tier::disk}) {
      out << (tier == Tier::device ? ": " : ", ") << tier << ' '
          << std::count(plan.tiers.begin(), plan.tiers.end(), tier);
    }
    out << "\nstreamed in each product: " << detail::size_text(plan.streamed_bytes)
        << "\nleft for vectors: " << detail::size_text(plan.vector_bytes) << '\n';
    return detail::print_peaks(out, plan);
  }
};

namespace detail::streamed {

/// The bytes of a matrix are counted row by row: an offset, and then the entries.
struct CsrShape {
  std::int64_t rows, cols, entries;
  std::int64_t index_bytes, value_bytes, vector_entry_bytes;

  template <class P, class Index>
  static CsrShape of(std::int64_t rows, std::int64_t cols, std::int64_t entries) {
    if (std::min({rows, cols, entries}) < 0)
      fail({"a matrix cannot be ", rows, " x ", cols, " with ", entries, " entries"});
    check_fits_index<Index>(cols, "columns");
    bytes_for(std::max({rows, cols, entries}), 64);
    return {rows, cols, entries, sizeof(Index), sizeof(storage_t<P>), sizeof(compute_t<P>)};
  }

  std::int64_t entry_bytes() const { return index_bytes + value_bytes; }
  std::int64_t bytes_before(std::int64_t row, std::int64_t entry) const {
    return row * index_bytes + entry * entry_bytes();
  }
  std::int64_t bytes() const { return bytes_before(rows, entries); }
};

/// Block b begins at byte `b * step` of the matrix or, if that is in a short row, with that row. So the number and the
/// size of the blocks are known before any offset is, and a row may be longer than a block.
struct CsrBlocking {
  static constexpr std::int64_t alignment = 128;  ///< of the three arrays of a block
  static constexpr std::int64_t slots = 2;        ///< one block is multiplied while the next arrives
  static constexpr std::int64_t widest_sum = 32;
  static constexpr std::int64_t least_step = 16 << 10, best_step = 128 << 20;

  std::int64_t count = 0, step = 0, block_bytes = 0;
  std::int64_t scratch_bytes = 0;  ///< for the sum of a row that two blocks share, and for those of chunks

  CsrBlocking() = default;
  CsrBlocking(const CsrShape& shape, std::int64_t most_step) : count(math::ceil_div(shape.bytes(), most_step)) {
    if (count == 0) return;
    step = math::ceil_div(shape.bytes(), count);
    count = math::ceil_div(shape.bytes(), step);
    const std::int64_t surplus = shape.bytes_before(3, count > 1 ? short_row_limit : 0);
    block_bytes = aligned(step + surplus) + 2 * alignment;
    scratch_bytes = aligned(widest_sum * (1 + block_bytes / shape.entry_bytes() / chunk_entries));
  }

  static std::int64_t aligned(std::int64_t bytes) { return math::ceil_div(bytes, alignment) * alignment; }
  std::int64_t bytes_with(std::int64_t blocks) const { return blocks * block_bytes + scratch_bytes; }
};

struct CsrLayout {
  CsrBlocking blocking;
  StreamedCsrPlan plan;
};

/// Whether item k is one of `chosen` that are spread evenly among `count`.
inline bool is_among(std::int64_t k, std::int64_t chosen, std::int64_t count) {
  return (k + 1) * chosen / count > k * chosen / count;
}

WEFT_COLD inline CsrLayout lay_out_csr(const CsrShape& shape, std::int64_t vectors, const Room& room) {
  if (vectors < 0) fail({"there cannot be room for ", vectors, " vectors"});
  const std::string subject =
      join({"a streamed matrix of ", shape.rows, " x ", shape.cols, " with ", shape.entries, " entries"});
  CsrLayout layout;
  auto& [blocking, plan] = layout;
  const std::int64_t one_vector = std::max(shape.rows, shape.cols) * shape.vector_entry_bytes;
  const std::int64_t for_scalars = std::clamp<std::int64_t>(one_vector, 16 << 10, 1 << 20);
  plan.vector_bytes =
      static_cast<std::int64_t>(bytes_for(vectors, std::max<std::int64_t>(one_vector, 1))) + for_scalars;
  const std::int64_t left = room.compute - plan.vector_bytes;

  blocking = {shape, CsrBlocking::best_step};
  std::int64_t resident = blocking.count, held = resident;
  if (const std::int64_t whole = blocking.bytes_with(held); whole > left) {
    // The slots hold nothing that stays, so they get only a small part of the room.
    blocking = {shape, std::clamp(left / 16, CsrBlocking::least_step, CsrBlocking::best_step)};
    room.require(plan.vector_bytes + std::min(whole, blocking.bytes_with(CsrBlocking::slots)),
                 join({subject, ", beside ", vectors, " vectors,"}));
    held = std::min(blocking.count, (left - blocking.scratch_bytes) / blocking.block_bytes);
    resident = held < blocking.count ? held - CsrBlocking::slots : held;
  }
  const std::int64_t streamed = blocking.count - resident;
  const std::int64_t on_host = streamed > 0 ? std::min(streamed, room.host / blocking.block_bytes) : 0;
  plan.block_bytes = blocking.block_bytes;
  plan.streamed_bytes = streamed * blocking.block_bytes;
  (room.is_device ? plan.device_peak : plan.host_peak) = plan.vector_bytes + blocking.bytes_with(held);
  plan.host_peak += room.staging + on_host * blocking.block_bytes;
  plan.disk_peak = (streamed - on_host) * blocking.block_bytes;
  if (plan.disk_peak > room.disk) Room::refuse(subject, plan.disk_peak, "scratch space", room.disk);

  // The tiers take turns, so that resident blocks are multiplied while others travel.
  for (std::int64_t block = 0, passed = 0; block < blocking.count; ++block) {
    if (is_among(block, resident, blocking.count)) {
      plan.tiers.push_back(room.is_device ? Tier::device : Tier::host);
    } else {
      plan.tiers.push_back(is_among(passed++, on_host, streamed) ? Tier::host : Tier::disk);
    }
  }
  return layout;
}

}  // namespace detail::streamed

/// The plan of a `StreamedCsr<P, B, Index>`, from its shape alone. Throws `OutOfMemory` if there is none.
template <class P, class Index = std::int32_t, detail::Backend B = Serial>
StreamedCsrPlan plan_streamed_csr(std::int64_t rows, std::int64_t cols, std::int64_t nnz,
                                  const StreamedCsrOptions& options = {}, const B& backend = {}) {
  namespace streamed = detail::streamed;
  const streamed::Room room = streamed::room_in<B>(detail::budgets_for(options.resources, backend));
  return streamed::lay_out_csr(streamed::CsrShape::of<P, Index>(rows, cols, nnz), options.vectors, room).plan;
}

}  // namespace weft
