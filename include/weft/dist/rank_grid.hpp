#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <numeric>
#include <span>
#include <vector>

#include "weft/dist/agreement.hpp"
#include "weft/dist/axis.hpp"
#include "weft/dist/map.hpp"
#include "weft/dist/team.hpp"

/// From a `Map`, which is a wish, to the owner of each entry of one array.
namespace weft::detail {

/// A place is a copy of the array and a part of each axis.
struct RankGrid {
  std::vector<Axis> axes;
  int copies = 1;
  std::vector<int> ranks;  ///< of the places: by copy, and then by part, the last axis fastest

  friend bool operator==(const RankGrid&, const RankGrid&) = default;

  int places() const { return static_cast<int>(ranks.size()); }
  int rank_at(int place) const { return ranks[static_cast<std::size_t>(place)]; }
  int copy_at(int place) const { return place / (places() / copies); }

  int part_at(int place, std::size_t axis) const {
    for (std::size_t later = axis + 1; later < axes.size(); ++later) place /= axes[later].parts;
    return place % axes[axis].parts;
  }

  /// -1 if the rank is not in the grid.
  int place_of(int rank) const {
    const auto found = std::find(ranks.begin(), ranks.end(), rank);
    return found != ranks.end() ? static_cast<int>(found - ranks.begin()) : -1;
  }

  /// The same for each rank of a team.
  std::vector<int> places_by_rank(int team_size) const {
    std::vector<int> by_rank(static_cast<std::size_t>(team_size), -1);
    for (int place = 0; place < places(); ++place) by_rank[static_cast<std::size_t>(rank_at(place))] = place;
    return by_rank;
  }

  void add_to(Fingerprint& fingerprint) const {
    for (const Axis& each : axes) {
      fingerprint.add(each.extent).add(each.parts).add(each.block).add(each.shift).add(each.before).add(each.after);
      for (const std::int64_t bound : each.bounds) fingerprint.add(bound);
    }
    for (const int rank : ranks) fingerprint.add(rank);
  }

  /// The same owners with no overlap.
  RankGrid bare() const {
    RankGrid grid = *this;
    for (Axis& each : grid.axes) each.before = each.after = 0;
    return grid;
  }

  /// Whether every rank owns the same entries of both.
  bool is_aligned_with(const RankGrid& other) const {
    return copies == other.copies && ranks == other.ranks &&
           std::equal(axes.begin(), axes.end(), other.axes.begin(), other.axes.end(),
                      [](const Axis& a, const Axis& b) { return a.is_cut_like(b); });
  }

  /// How many entries must reach another rank if an array on this grid is to be on the other.
  double entries_to_reach(const RankGrid& other) const {
    if (is_aligned_with(other)) return 0;
    const std::vector<int> sources =
        places_by_rank(1 + std::max(std::ranges::max(ranks), std::ranges::max(other.ranks)));
    double total = 0;
    for (int place = 0; place < other.places(); ++place) {
      const int source = sources[static_cast<std::size_t>(other.rank_at(place))];
      double wanted = 1, at_hand = source >= 0 ? 1 : 0;
      for (std::size_t a = 0; a < axes.size(); ++a) {
        const int part = other.part_at(place, a);
        wanted *= static_cast<double>(other.axes[a].owned(part));
        if (at_hand > 0)
          at_hand *= static_cast<double>(owned_by_both(axes[a], part_at(source, a), other.axes[a], part));
      }
      total += wanted - at_hand;
    }
    return total;
  }
};

/// Whole on each of so many ranks.
inline RankGrid grid_everywhere(std::span<const std::int64_t> extents, int ranks) {
  RankGrid grid{{}, ranks, std::vector<int>(static_cast<std::size_t>(ranks))};
  for (const std::int64_t extent : extents) grid.axes.push_back(Axis::even(extent, 1));
  std::iota(grid.ranks.begin(), grid.ranks.end(), 0);
  return grid;
}

/// Gives the axes that have no number of parts a share of `available` ranks, as evenly as their factors allow.
inline std::vector<int> parts_of(std::span<const Cut> cuts, int available) {
  std::int64_t fixed = 1;
  for (const Cut& cut : cuts) {
    fixed *= std::max(cut.parts, 1);
    if (fixed > available) fail({"the Map's grid needs at least ", fixed, " ranks, but has ", available});
  }
  std::vector<int> shares, primes, parts;
  for (const Cut& cut : cuts) {
    if (cut.parts == 0) shares.push_back(1);
  }
  for (int left = shares.empty() ? 1 : available / static_cast<int>(fixed), prime = 2; left > 1; ++prime) {
    for (; left % prime == 0; left /= prime) primes.push_back(prime);
  }
  for (; !primes.empty(); primes.pop_back()) *std::min_element(shares.begin(), shares.end()) *= primes.back();
  std::sort(shares.begin(), shares.end(), std::greater<>());
  auto share = shares.begin();
  for (const Cut& cut : cuts) parts.push_back(cut.parts > 0 ? cut.parts : *share++);
  return parts;
}

/// The ranks of the grid, in the order in which the map lists them.
inline std::vector<int> ranks_of(const MapContents& map, int places, int team_size) {
  std::vector<int> ranks = map.ranks;
  if (ranks.empty()) {
    ranks.resize(static_cast<std::size_t>(places));
    std::iota(ranks.begin(), ranks.end(), 0);
  }
  if (std::ssize(ranks) != places)
    fail({"the Map's grid has ", places, " places, but it lists ", ranks.size(), " ranks"});
  std::vector<bool> is_listed(static_cast<std::size_t>(team_size));
  for (const int rank : ranks) {
    if (rank < 0 || rank >= team_size) fail({"the Map lists rank ", rank, ", but there are ", team_size, " ranks"});
    if (is_listed[static_cast<std::size_t>(rank)]) fail({"the Map lists rank ", rank, " twice"});
    is_listed[static_cast<std::size_t>(rank)] = true;
  }
  return ranks;
}

inline Axis axis_with_sizes(std::int64_t extent, std::span<const std::int64_t> sizes) {
  Axis axis{extent, static_cast<int>(sizes.size()), {0}};
  for (const std::int64_t size : sizes) {
    if (size < 0 || size > extent) fail({"the Map has a part of size ", size, ", but the extent is ", extent});
    axis.bounds.push_back(axis.bounds.back() + size);
  }
  if (axis.bounds.back() != extent) {
    fail({"the Map's sizes add up to ", axis.bounds.back(), ", but the extent is ", extent});
  }
  return axis;
}

/// The sizes that the ranks have given for their own parts of one axis. Collective.
inline std::vector<std::int64_t> gathered_sizes(Team& team, const RankGrid& grid, std::size_t axis, std::int64_t mine) {
  const std::vector<std::int64_t> by_rank = team.gathered(mine);
  std::vector<std::int64_t> sizes;
  for (int place = 0; place < grid.places(); ++place) {
    const auto part = static_cast<std::size_t>(grid.part_at(place, axis));
    const std::int64_t size = by_rank[static_cast<std::size_t>(grid.rank_at(place))];
    if (part == sizes.size()) sizes.push_back(size);
    if (sizes[part] != size)
      fail({"ranks that share a part of axis ", axis, " give it the sizes ", sizes[part], " and ", size});
  }
  return sizes;
}

/// Collective only for `Map::my_size`.
WEFT_COLD inline RankGrid grid_for(const MapContents& map, std::span<const std::int64_t> extents, Team& team) {
  if (map.cuts.size() > extents.size()) {
    fail({"the Map has ", map.cuts.size(), " axes, but the shape ", shape_text(extents), " has ", extents.size()});
  }
  std::vector<Cut> cuts = map.cuts;
  cuts.resize(extents.size(), {Cut::Kind::block, 1});
  const std::vector<int> parts = parts_of(cuts, map.ranks.empty() ? team.size() : static_cast<int>(map.ranks.size()));
  RankGrid listed;
  for (const int count : parts) listed.axes.push_back({0, count});
  listed.ranks = ranks_of(map, std::accumulate(parts.begin(), parts.end(), 1, std::multiplies<>()), team.size());

  RankGrid grid;
  for (std::size_t a = 0; a < cuts.size(); ++a) {
    Cut& cut = cuts[a];
    const bool is_replicated = cut.kind == Cut::Kind::replicated;
    if (cut.kind == Cut::Kind::my_size) cut.sizes = gathered_sizes(team, listed, a, cut.size);
    Axis axis = cut.sizes.empty() ? Axis::even(extents[a], is_replicated ? 1 : parts[a])
                                  : axis_with_sizes(extents[a], cut.sizes);
    if (axis.parts > 1 && cut.kind == Cut::Kind::cyclic) {
      axis = {extents[a], parts[a], {}, std::clamp<std::int64_t>(extents[a], 1, cut.size)};
    } else if (axis.parts > 1) {
      axis.before = cut.before;
      axis.after = cut.after;
    }
    grid.axes.push_back(std::move(axis));
    if (is_replicated) grid.copies *= parts[a];
  }

  // The replicated axes become one, which comes first.
  grid.ranks.resize(listed.ranks.size());
  for (int place = 0; place < listed.places(); ++place) {
    int copy = 0, within = 0;
    for (std::size_t a = 0; a < cuts.size(); ++a) {
      int& index = cuts[a].kind == Cut::Kind::replicated ? copy : within;
      index = index * parts[a] + listed.part_at(place, a);
    }
    grid.ranks.data()[copy * (grid.places() / grid.copies) + within] = listed.rank_at(place);
  }
  return grid;
}

}  // namespace weft::detail
