// Tensor contractions in complex, narrow, mixed and integer types.

#include <doctest/doctest.h>

#include <complex>
#include <cstdint>

#include "support/networks.hpp"

namespace {

using test::Numbers;
using test::numbers_in;
using test::PlainNetwork;

/// Whole, and within half of what that takes. The sums are exact, so the result is rounded once or not at all.
template <class P, class Out = P>
void check_rounded_once(int trials, double scale = 1) {
  using Planned = weft::EinsumPlan<P, test::B, test::D>;
  constexpr bool is_complex = weft::detail::Complex<weft::detail::storage_t<P>>;
  test::Draw draw(7);
  for (int trial = 0; trial < test::repeats(trials); ++trial) {
    CAPTURE(trial);
    PlainNetwork network = trial % 4 == 0 ? test::network({"cad", "dbc"}, "ba", {19, 32, 9, 16})
                                          : test::random_network(draw, 1 + draw.below(3));
    for (Numbers& values : network.fill(draw, is_complex).values) {
      for (test::Complex& value : values) value *= scale;
    }
    const auto operands = test::tensors_of<P>(network, draw);
    const test::Sizes shape = network.shape(network.result);
    const Numbers ones(network.size(network.result), 1);
    const Numbers expected = numbers_in(test::tensor_of<Out>(shape, network.contracted(1, 1, ones)));
    const weft::Map map = test::any_map(draw, shape);
    for (weft::EinsumOptions options; true;) {
      auto result = test::tensor_of<Out>(shape, ones, map);
      const Planned plan(network.equation(), test::spaces_of(operands), result.space(), options);
      CHECK(numbers_in(result += plan(operands)) == expected);
      if (plan.slices() > 1 || plan.workspace() < 8192) break;
      options.workspace = plan.workspace() / 2;
    }
  }
}

}  // namespace

TEST_CASE("einsum: conjugated operands, and real ones among complex" * test::many_exchanges()) {
  using Complex = std::complex<double>;
  test::Draw draw(8);
  for (int trial = 0; trial < test::repeats(60); ++trial) {
    CAPTURE(trial);
    const char* const orders[] = {"ac", "ca", "bc", "cb", "ab", "ba"};
    PlainNetwork network = trial >= 16 ? test::random_network(draw, 2)
                                       : test::network({orders[trial % 2], orders[2 + trial / 2 % 2]},
                                                       orders[4 + trial / 4 % 2], {trial < 8 ? 20 : 1, 17, 40});
    const auto operands = test::tensors_of<Complex>(network.fill(draw, true), draw);
    const auto conjugate = [&](int k) {
      for (Complex& value : network.values[k]) value = std::conj(value);
    };
    const Complex alpha(0.5, 2), beta(0, -1);
    const Numbers before = network.drawn(draw, network.result, true);
    auto result = test::tensor_of<Complex>(network.shape(network.result), before);
    conjugate(0);
    result = alpha * weft::einsum(network.equation(), conj(operands[0]), operands[1]) + beta * result;
    CHECK(numbers_in(result) == network.contracted(alpha, beta, before));
    conjugate(1);
    result = weft::einsum(network.equation(), conj(operands[0]), conj(operands[1]));
    CHECK(numbers_in(result) == network.contracted());

    for (Complex& value : network.values[0]) value = value.real();
    const test::Ten real = test::tensor_of(network.shape(network.operands[0]), network.values[0]);
    result = weft::einsum(network.equation(), real, conj(operands[1]));
    CHECK(numbers_in(result) == network.contracted());
  }
}

TEST_CASE("einsum: narrow types sum in float and round once, also in slices" * test::many_exchanges()) {
  check_rounded_once<weft::float16>(24);
}

TEST_CASE("einsum: bytes are summed exactly, in 32 bits" * test::many_exchanges()) {
  check_rounded_once<std::int8_t, std::int32_t>(12, 8);
}

#ifdef WEFT_TEST_FULL
TEST_CASE("einsum: further types" * test::many_exchanges()) {
  check_rounded_once<float>(24);
  check_rounded_once<std::complex<float>>(24);
  check_rounded_once<weft::Precision<float, weft::tf32>>(24);
  check_rounded_once<weft::Precision<float, double>>(24);
  check_rounded_once<weft::bfloat16>(24);
  check_rounded_once<weft::float8_e4m3, float>(24);
  check_rounded_once<weft::complex<weft::float16>>(24);
  check_rounded_once<std::int32_t>(24, 8);
}
#endif
