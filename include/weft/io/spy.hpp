#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "weft/io/path.hpp"
#include "weft/io/spy_picture.hpp"
#include "weft/io/team_file.hpp"
#include "weft/sparse/compressed.hpp"

namespace weft {

struct SpyOptions {
  std::string title{};   ///< plain text in UTF-8
  int resolution = 256;  ///< the most cells along the longer side, from 1 to 2048
};

namespace detail::svg {

/// Call k counts this rank's entries in the k-th row of cells, so no two calls write the same count.
template <class Index>
struct CountCells {
  const Index *offsets, *columns;
  IndexRange mine;
  ColumnNames names;
  Bins rows, cols;
  double* counts;

  WEFT_FN std::int64_t first_entry(std::int64_t cell_row) const {
    const std::int64_t row = cell_row < rows.cells ? math::min(cell_row * rows.step, mine.last) : mine.last;
    return offsets[math::max(row, mine.first) - mine.first];
  }

  WEFT_FN void operator()(std::int64_t cell_row) const {
    double* const cells = counts + cell_row * cols.cells;
    for (std::int64_t cell = 0; cell < cols.cells; ++cell) cells[cell] = 0;
    for (std::int64_t k = first_entry(cell_row), end = first_entry(cell_row + 1); k < end; ++k) {
      cells[names(columns[k]) / cols.step] += 1;
    }
  }
};

/// The entries that this rank stores in each cell. Does not communicate.
template <SparseMatrix M>
std::vector<double> count_cells(const M& matrix, Bins rows, Bins cols) {
  const auto& backend = Access::storage(matrix).backend();
  const auto& at = Access::storage(matrix).indices();
  const Halo* const halo = Access::halo(matrix).get();
  std::vector<double> counts(static_cast<std::size_t>(rows.cells * cols.cells));
  if (at.entries == 0) return counts;
  // Named, since nvcc crashes on this conditional within the braces below.
  const IndexRange mine = halo != nullptr ? halo->frame.my_rows() : IndexRange{0, rows.extent};
  const Buffer<double> counted(backend, std::ssize(counts));
  Engine<typename M::backend_type>::for_each(
      backend, rows.cells, cols.cells + at.entries / rows.cells,
      CountCells<typename M::index_type>{at.offsets, at.columns, mine, column_names(halo, cols.extent), rows, cols,
                                         counted.data()});
  download(backend, counts.data(), counted.data(), std::ssize(counts));
  return counts;
}

}  // namespace detail::svg

/// Draws where the stored entries are, as SVG. Memory and the size of the file are bounded by the resolution. If this
/// throws, an existing file is as it was. Collective; rank 0 writes.
template <detail::SparseMatrix M>
void spy(const detail::Path& path, const M& matrix, const SpyOptions& options = {}) {
  const auto team = detail::team_for(matrix.range().distribution());
  detail::svg::Bins rows{}, cols{};
  std::vector<double> counts;
  const auto count = [&] {
    if (options.resolution < 1 || options.resolution > 2048) {
      detail::fail({"the resolution of spy must be from 1 to 2048, not ", options.resolution});
    }
    rows = detail::svg::Bins::along(matrix.rows(), matrix.cols(), options.resolution);
    cols = detail::svg::Bins::along(matrix.cols(), matrix.rows(), options.resolution);
    counts = detail::svg::count_cells(matrix, rows, cols);
  };
  detail::with_file(team.get(), path.name(), "writing", count,
                    detail::Fingerprint{"the matrix or the resolution of spy"}
                        .add(matrix.rows())
                        .add(matrix.cols())
                        .add(options.resolution));
  if (detail::is_several(team.get()) && !counts.empty()) team->sum(counts);
  detail::write_on_first_rank(team.get(), path.name(), detail::Gzip::by_name, [&](detail::OutputFile& file) {
    file.write(detail::svg::SpyPicture(rows, cols, counts).text(options.title, matrix.nnz()));
  });
}

}  // namespace weft
