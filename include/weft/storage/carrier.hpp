#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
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

  /// `staging_bytes` is for both directions. There are no `queues` on a CPU, whose cores are busy computing.
  Carrier(CopyQueues* queues, Queue direction, std::int64_t staging_bytes)
      : queues_(queues), direction_(direction), crew_(queues) {
    const int cores = static_cast<int>(std::thread::hardware_concurrency());
    threads_ = std::clamp(cores / 2, 2, queues != nullptr ? most_threads : most_threads / 2);
    if (queues == nullptr) return;
    const std::int64_t share = staging_bytes / (slots_in + slots_out);
    threads_ = static_cast<int>(std::clamp<std::int64_t>(share / (best_slot / 8), 1, threads_));
    slot_bytes_ = std::min(share / threads_ / least_slot * least_slot, best_slot);
  }
  Carrier(const Carrier&) = delete;
  Carrier& operator=(const Carrier&) = delete;
  ~Carrier() { release(); }

  /// Takes the slots from the pool, so that a lack of memory shows where the transfer is asked for.
  void reserve() {
    if (queues_ == nullptr || is_reserved_) return;
    staging_ = host::acquire_mapped(threads_ * slots_each() * slot_bytes_);
    is_reserved_ = true;
  }

  void release() {
    if (std::exchange(is_reserved_, false)) staging_.pool->release(staging_);
  }

  /// Chunks are multiples of `unit`. On return the host's part is done, and the device's is queued.
  void carry(std::byte* memory, std::int64_t bytes, std::int64_t unit, Exchange exchange) {
    if (queues_ != nullptr) prepare_slots(unit);
    const std::int64_t chunk = std::max(slot_bytes_ / unit, std::int64_t{1}) * unit;
    std::atomic<std::int64_t> next{0};
    crew_.run(static_cast<int>(std::min<std::int64_t>(threads_, (bytes + chunk - 1) / chunk)), [&](int thread) {
      try {
        for (std::int64_t at = 0; (at = next.fetch_add(chunk)) < bytes;) {
          const std::int64_t count = std::min(chunk, bytes - at);
          queues_ == nullptr ? exchange(at, count, memory + at) : stage(thread, memory, at, count, exchange);
        }
      } catch (...) {
        next = bytes;
        throw;
      }
    });
  }

 private:
  int slots_each() const { return direction_ == Queue::in ? slots_in : slots_out; }

  void prepare_slots(std::int64_t unit) {
    if (unit > slot_bytes_) fail({"an entry of ", unit, " bytes does not fit the staging memory"});
    if (is_prepared_) return;
    for (int slot = 0; slot < threads_ * slots_each(); ++slot) copied_[slot] = queues_->make_event(false);
    if (!host::is_pinned(staging_)) queues_->pin(staging_);  // without that, copies are slower but as right
    is_prepared_ = true;
  }

  void stage(int thread, std::byte* memory, std::int64_t at, std::int64_t bytes, Exchange exchange) {
    turns_[thread] = (turns_[thread] + 1) % slots_each();
    const int slot = thread * slots_each() + turns_[thread];
    std::byte* const chunk = static_cast<std::byte*>(staging_.data) + slot * slot_bytes_;
    if (direction_ == Queue::in) {
      queues_->wait_for(copied_[slot]);
      exchange(at, bytes, chunk);
      queues_->copy(direction_, memory + at, chunk, bytes);
      queues_->record(copied_[slot], direction_);
    } else {
      queues_->copy(direction_, chunk, memory + at, bytes);
      queues_->record(copied_[slot], direction_);
      queues_->wait_for(copied_[slot]);
      exchange(at, bytes, chunk);
    }
  }

  CopyQueues* queues_;
  Queue direction_;
  int threads_;
  std::int64_t slot_bytes_ = best_slot;
  Block staging_{};
  bool is_reserved_ = false, is_prepared_ = false;
  std::array<Event, most_threads * slots_in> copied_{};
  std::array<int, most_threads> turns_{};
  Crew crew_;
};

}  // namespace weft::detail::storage
