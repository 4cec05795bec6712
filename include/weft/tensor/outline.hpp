#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "weft/tensor/placer.hpp"

/// The steps of a contraction and the ranks that do them, before anything is sliced or laid out in memory.
namespace weft::detail::tensor {

struct Input {
  int value;
  bool is_in_place;
  double entries_moved;
};

/// Its own value, and how that is made unless it is an operand.
struct Step {
  LabelList labels;  ///< distinct
  LabelledGrid home;
  std::vector<Input> inputs{};
  LabelledGrid work{};
};

/// No strides lead along a diagonal of cyclic axes, so its operand first moves to blocks. Meanwhile each axis has a
/// label of its own.
struct Recut {
  LabelledGrid from, to;
};

class Outline {
 public:
  /// Without a grid, the result stays where it is cheapest to make.
  WEFT_COLD Outline(const Problem& problem, int ranks, const RankGrid* result_grid)
      : network(problem.network), origins(network.extents.size()), ranks_(ranks) {
    std::iota(origins.begin(), origins.end(), 0);
    std::vector<LabelledGrid> homes;
    for (std::size_t k = 0; k < problem.operands.size(); ++k) homes.push_back(home_of_operand(k, problem.operands[k]));
    if (result_grid != nullptr) result = cuts_among({result_grid->bare(), network.result}, network.result);

    const std::vector<TreeNode> nodes = tree_of(problem);
    const std::vector<Choice> chosen =
        Placer(nodes, homes, result_grid ? &result : nullptr, network.extents, ranks).best();
    std::vector<int> values;
    for (std::size_t node = 0; node < nodes.size(); ++node) {
      add_steps(nodes[node], chosen[node], values);
      values.push_back(last());
    }
    if (result_grid == nullptr) result = steps.back().home;
    const Input made = input(last(), result);
    const bool is_there = !steps.back().inputs.empty() && made.is_in_place &&
                          entries_to_reach(result, steps.back().home, network.result, network.extents) == 0;
    if (!is_there) steps.push_back({network.result, result, {made}, result});
  }

  /// With an axis for each of the labels.
  RankGrid grid_of(const LabelledGrid& grid, const LabelList& labels) const {
    std::vector<LabelledAxis> axes;
    for (const int label : labels) axes.push_back({label, network.extents[label]});
    return grid.carried_to(axes).grid;
  }

  Network network;                           ///< with more labels, for partial sums and recuts
  LabelList origins;                         ///< for each label, the one with which it is sliced
  std::vector<Step> steps;                   ///< the operands first; the last writes the result
  std::vector<std::optional<Recut>> recuts;  ///< by operand
  LabelledGrid result;

 private:
  int last() const { return static_cast<int>(steps.size()) - 1; }

  int new_label(int like, std::int64_t extent, bool is_alias) {
    const auto label = static_cast<int>(origins.size());
    origins.push_back(is_alias ? like : label);
    network.extents.push_back(extent);
    network.names.push_back(network.names[like] + "'");
    return label;
  }

  LabelledGrid home_of_operand(std::size_t k, const OperandForm& form) {
    const LabelList& labels = network.operands[k];
    const RankGrid stored = form.grid ? form.grid->bare() : grid_everywhere(form.extents, ranks_);
    RankGrid blocks = stored;
    for (std::size_t a = 0; a < labels.size(); ++a) {
      Axis& axis = blocks.axes[a];
      if (axis.is_cyclic() && std::count(labels.begin(), labels.end(), labels[a]) > 1)
        axis = Axis::even(axis.extent, axis.parts);
    }
    recuts.emplace_back();
    if (blocks != stored) {
      LabelList aliases;
      for (const int label : labels)
        aliases.push_back(has(aliases, label) ? new_label(label, network.extents[label], true) : label);
      recuts.back() = {{stored, aliases}, {blocks, aliases}};
    }
    return diagonal_of(blocks, labels);
  }

  /// An operand loses the labels that nothing else has before it meets another.
  std::vector<TreeNode> tree_of(const Problem& problem) const {
    const std::int64_t wide = problem.arithmetic.wide.width.bytes;
    const auto operands = static_cast<int>(problem.operands.size());
    std::vector<TreeNode> nodes;
    for (int k = 0; k < operands; ++k)
      nodes.push_back({united(network.operands[k]), {}, problem.operands[k].format.width.bytes});

    const PartlyPaired start(problem.network);
    std::vector<int> by_tensor;
    for (int k = 0; k < operands; ++k) {
      const LabelList lone = without(nodes[k].labels, start.labels(k));
      const bool sums = std::any_of(lone.begin(), lone.end(), [&](int label) { return network.extents[label] > 1; });
      if (sums) nodes.push_back({start.labels(k), {k}, wide});
      by_tensor.push_back(sums ? static_cast<int>(nodes.size()) - 1 : k);
    }
    for (const Pairing& pairing : pairings_of(problem.network, problem.path)) {
      nodes.push_back({pairing.kept, {by_tensor[pairing.left], by_tensor[pairing.right]}, wide});
      by_tensor.push_back(static_cast<int>(nodes.size()) - 1);
    }
    if (!nodes.back().inputs.empty()) nodes.back().labels = network.result;
    return nodes;
  }

  Input input(int value, const LabelledGrid& work) const {
    const Step& step = steps[value];
    const double entries = entries_to_reach(step.home, work, step.labels, network.extents);
    return {value, entries == 0 && is_evenly_within(work, step.home, step.labels), entries};
  }

  void add_steps(const TreeNode& node, const Choice& choice, const std::vector<int>& values) {
    Step step{node.labels, choice.home, {}, choice.work};
    for (const int k : node.inputs) step.inputs.push_back(input(values[k], choice.work));
    if (without(choice.work.labels, node.labels).empty()) return steps.push_back(std::move(step));

    step.home = with_partial_sums(choice.work, node.labels);
    for (std::size_t a = 0; a < step.home.labels.size(); ++a) {
      int& label = step.home.labels[a];
      if (has(node.labels, label)) continue;
      label = new_label(label, step.home.grid.axes[a].parts, false);
      step.labels.insert(step.labels.begin(), label);
    }
    steps.push_back(std::move(step));
    steps.push_back({node.labels, choice.home, {input(last(), choice.home)}, choice.home});
  }

  int ranks_;
};

}  // namespace weft::detail::tensor
