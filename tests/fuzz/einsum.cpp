// An einsum equation, and then shapes for its operands. Those follow a line feed, one byte for each choice.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <sstream>
#include <string_view>
#include <vector>

#include "target.hpp"
#include "weft/tensor/network.hpp"

namespace {

using fuzz::require;
using Shape = std::vector<std::int64_t>;

/// Without `choices` the shapes fit the equation, since random ones seldom would.
std::vector<Shape> shapes_for(const weft::detail::Notation& notation, std::string_view choices) {
  const auto choose = [&]() -> std::size_t {
    if (choices.empty()) return 0;
    const auto choice = static_cast<unsigned char>(choices.front());
    choices.remove_prefix(1);
    return choice;
  };
  constexpr std::int64_t extents[] = {2, 1, 0, 3, std::int64_t{1} << 32, INT64_MAX};
  std::vector<Shape> shapes;
  for (const weft::detail::Subscripts& term : notation.operands) {
    Shape& shape = shapes.emplace_back(std::max<std::size_t>((term.labels.size() + choose()) % 70, 1), 1);
    if (term.labels.empty() && !term.has_ellipsis()) continue;
    for (std::int64_t& extent : shape) extent = extents[choose() % std::size(extents)];
  }
  return shapes;
}

void check_network(const weft::detail::Network& network, const std::vector<Shape>& shapes) {
  std::vector<bool> is_in_an_operand(network.extents.size());
  for (std::size_t k = 0; k < shapes.size(); ++k) {
    Shape labelled;
    for (const int label : network.operands.at(k)) {
      labelled.push_back(network.extents.at(label));
      is_in_an_operand[label] = true;
    }
    require(labelled == shapes[k], "each axis has a label with its extent");
  }
  for (const int label : network.result) {
    require(std::ranges::count(network.result, label) == 1, "the result repeats no label");
    require(is_in_an_operand.at(label) || network.extents[label] == 1, "the result has only labels of the operands");
  }
}

}  // namespace

void fuzz::try_input(std::string_view input) {
  const std::string_view text = input.substr(0, input.find('\n'));
  std::optional<weft::EinsumEquation> equation;
  if (!refusal_of([&] { equation.emplace(text); }).empty()) return;
  require(weft::EinsumEquation((std::ostringstream() << *equation).str()) == *equation, "an equation reads back");

  const auto shapes =
      shapes_for(weft::detail::notation_of(*equation), input.substr(std::min(text.size() + 1, input.size())));
  const std::vector<std::span<const std::int64_t>> spans(shapes.begin(), shapes.end());
  refusal_of([&] { check_network(weft::detail::network_of(*equation, spans), shapes); });
}
