#pragma once

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <utility>
#include <vector>

#include "weft/sparse/pick.hpp"

/// Compressed rows that are made of whole diagonals.
namespace weft::detail {

/// A diagonal, whose value in column j is item `first + step * j` of a list.
struct Band {
  std::int64_t offset, first, step;
};

/// Those of SciPy's layout, in which each has `length` values.
template <class Offsets>
std::vector<Band> bands_by_column(const Offsets& offsets, std::int64_t length) {
  std::vector<Band> bands;
  for (const auto offset : offsets) bands.push_back({static_cast<std::int64_t>(offset), std::ssize(bands) * length, 1});
  return bands;
}

/// The bands that cross a row are consecutive.
struct BandsOfRows {
  const std::int64_t* offsets;
  std::int64_t count, first_row, last_column;

  WEFT_FN std::int64_t first_band(std::int64_t row) const {
    return first_not_below(offsets, 0, count, -first_row - row);
  }
  WEFT_FN std::int64_t operator()(std::int64_t row) const {
    return first_not_below(offsets, 0, count, last_column - first_row - row) - first_band(row);
  }
};

template <class Index>
struct WriteBandEntry {
  BandsOfRows crossing;
  const Band* bands;
  RowIndices<Index> at;
  Index* columns;
  std::int64_t* sources;

  WEFT_FN void operator()(std::int64_t row, std::int64_t k) const {
    const Band band = bands[crossing.first_band(row) + k - at.begin(row)];
    const std::int64_t column = crossing.first_row + row + band.offset;
    columns[k] = static_cast<Index>(column);
    sources[k] = band.first + band.step * column;
  }
};

/// Some rows of the bands, which end before `last_column`, and the item that each entry takes its value from.
template <class Index, class Limit, Backend B>
WEFT_NOINLINE Picked<Index> band_rows(const B& backend, IndexRange rows, std::int64_t cols, std::int64_t last_column,
                                      std::vector<Band> bands) {
  std::sort(bands.begin(), bands.end(), [](const Band& a, const Band& b) { return a.offset < b.offset; });
  std::vector<std::int64_t> offsets;
  for (const Band& band : bands) {
    if (!offsets.empty() && offsets.back() == band.offset) fail({"the offset ", band.offset, " is given twice"});
    offsets.push_back(band.offset);
  }
  const Reachable offset_list(backend, offsets.data(), std::ssize(bands));
  const Reachable band_list(backend, bands.data(), std::ssize(bands));
  const BandsOfRows crossing{offset_list.data(), std::ssize(bands), rows.first, last_column};
  const NewRows<Index, Limit> made(backend, rows.size(), cols, running_sums(backend, rows.size(), 4, crossing));
  Buffer<std::int64_t> sources(backend, made.at.entries);
  for_each_entry(backend, made.at,
                 WriteBandEntry<Index>{crossing, band_list.data(), made.at, made.columns, sources.data()});
  return {made.structure, std::move(sources)};
}

}  // namespace weft::detail
