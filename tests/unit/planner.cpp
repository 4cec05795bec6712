// Both halves of the planner, on descriptions of steps: no kernel runs here.

#include <doctest/doctest.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <set>
#include <span>
#include <type_traits>
#include <vector>

#include "weft/plan/passes.hpp"
#include "weft/plan/splits.hpp"

namespace {

using namespace weft::detail;

constexpr StepTraits store{StepKind::store, {}};
constexpr StepTraits scaled_store{StepKind::store, {.reads_scalar = true}};
constexpr StepTraits gathering_store{StepKind::store, {.gathers = true}};
constexpr StepTraits reduction{StepKind::reduce, {}};
constexpr StepTraits scaled_reduction{StepKind::reduce, {.reads_scalar = true}};
constexpr StepTraits gathering_reduction{StepKind::reduce, {.gathers = true}};
constexpr StepTraits scalar{StepKind::scalar, {.reads_scalar = true}};
constexpr StepTraits call{StepKind::call, {}};

using Sizes = std::vector<std::size_t>;

/// The number of steps in each pass, planned at compile time.
template <StepTraits... Steps>
Sizes pass_sizes() {
  constexpr auto passes = plan_passes(std::array<StepTraits, sizeof...(Steps)>{Steps...});
  Sizes sizes(passes.count);
  for (std::size_t p = 0; p < passes.count; ++p) sizes[p] = passes.first[p + 1] - passes.first[p];
  return sizes;
}

static_assert(std::is_trivially_copyable_v<Tuple<StoreStep<float, Load<double, float>>, ScalarStep<int, Position>>>,
              "a pass is a kernel argument");

TEST_CASE("aligned steps share a pass") {
  CHECK(pass_sizes<>().empty());
  CHECK(pass_sizes<store, scaled_store, reduction, store, reduction>() == Sizes{5});
}

TEST_CASE("a gather waits for the arrays that its pass has written") {
  CHECK(pass_sizes<store, gathering_store>() == Sizes{1, 1});
  CHECK(pass_sizes<store, gathering_reduction, gathering_store>() == Sizes{1, 2});
  CHECK(pass_sizes<reduction, scalar, gathering_store, store>() == Sizes{4});
}

TEST_CASE("a loop waits for the scalars that its pass has written, but the epilogue does not") {
  CHECK(pass_sizes<reduction, scaled_store>() == Sizes{1, 1});
  CHECK(pass_sizes<scalar, scaled_reduction>() == Sizes{1, 1});
  CHECK(pass_sizes<scaled_store, reduction, scalar, scalar, store>() == Sizes{5});
}

TEST_CASE("a call is a pass of its own") { CHECK(pass_sizes<store, call, call, scalar, store>() == Sizes{1, 1, 1, 2}); }

TEST_CASE("the steps of a CG iteration are three passes") {
  CHECK(pass_sizes<gathering_store, reduction, scaled_store, reduction, scaled_store, scaled_store, scalar>() ==
        Sizes{2, 2, 3});
}

bool share_a_byte(const Region& a, const Region& b) {
  std::set<std::int64_t> bytes;
  for (std::int64_t k = 0; k < a.bytes(); ++k) bytes.insert(a.address + k / a.width * a.step + k % a.width);
  for (std::int64_t k = 0; k < b.bytes(); ++k) {
    if (bytes.contains(b.address + k / b.width * b.step + k % b.width)) return true;
  }
  return false;
}

TEST_CASE("overlap never misses a shared byte, and is exact for equal steps") {
  std::vector<Region> regions;
  for (std::int64_t address = 100; address < 110; ++address) {
    for (const std::int64_t count : {0, 2, 3}) {
      for (const std::int64_t step : {2, 4, 6}) {
        for (const std::int64_t width : {1, 2}) regions.push_back({address, count, step, width});
      }
    }
  }
  int missed = 0, invented = 0;
  for (const Region& a : regions) {
    for (const Region& b : regions) {
      missed += share_a_byte(a, b) && !overlap(a, b);
      invented += a.step == b.step && !share_a_byte(a, b) && overlap(a, b);
    }
  }
  CHECK(missed == 0);
  CHECK(invented == 0);
}

TEST_CASE("a launch ends before a step that clashes with any of its steps") {
  const double memory[40] = {};
  const Region x = Region::of(memory, 8), shifted_x = Region::of(memory + 1, 8);
  const Region y = Region::of(memory + 10, 8), z = Region::of(memory + 20, 8);
  const Read aligned[] = {{x, false}}, gathered[] = {{x, true}};
  const auto writes = [](const Region& target, std::span<const Read> reads = {}) {
    return Footprint{StepKind::store, target.count, 0, target, reads};
  };
  const auto end_of_launch = [](const std::vector<Footprint>& steps) { return next_launch(steps, 0).last; };

  CHECK(end_of_launch({writes(y, aligned), writes(z), writes(x)}) == 3);
  CHECK(end_of_launch({writes(y, gathered), writes(z), writes(x)}) == 2);
  CHECK(end_of_launch({writes(y, aligned), writes(z), writes(shifted_x)}) == 2);
  CHECK(end_of_launch({writes(shifted_x), Footprint{}, writes(y, aligned)}) == 2);
  CHECK(end_of_launch({writes(y), writes(Region::of(memory + 30, 7))}) == 1);

  SUBCASE("a step that clashes with itself runs alone") {
    CHECK(needs_temporary(writes(x, gathered)));
    CHECK(needs_temporary(writes(shifted_x, aligned)));
    CHECK_FALSE(needs_temporary(writes(x, aligned)));
    CHECK(end_of_launch({writes(x, gathered), writes(z)}) == 1);
    CHECK(end_of_launch({Footprint{}, writes(x, gathered)}) == 1);
  }
}

}  // namespace
