// From a Map to the owner of each entry, for teams of any size and without MPI.

#include <doctest/doctest.h>

#include <cstdint>
#include <cstdlib>
#include <memory>
#include <random>
#include <span>
#include <vector>

#include "weft/dist/partition.hpp"

namespace {

using doctest::Contains;
using weft::Map;
using weft::detail::contents_of;
using weft::detail::Partition;
using Indices = std::vector<std::int64_t>;
using Owned = std::vector<Indices>;

/// Partitions need only know a rank's number.
struct SilentTeam final : weft::detail::Team {
  using Team::Team;
  void sum(std::span<double>) override { std::abort(); }
  void max(std::span<std::int64_t>) override { std::abort(); }
  void all_gather(const void*, void*, std::size_t) override { std::abort(); }
  void all_to_all(const std::int64_t*, std::int64_t*) override { std::abort(); }
  void start(std::span<const weft::detail::Message>) override { std::abort(); }
  void finish() override { std::abort(); }
  void check_open() const override {}
  void count_call() override { std::abort(); }
  void watch() override { std::abort(); }
  [[noreturn]] void abort(std::string_view) override { std::abort(); }
};

Partition::Pointer partition(const Map& map, const Indices& extents, int rank, int ranks) {
  const weft::detail::Placing placing{std::make_shared<SilentTeam>(rank, ranks), contents_of(map)};
  return Partition::make(std::make_shared<const weft::detail::Placing>(placing), extents);
}

Indices held_by(const Partition& mine, std::size_t axis = 0) {
  Indices held(mine.share(axis).held);
  for (std::size_t k = 0; k < held.size(); ++k) held[k] = mine.global_index(axis, static_cast<std::int64_t>(k));
  return held;
}

Owned held(const Map& map, std::int64_t extent, int ranks) {
  Owned by_rank(ranks);
  for (int rank = 0; rank < ranks; ++rank) by_rank[rank] = held_by(*partition(map, {extent}, rank, ranks));
  return by_rank;
}

TEST_CASE("maps: ten indices on four ranks") {
  CHECK(held(Map(), 10, 4) == Owned{{0, 1, 2}, {3, 4, 5}, {6, 7}, {8, 9}});
  CHECK(held(Map::cyclic(), 10, 4) == Owned{{0, 4, 8}, {1, 5, 9}, {2, 6}, {3, 7}});
  CHECK(held(Map::block_cyclic(2), 10, 4) == Owned{{0, 1, 8, 9}, {2, 3}, {4, 5}, {6, 7}});
  CHECK(held(Map::sizes({1, 0, 2}), 3, 4) == Owned{{0}, {}, {1, 2}, {}});
  CHECK(held(Map::replicated(2).on({3, 1}), 2, 4) == Owned{{}, {0, 1}, {}, {0, 1}});
  CHECK(held(Map::block().on({2, 0}), 3, 4) == Owned{{2}, {}, {0, 1}, {}});
}

TEST_CASE("maps: an overlap ends with the axis, and may span several parts") {
  CHECK(held(Map().with_overlap(0, 1), 6, 3) == Owned{{0, 1, 2}, {2, 3, 4}, {4, 5}});
  CHECK(held(Map().with_overlap(2, 0), 3, 4) == Owned{{0}, {0, 1}, {0, 1, 2}, {}});
}

TEST_CASE("maps: axes share the ranks that are left, and the last runs fastest") {
  const auto parts = [](const Map& map, int ranks) {
    const auto mine = partition(map, {9, 9, 9, 9}, 0, ranks);
    return std::vector{mine->axis(0).parts, mine->axis(1).parts, mine->axis(2).parts, mine->axis(3).parts};
  };
  const Map any = Map::block();
  CHECK(parts({any, any}, 12) == std::vector{4, 3, 1, 1});
  CHECK(parts({any, any, any, any}, 16) == std::vector{2, 2, 2, 2});
  CHECK(parts({any, Map::cyclic(2), Map::whole(), any}, 7) == std::vector{3, 2, 1, 1});
  const std::int64_t entry[] = {0, 8, 0, 0};
  CHECK(partition({any, any}, {9, 9, 9, 9}, 0, 12)->owner(entry) == 2);
}

TEST_CASE("maps: what cannot be meant is refused") {
  const auto place = [](const Map& map) { partition(map, {10}, 0, 4); };
  CHECK_THROWS_WITH_AS(place(Map::block(5)), Contains("needs at least 5 ranks, but has 4"), weft::Error);
  CHECK_THROWS_WITH_AS(place(Map::sizes({3, 4})), Contains("add up to 7, but the extent is 10"), weft::Error);
  CHECK_THROWS_WITH_AS(place(Map::sizes({-1, 11})), Contains("size -1"), weft::Error);
  CHECK_THROWS_WITH_AS(place(Map().on({0, 4})), Contains("lists rank 4, but there are 4"), weft::Error);
  CHECK_THROWS_WITH_AS(place(Map().on({1, 1})), Contains("rank 1 twice"), weft::Error);
  CHECK_THROWS_WITH_AS(place(Map::block(2).on({0, 1, 2})), Contains("2 places, but it lists 3"), weft::Error);
  CHECK_THROWS_WITH_AS(place({Map(), Map()}), Contains("2 axes, but the shape (10) has 1"), weft::Error);
  CHECK_THROWS_WITH_AS(place(Map::cyclic().with_overlap(1, 1)), Contains("cyclic"), weft::Error);
  CHECK_THROWS_WITH_AS(place(Map::block_cyclic(0)), Contains("at least 1"), weft::Error);
}

TEST_CASE("maps: the entries that must move between random slices are counted exactly") {
  std::mt19937 random(5);
  const auto below = [&](int limit) { return static_cast<int>(random() % static_cast<unsigned>(limit)); };
  constexpr int ranks = 6;
  for (int trial = 0; trial < 300; ++trial) {
    CAPTURE(trial);
    const int length = 1 + below(200);
    std::vector<Partition::Pointer> sides[2];
    for (auto& side : sides) {
      const int parts = 1 + below(ranks), first = below(30);
      const Map maps[] = {Map::block(parts), Map::block_cyclic(1 + below(7), parts), Map::replicated(parts)};
      const Map& map = maps[below(3)];
      for (int rank = 0; rank < ranks; ++rank) {
        side.push_back(partition(map, {length + 30}, rank, ranks)->sliced(first, first + length));
      }
    }
    std::int64_t expected = 0;
    for (int rank = 0; rank < ranks; ++rank) {
      for (const std::int64_t i : held_by(*sides[1][rank])) expected += !sides[0][rank]->local_index(0, i);
    }
    REQUIRE(sides[0][below(ranks)]->entries_to_reach(*sides[1][0]) == expected);
  }
}

TEST_CASE("maps: indices beyond 2^32") {
  constexpr std::int64_t extent = std::int64_t{3} << 40;
  const auto mine = partition(Map::block_cyclic(1000), {extent}, 2, 3);
  CHECK(mine->global_index(0, 5000000000) == 15000002000);
  CHECK(mine->local_index(0, 15000002001) == 5000000001);
  CHECK(partition(Map(), {extent}, 0, 3)->entries_to_reach(*partition(Map::cyclic(), {extent}, 0, 3)) <
        extent / 3 * 2 + 3);
}

}  // namespace
