#pragma once

#include <cstdint>
#include <functional>
#include <numeric>
#include <vector>

#include "support/exchanges.hpp"

/// Arrays of any order as plain lists on the host.
namespace test {

using Sizes = std::vector<std::int64_t>;
using Ten = weft::Tensor<double, B, D>;

struct PlainArray {
  Sizes shape;
  Values values;

  int order() const { return static_cast<int>(shape.size()); }

  /// `entry(index)` for each index, row by row.
  static PlainArray of(const Sizes& shape, const std::function<double(const Sizes&)>& entry) {
    PlainArray plain{shape, Values(std::accumulate(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies<>()))};
    Sizes index(shape.size());
    for (double& value : plain.values) {
      value = entry(index);
      for (int a = plain.order() - 1; a >= 0 && ++index[a] == shape[a]; --a) index[a] = 0;
    }
    return plain;
  }

  static PlainArray random(Draw& draw, const Sizes& shape) {
    return of(shape, [&](const Sizes&) { return draw.real(); });
  }

  double& operator[](const Sizes& index) {
    std::int64_t position = 0;
    for (int a = 0; a < order(); ++a) position = position * shape[a] + index[a];
    return values[position];
  }

  friend bool operator==(const PlainArray&, const PlainArray&) = default;
};

/// Many extents are 1, and a few 0.
inline Sizes random_shape(Draw& draw, int least_order = 1) {
  Sizes shape(least_order + draw.below(5 - least_order));
  for (std::int64_t& extent : shape) extent = draw.below(30) == 0 ? 0 : 1 + draw.below(2 + draw.below(10));
  return shape;
}

inline weft::Map random_map(Draw& draw, int order) {
  using weft::Map;
  const Map cuts[] = {Map::block(),      Map::cyclic(), Map::block_cyclic(2),           Map::whole(),
                      Map::replicated(), Map::whole(),  Map::block().with_overlap(1, 2)};
  Map map = cuts[draw.below(7)];
  for (int a = 1; a < order; ++a) map = Map(map, cuts[draw.below(7)]);
  return map;
}

inline Ten tensor_of(const PlainArray& plain, const weft::Map& map = {}) {
  return {{weft::Extents<weft::dynamic>(plain.shape), B{}, map}, plain.values};
}

/// Empty, or else with the shape and a map of its own.
inline Ten random_target(Draw& draw, const Sizes& shape) {
  if (draw.below(3) == 0) return {};
  const PlainArray junk = PlainArray::random(draw, shape);
  return tensor_of(junk, random_map(draw, junk.order()));
}

inline PlainArray plain_of(const Ten& tensor) {
  const std::span<const std::int64_t> shape = tensor.space().extents();
  return {{shape.begin(), shape.end()}, to_host(tensor)};
}

}  // namespace test
