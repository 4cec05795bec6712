// Tensor contractions: their values on any maps, their plans, budgets and messages.

#include <doctest/doctest.h>

#include <limits>
#include <sstream>
#include <string>

#include "support/networks.hpp"

namespace {

using test::Numbers;
using test::numbers_in;
using test::PlainNetwork;
using test::Ten;
using weft::einsum;
using weft::Map;
using Planned = weft::EinsumPlan<double, test::B, test::D>;

std::string text_of(const Planned& plan) {
  std::ostringstream text;
  text << plan;
  return text.str();
}

std::vector<Ten> tensors_of(const PlainNetwork& network, const std::vector<Map>& maps) {
  std::vector<Ten> tensors;
  for (std::size_t k = 0; k < maps.size(); ++k) {
    tensors.push_back(test::tensor_of(network.shape(network.operands[k]), network.values[k], maps[k]));
  }
  return tensors;
}

Ten zeros_for(const PlainNetwork& network, const Map& map) {
  return Ten(weft::Extents<weft::dynamic>(network.shape(network.result)), test::B{}, map);
}

/// The bytes that a refusal asks for.
std::int64_t least_workspace(const PlainNetwork& network, const std::vector<Ten>& operands, const Ten& result) {
  try {
    return Planned(network.equation(), test::spaces_of(operands), result.space(), {.workspace = 0}).workspace();
  } catch (const weft::Error& error) {
    const std::string message = error.what(), start = "einsum: the smallest slice needs a workspace of ";
    REQUIRE(message.starts_with(start));
    return std::stoll(message.substr(start.size()));
  }
}

/// Checks the values, and that a second run keeps to what the plan says.
Planned check_plan(const PlainNetwork& network, const std::vector<Ten>& operands, Ten& result,
                   const weft::EinsumOptions& options = {}) {
  Planned plan(network.equation(), test::spaces_of(operands), result.space(), options);
  CAPTURE(text_of(plan));
  const Numbers before = numbers_in(result);
  const bool has_terms = std::count(network.extents.begin(), network.extents.end(), 0) == 0;
  result = 2.0 * plan(operands) + 0.5 * result;
  const auto cost = test::cost_of([&] {
    test::with_memory(has_terms ? plan.workspace() : 1 << 20, [&] { result = 2.0 * plan(operands) + 0.5 * result; });
  });
  CHECK(numbers_in(result) == network.contracted(3, 0.25, before));
  CHECK(plan.workspace() <= options.workspace);
  CHECK(cost.allocations + cost.waits == 0);
  CHECK(test::total(cost.bytes_received) <= plan.communication());
  if (plan.slices() == 1) CHECK(test::total(cost.bytes_received) == plan.communication());
  return plan;
}

}  // namespace

TEST_CASE("einsum: random equations, extents, maps and budgets") {
  test::Draw draw(1);
  for (int trial = 0; trial < std::max(test::repeats(200), 20); ++trial) {
    CAPTURE(trial);
    const PlainNetwork network = test::random_network(draw, 1 + draw.below(2 + draw.below(4))).fill(draw);
    CAPTURE(network.equation());
    const std::vector<Ten> operands = test::tensors_of(network, draw);
    CHECK(numbers_in(Ten(weft::einsum(network.equation(), operands))) == network.contracted());

    const test::Sizes shape = network.shape(network.result);
    Ten result = test::tensor_of(shape, network.drawn(draw, network.result), test::any_map(draw, shape));
    const std::int64_t whole = check_plan(network, operands, result).workspace();
    if (trial % 4 != 0 || whole == 0) continue;
    // The smallest slices are so many that only a small network gets them.
    const std::int64_t least = least_workspace(network, operands, result);
    const bool is_small =
        std::accumulate(network.extents.begin(), network.extents.end(), 1.0, std::multiplies<>()) < 100;
    check_plan(network, operands, result, {.workspace = std::max(least, is_small ? 0 : whole / 2)});
  }
}

TEST_CASE("einsum: matrix products in any order of modes, whole and in slices" * test::many_exchanges()) {
  test::Draw draw(2);
  for (int trial = 0; trial < test::repeats(16); ++trial) {
    CAPTURE(trial);
    PlainNetwork network = test::network({"abefg", "cdefg"}, "abcdg", {3, 9, 2, 11, 5, 8, 1 + draw.below(3)});
    for (test::Labels* const labels : {&network.operands[0], &network.operands[1], &network.result}) {
      std::rotate(labels->begin(), labels->begin() + draw.below(5), labels->end());
      if (draw.below(2) == 0) std::swap((*labels)[draw.below(5)], (*labels)[draw.below(5)]);
    }
    const std::vector<Ten> operands = test::tensors_of(network.fill(draw), draw);
    Ten result = zeros_for(network, test::any_map(draw, network.shape(network.result)));
    const std::int64_t whole = check_plan(network, operands, result).workspace();
    check_plan(network, operands, result, {.workspace = std::max<std::int64_t>(whole / 2, 4096)});
  }
}

TEST_CASE("einsum: strides that allow a batched product cost one pass and no copy") {
  test::Draw draw(3);
  const PlainNetwork network = test::network({"abd", "dc"}, "acb", {10, 48, 20, 40}).fill(draw);
  const auto operands = tensors_of(network, {Map(), Map::replicated()});
  const weft::Array<double, 3, test::B, test::D> A = operands[0];
  const test::Mat<> B = operands[1], Bt = transpose(B);
  Ten C = zeros_for(network, Map());
  const auto cost = test::cost_of([&] { C = 2.0 * einsum("abk,kc->acb", A, transpose(Bt)) + 0.5 * C; });
  CHECK(numbers_in(C) == network.contracted(2));
  CHECK(cost.passes == 1);
  CHECK(cost.exchanges + cost.collectives + cost.waits == 0);
  CHECK(explain(into(C) = einsum("abk,kc->acb", A, B)).passes == 1);

  const Planned plan("abk,kc->acb", {A.space(), B.space()});
  CHECK(plan.flops() == 2.0 * 10 * 48 * 20 * 40);
  CHECK(plan.range() == C.space());
  if (!test::on_device) CHECK(plan.workspace() == 0);
  CHECK(text_of(plan).find("multiplies kc by abk into acb as matrices, rows c, columns b, depth k, batch a") !=
        std::string::npos);
  CHECK(numbers_in(Ten(plan(A, B))) == network.contracted());
  CHECK(numbers_in(Ten(plan(A, transpose(Bt)))) == network.contracted());
  CHECK_THROWS_WITH_AS(C = plan(A, Bt), "einsum: operand 1 has the shape (20 x 40), but the plan is for (40 x 20)",
                       weft::Error);

  C = std::numeric_limits<double>::quiet_NaN();
  CHECK(numbers_in(C = plan(A, B)) == network.contracted());
}

TEST_CASE("einsum: within formulas, with Scalars, on views and onto its own operands") {
  const test::Mat<> M{{1, 2, 3}, {4, 5, 6}, {7, 8, 10}};
  test::Vec<> x{1, 0, -1};
  CHECK(double(sum(einsum("ii", M))) == 16);
  CHECK(numbers_in(test::Vec<>(einsum("ii->i", M + M) + 1.0)) == Numbers{3, 11, 21});
  CHECK(numbers_in(Ten(einsum("i,j", M.col(2), weft::ones(2)))) == Numbers{3, 3, 6, 6, 10, 10});
  CHECK(numbers_in(Ten(einsum("ij,kj->ki", M.slice(0, 3, 2), M.slice(1, 2)))) == Numbers{32, 128});
  CHECK(numbers_in(Ten(einsum("...j,...j", M, x))) == Numbers{-2, -2, -3});

  const weft::Scalar<double, test::B> two = 2.0;
  CHECK(test::cost_of([&] { x = two * einsum("ij,j", M, x) - x; }).waits == 0);
  CHECK(numbers_in(x) == Numbers{-5, -4, -5});
  test::Mat<> N = M;
  N.col(1) = einsum("ij,j", M, x);
  CHECK(numbers_in(N) == Numbers{1, -28, 3, 4, -70, 6, 7, -117, 10});
  CHECK(numbers_in(N = einsum("ij->ji", N)) == Numbers{1, 4, 7, -28, -70, -117, 3, 6, 10});
}

TEST_CASE("einsum: a path of one's own, and intermediates in slices") {
  test::Draw draw(4);
  const PlainNetwork network = test::network({"ab", "bc", "cd"}, "ad", {90, 3, 100, 2}).fill(draw);
  const auto operands = tensors_of(network, {Map(), Map::replicated(), Map::replicated()});
  Ten result = zeros_for(network, Map());
  const Planned best = check_plan(network, operands, result);
  CHECK(best.path() == weft::EinsumPath{{1, 2}, {0, 1}});
  CHECK(best.flops() == 2 * (3 * 100 * 2 + 90 * 3 * 2));
  CHECK(best.communication() == 0);

  const Planned own = check_plan(network, operands, result, {.workspace = 4096, .path = {{0, 1}, {0, 1}}});
  CHECK(own.flops() == 2 * (90 * 3 * 100 + 90 * 100 * 2));
  CHECK(own.slices() > 1);
  CHECK(own.communication() == 0);
}

TEST_CASE("einsum: an intermediate gets the order in which the next step reads it") {
  const auto space = [](const test::Sizes& shape) {
    return Planned::space_type(weft::Extents<weft::dynamic>(shape), test::B{}, Map::replicated());
  };
  const Planned plan("akb,kcd,bde->ace", {space({64, 500, 8}), space({500, 4000, 8}), space({8, 8, 64})},
                     {.path = {{0, 1}, {0, 1}}});
  CAPTURE(text_of(plan));
  CHECK(plan.workspace() < 1.9 * (64 * 8 * 4000 * 8) * sizeof(double));
}

TEST_CASE("einsum: the fewest bytes move, and none if the maps allow") {
  test::Draw draw(5);
  const int others = test::ranks() - 1, n = 60;
  const Map by_columns{Map::whole(), Map::block()}, all = Map::replicated();
  const auto bytes_for = [&](PlainNetwork network, const std::vector<Map>& maps, const Map& of_result) {
    Ten result = zeros_for(network, of_result);
    network.fill(draw);
    return check_plan(network, tensors_of(network, maps), result).communication();
  };
  const auto product = [](int rows, int depth, int cols) {
    return test::network({"ab", "bc"}, "ac", {rows, depth, cols});
  };
  CHECK(bytes_for(product(n, n, 3), {all, by_columns}, by_columns) == 0);
  CHECK(bytes_for(product(n, n, 3), {Map::cyclic(), all}, Map::cyclic()) == 0);
  CHECK(bytes_for(product(n, n, 3), {Map(), Map()}, Map()) == others * n * 3 * 8);
  // Only partial sums: to their owners, or to all by way of those.
  CHECK(bytes_for(product(n, 5 * n, 2), {by_columns, Map()}, Map()) == others * n * 2 * 8);
  CHECK(bytes_for(product(n, 5 * n, 2), {by_columns, Map()}, all) == 2 * others * n * 2 * 8);
  CHECK(bytes_for(test::network({"aa"}, "", {n}), {Map{Map::block(), Map::block()}}, Map()) <= others * 8);
  CHECK(bytes_for(test::network({"ab"}, "ba", {n, n}), {Map()}, by_columns) == 0);
  if (test::ranks() != 4) return;
  // Each factor is cut along its own label, and the grid of the work is that of both together.
  const PlainNetwork network = product(n, 7, n).fill(draw);
  const auto operands =
      tensors_of(network, {Map{Map::block(2), Map::replicated(2)}, Map{Map::replicated(2), Map::block(2)}});
  Ten result;
  CHECK(test::cost_of([&] { result = einsum("ab,bc->ac", operands[0], operands[1]); }).exchanges == 0);
  CHECK(result.space().local_size() == n * n / 4);
}

TEST_CASE("einsum: slabs move to blocks with their modes exchanged") {
  const int rows = 4 * test::ranks() + 1, cols = 9;
  PlainNetwork network = test::network({"ab"}, "ba", {rows, cols});
  network.values = {Numbers(rows * cols)};
  for (int x = 0; x < rows; ++x) {
    for (int y = 0; y < cols; ++y) network.values[0][x * cols + y] = 3 * (x + rows * y) + 1;
  }
  Ten result = zeros_for(network, Map{Map::block_cyclic(2), Map::block_cyclic(2)});
  result = einsum("xy->yx", tensors_of(network, {Map{Map::block(), Map::block()}}));
  const Numbers moved = numbers_in(result);
  for (int k = 0; k < rows * cols; ++k) REQUIRE(moved[k] == 3.0 * k + 1);
}

TEST_CASE("einsum: 64 modes, with integer labels") {
  test::Draw draw(6);
  PlainNetwork network{{{}, {}}, {}, test::Sizes(70, 1)};
  for (int label = 0; label < 70; ++label) {
    if (label % 6 == 0) network.extents[label] = 2;
    if (label < 64) network.operands[0].push_back(label * 37 % 64);
    if (label >= 50) network.operands[1].push_back(label);
    if (label < 50 || label >= 64) network.result.insert(network.result.begin(), label);
  }
  const auto operands = tensors_of(network.fill(draw), {Map(), Map::cyclic()});
  Ten result = zeros_for(network, Map());
  check_plan(network, operands, result);
}

TEST_CASE("einsum: errors name their cause on all ranks, and change nothing") {
  const test::Mat<> A(2, 3), B(4, 2);
  test::Mat<> C{{1, 2}, {3, 4}};
  CHECK_THROWS_WITH_AS(C = einsum("ik,kj", A, B),
                       doctest::Contains("the label k has the extent 3 at axis 1 of operand 0 (2 x 3), but 4"),
                       weft::Error);
  CHECK_THROWS_WITH_AS(C = einsum("ki,kj", A, A), "shapes do not match in an assignment: (2 x 2) and (3 x 3)",
                       weft::Error);
  CHECK_THROWS_WITH_AS(C = einsum("ij-ji", C), doctest::Contains("ij-ji"), weft::Error);
  CHECK_THROWS_WITH_AS(einsum("ij", std::vector<Ten>()), "einsum: the list of operands is empty", weft::Error);
  CHECK_THROWS_WITH_AS(Planned("ij,jk", {C.space(), C.space()}, A.space()), doctest::Contains("(2 x 3) and (2 x 2)"),
                       weft::Error);
  CHECK_THROWS_WITH_AS(Planned("ij", {C.space()}, {.workspace = -1}), "einsum: the workspace cannot be -1 bytes",
                       weft::Error);

  const Planned tight("ij->ij", {C.space()}, C.space(), {.workspace = 0});
  CHECK_THROWS_WITH_AS(C = tight(C), doctest::Contains("the result overlaps an operand"), weft::Error);
  CHECK(weft::to_host(C) == test::Values{1, 2, 3, 4});
  if (test::is_alone()) return;
  CHECK_THROWS_WITH_AS(Planned(test::rank() == 0 ? "ij->ij" : "ij->ji", {C.space()}),
                       doctest::Contains("the ranks differ"), weft::Error);
}
