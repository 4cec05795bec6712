#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

namespace weft::detail {

/// Narrows a bracket, in which `f` has left its sign at `before` by `after`, to a few roundings. Returns the end that
/// is past the change, so that an integration which resumes there does not meet it again.
template <class F>
double first_past_root(const F& f, double before, double at_before, double after, double at_after) {
  const double resolution = 4 * std::numeric_limits<double>::epsilon() * std::max(std::abs(before), std::abs(after));
  const bool was_negative = at_before < 0;
  int last_moved = 0;
  for (int k = 1; at_after != 0 && std::abs(after - before) > resolution && k < 200; ++k) {
    // The Illinois variant of false position, and bisection now and then for functions that defeat it.
    double t = before + (after - before) * (at_before / (at_before - at_after));
    if (k % 3 == 0 || !(std::min(before, after) < t && t < std::max(before, after))) t = before + (after - before) / 2;
    const double value = f(t);
    if (was_negative ? value < 0 : value > 0) {
      if (last_moved < 0) at_after /= 2;
      before = t;
      at_before = value;
      last_moved = -1;
    } else {
      if (last_moved > 0) at_before /= 2;
      after = t;
      at_after = value;
      last_moved = 1;
    }
  }
  return after;
}

}  // namespace weft::detail
