#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

namespace test {

/// A narrow floating-point type by its definition, in arithmetic on long doubles and with none of weft's code.
struct NarrowReference {
  int exponent_bits, fraction_bits;
  long double greatest;

  int patterns() const { return 2 << (exponent_bits + fraction_bits); }
  int least_exponent() const { return 2 - (1 << (exponent_bits - 1)); }

  /// As if the exponent had no limit.
  long double magnitude(int bits) const {
    const int exponent = bits >> fraction_bits, fraction = bits % (1 << fraction_bits);
    return std::ldexp(fraction + (exponent > 0 ? std::ldexp(1.0L, fraction_bits) : 0),
                      least_exponent() + std::max(exponent - 1, 0) - fraction_bits);
  }

  long double value(int bits) const {
    const int rest = bits % (patterns() / 2);
    long double size = magnitude(rest);
    if (size > greatest) size = rest % (1 << fraction_bits) == 0 ? HUGE_VALL : std::nanl("");
    return bits == rest ? size : -size;
  }

  long double round(long double x) const {
    if (std::isnan(x) || x == 0) return x;
    const int last_place = std::isinf(x) ? 0 : std::max(std::ilogb(x), least_exponent()) - fraction_bits;
    const long double nearest = std::ldexp(std::nearbyint(std::ldexp(x, -last_place)), last_place);
    return std::fabs(nearest) <= greatest ? nearest : std::copysign(patterns() == 256 ? greatest : HUGE_VALL, x);
  }

  /// Every value, every tie and the neighbours of each tie, in both signs, and the extremes of `Real`.
  template <class Real>
  std::vector<Real> boundaries() const {
    using Limits = std::numeric_limits<Real>;
    std::vector<Real> all = {Limits::denorm_min(), Limits::min(), Limits::max(), Limits::infinity(),
                             Limits::quiet_NaN()};
    for (int bits = 0; magnitude(bits) <= greatest; ++bits) {
      const auto tie = static_cast<Real>((magnitude(bits) + magnitude(bits + 1)) / 2);
      all.insert(all.end(), {static_cast<Real>(magnitude(bits)), std::nextafter(tie, Real{0}), tie,
                             std::nextafter(tie, Limits::max())});
    }
    for (std::size_t k = all.size(); k-- > 0;) all.push_back(-all[k]);
    return all;
  }
};

inline constexpr NarrowReference float16_reference{5, 10, 65504}, bfloat16_reference{8, 7, 0x1.fep127L},
    e4m3_reference{4, 3, 448}, e5m2_reference{5, 2, 57344};

/// Tells the two zeros apart, but not NaNs.
inline bool is_same_number(long double a, long double b) {
  return std::isnan(a) ? std::isnan(b) : a == b && std::signbit(a) == std::signbit(b);
}

}  // namespace test
