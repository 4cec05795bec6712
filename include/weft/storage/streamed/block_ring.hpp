#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "weft/core/function_ref.hpp"
#include "weft/storage/streamed/csr_plan.hpp"

namespace weft::detail::streamed {

/// Blocks of bytes that are visited again and again in the same order. Those that are not resident pass through slots.
/// A slot is refilled as soon as its visit is queued, so a round ends with the first blocks of the next on their way.
template <Backend B>
class BlockRing {
  using Record = typename Storage<B>::Record;
  static constexpr std::int64_t slots = CsrBlocking::slots;

 public:
  /// Reserves all memory and scratch space.
  BlockRing(const B& backend, const StreamedCsrPlan& plan, const Budgets& budgets)
      : block_bytes_(plan.block_bytes), storage_(backend, budgets.scratch_dir, room_in<B>(budgets).staging) {
    std::array<std::int64_t, 3> filled{};
    for (const Tier tier : plan.tiers) {
      const auto t = static_cast<std::size_t>(tier);
      if (tier != (Engine<B>::is_device ? Tier::device : Tier::host)) streamed_.push_back(places_.size());
      places_.push_back({&records_[t], std::exchange(filled[t], filled[t] + block_bytes_)});
    }
    for (const Tier tier : {Tier::disk, Tier::host, Tier::device}) {
      const auto t = static_cast<std::size_t>(tier);
      if (filled[t] > 0) records_[t] = storage_.record(filled[t], tier);
    }
    slots_ = Buffer<std::byte>(backend, streamed_.empty() ? 0 : slots * block_bytes_);
  }
  BlockRing(const BlockRing&) = delete;
  BlockRing& operator=(const BlockRing&) = delete;

  Storage<B>& storage() { return storage_; }

  /// For each block in turn. `load(memory)` starts the transfers of its `bytes`, and returns the last.
  template <class Load>
  void fill(std::size_t block, std::int64_t bytes, const Load& load) {
    Place& place = places_[block];
    place.bytes = bytes;
    if (std::byte* const resident = place.record->resident()) return storage_.await(load(resident + place.offset));
    Ticket& saved = tickets_[turn_];
    storage_.await(saved);
    storage_.await(load(slot()));
    saved = storage_.save(slot(), *place.record, place.offset, bytes);
    turn_ = (turn_ + 1) % slots;
  }

  /// Calls `visit(block, memory)`, which queues work on the backend, for each block in turn.
  void go_round(FunctionRef<std::size_t, const std::byte*> visit) {
    if (!std::exchange(is_prefetched_, false)) start_afresh();
    for (std::size_t block = 0; block < places_.size(); ++block) {
      const Place& place = places_[block];
      if (const std::byte* const resident = place.record->resident()) {
        visit(block, resident + place.offset);
      } else {
        storage_.await(tickets_[turn_]);
        visit(block, slot());
        fetch_next();
      }
    }
    is_prefetched_ = true;
  }

 private:
  struct Place {
    Record* record;
    std::int64_t offset, bytes = 0;
  };

  std::byte* slot() const { return slots_.data() + turn_ * block_bytes_; }

  /// At first, and after a round that an exception has cut short.
  void start_afresh() {
    storage_.abandon();
    next_ = 0;
    for (std::int64_t k = 0; k < slots && !streamed_.empty(); ++k) fetch_next();
  }

  void fetch_next() {
    const Place& place = places_[streamed_[next_]];
    tickets_[turn_] = storage_.load(slot(), *place.record, place.offset, place.bytes);
    next_ = (next_ + 1) % streamed_.size();
    turn_ = (turn_ + 1) % slots;
  }

  std::int64_t block_bytes_;
  Buffer<std::byte> slots_;
  std::array<Record, 3> records_;  ///< of each tier
  Storage<B> storage_;             ///< ends its transfers before the memory above is freed
  std::vector<Place> places_;
  std::vector<std::size_t> streamed_;
  std::array<Ticket, slots> tickets_{};
  std::size_t next_ = 0;  ///< among the streamed blocks
  std::int64_t turn_ = 0;
  bool is_prefetched_ = false;
};

}  // namespace weft::detail::streamed
