#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <exception>
#include <memory>
#include <optional>

#include "weft/storage/carrier.hpp"
#include "weft/storage/resources.hpp"
#include "weft/storage/scratch.hpp"
#include "weft/storage/source.hpp"

namespace weft::detail {

/// Names a transfer of a `Storage`. The default is one that has ended.
struct Ticket {
  CopyQueues::Queue direction = CopyQueues::Queue::in;
  std::int64_t number = 0;  ///< from 1, in each direction
};

namespace storage {

/// What a `Record` keeps: a block of a pool, or a file.
struct Stored {
  Stored(Tier where, std::int64_t size) : tier(where), bytes(size) {}
  Stored(const Stored&) = delete;
  Stored& operator=(const Stored&) = delete;
  ~Stored() {
    if (block.pool != nullptr) block.pool->release(block);
  }

  std::byte* data() const { return static_cast<std::byte*>(block.data); }

  const Tier tier;
  const std::int64_t bytes;
  Block block{};
  std::optional<ScratchFile> file;
  std::atomic<bool> is_direct{false};  ///< whether a device can copy it without the host's help
  std::int64_t staged_in = 0;          ///< bytes that were loaded with that help
  std::array<std::int64_t, 2> last{};  ///< transfer in each direction
  std::exception_ptr damage;           ///< of a save that failed
};

/// Bytes on their way between a backend's `memory` and one of a record, a source and the caller's host memory.
struct Transfer {
  std::byte* memory = nullptr;
  std::int64_t offset = 0, bytes = 0;
  Stored* record = nullptr;
  std::shared_ptr<const UntypedSource> source{};
  std::byte* host = nullptr;

  bool is_direct() const { return record != nullptr && record->is_direct; }

  bool overlaps(const Transfer& other) const {
    return record == other.record && offset < other.offset + other.bytes && other.offset < offset + bytes;
  }

  void read(std::int64_t at, std::int64_t count, std::byte* to) const {
    if (source) return source->read((offset + at) / source->width, count / source->width, to);
    if (record->file) return record->file->read(offset + at, to, count);
    std::memcpy(to, record->data() + offset + at, static_cast<std::size_t>(count));
  }

  void write(std::int64_t at, std::int64_t count, const std::byte* from) const {
    if (record != nullptr && record->file) return record->file->write(offset + at, from, count);
    std::memcpy((record != nullptr ? record->data() : host) + offset + at, from, static_cast<std::size_t>(count));
  }
};

}  // namespace storage
}  // namespace weft::detail
