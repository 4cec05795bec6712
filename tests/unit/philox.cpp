// The generator behind `uniform`, `normal` and `random`.

#include <doctest/doctest.h>

#include <array>
#include <cstdint>
#include <weft/core/philox.hpp>

namespace {

using Words = std::array<std::uint32_t, 4>;

std::uint64_t joined(std::uint32_t low, std::uint32_t high) { return std::uint64_t{high} << 32 | low; }

void check_answer(const Words& counter, const std::array<std::uint32_t, 2>& key, const Words& answer) {
  const auto bits =
      weft::detail::philox(joined(key[0], key[1]), joined(counter[0], counter[1]), joined(counter[2], counter[3]));
  CHECK(bits.first == joined(answer[0], answer[1]));
  CHECK(bits.second == joined(answer[2], answer[3]));
}

}  // namespace

TEST_CASE("philox: the known answers of Philox4x32-10, from Random123") {
  check_answer({0, 0, 0, 0}, {0, 0}, {0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8});
  check_answer({~0U, ~0U, ~0U, ~0U}, {~0U, ~0U}, {0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd});
  check_answer({0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344}, {0xa4093822, 0x299f31d0},
               {0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1});
}

TEST_CASE("philox: a fraction never rounds to 1") {
  CHECK(weft::detail::unit_fraction<double>(0) == 0);
  CHECK(weft::detail::unit_fraction<double>(UINT64_MAX) == 1 - 0x1p-53);
  CHECK(weft::detail::unit_fraction<float>(UINT64_MAX) == 1 - 0x1p-24F);
}
