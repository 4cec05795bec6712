#pragma once

#include <cstdint>

namespace weft::detail {

/// Where the `count` entries of a `rows` x `cols` matrix are, in any order.
template <class Index>
struct Positions {
  std::int64_t rows, cols, count;
  const Index* i;
  const Index* j;
};

}  // namespace weft::detail
