#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <numeric>
#include <type_traits>
#include <utility>
#include <vector>

#include "weft/sparse/triplets.hpp"

/// SciPy's arrays of compressed rows, compressed columns and diagonals, in host memory.
namespace weft {

/// Row r, or column r of a `Csc`, has the `indices` and `values` from `offsets[r]` up to `offsets[r + 1]`.
template <class Value, class Index>
struct CompressedArrays {
  std::int64_t rows = 0, cols = 0;
  std::vector<Index> offsets, indices;
  std::vector<Value> values;
};

/// `data[d * cols + j]` lies in column j and row `j - offsets[d]`, and is zero where no entry is stored.
template <class Value, class Index>
struct Diagonals {
  std::int64_t rows = 0, cols = 0;
  std::vector<Index> offsets;
  std::vector<Value> data;
};

namespace detail {

template <class M>
concept CsrOrCsc = SparseMatrix<M> && (M::format == Format::csr || M::format == Format::csc);

/// A line is a row, or with `by_columns` a column.
template <IntegerList Offsets>
void check_line_offsets(const Offsets& list, std::int64_t lines, bool by_columns, std::int64_t entries) {
  if (std::ssize(list) - 1 != lines) {
    fail({"from_compressed needs one offset more than the ", lines, by_columns ? " columns" : " rows", ", but has ",
          std::size(list)});
  }
  const auto* const offsets = std::data(list);
  if (offsets[0] != 0) fail({"offsets[0] is ", offsets[0], ", but must be 0"});
  for (std::int64_t k = 1; k <= lines; ++k) {
    if (offsets[k] >= offsets[k - 1]) continue;
    fail({"offsets[", k, "] is ", offsets[k], ", which is less than the ", offsets[k - 1], " before it"});
  }
  if (std::cmp_not_equal(offsets[lines], entries)) {
    fail({"offsets[", lines, "] is ", offsets[lines], ", but must be the number of entries, ", entries});
  }
}

/// Checks compressed arrays, and returns the line of each entry.
template <class Global, IntegerList Offsets, IntegerList Indices>
std::vector<Global> lines_of_entries(std::int64_t rows, std::int64_t cols, bool by_columns, const Offsets& offsets,
                                     const Indices& indices, std::int64_t entries) {
  check_sparse_shape<Global>(rows, cols);
  if (std::ssize(indices) != entries) {
    fail({"from_compressed needs as many indices as values, but has ", std::size(indices), " and ", entries});
  }
  const std::int64_t line_count = by_columns ? cols : rows;
  check_line_offsets(offsets, line_count, by_columns, entries);
  std::vector<Global> lines(std::size(indices));
  for (std::int64_t line = 0, k = 0; line < line_count; ++line) {
    for (; std::cmp_less(k, std::data(offsets)[line + 1]); ++k) {
      const auto index = std::data(indices)[k];
      if (!is_within(index, by_columns ? rows : cols)) {
        fail({"indices[", k, "] is ", index, ", in ", by_columns ? "column " : "row ", line,
              ", which is not within the shape (", rows, " x ", cols, "); indices count from 0"});
      }
      lines.data()[k] = static_cast<Global>(line);
    }
  }
  return lines;
}

/// From entries that are listed row by row.
template <class Value, class Index>
CompressedArrays<Value, Index> compressed_arrays(Triplets<Value, Index> entries, bool by_columns) {
  check_fits_index<Index>(std::ssize(entries.v), "entries");
  std::vector<Index> offsets(static_cast<std::size_t>(by_columns ? entries.cols : entries.rows) + 1);
  for (const Index line : by_columns ? entries.j : entries.i) ++offsets.data()[line + 1];
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  if (!by_columns) return {entries.rows, entries.cols, std::move(offsets), std::move(entries.j), std::move(entries.v)};

  CompressedArrays<Value, Index> arrays{entries.rows, entries.cols, offsets, {}, {}};
  arrays.indices.resize(entries.v.size());
  arrays.values.resize(entries.v.size());
  for (std::size_t k = 0; k < entries.v.size(); ++k) {
    const Index slot = offsets.data()[entries.j[k]]++;
    arrays.indices.data()[slot] = entries.i[k];
    arrays.values.data()[slot] = entries.v[k];
  }
  return arrays;
}

/// Scattered entries would pad to rows x cols values, which is only harmless if that is little.
inline void check_padding(std::int64_t diagonals, std::int64_t cols, std::int64_t entries) {
  constexpr std::int64_t always_allowed = std::int64_t{1} << 25, per_entry = 32;
  const std::int64_t limit = std::max(always_allowed, per_entry * entries);
  if (diagonals == 0 || cols <= limit / diagonals) return;
  fail({"the ", entries, " entries lie on at least ", diagonals, " diagonals of ", cols,
        " values each, which exceeds the limit of ", limit, " values (", per_entry, " for each entry, or ",
        always_allowed, " if that is more); use Csr, Csc or Coo for this matrix"});
}

template <class Value, class Index>
Diagonals<Value, Index> padded_diagonals(const Triplets<Value, Index>& entries) {
  const std::int64_t rows = entries.rows, cols = entries.cols, count = std::ssize(entries.v);
  Diagonals<Value, Index> diagonals{rows, cols, {}, {}};
  if (count == 0) return diagonals;
  check_padding(1, cols, count);
  std::vector<Index>& offsets = diagonals.offsets;
  std::vector<bool> is_listed(static_cast<std::size_t>(rows + cols));
  for (std::size_t k = 0; k < entries.v.size(); ++k) {
    const Index offset = entries.j[k] - entries.i[k];
    if (is_listed[static_cast<std::size_t>(rows + offset)]) continue;
    is_listed[static_cast<std::size_t>(rows + offset)] = true;
    offsets.push_back(offset);
    check_padding(std::ssize(offsets), cols, count);
  }
  std::sort(offsets.begin(), offsets.end());

  diagonals.data.resize(offsets.size() * static_cast<std::size_t>(cols));
  for (std::size_t k = 0; k < entries.v.size(); ++k) {
    const auto d = std::lower_bound(offsets.begin(), offsets.end(), entries.j[k] - entries.i[k]) - offsets.begin();
    Value& sum = diagonals.data.data()[d * cols + entries.j[k]];  // a view may repeat a position
    sum = sum == Value{} ? entries.v[k] : static_cast<Value>(sum + entries.v[k]);
  }
  return diagonals;
}

}  // namespace detail

/// A `Csr` or a `Csc` from SciPy's `indptr`, `indices` and `data`, which are in host memory and the same on every rank.
/// The indices of a row or column may be in any order. Duplicates are summed, and explicit zeros are kept.
template <detail::CsrOrCsc M, detail::IntegerList Offsets = std::initializer_list<std::int64_t>,
          detail::IntegerList Indices = std::initializer_list<std::int64_t>,
          detail::NumberList Values = std::initializer_list<value_t<M>>>
M from_compressed(std::int64_t rows, std::int64_t cols, const Offsets& offsets, const Indices& indices,
                  const Values& values, const typename M::backend_type& backend = {},
                  const typename M::distribution_type& distribution = {}) {
  constexpr bool by_columns = M::format == detail::Format::csc;
  constexpr bool is_spread = detail::Spread<typename M::distribution_type>;
  using Global = std::conditional_t<is_spread, std::int64_t, typename M::index_type>;
  std::vector<Global> lines;
  const auto expand = [&] {
    lines = detail::lines_of_entries<Global>(rows, cols, by_columns, offsets, indices, std::ssize(values));
  };
  if constexpr (is_spread) {
    detail::on_all_ranks(detail::Ranks::placing(distribution)->team.get(), expand);
  } else {
    expand();
  }
  if constexpr (by_columns) {
    return from_triplets<M>(rows, cols, indices, lines, values, backend, distribution);
  } else {
    return from_triplets<M>(rows, cols, lines, indices, values, backend, distribution);
  }
}

/// The arrays of a `Csr` or a `Csc`, on every rank. Waits for the backend.
template <detail::CsrOrCsc M>
[[nodiscard]] CompressedArrays<value_t<M>, typename M::index_type> to_compressed(const M& matrix) {
  return detail::compressed_arrays(to_host(matrix), M::format == detail::Format::csc);
}

/// The diagonals that have an entry, on every rank. Refuses to pad to more than 32 values for each entry, unless that
/// makes at most 2^25. Waits for the backend.
template <detail::SparseMatrix M>
[[nodiscard]] Diagonals<value_t<M>, typename M::index_type> to_diagonals(const M& matrix) {
  return detail::padded_diagonals(to_host(matrix));
}

}  // namespace weft
