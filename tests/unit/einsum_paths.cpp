// The order of pairwise contractions, against a trial of every order.

#include <doctest/doctest.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <numeric>
#include <random>
#include <set>
#include <utility>
#include <vector>

#include "weft/tensor/path.hpp"

namespace {

using doctest::Contains;
using weft::EinsumPath;
using weft::detail::best_path;
using weft::detail::Network;
using weft::detail::pairings_of;
using Labels = std::vector<int>;
using Cost = std::pair<double, double>;  // multiply-adds, and the largest intermediate

/// Follows a path by the definitions.
struct Walk {
  const Network* network;
  std::vector<Labels> list = network->operands;
  Cost cost{};

  bool is_needed(int label, int except, int and_except) const {
    for (int k = 0; k < std::ssize(list); ++k) {
      if (k != except && k != and_except && std::ranges::count(list[k], label) > 0) return true;
    }
    return std::ranges::count(network->result, label) > 0;
  }

  void pair(int first, int second) {
    std::set<int> involved;
    for (const int k : {first, second}) {
      for (const int label : list.at(k)) {
        if (is_needed(label, k, k)) involved.insert(label);
      }
    }
    Labels kept;
    double multiply_adds = 1, entries = 1;
    for (const int label : involved) {
      multiply_adds *= static_cast<double>(network->extents[label]);
      if (!is_needed(label, first, second)) continue;
      entries *= static_cast<double>(network->extents[label]);
      kept.push_back(label);
    }
    list.erase(list.begin() + std::max(first, second));
    list.erase(list.begin() + std::min(first, second));
    cost = {cost.first + multiply_adds, std::max(cost.second, list.empty() ? 0 : entries)};
    list.push_back(kept);
  }
};

Cost cost_of(const Network& network, const EinsumPath& path) {
  Walk walk{&network};
  for (const auto& [first, second] : path) walk.pair(first, second);
  REQUIRE(walk.list.size() == 1);
  return walk.cost;
}

Cost least_cost(const Walk& walk) {
  if (walk.list.size() == 1) return walk.cost;
  Cost least(std::numeric_limits<double>::infinity(), 0);
  for (int second = 1; second < std::ssize(walk.list); ++second) {
    for (int first = 0; first < second; ++first) {
      Walk next = walk;
      next.pair(first, second);
      least = std::min(least, least_cost(next));
    }
  }
  return least;
}

/// With repeated, private and widely shared labels, and often in several pieces.
Network random_network(std::mt19937& random, int operands, int labels) {
  Network network;
  for (int label = 0; label < labels; ++label) network.extents.push_back(1 + static_cast<int>(random() % 5));
  std::set<int> used;
  for (int k = 0; k < operands; ++k) {
    Labels& axes = network.operands.emplace_back(1 + random() % 4);
    for (int& label : axes) used.insert(label = static_cast<int>(random() % labels));
  }
  for (const int label : used) {
    if (random() % 4 == 0) network.result.push_back(label);
  }
  return network;
}

Network chain(const std::vector<std::int64_t>& extents) {
  const int matrices = static_cast<int>(extents.size()) - 1;
  Network network{{}, {0, matrices}, extents, {}};
  for (int k = 0; k < matrices; ++k) network.operands.push_back({k, k + 1});
  return network;
}

TEST_CASE("einsum paths: the textbook's chain of six matrices") {
  const Network network = chain({30, 35, 15, 5, 10, 20, 25});
  const EinsumPath path = best_path(network);
  CHECK(cost_of(network, path).first == 15125);
  std::set<Labels> products;
  for (const auto& pairing : pairings_of(network, path)) products.insert(pairing.kept);
  CHECK(products == std::set<Labels>{{1, 3}, {0, 3}, {3, 5}, {3, 6}, {0, 6}});
}

TEST_CASE("einsum paths: one operand, two, and an outer product that pays") {
  CHECK(best_path(chain({2, 3})).empty());
  CHECK(best_path(chain({2, 0, 4})) == EinsumPath{{0, 1}});
  CHECK(best_path({{{0, 1, 2}, {0}, {1}}, {2}, {2, 2, 1000}, {}}) == EinsumPath{{1, 2}, {0, 1}});
}

TEST_CASE("einsum paths: no path is better for a few operands") {
  std::mt19937 random(7);
  for (int trial = 0; trial < 200; ++trial) {
    CAPTURE(trial);
    const Network network = random_network(random, 2 + trial % 5, 2 + trial % 9);
    CHECK(cost_of(network, best_path(network)) == least_cost({&network}));
  }
}

TEST_CASE("einsum paths: pairings keep the labels that are still needed") {
  std::mt19937 random(8);
  for (int trial = 0; trial < 100; ++trial) {
    const int operands = 1 + trial % 9;
    const Network network = random_network(random, operands, 8);
    EinsumPath path;
    for (int left = operands; left > 1; --left) {
      const int first = static_cast<int>(random() % left);
      path.emplace_back(first, (first + 1 + random() % (left - 1)) % left);
    }
    const auto pairings = pairings_of(network, path);
    REQUIRE(pairings.size() == path.size());
    Walk walk{&network};
    Labels numbers(operands);
    std::iota(numbers.begin(), numbers.end(), 0);
    for (int step = 0; step < operands - 1; ++step) {
      const int left = numbers[path[step].first], right = numbers[path[step].second];
      walk.pair(path[step].first, path[step].second);
      CHECK(pairings[step].left == left);
      CHECK(pairings[step].right == right);
      CHECK(pairings[step].kept == walk.list.back());
      std::erase(numbers, left);
      std::erase(numbers, right);
      numbers.push_back(operands + step);
    }
  }
}

TEST_CASE("einsum paths: bad ones") {
  const Network network = chain({2, 3, 4, 5});
  const std::pair<EinsumPath, const char*> cases[] = {
      {{{0, 1}}, "one pair fewer than there are operands, so 2 here, not 1"},
      {{{0, 1}, {0, 1}, {0, 1}}, "so 2 here, not 3"},
      {{{1, 1}, {0, 1}}, "pair 0 of the path is (1, 1), but must be two different positions from 0 to 2"},
      {{{-1, 1}, {0, 1}}, "pair 0 of the path is (-1, 1)"},
      {{{0, 1}, {0, 2}}, "pair 1 of the path is (0, 2), but must be two different positions from 0 to 1"}};
  for (const auto& bad : cases)
    CHECK_THROWS_WITH_AS(pairings_of(network, bad.first), Contains(bad.second), weft::Error);
}

TEST_CASE("einsum paths: the greedy search stays near the exact one") {
  std::mt19937 random(9);
  for (int trial = 0; trial < 10; ++trial) {
    CAPTURE(trial);
    const Network network = random_network(random, weft::detail::most_operands_for_exact_path + 1, 16);
    weft::detail::PartlyPaired exact(network);
    weft::detail::ExactSearch::finish(exact);
    const double least = cost_of(network, exact.path()).first, found = cost_of(network, best_path(network)).first;
    CHECK(found >= least);
    CHECK(found <= 1.5 * least);
  }
}

TEST_CASE("einsum paths: a thousand operands in any order") {
  constexpr int sites = 500, bond = 8, leg = 2;
  std::mt19937 random(10);
  // The inner product of two tensor trains, for each of a batch of three.
  Network trains{{}, {0}, {3}, {}};
  for (int site = 0; site <= sites; ++site) {
    const int extent = site == 0 || site == sites ? 1 : bond, at = 1 + 3 * site;
    trains.extents.insert(trains.extents.end(), {extent, extent, leg});
    if (site < sites)
      trains.operands.insert(trains.operands.end(), {{0, at, at + 2, at + 3}, {0, at + 1, at + 2, at + 4}});
  }
  std::ranges::shuffle(trains.operands, random);
  const Cost cost = cost_of(trains, best_path(trains));
  CHECK(cost.first <= 3.0 * sites * 2 * leg * bond * bond * bond);  // a sweep from one end
  CHECK(cost.second <= 3.0 * leg * bond * bond);

  Network apart{{}, {}, std::vector<std::int64_t>(1000, 2), {}};
  for (int k = 0; k < 1000; ++k) apart.operands.push_back({k});
  CHECK(cost_of(apart, best_path(apart)).first == 999);
}

TEST_CASE("einsum paths: sizes beyond the range of a double still give a path") {
  std::mt19937 random(11);
  Network network = random_network(random, 300, 150);
  std::ranges::fill(network.extents, std::int64_t{1} << 60);
  CHECK(pairings_of(network, best_path(network)).size() == 299);
}

}  // namespace
