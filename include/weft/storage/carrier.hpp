#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <thread>

#include "weft/backend/host/mapped_pages.hpp"
#include "weft/storage/crew.hpp"

namespace weft::detail::storage {

using Queue = CopyQueues::Queue;
using Event = CopyQueues::Event;

/// Moves bytes in one direction between a backend's memory and a place that only the host can reach. A few threads take
/// a chunk at a time; for a device, each passes its chunks through pinned slots of its own.
class Carrier {
 public:
  static constexpr int most_threads = 8;
  static constexpr std::int64_t least_slot = 16 << 10, best_slot = 4 << 20;
  /// For each thread. While the device fetches one slot, the thread fills another; on the way out it has one.
  static constexpr int slots_in = 2, slots_out = 1;

  /// `exchange(at, bytes, chunk)` fills a chunk of host memory on the way in, and empties it on the way out.
  using Exchange = FunctionRef<std::int64_t, std::int64_t, std::byte*>;

  /// Of one carrier, with the thread that calls it.
  static int threads_at_most(bool is_for_device) {
    const int cores = static_cast<int>(std::thread::hardware_concurrency());
    return std::clamp(cores / 2, 2, is_for_device ? most_threads : most_threads / 2);
  }

  /// `staging_bytes` is for both directions. There are no `queues` on a CPU, whose cores are busy computing.
  Carrier(CopyQueues* queues, Queue direction, std::int64_t staging_bytes)
      : queues_(queues), direction_(direction), crew_(queues) {
    threads_ = threads_at_most(queues != nullptr);
    if (queues == nullptr) return;
    const std::int64_t share = staging_bytes / (slots_in + slots_out);
    threads_ = static_cast<int>(std::clamp<std::int64_t>(share / (best_slot / 8), 1, threads_));
    slot_bytes_ = std::min(share / threads_ / least_slot * least_slot, best_slot);
  }
  Carrier(const Carrier&) = delete;
  Carrier& operator=(const Carrier&) = delete;
  ~Carrier() { release(); }

  /// Takes from the pool the slots for a transfer, by default for any, so that a lack of memory shows in the caller.
  void reserve(std::int64_t bytes = most_threads * best_slot) {
    if (queues_ == nullptr) return;
    for (; reserved_ < threads_for(bytes); ++reserved_) {
      slots_[reserved_].block = host::acquire_mapped(slots_each() * slot_bytes_);
    }
  }

  void release() {
    while (reserved_ > 0) host::pool().release(slots_[--reserved_].block);
  }

  /// Chunks are multiples of `unit`. On return the host's part is done, and the device's is queued.
  void carry(std::byte* memory, std::int64_t bytes, std::int64_t unit, Exchange exchange) {
    if (queues_ != nullptr && unit > slot_bytes_)
      fail({"an entry of ", unit, " bytes does not fit the staging memory"});
    const std::int64_t chunk = std::max(slot_bytes_ / unit, std::int64_t{1}) * unit;
    std::atomic<std::int64_t> next{0};
    crew_.run(threads_for(bytes), [&](int thread) {
      try {
        for (std::int64_t at = 0; (at = next.fetch_add(chunk)) < bytes;) {
          const std::int64_t count = std::min(chunk, bytes - at);
          queues_ == nullptr ? exchange(at, count, memory + at) : stage(slots_[thread], memory, at, count, exchange);
        }
      } catch (...) {
        next = bytes;
        throw;
      }
    });
  }

 private:
  /// Of one thread.
  struct Slots {
    Block block{};
    std::array<Event, slots_in> copied{};
    int current = 0;
    std::int64_t filled = 0;  ///< bytes of the current one
    bool is_prepared = false;
  };

  int slots_each() const { return direction_ == Queue::in ? slots_in : slots_out; }

  int threads_for(std::int64_t bytes) const {
    return static_cast<int>(std::min<std::int64_t>(threads_, (bytes + slot_bytes_ - 1) / slot_bytes_));
  }

  void prepare(Slots& slots) {
    for (int slot = 0; slot < slots_each(); ++slot) slots.copied[slot] = queues_->make_event(false);
    if (!host::is_pinned(slots.block)) {
      // Pinning holds up all other calls of the driver, and for much longer if it has to fault the pages in.
      std::memset(slots.block.data, 0, slots.block.bytes);
      queues_->pin(slots.block);  // if it cannot, copies are slower but as right
    }
    slots.is_prepared = true;
  }

  void stage(Slots& slots, std::byte* memory, std::int64_t at, std::int64_t bytes, Exchange exchange) {
    if (!slots.is_prepared) prepare(slots);
    std::byte* chunk = static_cast<std::byte*>(slots.block.data);
    if (direction_ == Queue::out) {
      queues_->copy(direction_, chunk, memory + at, bytes);
      queues_->record(slots.copied[0], direction_);
      queues_->wait_for(slots.copied[0]);
      return exchange(at, bytes, chunk);
    }
    // Short loads share a slot, so that the host can ask for many before the device has reached the first.
    if (slots.filled + bytes > slot_bytes_) {
      slots.current = (slots.current + 1) % slots_in;
      slots.filled = 0;
      queues_->wait_for(slots.copied[slots.current]);
    }
    chunk += slots.current * slot_bytes_ + slots.filled;
    slots.filled += (bytes + alignment - 1) / alignment * alignment;
    exchange(at, bytes, chunk);
    queues_->copy(direction_, memory + at, chunk, bytes);
    queues_->record(slots.copied[slots.current], direction_);
  }

  static constexpr std::int64_t alignment = 256;

  CopyQueues* queues_;
  Queue direction_;
  int threads_, reserved_ = 0;
  std::int64_t slot_bytes_ = best_slot;
  std::array<Slots, most_threads> slots_{};
  Crew crew_;
};

}  // namespace weft::detail::storage
