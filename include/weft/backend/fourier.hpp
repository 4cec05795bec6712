#pragma once

#include <cstddef>
#include <cstdint>

namespace weft::detail {

/// Unscaled transforms along up to three neighbouring axes of row-major memory with the shape
/// (outer, lengths..., inner). The spectrum of real data has only n / 2 + 1 entries along the last of these axes.
struct Transform {
  enum class Kind : std::uint8_t { forward, inverse, from_real, to_real };
  static constexpr int most_lengths = 3;
  /// Of both operands. With one alignment for all, neither the plan nor the result depends on an address.
  static constexpr std::size_t alignment = 64;

  Kind kind = Kind::forward;
  std::int64_t outer = 1, inner = 1;
  int axes = 0;
  std::int64_t lengths[most_lengths]{};

  friend bool operator==(const Transform&, const Transform&) = default;

  bool is_real() const { return kind == Kind::from_real || kind == Kind::to_real; }
  std::int64_t length_in(int axis) const { return stored_length(axis, kind == Kind::to_real); }
  std::int64_t length_out(int axis) const { return stored_length(axis, kind == Kind::from_real); }

  /// The entries that one transform reads, and those it writes.
  std::int64_t points_in() const { return points(kind == Kind::to_real); }
  std::int64_t points_out() const { return points(kind == Kind::from_real); }

 private:
  std::int64_t stored_length(int axis, bool is_halved) const {
    return is_halved && axis == axes - 1 ? lengths[axis] / 2 + 1 : lengths[axis];
  }

  std::int64_t points(bool is_halved) const {
    std::int64_t count = 1;
    for (int axis = 0; axis < axes; ++axis) count *= stored_length(axis, is_halved);
    return count;
  }
};

/// How a backend calls its FFT library. A specialisation has these static members:
///
///   run<Real>(b, transform, in, out)   of at least one entry. A complex transform may be in place. Only `to_real`
///                                      may destroy an input that is not also the output.
///   longest_tile                       the side of a tile above which a convolution loses speed
///   batch_entries(b)                   how many entries of tiles to transform in one call
///   terms_per_entry                    the terms of a direct sum that take as long as an entry of a tile
template <class B>
struct Fourier;

}  // namespace weft::detail
