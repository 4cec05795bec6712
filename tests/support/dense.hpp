#pragma once

#include <complex>
#include <cstdint>
#include <vector>

#include "support/entries.hpp"

/// What the tests of dense arrays and their formulas share.
namespace test {

using Values = std::vector<double>;
using Wide = std::complex<long double>;

/// On both sides of a SIMD pack and of a tile, and long enough for several threads or blocks.
inline constexpr int lengths[] = {0, 1, 7, 8, 9, 127, 128, 129, 70001};

/// What `work()` asks of the backends.
template <class Work>
weft::detail::Counters cost_of(const Work& work) {
  const weft::detail::Counters before = weft::detail::counters;
  work();
  return counted_since(before);
}

template <class V>
Numbers numbers_in(const V& array) {
  return widened(weft::to_host(array));
}

}  // namespace test
