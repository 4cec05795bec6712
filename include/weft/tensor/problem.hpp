#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <optional>
#include <vector>

#include "weft/backend/tiled/modes.hpp"
#include "weft/backend/tiled/width.hpp"
#include "weft/dist/rank_grid.hpp"
#include "weft/tensor/pairings.hpp"

/// All that a plan for a contraction depends on. No type is in it, so the planner is compiled once.
namespace weft {

struct EinsumOptions {
  /// The most bytes that each rank may use besides the operands and the result.
  std::int64_t workspace = std::numeric_limits<std::int64_t>::max();
  EinsumPath path{};  ///< empty for the cheapest that is found
  /// What the search for a path adds for each entry that a step reads or writes, in multiplications.
  double entry_cost = 0;

  friend bool operator==(const EinsumOptions&, const EinsumOptions&) = default;
};

namespace detail::tensor {

template <class T, class Key>
void sort_by(std::vector<T>& items, const Key& key) {
  sort_few(items.data(), static_cast<int>(items.size()), key);
}

using LabelList = std::vector<int>;

inline bool has(const LabelList& labels, int label) {
  return std::find(labels.begin(), labels.end(), label) != labels.end();
}

/// Those of `first`, and then the others, each once.
inline LabelList united(const LabelList& first, const LabelList& second = {}) {
  LabelList all;
  for (const LabelList* const labels : {&first, &second}) {
    for (const int label : *labels) {
      if (!has(all, label)) all.push_back(label);
    }
  }
  return all;
}

inline LabelList without(LabelList labels, const LabelList& others) {
  std::erase_if(labels, [&](int label) { return has(others, label); });
  return labels;
}

inline LabelList among(LabelList labels, const LabelList& others) {
  std::erase_if(labels, [&](int label) { return !has(others, label); });
  return labels;
}

/// Those that `order` lacks come first.
inline LabelList in_order(const LabelList& labels, const LabelList& order) {
  return united(without(labels, order), among(order, labels));
}

/// A type in which entries are stored.
struct Format {
  int id;
  Width width;

  friend bool operator==(const Format& a, const Format& b) { return a.id == b.id && a.width.bytes == b.width.bytes; }
};

/// The types of a contraction, and what the backend's kernels do with them.
struct Arithmetic {
  Format wide;    ///< in which it computes and keeps intermediates
  Format common;  ///< of all operands if they agree, or else `wide`
  Format factor;  ///< that a matrix product takes besides `wide`
  Format result;
  bool is_complex, is_integer, allows_tf32, is_on_device;
  std::int64_t blas_workspace, most_pitch;

  friend bool operator==(const Arithmetic&, const Arithmetic&) = default;
};

struct OperandForm {
  std::vector<std::int64_t> extents, strides;  ///< of the axes in memory
  std::optional<RankGrid> grid;                ///< none if each rank has all entries
  Format format;
  bool is_conjugated;
  bool is_transposed;  ///< the equation has its last two axes the other way round
};

/// The ranks that run a contraction, and the grid of its result among them.
struct Venue {
  int rank = 0, ranks = 1;
  RankGrid result;
};

struct Problem {
  Network network;  ///< with the labels of each operand in the order of its axes in memory
  std::vector<OperandForm> operands;
  Arithmetic arithmetic;
  EinsumPath path;
};

}  // namespace detail::tensor
}  // namespace weft
