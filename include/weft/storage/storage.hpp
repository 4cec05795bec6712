#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <utility>

#include "weft/backend/engine.hpp"
#include "weft/storage/traffic.hpp"

namespace weft::detail {

/// Records on the device, in host memory or on disk, and transfers between them and a backend's memory. Each rank or
/// device thread has its own, and only that thread uses it and its records.
///
/// Transfers run in the background, loads in the order asked and saves likewise, each after all work that was queued on
/// the backend before the call. Those of one part of a record keep their order in both directions. The memory that
/// they name must outlive them, so declare it before the storage.
template <Backend B>
class Storage {
  static constexpr bool is_device = Engine<B>::is_device;
  using Carrier = storage::Carrier;
  static constexpr std::int64_t slots = is_device ? Carrier::slots_in + Carrier::slots_out : 0;

  /// Records share this, so that they may outlive the storage.
  struct State {
    State(std::unique_ptr<CopyQueues> queues, const std::filesystem::path& scratch_dir, std::int64_t staging_bytes)
        : directory(scratch_dir), traffic(std::move(queues), staging_bytes) {}

    storage::ScratchDirectory directory;
    storage::Traffic traffic;
  };

 public:
  using Ticket = detail::Ticket;

  /// Bounds for the host memory that it uses itself, which on a CPU is none.
  static constexpr std::int64_t least_staging = slots * Carrier::least_slot;
  static constexpr std::int64_t best_staging = slots * Carrier::most_threads * Carrier::best_slot;

  /// Uninitialised bytes on one tier. The destructor waits for their transfers.
  class Record {
   public:
    Record() = default;
    Record(Record&&) noexcept = default;
    Record& operator=(Record other) noexcept {
      std::swap(state_, other.state_);
      std::swap(stored_, other.stored_);
      return *this;
    }
    ~Record() {
      if (stored_) state_->traffic.settle(stored_->last);
    }

    std::int64_t bytes() const { return stored_ ? stored_->bytes : 0; }

    /// Null unless the backend can compute on it in place.
    std::byte* resident() const {
      return stored_ && stored_->tier == (is_device ? Tier::device : Tier::host) ? stored_->data() : nullptr;
    }

   private:
    friend Storage;

    std::shared_ptr<State> state_;
    std::unique_ptr<storage::Stored> stored_;
  };

  /// Threads, staging memory and the private directory appear when they are first needed.
  Storage(const B& backend, const std::filesystem::path& scratch_dir, std::int64_t staging_bytes) : backend_(backend) {
    if (staging_bytes < least_staging) {
      fail<OutOfMemory>({"transfers need ", least_staging, " bytes of host memory, but have ", staging_bytes});
    }
    std::unique_ptr<CopyQueues> queues;
    if constexpr (is_device) queues = std::make_unique<DeviceQueues<B>>(backend);
    state_ = std::make_shared<State>(std::move(queues), scratch_dir, staging_bytes);
  }
  Storage(Storage&&) noexcept = default;
  Storage& operator=(Storage other) noexcept {
    std::swap(backend_, other.backend_);
    std::swap(state_, other.state_);
    return *this;
  }
  ~Storage() {
    if (!state_) return;
    state_->traffic.close();
    state_->directory.remove();
  }

  /// Makes the private directory now, so that a bad one is found before the work starts.
  void prepare_disk() { state_->directory.path(); }

  Record record(std::int64_t bytes, Tier tier) {
    if (bytes < 0) fail({"a record cannot have ", bytes, " bytes"});
    if (tier == Tier::device && !is_device) fail({"a CPU backend has no device tier"});
    Record made;
    if (bytes == 0) return made;
    made.state_ = state_;
    made.stored_ = std::make_unique<storage::Stored>(tier, bytes);
    storage::Stored& stored = *made.stored_;
    if (tier == Tier::disk) {
      stored.file.emplace(state_->directory, bytes);
    } else if (tier == Tier::host) {
      stored.block = host::acquire_mapped(bytes);
      stored.is_direct = is_device && host::is_pinned(stored.block);
    } else {
      stored.block = Engine<B>::allocate(backend_, static_cast<std::size_t>(bytes));
      stored.is_direct = true;
    }
    return made;
  }

  Ticket load(void* to, const Record& record, std::int64_t offset, std::int64_t bytes) {
    return state_->traffic.start(storage::Queue::in, part_of(record, offset, bytes, to));
  }

  Ticket save(const void* from, Record& record, std::int64_t offset, std::int64_t bytes) {
    return state_->traffic.start(storage::Queue::out, part_of(record, offset, bytes, from));
  }

  template <class T>
  Ticket load(T* to, const AnySource<T>& source, std::int64_t first, std::int64_t count) {
    check_piece(first, count, source.extents().size());
    constexpr std::int64_t width = sizeof(T);
    return state_->traffic.start(
        storage::Queue::in,
        {.memory = bytes_at(to), .offset = first * width, .bytes = count * width, .source = UntypedSource::of(source)});
  }

  /// The host may read its memory after `await`.
  Ticket save(const void* from, std::span<std::byte> host_memory) {
    return state_->traffic.start(
        storage::Queue::out, {.memory = bytes_at(from), .bytes = std::ssize(host_memory), .host = host_memory.data()});
  }

  /// Later work on the backend sees the load, or may overwrite what was saved, and likewise for all earlier transfers
  /// in that direction. The host waits only for its own share of them. If one failed, this rethrows once no transfer
  /// is under way, and later ones in that direction fail too until `finish`.
  void await(Ticket ticket) { state_->traffic.await(ticket); }

  /// Returns when all transfers have ended, for the host too. Rethrows.
  void finish() { state_->traffic.finish(); }

  /// The same, for transfers whose outcome no longer matters.
  void abandon() noexcept {
    try {
      finish();
    } catch (...) {  // NOLINT(bugprone-empty-catch): either it has been reported, or another error is on its way
    }
  }

  /// The seconds for which the backend, not a host that runs ahead of it, stood waiting for transfers. Waits for it.
  double stalled() { return state_->traffic.stalled(); }

  std::int64_t disk_peak() const { return state_->directory.peak(); }

 private:
  static std::byte* bytes_at(const void* memory) { return static_cast<std::byte*>(const_cast<void*>(memory)); }

  storage::Transfer part_of(const Record& record, std::int64_t offset, std::int64_t bytes, const void* memory) const {
    if (offset < 0 || bytes < 0 || offset > record.bytes() || bytes > record.bytes() - offset) {
      fail({"a record of ", record.bytes(), " bytes has no ", bytes, " bytes at offset ", offset});
    }
    if (record.stored_ && record.state_ != state_) fail({"the record belongs to another storage"});
    return {.memory = bytes_at(memory), .offset = offset, .bytes = bytes, .record = record.stored_.get()};
  }

  B backend_;
  std::shared_ptr<State> state_;
};

}  // namespace weft::detail
