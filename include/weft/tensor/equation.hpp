#pragma once

#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <initializer_list>
#include <memory>
#include <optional>
#include <ostream>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "weft/tensor/notation.hpp"

namespace weft {

class EinsumEquation;

namespace detail {

inline std::shared_ptr<const Notation> checked_notation(Notation notation) {
  check_labels(notation);
  return std::make_shared<const Notation>(std::move(notation));
}

/// Remembers this thread's latest texts, so that an einsum in a loop is parsed once and then allocates nothing.
WEFT_NOINLINE inline std::shared_ptr<const Notation> notation_from(std::string_view text) {
  struct Parsed {
    std::string text;
    std::shared_ptr<const Notation> notation;
  };
  thread_local std::array<Parsed, 48> latest_first;
  auto found = std::ranges::find_if(latest_first, [&](const Parsed& old) { return old.notation && old.text == text; });
  if (found == latest_first.end()) {
    auto notation = checked_notation(parse_notation(text));  // first, so that an overlong text is not copied
    *--found = Parsed{std::string(text), std::move(notation)};
  }
  std::rotate(latest_first.begin(), found, found + 1);
  return latest_first.front().notation;
}

WEFT_NOINLINE inline std::shared_ptr<const Notation> notation_from(std::vector<std::vector<int>> operands,
                                                                   std::optional<std::vector<int>> result) {
  Notation notation;
  for (std::vector<int>& labels : operands) notation.operands.push_back({std::move(labels)});
  notation.result = result ? Subscripts{std::move(*result)} : implicit_result(notation.operands);
  return checked_notation(std::move(notation));
}

inline const Notation& notation_of(const EinsumEquation& equation);

}  // namespace detail

/// The labels of the axes of a contraction's operands and of its result. It never changes, and copies share it.
class EinsumEquation {
 public:
  /// In NumPy's notation, as in "abk,kc->acb".
  template <std::convertible_to<std::string_view> Text>
  EinsumEquation(const Text& text) {
    if constexpr (std::is_pointer_v<Text>) {
      if (text == nullptr) detail::fail({"einsum: the equation is a null pointer"});
    }
    notation_ = detail::notation_from(text);
  }

  /// Any integers serve as labels.
  EinsumEquation(std::vector<std::vector<int>> operands, std::vector<int> result)
      : notation_(detail::notation_from(std::move(operands), std::move(result))) {}

  /// The result has the labels that occur once, ascending.
  explicit EinsumEquation(std::vector<std::vector<int>> operands)
      : notation_(detail::notation_from(std::move(operands), std::nullopt)) {}

  /// The same. Without this, `EinsumEquation({{0}, {1}})` could also mean a copy of operands and a result in braces.
  template <std::size_t Count>
  explicit EinsumEquation(const std::initializer_list<int> (&operands)[Count])
      : EinsumEquation(std::vector<std::vector<int>>(operands, operands + Count)) {}

  // There is no move, which would leave an equation without labels.
  EinsumEquation(const EinsumEquation&) = default;
  EinsumEquation& operator=(const EinsumEquation&) = default;

  friend bool operator==(const EinsumEquation& left, const EinsumEquation& right) {
    return left.notation_ == right.notation_ || *left.notation_ == *right.notation_;
  }
  friend std::ostream& operator<<(std::ostream& out, const EinsumEquation& equation) {
    return out << equation.notation_->text();
  }

 private:
  friend const detail::Notation& detail::notation_of(const EinsumEquation& equation);

  std::shared_ptr<const detail::Notation> notation_;
};

inline const detail::Notation& detail::notation_of(const EinsumEquation& equation) { return *equation.notation_; }

}  // namespace weft
