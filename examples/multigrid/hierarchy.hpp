// Geometric multigrid on a square grid: each coarser grid takes every second point of the one before.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>
#include <weft/weft.hpp>

namespace example {

enum class Restriction : std::uint8_t {
  injection,       ///< coarse point j takes fine point 2j
  full_weighting,  ///< and [1 2 1] / 4 around it, without what lies outside the grid
};

/// The transpose of the restriction, from the grid of half the side.
template <class Csr>
Csr prolongation(int side, Restriction restriction) {
  const int reach = restriction == Restriction::full_weighting ? 1 : 0;
  std::vector<int> fine, coarse;
  std::vector<double> weights;
  for (int j = 0; j < side / 2; ++j) {
    for (int i = std::max(2 * j - reach, 0); i <= 2 * j + reach; ++i) {
      fine.push_back(i);
      coarse.push_back(j);
      weights.push_back(reach == 0 ? 1 : i == 2 * j ? 0.5 : 0.25);
    }
  }
  const auto line = weft::from_triplets<Csr>(side, side / 2, fine, coarse, weights);
  return kron(line, line);
}

/// A V-cycle with one sweep of weighted Jacobi each way, which is also all that the coarsest grid gets.
template <class Csr>
weft::Multigrid<Csr> geometric_multigrid(const Csr& A, int side, int grids, Restriction restriction) {
  std::vector<Csr> prolongations;
  for (int grid = 1; grid < grids; ++grid, side /= 2) prolongations.push_back(prolongation<Csr>(side, restriction));
  return {A, prolongations, {.smoother = weft::Smoother::jacobi, .sweeps = 1, .radius_steps = 0, .direct_rows = 0}};
}

/// How many grids there are, down to a side of two or three points.
inline int most_grids(int side) { return side < 4 ? 1 : 1 + most_grids(side / 2); }

}  // namespace example
