#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <mutex>
#include <new>
#include <vector>

#include "weft/core/counters.hpp"
#include "weft/core/error.hpp"

namespace weft::detail {

class Pool;

struct Block {
  void* data;
  std::size_t bytes;
  std::uint64_t queue;                                    ///< only work that is ordered on this queue may reuse it
  Pool* pool;                                             ///< null if it is only borrowed
  void (*free)(void* data, std::size_t bytes) = nullptr;  ///< in place of the pool's
};

/// Keeps released blocks for the next request of about their size, so that a steady loop never calls the system.
class Pool {
 public:
  struct System {
    const char* name;
    void* (*allocate)(std::size_t bytes);  ///< null if there is no memory
    void (*free)(void* data);
    bool frees_anywhere;  ///< otherwise only `acquire` and `trim` may free
  };

  struct Request {
    std::size_t bytes;
    std::uint64_t queue = 0;
    bool may_reuse = true;
    bool may_free = true;
    void* (*allocate)(std::size_t bytes) = nullptr;  ///< in place of the pool's, for a queue of its own
    void (*free)(void* data, std::size_t bytes) = nullptr;
  };

  /// While it lives, the pool gives cached blocks back before its footprint, which is live and cached blocks together,
  /// passes what was live at the start plus the budget.
  class Watch {
   public:
    Watch(Pool& pool, std::size_t budget) : pool_(pool), budget_(budget) {
      const std::lock_guard lock(pool.mutex_);
      start_ = pool.live_;
      pool.watches_.push_back(this);
      pool.shrink_to(budget);
      pool.note_peaks();
    }
    Watch(const Watch&) = delete;
    Watch& operator=(const Watch&) = delete;
    ~Watch() {
      const std::lock_guard lock(pool_.mutex_);
      std::erase(pool_.watches_, this);
    }

    /// Of the footprint, above the start.
    std::size_t peak() const { return above_start(peak_); }
    std::size_t live_peak() const { return above_start(live_peak_); }

   private:
    friend Pool;

    std::size_t above_start(const std::size_t& bytes) const {
      const std::lock_guard lock(pool_.mutex_);
      return bytes - start_;
    }

    Pool& pool_;
    std::size_t budget_, start_ = 0, peak_ = 0, live_peak_ = 0;
  };

  explicit Pool(const System& system) : system_(system) {}

  WEFT_NOINLINE Block acquire(const Request& request) try {
    const std::lock_guard lock(mutex_);
    if (request.bytes > limit_ - std::min(limit_, live_) || (refuses_ != nullptr && refuses_())) {
      fail_to_allocate(request.bytes);
    }
    Block block = request.may_reuse ? take_cached(request) : Block{};
    if (block.data == nullptr) block = allocate(request);
    live_ += block.bytes;
    note_peaks();
    ++blocks_out_;
    return block;
  } catch (const std::bad_alloc&) {
    fail_heap_exhausted();
  }

  WEFT_NOINLINE void release(const Block& block) noexcept {
    const std::lock_guard lock(mutex_);
    live_ -= block.bytes;
    --blocks_out_;
    cached_bytes_ += block.bytes;
    cached_.push_back(block);  // `allocate` has reserved its place
    if (system_.frees_anywhere) shrink_to(idle_bytes + 8 * live_);
  }

  /// Gives the cached blocks back to the system.
  void trim() {
    const std::lock_guard lock(mutex_);
    shrink_to(0);
  }

  /// Keeps the blocks of a queue from being freed while the result lives, for a graph that refers to them. Null if they
  /// are pinned already. Dropping it takes no lock, so a driver's callback may do so.
  std::shared_ptr<void> pin(std::uint64_t queue) {
    const std::lock_guard lock(mutex_);
    if (is_pinned(queue)) return nullptr;
    std::erase_if(pins_, [](const Pin& pin) { return pin.holder.expired(); });
    std::shared_ptr<void> holder = std::make_shared<char>();
    pins_.push_back({queue, holder});
    return holder;
  }

  std::size_t live_bytes() {
    const std::lock_guard lock(mutex_);
    return live_;
  }

  std::size_t cached_bytes() {
    const std::lock_guard lock(mutex_);
    return cached_bytes_;
  }

  /// Refuses requests that would take the live bytes past `bytes`, so that tests can run out of memory.
  void set_limit(std::size_t bytes = std::numeric_limits<std::size_t>::max()) {
    const std::lock_guard lock(mutex_);
    limit_ = bytes;
  }

  /// Asks `refuses`, unless it is null, about each request, so that tests can fail any one of them.
  void set_veto(bool (*refuses)()) {
    const std::lock_guard lock(mutex_);
    refuses_ = refuses;
  }

 private:
  static constexpr std::size_t idle_bytes = std::size_t{64} << 20;
  static constexpr std::size_t most_blocks = 512;

  struct Pin {
    std::uint64_t queue;
    std::weak_ptr<void> holder;
  };

  void note_peaks() {
    peak_ = std::max(peak_, live_);
    for (Watch* const watch : watches_) {
      watch->peak_ = std::max(watch->peak_, live_ + cached_bytes_);
      watch->live_peak_ = std::max(watch->live_peak_, live_);
    }
  }

  Block take_cached(const Request& request) {
    // A budget was planned for the sizes that are asked for, so under one no block may be larger.
    const std::size_t slack = watches_.empty() ? request.bytes / 8 : 0;
    for (auto block = cached_.end(); block != cached_.begin();) {
      --block;
      if (block->queue != request.queue || block->bytes < request.bytes) continue;
      if (block->bytes - request.bytes > slack) continue;
      const Block found = *block;
      cached_bytes_ -= found.bytes;
      cached_.erase(block);
      return found;
    }
    return {};
  }

  Block allocate(const Request& request) {
    const std::size_t blocks = cached_.size() + blocks_out_ + 1;
    if (blocks > cached_.capacity()) cached_.reserve(2 * blocks);
    // Cached blocks that fit nothing must not take the footprint far above what the program has ever needed.
    const std::size_t needed = live_ + request.bytes;
    std::size_t ceiling = idle_bytes + std::max(peak_, needed) / 4 * 5 + 4;
    for (const Watch* const watch : watches_) ceiling = std::min(ceiling, watch->start_ + watch->budget_);
    if (request.may_free) shrink_to(ceiling - std::min(ceiling, needed));
    const auto from_system = request.allocate != nullptr ? request.allocate : system_.allocate;
    void* data = from_system(request.bytes);
    if (data == nullptr && request.may_free) {
      shrink_to(0);
      data = from_system(request.bytes);
    }
    if (data == nullptr) fail_to_allocate(request.bytes);
    ++counters.allocations;
    return {data, request.bytes, request.queue, this, request.free};
  }

  /// Frees the blocks that have waited longest.
  void shrink_to(std::size_t bytes) noexcept {
    for (auto block = cached_.begin(); block != cached_.end();) {
      if (cached_bytes_ <= bytes && cached_.size() <= most_blocks) return;
      if (is_pinned(block->queue)) {
        ++block;
      } else {
        block->free != nullptr ? block->free(block->data, block->bytes) : system_.free(block->data);
        cached_bytes_ -= block->bytes;
        block = cached_.erase(block);
      }
    }
  }

  bool is_pinned(std::uint64_t queue) const {
    for (const Pin& pin : pins_) {
      if (pin.queue == queue && !pin.holder.expired()) return true;
    }
    return false;
  }

  [[noreturn]] void fail_to_allocate(std::size_t bytes) const {
    fail<OutOfMemory>({"out of ", system_.name, " memory: ", bytes, " bytes are needed, and weft holds ", live_});
  }

  System system_;
  std::mutex mutex_;
  std::vector<Block> cached_;  ///< oldest first
  std::vector<Pin> pins_;
  std::vector<Watch*> watches_;
  std::size_t live_ = 0, peak_ = 0, cached_bytes_ = 0, blocks_out_ = 0;
  std::size_t limit_ = std::numeric_limits<std::size_t>::max();
  bool (*refuses_)() = nullptr;
};

}  // namespace weft::detail
