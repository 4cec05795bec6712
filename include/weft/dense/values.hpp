#pragma once

#include <cstddef>
#include <cstdint>
#include <ostream>
#include <type_traits>
#include <utility>
#include <vector>

#include "weft/dense/array.hpp"

/// From an expression to its values.
namespace weft {

/// The expression as a container or, if it has no axes, as a number.
template <detail::Expression E>
[[nodiscard]] auto eval(E&& e) {
  if constexpr (detail::rank_of<E> == 0) {
    return std::forward<E>(e).value();
  } else {
    return detail::array_for<E>(std::forward<E>(e));
  }
}

/// All values, row by row. Waits for the backend.
template <detail::ArrayExpression E>
[[nodiscard]] std::vector<value_t<detail::array_for<E>>> to_host(E&& e) {
  using Value = value_t<detail::array_for<E>>;
  if constexpr (std::is_same_v<Value, bool>) {
    const auto bytes = to_host(cast<std::uint8_t>(std::forward<E>(e)));
    return std::vector<bool>(bytes.begin(), bytes.end());
  } else if constexpr (detail::role_of<E>() == detail::Role::container) {
    std::vector<Value> values(static_cast<std::size_t>(e.size()));
    detail::download(e.space().backend(), values.data(), e.local().data(), e.size());
    return values;
  } else {
    return to_host(eval(std::forward<E>(e)));
  }
}

/// Prints `[1, 2]`, or `[[1, 2],` and ` [3, 4]]` on a line each. A width applies to every entry.
template <detail::ArrayExpression E>
std::ostream& operator<<(std::ostream& out, E&& e) {
  const auto array = eval(std::forward<E>(e));
  const auto values = to_host(array);
  const auto width = out.width(0);
  const auto print_line = [&](std::int64_t first, std::int64_t count) {
    out << '[';
    for (std::int64_t k = 0; k < count; ++k) {
      out << (k > 0 ? ", " : "");
      out.width(width);
      out << +values[static_cast<std::size_t>(first + k)];
    }
    out << ']';
  };
  if constexpr (detail::rank_of<E> == 1) {
    print_line(0, array.size());
  } else {
    out << '[';
    for (std::int64_t i = 0; i < array.rows(); ++i) {
      out << (i > 0 ? ",\n " : "");
      print_line(i * array.cols(), array.cols());
    }
    out << ']';
  }
  return out;
}

}  // namespace weft
