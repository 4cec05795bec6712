// Random numbers that a few lines of NumPy reproduce, so that reference values can come from outside weft.
// A program that has no such need calls weft::uniform.
#pragma once

#include <cstdint>
#include <weft/weft.hpp>

namespace example {

/// The number in [0, 1) at a position of a stream, by SplitMix64.
struct PortableUniform {
  std::uint64_t stream;

  WEFT_FN double operator()(std::int64_t position) const {
    std::uint64_t z = ((stream << 32) + static_cast<std::uint64_t>(position) + 1) * 0x9E3779B97F4A7C15;
    z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9;
    z = (z ^ (z >> 27)) * 0x94D049BB133111EB;
    return static_cast<double>((z ^ (z >> 31)) >> 11) * 0x1p-53;
  }
};

/// The first n numbers of a stream, as a formula.
inline auto portable_uniform(std::uint64_t stream, std::int64_t n) {
  return weft::elementwise(PortableUniform{stream}, weft::iota(n));
}

}  // namespace example
