#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <ranges>
#include <span>
#include <string>
#include <utility>

#include "weft/core/error.hpp"
#include "weft/core/precision.hpp"

namespace weft {
namespace detail {

/// "(3)" or "(3 x 4)".
WEFT_COLD inline std::string shape_text(std::span<const std::int64_t> extents) {
  std::string text = "(";
  for (const std::int64_t extent : extents) text += join({text.size() > 1 ? " x " : "", extent});
  return text + ')';
}

[[noreturn]] WEFT_COLD inline void fail_shapes(const char* operation, std::span<const std::int64_t> left,
                                               std::span<const std::int64_t> right) {
  fail({"shapes do not match in ", operation, ": ", shape_text(left), " and ", shape_text(right)});
}

/// Lets one pair of braces hold integers of different types.
struct AnyExtent {
  std::int64_t value;
  template <Integer I>
  AnyExtent(I extent) : value(static_cast<std::int64_t>(extent)) {}
  operator std::int64_t() const { return value; }
};

template <Integer I>
bool is_within(I index, std::int64_t extent) {
  return std::cmp_greater_equal(index, 0) && std::cmp_less(index, extent);
}

inline void check_extents(std::span<const std::int64_t> extents) {
  std::int64_t entries = 1;
  for (const std::int64_t extent : extents) {
    if (extent < 0) fail({"the shape ", shape_text(extents), " has a negative extent"});
    if (__builtin_mul_overflow(entries, extent, &entries)) {
      fail({"the shape ", shape_text(extents), " has more than 2^63 entries"});
    }
  }
}

}  // namespace detail

/// The global size of an array along each of its axes.
template <int Rank>
class Extents {
 public:
  Extents() = default;

  template <detail::Integer... Sizes>
    requires(sizeof...(Sizes) == Rank && Rank > 0)
  Extents(Sizes... sizes) : sizes_{static_cast<std::int64_t>(sizes)...} {
    detail::check_extents(sizes_);
  }

  explicit Extents(const std::array<std::int64_t, static_cast<std::size_t>(Rank)>& sizes) : sizes_(sizes) {
    detail::check_extents(sizes_);
  }

  std::int64_t operator[](int axis) const { return sizes_[static_cast<std::size_t>(axis)]; }
  operator std::span<const std::int64_t>() const { return sizes_; }
  friend bool operator==(const Extents&, const Extents&) = default;

  /// The number of entries.
  std::int64_t size() const {
    std::int64_t entries = 1;
    for (const std::int64_t extent : sizes_) entries *= extent;
    return entries;
  }

 private:
  std::array<std::int64_t, static_cast<std::size_t>(Rank)> sizes_{};
};

/// The indices from `first` up to but not including `last`.
struct IndexRange {
  std::int64_t first, last;

  auto begin() const { return std::views::iota(first, last).begin(); }
  auto end() const { return std::views::iota(first, last).end(); }
  WEFT_FN std::int64_t size() const { return last - first; }
  friend bool operator==(const IndexRange&, const IndexRange&) = default;
};

}  // namespace weft
