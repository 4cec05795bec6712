#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <utility>
#include <vector>

#include "weft/backend/buffer.hpp"
#include "weft/backend/host/pack.hpp"
#include "weft/backend/host/threads.hpp"
#include "weft/backend/positions.hpp"

namespace weft::detail::host {

/// Sorts one row by column. `order` is ascending at first, and stays so among equal columns.
template <class Index>
void sort_row(Index* columns, std::int64_t* order, std::int64_t count,
              std::vector<std::pair<Index, std::int64_t>>& pairs) {
  constexpr int most_ranked = 128;
  if (std::is_sorted(columns, columns + count)) return;
  if (count <= most_ranked) {
    // Counting the entries that precede each is quadratic, but runs in SIMD lanes and has no branch to mispredict.
    using Lanes = typename Pack<Index>::Register;
    constexpr int lanes = Pack<Index>::width;
    const int n = static_cast<int>(count);
    Index given[most_ranked], places[most_ranked];
    std::int64_t sources[most_ranked];
    for (int k = 0; k < n; ++k) {
      given[k] = columns[k];
      sources[k] = order[k];
    }
    for (int first = 0; first < n; first += lanes) {
      Lanes own{}, ahead{}, before{};  // a comparison that holds gives -1
      for (int l = 0; l < lanes; ++l) {
        own[l] = given[std::min(first + l, n - 1)];
        ahead[l] = first + l;
      }
      for (int k = 0; k < n; ++k, ahead -= 1) before -= given[k] < own - (ahead > 0);
      std::memcpy(places + first, &before, sizeof before);
    }
    for (int k = 0; k < n; ++k) {
      columns[places[k]] = given[k];
      order[places[k]] = sources[k];
    }
  } else {
    pairs.clear();
    for (std::int64_t k = 0; k < count; ++k) pairs.emplace_back(columns[k], order[k]);
    std::sort(pairs.begin(), pairs.end());
    for (const auto& [column, source] : pairs) {
      *columns++ = column;
      *order++ = source;
    }
  }
}

/// A counting sort by row, in which each thread counts a part of the entries, and then a sort of each row.
template <class Threads, class B, class Index>
void sort_entries(const B& backend, const Positions<Index> at, std::int64_t* starts, Index* columns,
                  std::int64_t* order) {
  // The counters of all parts take no more memory than the entries or the rows.
  const std::int64_t parts = std::clamp<std::int64_t>(at.count / (at.rows + work_per_thread), 1, Threads::count());
  const Buffer<std::int64_t> counters(backend, parts * at.rows);
  const auto for_each_part = [&](const auto& f) {
    for_each_range<Threads>(parts, at.count, [&](int, std::int64_t part, std::int64_t last) {
      for (; part < last; ++part) {
        f(counters.data() + part * at.rows, at.count * part / parts, at.count * (part + 1) / parts);
      }
    });
  };
  for_each_part([&](std::int64_t* counts, std::int64_t first, std::int64_t last) {
    std::fill_n(counts, at.rows, 0);
    for (std::int64_t k = first; k < last; ++k) ++counts[at.i[k]];
  });
  std::int64_t sum = 0;
  for (std::int64_t row = 0; row < at.rows; ++row) {
    starts[row] = sum;
    for (std::int64_t part = 0; part < parts; ++part) sum += std::exchange(counters.data()[part * at.rows + row], sum);
  }
  starts[at.rows] = sum;
  for_each_part([&](std::int64_t* next, std::int64_t first, std::int64_t last) {
    constexpr std::int64_t ahead = 16;  // shuffled entries miss the cache three times each
    for (std::int64_t k = first; k < last; ++k) {
      if (k + 2 * ahead < last) {
        __builtin_prefetch(next + at.i[k + 2 * ahead], 1);
        __builtin_prefetch(columns + next[at.i[k + ahead]], 1);
        __builtin_prefetch(order + next[at.i[k + ahead]], 1);
      }
      const std::int64_t place = next[at.i[k]]++;
      columns[place] = at.j[k];
      order[place] = k;
    }
  });
  for_each_range<Threads>(at.rows, at.count, [&](int, std::int64_t row, std::int64_t last) {
    std::vector<std::pair<Index, std::int64_t>> pairs;
    for (; row < last; ++row)
      sort_row(columns + starts[row], order + starts[row], starts[row + 1] - starts[row], pairs);
  });
}

}  // namespace weft::detail::host
