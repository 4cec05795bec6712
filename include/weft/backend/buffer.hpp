#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include "weft/backend/engine.hpp"
#include "weft/backend/pool.hpp"

namespace weft::detail {

/// The bytes of `count` entries, or `OutOfMemory` if no machine has that many.
inline std::size_t bytes_for(std::int64_t count, std::size_t width) {
  constexpr std::size_t most_bytes = std::size_t{1} << 60;
  if (static_cast<std::size_t>(count) > most_bytes / width) {
    fail<OutOfMemory>({"out of memory: ", count, " entries of ", width, " bytes are needed"});
  }
  return static_cast<std::size_t>(count) * width;
}

/// Uninitialised entries in the memory of a backend.
template <class T>
class Buffer {
 public:
  Buffer() = default;
  explicit Buffer(const Block& block) : block_(block) {}
  template <Backend B>
  Buffer(const B& backend, std::int64_t count)
      : block_(count > 0 ? Engine<B>::allocate(backend, bytes_for(count, sizeof(T))) : Block{}) {}

  Buffer(Buffer&& other) noexcept : block_(std::exchange(other.block_, {})) {}
  Buffer& operator=(Buffer other) noexcept {
    std::swap(block_, other.block_);
    return *this;
  }
  ~Buffer() {
    if (block_.pool != nullptr) block_.pool->release(block_);
  }

  T* data() const { return static_cast<T*>(block_.data); }

 private:
  Block block_{};
};

template <class T, Backend B>
Buffer<T> uploaded(const B& backend, const T* host, std::int64_t count) {
  Buffer<T> buffer(backend, count);
  Engine<B>::upload(backend, buffer.data(), host, bytes_for(count, sizeof(T)));
  return buffer;
}

/// Waits for the backend.
template <class T, Backend B>
void download(const B& backend, void* host, const T* data, std::int64_t count) {
  ++counters.waits;
  Engine<B>::download(backend, host, data, bytes_for(count, sizeof(T)));
}

template <class T, Backend B>
T downloaded(const B& backend, const T* data) {
  T value;
  download(backend, &value, data, 1);
  return value;
}

/// Refuses a pointer to `count` entries of the user's that the backend could not follow.
template <Backend B>
void check_users_memory([[maybe_unused]] const B& backend, const void* data, std::int64_t count, const char* name) {
  if (count == 0) return;
  if (data == nullptr) fail({"the view's pointer to its ", name, " is null"});
  if constexpr (Engine<B>::is_device) {
    if (!Engine<B>::can_reach(backend, data))
      fail({"the view's pointer to its ", name, " is not to memory of its device"});
  }
}

/// Host data where a backend can read it: in place if it can, and otherwise as a copy.
template <class T>
class Reachable {
 public:
  template <Backend B>
  Reachable([[maybe_unused]] const B& backend, const T* host, [[maybe_unused]] std::int64_t count) : data_(host) {
    if constexpr (Engine<B>::is_device) {
      copy_ = uploaded(backend, host, count);
      data_ = copy_.data();
    }
  }

  const T* data() const { return data_; }

 private:
  Buffer<T> copy_;
  const T* data_;
};

}  // namespace weft::detail
