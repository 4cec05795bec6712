#pragma once

#include <algorithm>
#include <vector>

#include "weft/tensor/problem.hpp"

namespace weft::detail::tensor {

/// How a step finds the entries of an array, as far as that is the same on every rank and in every slice.
struct Layout {
  /// A label of which a rank may have several indices.
  struct Line {
    int label;
    double extent, stride;  ///< at most
    bool is_complete;       ///< the step takes all indices that the array has
    bool is_diagonal;
  };

  std::vector<Line> lines;  ///< the slowest first
  Format format;
  bool is_conjugated;

  /// Null if there is none.
  const Line* line(int label) const {
    const auto found = std::find_if(lines.begin(), lines.end(), [&](const Line& line) { return line.label == label; });
    return found != lines.end() ? &*found : nullptr;
  }

  LabelList labels() const {
    LabelList all;
    for (const Line& line : lines) all.push_back(line.label);
    return all;
  }

  double entries(const LabelList& labels) const {
    double product = 1;
    for (const Line& line : lines) product *= has(labels, line.label) ? line.extent : 1;
    return product;
  }
  double entries() const { return entries(labels()); }
  double bytes() const { return entries() * static_cast<double>(format.width.bytes); }

  /// That of a copy in this order.
  Layout packed(const LabelList& order) const {
    Layout copy{{}, format, false};
    for (const int label : in_order(labels(), order))
      copy.lines.push_back({label, line(label)->extent, 0, true, false});
    double stride = 1;
    for (auto each = copy.lines.rbegin(); each != copy.lines.rend(); stride *= each++->extent) each->stride = stride;
    return copy;
  }

  /// The label along which entries are neighbours, or -1.
  int consecutive_label() const {
    return !lines.empty() && lines.back().stride == 1 && !lines.back().is_diagonal ? lines.back().label : -1;
  }

  /// Whether the two labels can be taken for one.
  bool continues(int slow_label, int fast_label) const {
    const Line &slow = *line(slow_label), &fast = *line(fast_label);
    return fast.is_complete && !fast.is_diagonal && !slow.is_diagonal && slow.stride == fast.stride * fast.extent;
  }
};

}  // namespace weft::detail::tensor
