#include "problems/tiled.hpp"

#include <algorithm>
#include <cstdlib>
#include <set>
#include <utility>
#include <vector>

#include <weft/io.hpp>
#include <weft/weft.hpp>

namespace bench {
namespace {

// These matrices are so well conditioned that 25 iterations already gain up to eight digits.
constexpr SolveLengths lengths{5, 25};

/// The sorted columns of each row.
using Pattern = std::vector<std::vector<Index>>;

weft::Csr<double> read_public(const std::string& name) {
  const char* folder = std::getenv("WEFT_TEST_DATA");
  if (folder == nullptr || *folder == '\0') throw Skipped{"WEFT_TEST_DATA is not set"};
  return weft::read_matrix_market<weft::Csr<double>>(std::string(folder) + "/matrices/" + name + ".mtx.gz");
}

HostCsr public_matrix(const std::string& name) {
  const weft::Csr<double> matrix = read_public(name);
  const auto arrays = matrix.local();
  const Index* const offsets = arrays.offsets.data();
  return build_csr(static_cast<Index>(matrix.rows()), [&](Index row, auto emit) {
    for (auto k = static_cast<std::size_t>(offsets[row]); k < static_cast<std::size_t>(offsets[row + 1]); ++k) {
      emit(arrays.columns[k], arrays.values[k]);
    }
  });
}

Pattern symmetric_pattern_with_diagonal(const std::string& name) {
  const auto matrix = weft::to_host(read_public(name));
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
  return repeated(symmetric_pattern_with_diagonal(name), most_entries);
}

std::vector<Case<CgProblem>> tiled_cases() {
  std::vector<Case<CgProblem>> cases;
  cases.reserve(tiled_names.size());
  for (const std::string name : tiled_names) {
    cases.push_back({"tiled " + name, [name] { return CgProblem(tiled_matrix(name, tiled_entries), lengths); }});
  }
  return cases;
}

std::vector<Case<CgProblem>> public_spd_cases() {
  // fv1 and Dubcova1 reach rounding level soon. On the others, the order of the sums shows after 20 to 40 iterations.
  const std::pair<std::string, int> long_solves[] = {{"1138_bus", 210}, {"bcsstk13", 210}, {"bodyy4", 210},
                                                     {"Dubcova1", 160}, {"fv1", 45},       {"s3rmt3m3", 210}};
  std::vector<Case<CgProblem>> cases;
  for (const auto& solve : long_solves) {
    cases.push_back({"own size " + solve.first, [solve] {
                       return CgProblem(public_matrix(solve.first), {10, solve.second, Comparable::short_solve});
                     }});
  }
  return cases;
}

}  // namespace bench
