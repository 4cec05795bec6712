#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>

#include "weft/eval/scalar.hpp"

/// Along a chain, norms grow or shrink exponentially. So arrays are kept near a norm of one by powers of two, which
/// round nothing, and the exponents are added up beside them.
namespace weft::detail::sweep {

/// Of an array of zeros.
inline constexpr std::int64_t no_exponent = std::numeric_limits<std::int32_t>::min();

template <class V>
std::int64_t exponent_of(const V& entries, int site) {
  const double size = norm(entries);
  if (!std::isfinite(size))
    fail({"src: the cores at site ", site, " have a NaN or an infinity, or their product overflows"});
  return size > 0 ? std::ilogb(size) : no_exponent;
}

/// Multiplies by 2 to that power, which need not be in range itself.
template <class V>
void scale_by(V entries, std::int64_t exponent) {
  using Real = real_t<V>;
  constexpr std::int64_t most = std::numeric_limits<Real>::max_exponent - 2;
  for (std::int64_t left = std::clamp(exponent, -3 * most, 3 * most); left != 0;) {
    const std::int64_t step = std::clamp(left, -most, most);
    entries *= std::ldexp(Real{1}, static_cast<int>(step));
    left -= step;
  }
}

}  // namespace weft::detail::sweep
