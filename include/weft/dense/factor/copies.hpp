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

  WEFT_FN static std::int64_t of(double number, std::int64_t position) {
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

  WEFT_FN std::int64_t operator()(std::int64_t k) const {
    const T value = convert<T>(data[k * stride]);
    return math::max(Grade::of(math::real(value), k), Grade::of(math::imag(value), k));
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

template <class To, class From, class T>
struct CopyEntry {
  Entries<To> to;
  Entries<const From> from;
  Changes<T> changes;
  bool by_columns;  ///< so that neighbouring calls write neighbouring entries

  WEFT_FN void operator()(std::int64_t outer, std::int64_t inner) const {
    const std::int64_t i = by_columns ? inner : outer, j = by_columns ? outer : inner;
    to(i, j) = convert<To>(changed(i, j));
  }

  WEFT_FN T changed(std::int64_t i, std::int64_t j) const {
    if ((changes.keep == Keep::lower && i < j) || (changes.keep == Keep::upper && i > j)) return T(0);
    T value = convert<T>(from(i, j));
    if (changes.column_phases != nullptr) value = value * changes.column_phases[j];
    if (changes.row_phases != nullptr) value = value * math::conj(changes.row_phases[i]);
    if (changes.keep != Keep::all && i == j) value = T(math::real(value));
    if (changes.grade == nullptr) return value;
    if (*changes.grade > Grade::highest_finite) return T(0);
    return value * Grade::power<real_of<T>>(*changes.grade, changes.scaling);
  }
};

/// Fills `to` from the top left corner of `from`, computing in `T`.
template <class T, Backend B, class To, class From>
void copy(const B& backend, Entries<To> to, Entries<From> from, Changes<T> changes = {}) {
  const bool by_columns = to.cols == 1 || to.row_step < to.column_step;
  for_each_entry(backend, by_columns ? to.cols : to.rows, by_columns ? to.rows : to.cols,
                 CopyEntry<To, std::remove_const_t<From>, T>{to, from.constant(), changes, by_columns});
}

}  // namespace weft::detail::factor
