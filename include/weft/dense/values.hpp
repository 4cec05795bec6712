#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <ostream>
#include <span>
#include <string>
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

namespace detail {

template <class E>
std::vector<value_t<array_for<E>>> values_on(int root, E&& e) {
  using Value = value_t<array_for<E>>;
  if constexpr (std::is_same_v<Value, bool>) {
    const auto bytes = values_on(root, cast<std::uint8_t>(std::forward<E>(e)));
    return std::vector<bool>(bytes.begin(), bytes.end());
  } else if constexpr (role_of<E>() == Role::container) {
    if (root >= 0) check_root(root, e.space().distribution().size());
    std::vector<Value> values;
    collect(e.space(), Access::data(e), root, [&](std::int64_t count) {
      values.resize(static_cast<std::size_t>(count));
      return values.data();
    });
    return values;
  } else {
    return values_on(root, eval(std::forward<E>(e)));
  }
}

/// Prints the entries from `next` on along the axes from `depth` on.
template <class Iterator>
void print_axes(std::ostream& out, Iterator& next, std::span<const std::int64_t> extents, std::size_t depth,
                std::streamsize width) {
  out << '[';
  for (std::int64_t k = 0; k < extents[depth]; ++k) {
    if (depth + 1 < extents.size()) {
      if (k > 0) out << ",\n" << std::string(depth + 1, ' ');
      print_axes(out, next, extents, depth + 1, width);
    } else {
      out << (k > 0 ? ", " : "");
      out.width(width);
      out << printable<std::iter_value_t<Iterator>>(*next++);
    }
  }
  out << ']';
}

}  // namespace detail

/// All values, row by row, on every rank. Waits for the backend.
template <detail::ArrayExpression E>
[[nodiscard]] std::vector<value_t<detail::array_for<E>>> to_host(E&& e) {
  return detail::values_on(-1, std::forward<E>(e));
}

/// The same on the rank `root`, and nothing on the others.
template <detail::ArrayExpression E>
[[nodiscard]] std::vector<value_t<detail::array_for<E>>> to_host(E&& e, int root) {
  if (root < 0) detail::fail({"there is no rank ", root});
  return detail::values_on(root, std::forward<E>(e));
}

/// A copy on the same ranks with another map, whose overlap is up to date.
template <detail::Dense X>
[[nodiscard]] detail::array_for<X> redistribute(const X& x, const Map& map) {
  detail::array_for<X> result(detail::Access{}, x.space().with(map));
  fuse(into(result) = x);
  result.sync();
  return result;
}

/// Prints `[1, 2]`, or `[[1, 2],` and ` [3, 4]]` on a line each. A width applies to every entry.
template <detail::ArrayExpression E>
std::ostream& operator<<(std::ostream& out, E&& e) {
  const auto array = eval(std::forward<E>(e));
  const auto values = to_host(array);
  auto next = values.begin();
  detail::print_axes(out, next, array.space().extents(), 0, out.width(0));
  return out;
}

}  // namespace weft
