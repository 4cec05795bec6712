#pragma once

// Assembly adds duplicates in the type of the matrix, so a file must be refused first if that would overflow.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <numeric>
#include <utility>
#include <vector>

#include "weft/core/function_ref.hpp"
#include "weft/dist/route.hpp"

namespace weft::detail {

/// Throws for the sum at a row and a column.
using RefuseSum = FunctionRef<std::int64_t, std::int64_t>;

template <Integer Value, class Index>
void check_sums_here(std::int64_t count, const Index* i, const Index* j, const Value* v, RefuseSum refuse) {
  const auto position = [&](std::int64_t k) { return std::pair(i[k], j[k]); };
  std::vector<std::int64_t> order(static_cast<std::size_t>(count));
  std::iota(order.begin(), order.end(), 0);
  std::sort(order.begin(), order.end(),
            [&](std::int64_t a, std::int64_t b) { return std::pair(position(a), a) < std::pair(position(b), b); });
  Value sum = 0;
  std::int64_t previous = 0;
  for (const std::int64_t k : order) {
    if (position(k) != position(std::exchange(previous, k))) sum = 0;
    if (__builtin_add_overflow(sum, v[k], &sum)) refuse(i[k], j[k]);
  }
}

/// `entries` has the lists `i`, `j` and `v`: the part of a file that this rank has read. Collective over the team,
/// which may be null.
template <class Entries>
void check_integer_sums([[maybe_unused]] Team* team, const Entries& entries, [[maybe_unused]] RefuseSum refuse) {
  using Value = typename decltype(entries.v)::value_type;
  if constexpr (Integer<Value>) {
    // Most files are settled by a bound, without sorting. Its margin is for rounding.
    double bound[] = {0};
    for (const Value value : entries.v) bound[0] += std::fabs(static_cast<double>(value));
    if (is_several(team)) team->sum(bound);
    if (bound[0] < static_cast<double>(std::numeric_limits<Value>::max()) / 2) return;

    const std::int64_t count = std::ssize(entries.v);
    if (!is_several(team)) return check_sums_here(count, entries.i.data(), entries.j.data(), entries.v.data(), refuse);
    const Route route(*team, count,
                      [&](std::int64_t k) { return static_cast<int>(entries.i.data()[k] % team->size()); });
    const auto i = route.deliver("file", entries.i.data());
    const auto j = route.deliver("file", entries.j.data());
    const auto v = route.deliver("file", entries.v.data());
    on_all_ranks(team, [&] { check_sums_here(route.arriving(), i.data(), j.data(), v.data(), refuse); });
  }
}

}  // namespace weft::detail
