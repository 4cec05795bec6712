#pragma once

#include <algorithm>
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

/// The rank of an array whose number of axes, its order, is known only at run time.
inline constexpr int dynamic = std::numeric_limits<int>::max();

namespace detail {

inline constexpr int most_axes = 64;

/// How many axes an array of that rank may have.
template <int Rank>
inline constexpr std::size_t room_for = Rank == dynamic ? most_axes : Rank;

/// Whether arrays of these ranks may have the same shape.
constexpr bool may_match(int rank, int other) {
  return rank == other || (std::min(rank, other) > 0 && std::max(rank, other) == dynamic);
}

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

  static Extents of(std::span<const std::int64_t> sizes) {
    if (std::ssize(sizes) != Rank) {
      detail::fail({"the shape ", detail::shape_text(sizes), " does not fit an array of order ", Rank});
    }
    std::array<std::int64_t, static_cast<std::size_t>(Rank)> copy{};
    std::copy(sizes.begin(), sizes.end(), copy.begin());
    return Extents(copy);
  }

  static constexpr int order() { return Rank; }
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

/// The same for any number of axes. The default is one axis without entries.
template <>
class Extents<dynamic> {
 public:
  Extents() = default;

  template <detail::Integer... Sizes>
    requires(sizeof...(Sizes) > 0)
  Extents(Sizes... sizes) : Extents(Extents<sizeof...(Sizes)>(sizes...)) {}

  template <int Rank>
  Extents(const Extents<Rank>& extents) : Extents(std::span<const std::int64_t>(extents)) {}

  /// From a `std::vector`, a `std::span` or the like of any integers.
  template <std::ranges::sized_range List>
    requires detail::Integer<std::ranges::range_value_t<List>>
  explicit Extents(const List& sizes) : order_(0) {
    if (std::ranges::empty(sizes) || std::ranges::ssize(sizes) > detail::most_axes) {
      detail::fail({"an array has from 1 to ", detail::most_axes, " axes, not ", std::ranges::size(sizes)});
    }
    for (const auto size : sizes) sizes_[static_cast<std::size_t>(order_++)] = static_cast<std::int64_t>(size);
    detail::check_extents(*this);
  }

  static Extents of(std::span<const std::int64_t> sizes) { return Extents(sizes); }

  int order() const { return order_; }
  std::int64_t operator[](int axis) const { return sizes_[static_cast<std::size_t>(axis)]; }
  operator std::span<const std::int64_t>() const { return {sizes_.data(), static_cast<std::size_t>(order_)}; }
  friend bool operator==(const Extents&, const Extents&) = default;

  std::int64_t size() const {
    std::int64_t entries = 1;
    for (int axis = 0; axis < order_; ++axis) entries *= (*this)[axis];
    return entries;
  }

 private:
  int order_ = 1;
  std::array<std::int64_t, detail::most_axes> sizes_{};
};

namespace detail {

/// The same extents for an array of another rank, which they must fit.
template <int Rank, int OtherRank>
WEFT_INLINE Extents<Rank> with_rank(const Extents<OtherRank>& extents) {
  if constexpr (Rank == OtherRank) {
    return extents;
  } else {
    return Extents<Rank>::of(extents);
  }
}

/// The extents `extent(0)`, ..., `extent(order - 1)`.
template <int Rank, class F>
Extents<Rank> extents_from(int order, const F& extent) {
  std::array<std::int64_t, room_for<Rank>> sizes{};
  for (int axis = 0; axis < order; ++axis) sizes[static_cast<std::size_t>(axis)] = extent(axis);
  return Extents<Rank>::of({sizes.data(), static_cast<std::size_t>(order)});
}

template <std::size_t Rank>
auto extents_in(const AnyExtent (&braces)[Rank]) {
  return extents_from<static_cast<int>(Rank)>(Rank, [&](int axis) { return braces[axis].value; });
}

inline void check_axis(std::span<const std::int64_t> extents, std::int64_t axis) {
  if (axis < 0 || axis >= std::ssize(extents)) fail({"the shape ", shape_text(extents), " has no axis ", axis});
}

inline void check_square(const char* user, std::span<const std::int64_t> shape) {
  if (shape[0] != shape[1]) fail({user, " needs a square matrix, but A is ", shape_text(shape)});
}

}  // namespace detail

/// The indices from `first` up to but not including `last`.
struct IndexRange {
  std::int64_t first, last;

  auto begin() const { return std::views::iota(first, last).begin(); }
  auto end() const { return std::views::iota(first, last).end(); }
  WEFT_FN std::int64_t size() const { return last - first; }
  friend bool operator==(const IndexRange&, const IndexRange&) = default;
};

}  // namespace weft
