#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "weft/tensor/grids.hpp"

/// Which ranks do each step of a contraction, so that the fewest bytes move in all. Every rank finds the same answer.
namespace weft::detail::tensor {

/// An operand, or what a step makes of one or two earlier nodes.
struct TreeNode {
  LabelList labels;  ///< distinct
  std::vector<int> inputs;
  std::int64_t width;
};

/// One way to make a node.
struct Choice {
  /// The bytes that have moved, and then the multiply-adds of the busiest ranks.
  using Cost = std::pair<double, double>;

  Cost cost;
  LabelledGrid home;  ///< of the node
  LabelledGrid work;  ///< of its step. If that cuts a summed label, partial sums travel to the home.
  std::vector<std::size_t> of_inputs;
};

/// With each summed label as the index of a partial sum.
inline LabelledGrid with_partial_sums(LabelledGrid work, const LabelList& kept) {
  for (std::size_t a = 0; a < work.labels.size(); ++a) {
    Axis& axis = work.grid.axes[a];
    if (!has(kept, work.labels[a])) axis = Axis::even(axis.parts, axis.parts);
  }
  return work;
}

/// Dynamic programming up the tree: a node keeps its cheapest choice for each of a few homes.
class Placer {
 public:
  /// The operands come first, with the `homes`, and the last node is the result.
  Placer(const std::vector<TreeNode>& nodes, const std::vector<LabelledGrid>& homes, const LabelledGrid* result,
         LabelExtents extents, int ranks)
      : nodes_(nodes), result_(result), extents_(extents), ranks_(ranks) {
    for (const LabelledGrid& home : homes) {
      choices_.push_back({Choice{{}, home, {}, {}}});
      add_new(hints_, home);
    }
    while (choices_.size() < nodes.size()) choices_.push_back(choices_for(nodes[choices_.size()]));
  }

  /// For each node.
  std::vector<Choice> best() const {
    std::vector<Choice> chosen(nodes_.size());
    const int last = static_cast<int>(nodes_.size()) - 1;
    chosen[last] = choices_[last][result_ != nullptr ? cheapest_at(last, *result_).second : 0];
    for (int node = last; node >= 0; --node) {
      for (std::size_t k = 0; k < nodes_[node].inputs.size(); ++k) {
        const int input = nodes_[node].inputs[k];
        chosen[input] = choices_[input][chosen[node].of_inputs[k]];
      }
    }
    return chosen;
  }

 private:
  static constexpr std::size_t most_choices = 12;

  static void add_new(std::vector<LabelledGrid>& grids, LabelledGrid grid) {
    if (std::find(grids.begin(), grids.end(), grid) == grids.end()) grids.push_back(std::move(grid));
  }

  double load(const LabelledGrid& grid, const LabelList& labels) const {
    double product = 1;
    for (const int label : labels) {
      const Axis* const cut = cut_of(grid, label);
      product *= static_cast<double>(most_owned(cut, cut != nullptr ? cut->extent : extents_[label]));
    }
    return product;
  }

  /// The choice for a node that is cheapest to have on a grid.
  std::pair<Choice::Cost, std::size_t> cheapest_at(int node, const LabelledGrid& grid) const {
    std::pair<Choice::Cost, std::size_t> best;
    for (std::size_t k = 0; k < choices_[node].size(); ++k) {
      Choice::Cost cost = choices_[node][k].cost;
      cost.first += entries_to_reach(choices_[node][k].home, grid, nodes_[node].labels, extents_) *
                    static_cast<double>(nodes_[node].width);
      if (k == 0 || cost < best.first) best = {cost, k};
    }
    return best;
  }

  LabelList longest_first(LabelList labels) const {
    sort_by(labels, [&](int label) { return -extents_[label]; });
    return labels;
  }

  /// Where the result and the operands are, as far as that concerns these labels.
  std::vector<LabelledGrid> wanted_grids(const LabelList& labels) const {
    std::vector<LabelledGrid> grids;
    if (result_ != nullptr) grids.push_back(cuts_among(*result_, labels));
    for (const LabelledGrid& hint : hints_) {
      if (!among(hint.labels, labels).empty()) add_new(grids, cuts_among(hint, labels));
    }
    return grids;
  }

  std::vector<LabelledGrid> work_grids(const TreeNode& node, const LabelList& labels) const {
    std::vector<LabelledGrid> grids = wanted_grids(labels), nearest;
    if (result_ != nullptr) nearest.push_back(grids[0]);
    for (const int input : node.inputs) {
      for (const Choice& choice : choices_[input]) add_new(grids, choice.home);
      nearest.push_back(choices_[input][0].home);
    }
    for (const LabelledGrid& first : nearest) {
      for (const LabelledGrid& second : nearest) {
        if (std::optional<LabelledGrid> both = joined(first, second)) add_new(grids, std::move(*both));
      }
    }
    const LabelList longest = longest_first(labels);
    for (auto label = longest.begin(); label != longest.end() && label - longest.begin() < 6; ++label) {
      add_new(grids, even_grid({*label}, extents_, ranks_));
      add_new(grids, even_grid({longest.begin(), label + 1}, extents_, ranks_));
    }
    return grids;
  }

  /// The ranks that have partial sums of the same entries share those entries out, which moves the least.
  LabelledGrid scattered(LabelledGrid work, const LabelList& kept) const {
    LabelList whole = longest_first(without(kept, work.labels));
    for (const int summed : without(work.labels, kept)) {
      if (whole.empty()) break;
      work.replace(summed, {whole[0], extents_[whole[0]]});
      whole.erase(whole.begin());
    }
    work = cuts_among(work, kept);
    work.grid.ranks.resize(work.grid.places() / std::exchange(work.grid.copies, 1));
    return work;
  }

  std::vector<Choice> choices_for(const TreeNode& node) const {
    LabelList labels = node.labels;
    for (const int input : node.inputs) labels = united(labels, nodes_[input].labels);
    std::vector<Choice> choices;
    for (const LabelledGrid& work : work_grids(node, labels)) {
      Choice choice{{0, load(work, labels)}, cuts_among(work, node.labels), work, {}};
      for (const int input : node.inputs) {
        const auto [cost, index] = cheapest_at(input, work);
        choice.cost = {choice.cost.first + cost.first, choice.cost.second + cost.second};
        choice.of_inputs.push_back(index);
      }
      if (without(work.labels, node.labels).empty()) {
        choices.push_back(std::move(choice));
        continue;
      }
      std::vector<LabelledGrid> homes = wanted_grids(node.labels);
      add_new(homes, scattered(work, node.labels));
      add_new(homes, choice.home);
      const LabelledGrid sums = with_partial_sums(work, node.labels);
      for (LabelledGrid& home : homes) {
        const double entries = entries_to_reach(sums, home, united(node.labels, sums.labels), extents_);
        const Choice::Cost cost{choice.cost.first + entries * static_cast<double>(node.width),
                                choice.cost.second + load(home, node.labels)};
        choices.push_back({cost, std::move(home), work, choice.of_inputs});
      }
    }
    return cheapest_of_each_home(std::move(choices));
  }

  std::vector<Choice> cheapest_of_each_home(std::vector<Choice> choices) const {
    sort_by(choices, [](const Choice& choice) { return choice.cost; });
    const bool is_result = choices_.size() + 1 == nodes_.size();
    std::vector<Choice> kept;
    for (Choice& choice : choices) {
      const auto has_same_home = [&](const Choice& other) { return other.home == choice.home; };
      if (std::none_of(kept.begin(), kept.end(), has_same_home)) kept.push_back(std::move(choice));
      if (kept.size() == most_choices && !is_result) break;
    }
    return kept;
  }

  const std::vector<TreeNode>& nodes_;
  const LabelledGrid* result_;
  LabelExtents extents_;
  int ranks_;
  std::vector<LabelledGrid> hints_;
  std::vector<std::vector<Choice>> choices_;
};

}  // namespace weft::detail::tensor
