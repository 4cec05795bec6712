// The reference case: ratings that a model of rank 4 with biases explains exactly.
#pragma once

#include <cstdint>

#include "../common/portable_random.hpp"
#include "ratings.hpp"

namespace example {

/// A fifth of all ratings are for training, and the others are held out.
inline Ratings planted_ratings() {
  constexpr int users = 200, items = 150, rank = 4;
  const auto centred = [](std::uint64_t stream, int position) { return PortableUniform{stream}(position)-0.5; };

  Ratings ratings{users, items, {}, {}};
  for (int i = 0; i < users; ++i) {
    for (int j = 0; j < items; ++j) {
      double value = 3 + centred(13, i) + centred(14, j);
      for (int k = 0; k < rank; ++k) value += 2 * centred(11, i * rank + k) * centred(12, j * rank + k);
      const bool is_observed = PortableUniform{15}(i * items + j) < 0.2;
      (is_observed ? ratings.training : ratings.held_out).push_back({i, j, value});
    }
  }
  return ratings;
}

}  // namespace example
