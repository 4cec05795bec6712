#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <functional>
#include <map>
#include <queue>
#include <set>
#include <tuple>
#include <utility>
#include <vector>

#include "weft/tensor/pairings.hpp"

/// The search for the cheapest order of pairwise contractions.
namespace weft::detail {

/// Finds the best way to join each subset of the live tensors, smaller subsets first. That takes 3^n / 2 steps.
class ExactSearch {
 public:
  static void finish(PartlyPaired& state) {
    ExactSearch search(state);
    for (unsigned set = 1; set < search.subsets_.size(); ++set) search.split(set);
    search.join(state, static_cast<unsigned>(search.subsets_.size()) - 1);
  }

 private:
  struct Subset {
    double multiply_adds = 0;
    double summed = 1;   ///< the product of the extents of the labels that nothing outside it has
    double largest = 0;  ///< intermediate, which its own product is unless that is the result
    double entries = 1;  ///< of its product
    unsigned part = 0;   ///< one side of its last pairing
  };

  explicit ExactSearch(const PartlyPaired& state)
      : tensors_(state.live()), subsets_(std::size_t{1} << tensors_.size()), entry_cost_(state.entry_cost()) {
    std::map<int, unsigned> holders;
    for (std::size_t k = 0; k < tensors_.size(); ++k) {
      for (const int label : state.labels(tensors_[k])) holders[label] |= 1U << k;
    }
    for (const int label : state.network().result) holders[label] |= 1U << tensors_.size();
    for (const auto& [label, holding] : holders) {
      for (unsigned set = 1; set < subsets_.size(); ++set) {
        if ((holding & set) == 0) continue;
        double& product = (holding & ~set) == 0 ? subsets_[set].summed : subsets_[set].entries;
        product = state.times_extent(product, label);
      }
    }
  }

  void split(unsigned set) {
    if (std::has_single_bit(set)) return;
    Subset& whole = subsets_[set];
    // One tensor stays on the right, so that each split comes up once.
    const unsigned others = set ^ std::bit_floor(set);
    for (unsigned part = others; part != 0; part = (part - 1) & others) {
      const Subset &left = subsets_[part], &right = subsets_[set ^ part];
      const double before = left.multiply_adds + right.multiply_adds;
      if (whole.part != 0 && before + whole.entries > whole.multiply_adds) continue;
      const double depth = whole.summed / left.summed / right.summed;
      const double traffic = entry_cost_ * (left.entries + right.entries + whole.entries);
      const std::pair cost(before + whole.entries * depth + traffic, std::max(left.largest, right.largest));
      if (whole.part != 0 && cost >= std::pair(whole.multiply_adds, whole.largest)) continue;
      std::tie(whole.multiply_adds, whole.largest) = cost;
      whole.part = part;
    }
    whole.largest = std::max(whole.largest, whole.entries);
  }

  int join(PartlyPaired& state, unsigned set) const {
    if (std::has_single_bit(set)) return tensors_[std::countr_zero(set)];
    const int left = join(state, subsets_[set].part), right = join(state, set ^ subsets_[set].part);
    return state.pair(left, right);
  }

  std::vector<int> tensors_;
  std::vector<Subset> subsets_;
  double entry_cost_;
};

/// Always pairs the two tensors with a common label that have the lowest score.
class GreedySearch {
 public:
  using Score = double (*)(PartlyPaired::Outcome, double left_entries, double right_entries);

  static void advance(PartlyPaired& state, Score score, std::size_t tensors_left) {
    GreedySearch search(state, score);
    while (state.live().size() > tensors_left) {
      const auto [left, right] = search.next();
      search.leave(left);
      search.leave(right);
      const int product = state.pair(left, right);
      search.propose(product);
      search.enter(product);
    }
  }

 private:
  using BySize = std::set<std::pair<double, int>>;
  using Candidate = std::tuple<double, double, int, int>;  ///< score, multiply-adds and the two tensors

  GreedySearch(const PartlyPaired& state, Score score)
      : state_(state), score_(score), holders_(state.network().extents.size()) {
    for (const int tensor : state.live()) {
      propose(tensor);
      enter(tensor);
    }
  }

  std::pair<double, int> key(int tensor) const { return {state_.entries(tensor), tensor}; }

  void enter(int tensor) {
    live_.insert(key(tensor));
    for (const int label : state_.labels(tensor)) holders_[label].insert(key(tensor));
  }

  void leave(int tensor) {
    live_.erase(key(tensor));
    for (const int label : state_.labels(tensor)) holders_[label].erase(key(tensor));
  }

  /// Only the smallest holders of a label are partners, or one that all tensors have would make the search quadratic.
  void propose(int tensor) {
    constexpr int most_partners = 8;
    std::set<int> partners;
    for (const int label : state_.labels(tensor)) {
      auto holder = holders_[label].begin();
      for (int k = 0; k < most_partners && holder != holders_[label].end(); ++k) partners.insert(holder++->second);
    }
    for (const int partner : partners) {
      const PartlyPaired::Outcome outcome = state_.outcome(partner, tensor);
      candidates_.emplace(score_(outcome, state_.entries(partner), state_.entries(tensor)), outcome.multiply_adds,
                          partner, tensor);
    }
  }

  std::pair<int, int> next() {
    for (; !candidates_.empty(); candidates_.pop()) {
      const int left = std::get<2>(candidates_.top()), right = std::get<3>(candidates_.top());
      if (live_.contains(key(left)) && live_.contains(key(right))) return {left, right};
    }
    return {live_.begin()->second, std::next(live_.begin())->second};  // only outer products are left
  }

  const PartlyPaired& state_;
  Score score_;
  BySize live_;
  std::vector<BySize> holders_;  ///< by label
  std::priority_queue<Candidate, std::vector<Candidate>, std::greater<>> candidates_;
};

inline constexpr std::size_t most_operands_for_exact_path = 13;

/// The path with the fewest multiply-adds, counting `entry_cost` for each entry that a step reads or writes, and, among
/// those, the smallest largest intermediate. With too many operands for that, it is the best of several greedy ones and
/// of the order as written.
WEFT_NOINLINE inline EinsumPath best_path(const Network& network, double entry_cost = 0) {
  const PartlyPaired start(network, entry_cost);
  PartlyPaired best = start;
  if (network.operands.size() <= most_operands_for_exact_path) {
    ExactSearch::finish(best);
    return best.path();
  }

  for (int product = 0; best.live().size() > 1;) product = best.pair(product, best.live()[product == 0 ? 1 : 0]);
  using Outcome = PartlyPaired::Outcome;
  const GreedySearch::Score scores[] = {
      [](Outcome pair, double left, double right) { return pair.entries - left - right; },
      [](Outcome pair, double left, double right) { return pair.entries - (left + right) / 2; },
      [](Outcome pair, double left, double right) { return pair.entries / (left + right); },
      [](Outcome pair, double left, double right) { return pair.entries / std::max(left, right); },
      [](Outcome pair, double, double) { return pair.entries; },
      [](Outcome pair, double, double) { return pair.multiply_adds; }};
  for (const GreedySearch::Score score : scores) {
    PartlyPaired state = start;
    // The last pairings are the dearest, so those are searched exactly.
    GreedySearch::advance(state, score, most_operands_for_exact_path - 2);
    ExactSearch::finish(state);
    if (state.cost() < best.cost()) best = std::move(state);
  }
  return best.path();
}

}  // namespace weft::detail
