#pragma once

#include <cstdint>

#include "weft/core/math.hpp"

/// Random numbers as functions of a seed and a position: Philox4x32-10, of Salmon, Moraes, Dror and Shaw (2011).
namespace weft::detail {

struct RandomBits {
  std::uint64_t first, second;
};

/// The key is the seed, and the counter is the position followed by the stream.
WEFT_FN inline RandomBits philox(std::uint64_t seed, std::uint64_t position, std::uint64_t stream = 0) {
  const auto low = [](std::uint64_t both) { return static_cast<std::uint32_t>(both); };
  std::uint32_t c0 = low(position), c1 = low(position >> 32), c2 = low(stream), c3 = low(stream >> 32);
  std::uint32_t k0 = low(seed), k1 = low(seed >> 32);
  for (int round = 0; round < 10; ++round, k0 += 0x9e3779b9, k1 += 0xbb67ae85) {
    const std::uint64_t p0 = std::uint64_t{0xd2511f53} * c0, p1 = std::uint64_t{0xcd9e8d57} * c2;
    c0 = low(p1 >> 32) ^ c1 ^ k0;
    c1 = low(p1);
    c2 = low(p0 >> 32) ^ c3 ^ k1;
    c3 = low(p0);
  }
  return {std::uint64_t{c1} << 32 | c0, std::uint64_t{c3} << 32 | c2};
}

/// In [0, 1), with no more digits than `Real` holds, so that it never rounds to 1.
template <class Real>
WEFT_FN Real unit_fraction(std::uint64_t bits) {
  if constexpr (Narrow<Real>) {
    const float wide = unit_fraction<float>(bits);
    const Real nearest = wide;
    return nearest > wide ? Real::from_bits(static_cast<typename Real::bits_type>(nearest.bits() - 1)) : nearest;
  } else {
    constexpr int digits = sizeof(Real) < 8 ? 24 : 53;
    return static_cast<Real>(bits >> (64 - digits)) / static_cast<Real>(std::uint64_t{1} << digits);
  }
}

/// Each part of a complex `T` is uniform.
template <class T>
struct Uniform {
  static constexpr const char* name = "uniform";
  std::uint64_t seed;

  WEFT_FN compute_t<T> operator()(std::int64_t position) const {
    const RandomBits bits = philox(seed, static_cast<std::uint64_t>(position));
    if constexpr (Complex<T>) {
      return T(unit_fraction<real_of<T>>(bits.first), unit_fraction<real_of<T>>(bits.second));
    } else {
      return unit_fraction<T>(bits.first);
    }
  }
};

/// By the transform of Box and Muller. The variance is 1, also of a complex `T`.
template <class T>
struct Normal {
  static constexpr const char* name = "normal";
  std::uint64_t seed;

  WEFT_FN compute_t<T> operator()(std::int64_t position) const {
    const RandomBits bits = philox(seed, static_cast<std::uint64_t>(position), 1);
    const double exponential = -std::log(1 - unit_fraction<double>(bits.first));
    const double angle = 6.283185307179586 * unit_fraction<double>(bits.second);
    if constexpr (Complex<T>) {
      return convert<T>(std::sqrt(exponential) * complex<double>(std::cos(angle), std::sin(angle)));
    } else {
      return convert<T>(std::sqrt(2 * exponential) * std::cos(angle));
    }
  }
};

}  // namespace weft::detail
