#pragma once

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <utility>
#include <vector>

#include "weft/core/precision.hpp"

namespace weft::detail::train {

/// `value * 2^exponent`, for any exponent.
template <class T>
T times_power_of_two(const T& value, std::int64_t exponent) {
  const auto bounded = static_cast<int>(std::clamp<std::int64_t>(exponent, -100'000, 100'000));
  if constexpr (Complex<T>) {
    return {std::ldexp(value.real(), bounded), std::ldexp(value.imag(), bounded)};
  } else {
    return std::ldexp(value, bounded);
  }
}

/// The powers of two that a sweep has taken out of each index of the bond it has reached, so that the numbers it
/// computes with stay near 1. One power for the whole bond would lose a term of a sum that is small now and large
/// later.
class BondScales {
 public:
  explicit BondScales(std::int64_t bond) : exponents_(static_cast<std::size_t>(bond)) {}

  std::int64_t operator[](std::int64_t index) const { return exponents_.data()[index]; }

  /// Moves on to the right bond of a core [left, right, legs], whose values take up the difference.
  template <class T>
  void cross(std::vector<T>& core, std::int64_t right) {
    exponents_ = extract(core, exponents_, right);
  }

  /// Takes the scales out of the middle axis of an array [outer, this bond, inner].
  template <class T>
  void absorb(std::vector<T>& values, std::int64_t outer) {
    const auto more = extract(values, BondScales(outer).exponents_, std::ssize(exponents_));
    for (std::size_t k = 0; k < more.size(); ++k) exponents_[k] = std::max(exponents_[k] + more[k], of_zero);
  }

 private:
  using Exponents = std::vector<std::int64_t>;
  static constexpr std::int64_t of_zero = std::numeric_limits<std::int64_t>::min() / 8;

  /// For an array [outer, middle, inner] whose outer axis has the exponents `given`: moves them to the middle one.
  template <class T>
  static Exponents extract(std::vector<T>& values, const Exponents& given, std::int64_t middle) {
    Exponents found(static_cast<std::size_t>(middle), of_zero);
    const std::size_t inner = values.size() / given.size() / found.size();
    const auto each_block = [&](const auto& work) {
      T* block = values.data();
      for (const std::int64_t from : given) {
        for (std::int64_t& to : found) work(std::span(std::exchange(block, block + inner), inner), from, to);
      }
    };
    each_block([](std::span<T> block, std::int64_t from, std::int64_t& to) {
      real_of<T> largest = 0;
      for (const T& value : block)
        largest = std::max({largest, std::abs(std::real(value)), std::abs(std::imag(value))});
      if (largest > 0) to = std::max(to, from + (std::isfinite(largest) ? std::ilogb(largest) : 0));
    });
    each_block([](std::span<T> block, std::int64_t from, std::int64_t to) {
      const auto factor = times_power_of_two(real_of<T>{1}, from - to);
      const bool is_in_range = std::isnormal(factor);
      for (T& value : block) value = is_in_range ? value * factor : times_power_of_two(value, from - to);
    });
    return found;
  }

  Exponents exponents_;
};

}  // namespace weft::detail::train
