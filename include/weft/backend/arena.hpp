#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <utility>

#include "weft/backend/buffer.hpp"
#include "weft/core/math.hpp"

namespace weft::detail {

/// Memory that a caller with a budget has set aside for the buffers of one call. A copy hands out the same bytes
/// again, so passing it by value frees them on return. The default has no limit, and takes from the backend's pool.
class Arena {
 public:
  static constexpr std::int64_t alignment = 256;

  Arena() = default;
  Arena(std::byte* data, std::int64_t bytes) : next_(data), left_(bytes) {}

  /// What a buffer of that size uses up.
  static std::int64_t rounded(std::int64_t bytes) { return math::ceil_div(bytes, alignment) * alignment; }

  std::int64_t left() const { return left_; }

  template <class T, Backend B>
  Buffer<T> take(const B& backend, std::int64_t count) {
    if (left_ == unlimited || count == 0) return {backend, count};
    const std::int64_t bytes = rounded(count * std::int64_t{sizeof(T)});
    if (bytes > left_) fail<OutOfMemory>({"out of workspace: ", bytes, " bytes are needed, and ", left_, " are left"});
    left_ -= bytes;
    return Buffer<T>(Block{std::exchange(next_, next_ + bytes), 0, 0, nullptr});
  }

 private:
  static constexpr std::int64_t unlimited = std::numeric_limits<std::int64_t>::max();

  std::byte* next_ = nullptr;
  std::int64_t left_ = unlimited;
};

}  // namespace weft::detail
