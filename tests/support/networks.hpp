#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "support/matrices.hpp"
#include "support/tensors.hpp"
#include "weft/lapack.hpp"

/// Tensor networks on the host, and their contraction by plain nested loops.
namespace test {

using Labels = std::vector<int>;

struct PlainNetwork {
  std::vector<Labels> operands;
  Labels result;
  Sizes extents;  ///< by label
  std::vector<Numbers> values{};

  weft::EinsumEquation equation() const { return {operands, result}; }

  Sizes shape(const Labels& labels) const {
    Sizes sizes;
    for (const int label : labels) sizes.push_back(extents[label]);
    return sizes.empty() ? Sizes{1} : sizes;
  }

  int size(const Labels& labels) const {
    std::int64_t count = 1;
    for (const int label : labels) count *= extents[label];
    return static_cast<int>(count);
  }

  /// Small multiples of a quarter, whose sums are exact in any order.
  Numbers drawn(Draw& draw, const Labels& labels, bool is_complex = false) const {
    Numbers numbers(size(labels));
    for (Complex& number : numbers) number = {(draw.below(9) - 4) / 4.0, is_complex ? (draw.below(9) - 4) / 4.0 : 0};
    return numbers;
  }

  PlainNetwork& fill(Draw& draw, bool is_complex = false) {
    values.clear();
    for (const Labels& labels : operands) values.push_back(drawn(draw, labels, is_complex));
    return *this;
  }

  /// alpha contraction + beta summand.
  Numbers contracted(Complex alpha = 1, Complex beta = 0, Numbers summand = {}) const {
    summand.resize(size(result));
    for (Complex& value : summand) value *= beta;
    Labels all(extents.size());
    std::iota(all.begin(), all.end(), 0);
    Sizes index(extents.size());
    const auto position = [&](const Labels& labels) {
      std::int64_t at = 0;
      for (const int label : labels) at = at * extents[label] + index[label];
      return at;
    };
    for (int count = size(all); count > 0; --count) {
      Complex term = alpha;
      for (std::size_t k = 0; k < operands.size(); ++k) term *= values[k][position(operands[k])];
      summand[position(result)] += term;
      for (std::size_t label = 0; label < index.size() && ++index[label] == extents[label]; ++label) index[label] = 0;
    }
    return summand;
  }
};

/// From letters, with an extent for each of "abc...".
inline PlainNetwork network(const std::vector<std::string>& operands, const std::string& result, const Sizes& extents) {
  const auto labels = [](const std::string& letters) {
    Labels list;
    for (const char letter : letters) list.push_back(letter - 'a');
    return list;
  };
  PlainNetwork made{{}, labels(result), extents};
  for (const std::string& letters : operands) made.operands.push_back(labels(letters));
  return made;
}

/// With batch labels, traces, diagonals, lone labels and outer products. Some extents are 1, a few 0, and some too
/// long for a sum in tiles.
inline PlainNetwork random_network(Draw& draw, int operands) {
  PlainNetwork made;
  const int labels = 1 + draw.below(7);
  for (int k = 0; k < operands; ++k) {
    Labels& own = made.operands.emplace_back();
    for (int axes = draw.below(12) == 0 ? 0 : 1 + draw.below(4); axes > 0; --axes) {
      const int label = draw.below(labels);
      const auto repeats = std::count(own.begin(), own.end(), label);
      if (repeats == 0 || (repeats == 1 && draw.below(3) == 0)) own.push_back(label);
    }
  }
  int room = 6000;
  for (int label = 0; label < labels; ++label) {
    std::int64_t uses = 0;
    for (const Labels& own : made.operands) uses += std::count(own.begin(), own.end(), label);
    const int longest = std::min(room, draw.below(4) == 0 ? 70 : 7);
    const int extent = uses == 0 ? 1 : draw.below(80) == 0 ? 0 : 1 + draw.below(longest);
    room /= std::max(extent, 1);
    made.extents.push_back(extent);
    if (uses > 0 && draw.below(2) == 0)
      made.result.insert(made.result.begin() + draw.below(1 + static_cast<int>(made.result.size())), label);
  }
  return made;
}

template <class P = double>
weft::Tensor<P, B, D> tensor_of(const Sizes& shape, const Numbers& values, const weft::Map& map = {}) {
  using Result = weft::Tensor<P, B, D>;
  return {{weft::Extents<weft::dynamic>(shape), B{}, map}, narrowed<weft::value_t<Result>>(values)};
}

/// Any map, also on some of the ranks or on all in another order.
inline weft::Map any_map(Draw& draw, const Sizes& shape) {
  const weft::Map map = random_map(draw, static_cast<int>(shape.size()));
  if (draw.below(8) == 0) return weft::Map::block().on(reversed_ranks());
  return draw.below(12) == 0 ? weft::Map::whole().on({draw.below(ranks())}) : map;
}

template <class P = double>
std::vector<weft::Tensor<P, B, D>> tensors_of(const PlainNetwork& network, Draw& draw) {
  std::vector<weft::Tensor<P, B, D>> tensors;
  for (std::size_t k = 0; k < network.operands.size(); ++k) {
    const Sizes shape = network.shape(network.operands[k]);
    tensors.push_back(tensor_of<P>(shape, network.values[k], any_map(draw, shape)));
  }
  return tensors;
}

template <class Tensor>
auto spaces_of(const std::vector<Tensor>& tensors) {
  std::vector<typename Tensor::space_type> spaces;
  for (const Tensor& tensor : tensors) spaces.push_back(tensor.space());
  return spaces;
}

/// Runs `work` while the backend has only so many bytes more to give.
template <class F>
void with_memory(std::int64_t bytes, const F& work) {
  weft::detail::Pool& pool = weft::detail::Engine<B>::pool();
  struct Lift {
    weft::detail::Pool& pool;
    ~Lift() { pool.set_limit(); }
  } const lift{pool};
  pool.set_limit(pool.live_bytes() + bytes);
  work();
}

}  // namespace test
