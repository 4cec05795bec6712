#include "problems/sparse_cases.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "problems/rmat.hpp"
#include "problems/stencil.hpp"
#include "problems/tiled.hpp"

namespace bench {
namespace {

using enum Operation;

/// Collects the operations of each matrix.
class CaseList {
 public:
  explicit CaseList(Index shrink) : shrink_(shrink) {}

  void add_grid(const Grid& full_size, const std::vector<Operation>& operations) {
    const Grid grid = full_size.shrunk(shrink_);
    add({grid.name(), [grid] { return grid.matrix(0, grid.rows()); }}, operations);
  }

  void add_tiled(const std::string& name, Index full_size, const std::vector<Operation>& operations) {
    const Index entries = full_size / (shrink_ * shrink_);
    const std::string label = "tiled " + name + (entries == tiled_entries ? "" : size_suffix(entries));
    add({label, [name, entries] { return tiled_matrix(name, entries); }}, operations);
  }

  void add_rmat(int full_scale, Index full_edges) {
    const int scale = full_scale - 2 * std::countr_zero(static_cast<unsigned>(shrink_));
    const Index edges = full_edges / (shrink_ * shrink_);
    add({"R-MAT 2^" + std::to_string(scale) + size_suffix(edges), [=] { return rmat_matrix(scale, edges); }}, {spmv});
  }

  /// Matrices whose squares take 100 to 220 million multiplications. The workspace of cuSPARSE's fastest algorithm
  /// grows with that number, so larger ones could leave only its slower ones to compare with.
  void add_squarable(const std::vector<Operation>& operations) {
    add_grid({Stencil::five_point, 2048, 2048, Coefficients::constant}, operations);
    add_grid({Stencil::twenty_seven_point, 64, 64, Coefficients::varying}, operations);
    add_tiled("bcsstk13", 4'000'000, operations);
    add_tiled("ca-GrQc", 10'000'000, operations);
  }

  std::vector<SparseCase> finish() { return std::move(cases_); }

 private:
  static std::string size_suffix(Index count) {
    const bool in_millions = count % 1'000'000 == 0;
    return ' ' + std::to_string(count / (in_millions ? 1'000'000 : 1000)) + (in_millions ? 'M' : 'k');
  }

  void add(const Case<HostCsr>& matrix, const std::vector<Operation>& operations) {
    auto known = std::ranges::find(cases_, matrix.name, [](const SparseCase& other) { return other.matrix.name; });
    if (known == cases_.end()) known = cases_.insert(known, {matrix, {}});
    known->operations.insert(known->operations.end(), operations.begin(), operations.end());
  }

  Index shrink_;
  std::vector<SparseCase> cases_;
};

}  // namespace

std::vector<SparseCase> gpu_sparse_cases(Index shrink) {
  CaseList list(shrink);
  for (const Grid& grid : large_gpu_grids()) list.add_grid(grid, {spmv, refresh});
  list.add_grid(small_grid(), {spmv, refresh});
  for (const char* name : tiled_names) list.add_tiled(name, tiled_entries, {spmv, refresh});
  list.add_rmat(22, 50'000'000);

  const std::vector others = {spmm, sddmm, coo_to_csr};
  list.add_grid({Stencil::five_point, 2048, 2048, Coefficients::constant}, others);
  list.add_grid({Stencil::twenty_seven_point, 128, 128, Coefficients::varying}, others);
  for (const char* name : {"bcsstk13", "ca-GrQc"}) list.add_tiled(name, tiled_entries, others);
  list.add_squarable({spgemm});
  return list.finish();
}

std::vector<SparseCase> cpu_sparse_cases(Index shrink) {
  CaseList list(shrink);
  for (const Grid& grid : cpu_grids()) list.add_grid(grid, {spmv, refresh});
  for (const char* name : tiled_names) list.add_tiled(name, tiled_entries, {spmv, refresh});
  list.add_rmat(20, 12'000'000);
  list.add_squarable({spmm, spgemm, sddmm, coo_to_csr});
  return list.finish();
}

}  // namespace bench
