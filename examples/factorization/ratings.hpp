// Ratings in host memory.
#pragma once

#include <vector>

namespace example {

struct Rating {
  int user, item;
  double value;
};

/// Both lists are ordered by user, and then by item.
struct Ratings {
  int users = 0, items = 0;
  std::vector<Rating> training, held_out;
};

}  // namespace example
