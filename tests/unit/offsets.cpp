// From positions to strided memory, at sizes that no test array has.

#include "weft/core/offsets.hpp"

#include <doctest/doctest.h>

#include <cstdint>
#include <limits>
#include <numeric>
#include <random>
#include <vector>

#include "weft/backend/serial/serial.hpp"
#include "weft/dist/box.hpp"

namespace {

using namespace weft::detail;

TEST_CASE("a Divisor divides numbers of any size exactly") {
  constexpr std::int64_t most = std::numeric_limits<std::int64_t>::max();
  std::mt19937_64 bits(1);
  int wrong = 0;
  for (int trial = 0; trial < 20000; ++trial) {
    const std::int64_t by =
        trial < 63 ? std::int64_t{1} << trial : 1 + static_cast<std::int64_t>(bits() >> (2 + trial % 62));
    const auto any = static_cast<std::int64_t>(bits() >> 1);
    for (const std::int64_t i : {std::int64_t{0}, by - 1, by, any, any / by * by, most / by * by - 1, most}) {
      wrong += i / Divisor::of(by) != i / by;
    }
  }
  CHECK(wrong == 0);
}

TEST_CASE("offsets reach past 2^32 entries") {
  const std::int64_t extents[] = {70001, 1, 3, 90001}, strides[] = {2, 5, 0, 140002};
  const auto offsets = Offsets<4>::of(4, extents, strides);
  for (const std::int64_t first : {0, 1, 70000}) {
    for (const std::int64_t last : {0, 1, 90000})
      CHECK(offsets((first * 3 + 2) * 90001 + last) == 2 * first + 140002 * last);
  }
}

TEST_CASE("a box may have more axes than one kernel takes") {
  constexpr int axes = CopyRuns::room + 2;
  Box reversed;
  reversed.axes = axes;
  reversed.count = 1 << axes;
  for (int a = 0; a < axes; ++a) {
    reversed.counts[a] = 2;
    reversed.walks[a] = {1 << a, nullptr};
  }
  std::vector<int> from(1 << axes), to(1 << axes), expected(1 << axes);
  std::iota(from.begin(), from.end(), 0);
  for (int i = 1; i < 1 << axes; ++i) expected[i] = expected[i / 2] / 2 + ((i % 2) << (axes - 1));
  // Only a copy without a stop word goes in tiles.
  const std::int32_t going = 0;
  for (const std::int32_t* const stop : {&going, static_cast<const std::int32_t*>(nullptr)}) {
    to.assign(to.size(), -1);
    copy_box(weft::Serial{}, Memory::at(from.data()), reversed, Memory::at(to.data()), reversed.packed(),
             Width::of<int>(), stop);
    CHECK(to == expected);
  }
}

}  // namespace
