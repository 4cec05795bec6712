#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <ostream>
#include <vector>

#include "weft/sparse/compressed.hpp"

namespace weft {
namespace detail {

/// How many entries are printed at each end of a matrix that has more than twice as many.
inline constexpr std::int64_t printed_at_each_end = 10;

template <class S>
struct PrintedEntry {
  std::int64_t i, j;
  S value;
};

template <class S, class Index>
struct PickPrintedEntry {
  RowIndices<Index> matrix;
  const S* values;
  std::int64_t first_row;
  ColumnNames names;
  std::int64_t skipped;
  PrintedEntry<S>* picked;

  WEFT_FN void operator()(std::int64_t k) const {
    const std::int64_t position = k < printed_at_each_end ? k : k + skipped;
    picked[k] = {first_row + matrix.row_of(position), names(matrix.columns[position]), values[position]};
  }
};

/// The first and the last entries of each rank, in the order of the rows. Those of the matrix are at the two ends.
template <SparseMatrix M>
auto outermost_entries(const M& matrix) {
  using S = storage_t<typename M::precision_type>;
  const auto& backend = Access::storage(matrix).backend();
  const auto& at = Access::storage(matrix).indices();
  const Halo* const halo = Access::halo(matrix).get();
  Team* const team = halo != nullptr ? &halo->frame.team() : nullptr;
  std::vector<PrintedEntry<S>> mine;
  on_all_ranks(team, [&] {
    const std::int64_t count = std::min(at.entries, 2 * printed_at_each_end);
    const Buffer<PrintedEntry<S>> picked(backend, count);
    Engine<typename M::backend_type>::for_each(
        backend, count, search_cost,
        PickPrintedEntry<S, typename M::index_type>{at, Access::storage(matrix).values(backend),
                                                    halo != nullptr ? halo->frame.my_rows().first : 0,
                                                    column_names(halo, at.cols), at.entries - count, picked.data()});
    mine.resize(static_cast<std::size_t>(count));
    download(backend, mine.data(), picked.data(), count);
  });
  if constexpr (Spread<typename M::distribution_type>) {
    if (is_several(team) && halo->frame.range) return concatenated(*team, halo->frame.range->grid().ranks, mine, -1);
  }
  return mine;
}

inline const char* class_name(Format format) {
  if (format == Format::csr) return "Csr";
  if (format == Format::csc) return "Csc";
  return format == Format::coo ? "Coo" : "Dia";
}

}  // namespace detail

/// Prints `2 x 3 Csr with 1 entry`, and then a line such as `  (0, 2) 1.5` for each entry, row by row; of more than
/// twenty, the first and the last ten. A width applies to every value. Collective.
template <detail::SparseMatrix M>
std::ostream& operator<<(std::ostream& out, const M& matrix) {
  constexpr std::int64_t each_end = detail::printed_at_each_end;
  const auto entries = detail::outermost_entries(matrix);
  const std::streamsize width = out.width(0);
  out << detail::join({matrix.rows(), " x ", matrix.cols(), " ", detail::class_name(M::format), " with ", matrix.nnz(),
                       matrix.nnz() == 1 ? " entry" : " entries"});
  for (std::int64_t k = 0; k < std::ssize(entries); ++k) {
    if (k == each_end && matrix.nnz() > 2 * each_end) {
      out << "\n  ...";
      k = std::ssize(entries) - each_end;
    }
    const auto& entry = entries.data()[k];
    out << "\n  (" << std::to_string(entry.i) << ", " << std::to_string(entry.j) << ") ";
    out.width(width);
    out << detail::printable(entry.value);
  }
  return out;
}

}  // namespace weft
