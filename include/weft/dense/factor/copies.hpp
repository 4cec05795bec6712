#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>
#include <type_traits>

#include "weft/dense/factor/entries.hpp"

/// Into a panel and out of it. Each copy also converts, transposes, scales, cuts out a triangle and turns vectors.
namespace weft::detail::factor {

/// One maximum of grades tells both whether a matrix is finite and how large it is. The grade of a finite number is its
/// exponent, as a `double` stores it. That of any other is above those, and the higher the earlier the entry comes.
struct Grade {
  static constexpr std::int64_t of_one = 1023, highest_finite = 2046;
  static constexpr int fraction_bits = 52;

  WEFT_FN WEFT_INLINE static std::int64_t of(double number, std::int64_t position) {
    std::int64_t bits = 0;
    memcpy(&bits, &number, sizeof bits);
    const std::int64_t exponent = bits >> fraction_bits & 2047;
    return exponent <= highest_finite ? exponent : math::highest<std::int64_t> - position;
  }

  static std::int64_t position_of(std::int64_t grade) { return math::highest<std::int64_t> - grade; }

  /// The power of two of that grade if `direction` is 1, or its inverse if it is -1, as far as `Real` reaches.
  template <class Real>
  WEFT_FN static Real power(std::int64_t grade, int direction) {
    constexpr std::int64_t reach = std::numeric_limits<Real>::max_exponent - 2;
    const std::int64_t bits = (of_one + direction * math::max(-reach, math::min(reach, grade - of_one)))
                              << fraction_bits;
    double number = 0;
    memcpy(&number, &bits, sizeof number);
    return static_cast<Real>(number);
  }
};

/// Of row-major entries that are `stride` apart, as numbers of type `T`.
template <class T, class S>
struct GradeOfEntry {
  const S* data;
  std::int64_t stride;
  std::int64_t order = 0;  ///< unless zero, of a Hermitian matrix, whose finite parts count only in the lower triangle

  WEFT_FN WEFT_INLINE std::int64_t operator()(std::int64_t k) const {
    const T value = convert<T>(data[k * stride]);
    const std::int64_t real = Grade::of(math::real(value), k), both = math::max(real, Grade::of(math::imag(value), k));
    if (order == 0 || both > Grade::highest_finite) return both;
    const std::int64_t below = k / order - k % order;
    return below > 0 ? both : below == 0 ? real : 0;
  }
};

/// A triangle has a real diagonal, and zeros on its other side.
enum class Keep : std::uint8_t { all, lower, upper };

template <class T>
struct Changes {
  Keep keep = Keep::all;
  const T* column_phases = nullptr;     ///< multiply the columns
  const T* row_phases = nullptr;        ///< divide the rows
  const std::int64_t* grade = nullptr;  ///< unless null, of the operand; all becomes zero if that is not finite
  int scaling = 0;                      ///< the direction of `Grade::power`

  Changes keeping(Keep part) const { return {part, column_phases, row_phases, grade, scaling}; }
};

/// Goes by tiles of a few lines of the target, so that a transposition uses the whole of each cache line that it reads.
/// Neighbouring lanes share a tile, and write neighbouring entries.
template <class To, class From, class T, bool OnDevice>
struct CopyTile {
  static constexpr int height = OnDevice ? 32 : 16, width = OnDevice ? 32 : 256;
  static constexpr int outer_lanes = OnDevice ? 8 : 1, inner_lanes = OnDevice ? width : 1;
  static constexpr int lanes = outer_lanes * inner_lanes;
  Entries<To> to;
  Entries<const From> from;
  Changes<T> changes;
  bool by_columns;
  std::int64_t lines, length;

  WEFT_FN void operator()(std::int64_t k) const {
    const std::int64_t tile = k / lanes, across = math::ceil_div(length, width);
    const std::int64_t first_line = tile / across * height, first = tile % across * width;
    const std::int64_t last_line = math::min(lines, first_line + height), last = math::min(length, first + width);
    const std::int64_t grade = changes.grade != nullptr ? *changes.grade : Grade::of_one;
    const bool is_finite = grade <= Grade::highest_finite;
    const real_of<T> scale = Grade::power<real_of<T>>(grade, changes.scaling);
    for (std::int64_t line = first_line + k % lanes / inner_lanes; line < last_line; line += outer_lanes) {
      for (std::int64_t at = first + k % inner_lanes; at < last; at += inner_lanes) {
        const std::int64_t i = by_columns ? at : line, j = by_columns ? line : at;
        to(i, j) = convert<To>(is_finite ? changed(i, j) * scale : T(0));
      }
    }
  }

  WEFT_FN WEFT_INLINE T changed(std::int64_t i, std::int64_t j) const {
    if (changes.keep != Keep::all && (changes.keep == Keep::lower ? i < j : i > j)) return T(0);
    T value = convert<T>(from(i, j));
    if (changes.column_phases != nullptr) value = value * changes.column_phases[j];
    if (changes.row_phases != nullptr) value = value * math::conj(changes.row_phases[i]);
    return changes.keep != Keep::all && i == j ? T(math::real(value)) : value;
  }
};

/// Fills `to` from the top left corner of `from`, computing in `T`.
template <class T, Backend B, class To, class From>
void copy(const B& backend, Entries<To> to, Entries<From> from, const Changes<T>& changes = {}) {
  using Tile = CopyTile<To, std::remove_const_t<From>, T, Engine<B>::is_device>;
  const bool by_columns = to.cols == 1 || to.row_step < to.column_step;
  const std::int64_t lines = by_columns ? to.cols : to.rows, length = by_columns ? to.rows : to.cols;
  const std::int64_t tiles = math::ceil_div(lines, Tile::height) * math::ceil_div(length, Tile::width);
  Engine<B>::for_each(backend, tiles * Tile::lanes, lines * length / (tiles + 1),
                      Tile{to, from.constant(), changes, by_columns, lines, length});
}

}  // namespace weft::detail::factor
