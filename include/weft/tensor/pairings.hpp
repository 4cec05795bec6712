#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <utility>
#include <vector>

#include "weft/tensor/network.hpp"

namespace weft {

/// The order of pairwise contractions, as NumPy writes it: each pair names two positions in the current list of
/// operands. Both leave the list, and their product is appended.
using EinsumPath = std::vector<std::pair<int, int>>;

namespace detail {

struct Pairing {
  int left, right;        ///< operands count from 0, and the product of pairing s is operands + s
  std::vector<int> kept;  ///< the distinct labels of the two that the result or a later pairing needs, ascending
};

/// A network part of the way along a path. Its tensors are numbered as in a `Pairing`. An operand has already lost its
/// repeated labels and those that nothing else has.
class PartlyPaired {
 public:
  struct Outcome {
    double multiply_adds = 1, entries = 1;
  };

  explicit PartlyPaired(const Network& network, double entry_cost = 0)
      : network_(&network),
        labels_(network.operands),
        users_(network.extents.size()),
        live_(labels_.size()),
        entry_cost_(entry_cost) {
    std::iota(live_.begin(), live_.end(), 0);
    for (const int label : network.result) ++users_[label];
    for (std::vector<int>& labels : labels_) {
      std::ranges::sort(labels);
      labels.erase(std::unique(labels.begin(), labels.end()), labels.end());
      for (const int label : labels) ++users_[label];
    }
    for (std::vector<int>& labels : labels_) {
      std::erase_if(labels, [&](int label) { return users_[label] == 1; });
      double entries = 1;
      for (const int label : labels) entries = times_extent(entries, label);
      entries_.push_back(entries);
    }
  }

  const Network& network() const { return *network_; }
  /// The tensors that have not been paired yet, ascending, which is their order for an `EinsumPath`.
  const std::vector<int>& live() const { return live_; }
  const std::vector<int>& labels(int tensor) const { return labels_[tensor]; }
  double entries(int tensor) const { return entries_[tensor]; }
  double entry_cost() const { return entry_cost_; }
  const EinsumPath& path() const { return path_; }
  /// The multiply-adds so far, and then the entries of the largest intermediate.
  std::pair<double, double> cost() const { return cost_; }

  /// Stays finite and positive, so that sizes can be subtracted and divided. An empty axis counts as one entry.
  double times_extent(double entries, int label) const {
    return std::min(entries * static_cast<double>(std::max<std::int64_t>(network_->extents[label], 1)), 1e280);
  }

  Outcome outcome(int left, int right) const {
    Outcome outcome;
    for_each_label(left, right, [&](int label, int holders) {
      outcome.multiply_adds = times_extent(outcome.multiply_adds, label);
      if (users_[label] > holders) outcome.entries = times_extent(outcome.entries, label);
    });
    return outcome;
  }

  /// Returns their product.
  int pair(int left, int right) {
    const auto [multiply_adds, entries] = outcome(left, right);
    std::vector<int> kept;
    for_each_label(left, right, [&](int label, int holders) {
      if (users_[label] > holders) kept.push_back(label);
      users_[label] -= holders - 1;
    });
    const int product = static_cast<int>(labels_.size());
    labels_.push_back(std::move(kept));
    entries_.push_back(entries);

    const int first = position(std::min(left, right)), second = position(std::max(left, right));
    path_.emplace_back(first, second);
    live_.erase(live_.begin() + second);
    live_.erase(live_.begin() + first);
    const double traffic = entry_cost_ * (entries_[left] + entries_[right] + entries);
    cost_ = {cost_.first + multiply_adds + traffic, std::max(cost_.second, live_.empty() ? 0 : entries)};
    live_.push_back(product);
    return product;
  }

 private:
  int position(int tensor) const { return static_cast<int>(std::ranges::lower_bound(live_, tensor) - live_.begin()); }

  /// Ascending, with the number of the two that have it.
  template <class F>
  void for_each_label(int left, int right, const F& f) const {
    const std::vector<int>&first = labels_[left], &second = labels_[right];
    for (std::size_t i = 0, j = 0; i < first.size() || j < second.size();) {
      const bool in_first = j == second.size() || (i < first.size() && first[i] <= second[j]);
      const bool in_second = i == first.size() || (j < second.size() && second[j] <= first[i]);
      f(in_first ? first[i] : second[j], in_first && in_second ? 2 : 1);
      i += in_first;
      j += in_second;
    }
  }

  const Network* network_;
  std::vector<std::vector<int>> labels_;  ///< by tensor, ascending
  std::vector<double> entries_;           ///< by tensor
  std::vector<int> users_;                ///< by label: the live tensors that have it, and the result
  std::vector<int> live_;
  double entry_cost_;
  EinsumPath path_;
  std::pair<double, double> cost_;
};

/// Throws unless the path joins all operands.
WEFT_NOINLINE inline std::vector<Pairing> pairings_of(const Network& network, const EinsumPath& path) {
  if (const std::size_t operands = network.operands.size(); path.size() + 1 != operands) {
    fail({"einsum: a path has one pair fewer than there are operands, so ", operands - 1, " here, not ", path.size()});
  }
  PartlyPaired state(network);
  std::vector<Pairing> pairings;
  for (const auto& [first, second] : path) {
    const std::vector<int>& live = state.live();
    if (first == second || !is_within(first, std::ssize(live)) || !is_within(second, std::ssize(live))) {
      fail({"einsum: pair ", pairings.size(), " of the path is (", first, ", ", second,
            "), but must be two different positions from 0 to ", live.size() - 1, " in the list that is left by then"});
    }
    const int left = live[first], right = live[second];
    pairings.push_back({left, right, state.labels(state.pair(left, right))});
  }
  return pairings;
}

}  // namespace detail
}  // namespace weft
