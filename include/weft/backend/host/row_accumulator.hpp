#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <utility>
#include <vector>

#include "weft/backend/host/pack.hpp"

/// Two ways to collect the columns of one row of a product. Both give each column a slot, under which its sum can be
/// kept, and their memory does not depend on the number of columns of the matrix.
namespace weft::detail::host {

/// What is wanted of the columns that are added, besides their slots.
enum class Tally : std::uint8_t { nothing, count, list };

/// For columns that lie close together: a slot is a distance from the lowest.
template <class Index>
class ColumnWindow {
 public:
  static constexpr std::int64_t widest = 1 << 20;

  /// Empties it, for at most `most` columns from `lowest` to `highest`.
  void reset(std::int64_t lowest, std::int64_t highest, std::int64_t most) {
    lowest_ = lowest;
    width_ = static_cast<std::size_t>(highest - lowest + 1);
    if (width_ > stamps_.size() || stamp_ == UINT32_MAX) {
      stamps_.assign(std::bit_ceil(std::max(width_, stamps_.size())), stamp_ = 0);
      bits_.resize(stamps_.size() / 64 + 1);
    }
    if (most + pack_lanes > std::ssize(found_)) found_.resize(2 * static_cast<std::size_t>(most) + pack_lanes);
    ++stamp_;
    count_ = 0;
  }

  std::size_t slots() const { return stamps_.size(); }
  std::int64_t count() const { return count_; }
  WEFT_INLINE std::int64_t slot_of(Index column) const { return column - lowest_; }

  /// Calls `f(l, slot)` for each of the columns.
  template <Tally Wanted, class F>
  WEFT_INLINE void add(const Index* columns, std::int64_t l, std::int64_t end, const F& f) {
    // Copies, which the stores cannot be taken to change.
    std::uint32_t* const stamps = stamps_.data();
    Index* const found = found_.data();
    const std::uint32_t stamp = stamp_;
    const std::int64_t lowest = lowest_;
    std::int64_t count = count_;
    while (l < end) {
      // A bit for each new column: a branch would be mispredicted, and a store whose address waits for a load can hold
      // up all later loads.
      const std::int64_t last = std::min(l + 64, end);
      std::uint64_t is_new = 0;
      for (; l < last; ++l) {
        const std::int64_t slot = columns[l] - lowest;
        f(l, slot);
        if constexpr (Wanted == Tally::count) count += std::exchange(stamps[slot], stamp) != stamp;
        if constexpr (Wanted == Tally::list) is_new = 2 * is_new + (std::exchange(stamps[slot], stamp) != stamp);
      }
      for (; is_new != 0; is_new &= is_new - 1) found[count++] = columns[last - 1 - std::countr_zero(is_new)];
    }
    count_ = count;
  }

  void write_sorted(Index* columns) {
    if (count_ <= most_ranked) return write_by_rank(columns);
    const std::size_t words = width_ / 64 + 1;
    if (static_cast<std::size_t>(count_) * 6 < words)
      return std::sort(columns, std::copy_n(found_.data(), count_, columns));
    for (std::int64_t k = 0; k < count_; ++k) {
      const auto slot = static_cast<std::size_t>(slot_of(found_.data()[k]));
      bits_[slot / 64] |= std::uint64_t{1} << slot % 64;
    }
    for (std::size_t w = 0; w < words; ++w) {
      if (bits_[w] == 0) continue;
      for (std::uint64_t word = std::exchange(bits_[w], 0); word != 0; word &= word - 1) {
        *columns++ = static_cast<Index>(lowest_ + static_cast<std::int64_t>(64 * w) + std::countr_zero(word));
      }
    }
  }

 private:
  static constexpr int most_ranked = 64;

  /// Counting the columns below each is quadratic, but runs in SIMD lanes and has no branch to mispredict.
  WEFT_INLINE void write_by_rank(Index* columns) const {
    using Lanes = typename Pack<Index>::Register;
    const Index* const found = found_.data();
    const std::int64_t count = count_;
    Index places[most_ranked];
    for (std::int64_t first = 0; first < count; first += Pack<Index>::width) {
      Lanes own, below{};  // a comparison that holds gives -1
      std::memcpy(&own, found + first, sizeof own);
      for (std::int64_t k = 0; k < count; ++k) below -= found[k] < own;
      std::memcpy(places + first, &below, sizeof below);
    }
    for (std::int64_t k = 0; k < count; ++k) columns[places[k]] = found[k];
  }

  std::vector<std::uint32_t> stamps_;  ///< a slot is in use if it has this row's
  std::vector<Index> found_;
  std::vector<std::uint64_t> bits_;  ///< zero between rows
  std::uint32_t stamp_ = 0;
  std::int64_t lowest_ = 0, count_ = 0;
  std::size_t width_ = 0;
};

/// For any others: a hash table, with the same members.
template <class Index>
class ColumnTable {
 public:
  void reset(std::int64_t /*lowest*/, std::int64_t /*highest*/, std::int64_t most) {
    for (; count_ > 0; --count_) keys_[used_[count_ - 1]] = -1;
    const std::size_t size = 4 * std::bit_ceil(static_cast<std::size_t>(most));
    if (size > keys_.size()) {
      keys_.resize(size, -1);
      used_.resize(size / 4);
    }
    mask_ = size - 1;
    shift_ = std::countl_zero(std::uint64_t{mask_});
  }

  std::size_t slots() const { return keys_.size(); }
  std::int64_t count() const { return static_cast<std::int64_t>(count_); }

  WEFT_INLINE std::int64_t slot_of(Index column) {
    std::size_t slot = static_cast<std::uint64_t>(column) * 0x9e3779b97f4a7c15 >> shift_;
    for (; keys_[slot] != column; slot = (slot + 1) & mask_) {
      if (keys_[slot] >= 0) continue;
      keys_[slot] = column;
      used_[count_++] = slot;
      break;
    }
    return static_cast<std::int64_t>(slot);
  }

  template <Tally Wanted, class F>
  WEFT_INLINE void add(const Index* columns, std::int64_t l, std::int64_t end, const F& f) {
    for (; l < end; ++l) f(l, slot_of(columns[l]));
  }

  void write_sorted(Index* columns) const {
    for (std::size_t k = 0; k < count_; ++k) columns[k] = keys_[used_[k]];
    std::sort(columns, columns + count_);
  }

 private:
  std::vector<Index> keys_;
  std::vector<std::size_t> used_;
  std::size_t count_ = 0, mask_ = 0;
  int shift_ = 0;
};

}  // namespace weft::detail::host
