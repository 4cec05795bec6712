#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>

#include "weft/tensor/sweep/worker.hpp"

/// Along a chain, norms grow or shrink exponentially, so arrays are kept near a norm of one.
namespace weft::detail::sweep {

/// Of an array of zeros.
inline constexpr std::int64_t no_exponent = std::numeric_limits<std::int32_t>::min();

inline void check_finite(double size, int site) {
  if (!std::isfinite(size))
    fail({"src: the cores at site ", site, " have a NaN or an infinity, or their product overflows"});
}

/// Each column of a sketch is a product of random factors, so the columns drift apart as fast as the whole does. Only
/// their directions matter: left as they are, the short ones would fall to the cutoff, or underflow.
template <class P, class B>
void normalise_rows(const Worker<P, B>& worker, P* data, std::int64_t count, std::int64_t length, int site) {
  using Real = real_of<P>;
  if (count == 0) return;
  auto rows = worker.tensor(data, {count, length});
  Tensor<Real, B> sizes = norm(rows, 1);
  check_finite(max(sizes), site);
  sizes += std::numeric_limits<Real>::min();  // zeros stay zeros
  rows = divide(rows, broadcast(reshape(sizes, {count, 1}), {count, length}));
}

template <class V>
std::int64_t exponent_of(const V& entries, int site) {
  const double size = norm(entries);
  check_finite(size, site);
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
