#include "problems/tiled.hpp"

#include <algorithm>
#include <cstdlib>
#include <set>
#include <vector>

#include <weft/io.hpp>
#include <weft/weft.hpp>

namespace bench {
namespace {

// These matrices are so well conditioned that 25 iterations already gain up to eight digits.
constexpr SolveLengths lengths{5, 25};

/// The sorted columns of each row.
using Pattern = std::vector<std::vector<Index>>;

Pattern symmetric_pattern_with_diagonal(const std::string& path) {
  const auto matrix = weft::to_host(weft::read_matrix_market<weft::Csr<double>>(path));
  std::vector<std::set<Index>> neighbours(static_cast<std::size_t>(matrix.rows));
  const auto connect = [&](Index row, Index column) { neighbours.at(static_cast<std::size_t>(row)).insert(column); };
  for (Index row = 0; row < matrix.rows; ++row) connect(row, row);
  for (std::size_t k = 0; k < matrix.i.size(); ++k) {
    connect(matrix.i[k], matrix.j[k]);
    connect(matrix.j[k], matrix.i[k]);
  }
  Pattern pattern;
  for (const auto& columns : neighbours) pattern.emplace_back(columns.begin(), columns.end());
  return pattern;
}

HostCsr repeated(const Pattern& tile, Index most_entries) {
  std::size_t tile_entries = 0;
  for (const auto& columns : tile) tile_entries += columns.size();
  const auto tile_rows = static_cast<Index>(tile.size());
  const Index tiles = std::max(1, most_entries / static_cast<Index>(tile_entries));

  return build_csr(tiles * tile_rows, [&](Index row, auto emit) {
    const Index row_in_tile = row % tile_rows;
    const auto& columns = tile[static_cast<std::size_t>(row_in_tile)];
    for (const Index column_in_tile : columns) {
      const Index column = row - row_in_tile + column_in_tile;
      emit(column, column == row ? static_cast<double>(columns.size()) : random_coupling(row, column));
    }
  });
}

}  // namespace

HostCsr tiled_matrix(const std::string& name, Index most_entries) {
  const char* folder = std::getenv("WEFT_TEST_DATA");
  if (folder == nullptr || *folder == '\0') throw Skipped{"WEFT_TEST_DATA is not set"};
  return repeated(symmetric_pattern_with_diagonal(std::string(folder) + "/matrices/" + name + ".mtx.gz"), most_entries);
}

Case<CgProblem> tiled_case(const std::string& name) {
  return {"tiled " + name, [name] { return CgProblem(tiled_matrix(name, tiled_entries), lengths); }};
}

}  // namespace bench
