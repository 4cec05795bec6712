#pragma once

#include <bit>
#include <cstdint>

#include "weft/core/config.hpp"
#include "weft/core/extents.hpp"

/// From the row-major position of an entry to its place in strided memory, without dividing.
namespace weft::detail {

/// Divides any number that is not negative by a fixed one, as Granlund and Montgomery do.
struct Divisor {
  __extension__ using Wide = unsigned __int128;
  std::uint64_t factor;
  int shift;

  static Divisor of(std::int64_t value) {
    const auto divisor = static_cast<std::uint64_t>(value > 0 ? value : 1);
    const int bits = 64 - std::countl_zero(divisor - 1);
    return {static_cast<std::uint64_t>((Wide{1} << (63 + bits)) / divisor) + 1, bits};
  }

  friend WEFT_FN WEFT_INLINE std::int64_t operator/(std::int64_t i, const Divisor& by) {
    const auto high = static_cast<std::uint64_t>(Wide{2 * static_cast<std::uint64_t>(i)} * by.factor >> 64);
    return static_cast<std::int64_t>(high >> by.shift);
  }
};

/// Entries are `step` apart, and after each period of a hop its `distance` further. An axis that continues the next
/// needs no hop.
template <int Rank>
struct Offsets {
  static constexpr int room = Rank > 1 ? static_cast<int>(room_for<Rank>) - 1 : 1;
  std::int64_t step;
  std::int64_t run;  ///< the shortest period, or else the number of entries
  int hop_count;
  struct {
    Divisor period;
    std::int64_t distance;
  } hops[room];

  WEFT_NOINLINE static Offsets of(int order, const std::int64_t* extents, const std::int64_t* strides) {
    Offsets offsets{};
    offsets.step = offsets.run = 1;
    std::int64_t period = 1, next = 0;
    for (int a = order - 1; a >= 0; period *= extents[a--]) {
      if (extents[a] == 1) continue;
      if (period == 1) {
        offsets.step = strides[a];
      } else if (strides[a] != next) {
        offsets.hops[offsets.hop_count++] = {Divisor::of(period), strides[a] - next};
      }
      if (offsets.hop_count == 0) offsets.run *= extents[a];
      next = strides[a] * extents[a];
    }
    return offsets;
  }

  /// Where the entries that are `step` apart from entry i on end.
  std::int64_t end_of_run(std::int64_t i) const { return hop_count > 0 ? (i / hops[0].period + 1) * run : run; }

  WEFT_FN WEFT_INLINE std::int64_t operator()(std::int64_t i) const {
    std::int64_t offset = i * step;
    if constexpr (Rank > 1) {
      // A GPU could index these only in a copy of them for each thread. Clang warns if a sanitizer stops the unrolling.
#if defined(__CUDACC__) || !defined(__clang__)
      WEFT_UNROLL
#endif
      for (int h = 0; h < room; ++h) {
        if (h == hop_count) break;
        offset += i / hops[h].period * hops[h].distance;
      }
    }
    return offset;
  }
};

}  // namespace weft::detail
