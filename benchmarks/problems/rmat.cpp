#include "problems/rmat.hpp"

#include <algorithm>
#include <numeric>
#include <vector>

#include "problems/random.hpp"

namespace bench {
namespace {

struct Edge {
  Index row, column;
};

/// Chooses a quadrant of the matrix, then a quadrant of that, and so on.
Edge draw_edge(int scale, Index number) {
  constexpr double a = 0.57, b = 0.19, c = 0.19;
  Edge edge{0, 0};
  for (int level = 0; level < scale; ++level) {
    const double draw = hashed_uniform(number, -1 - level);  // negative, unlike the keys of the values
    const int quadrant = int{draw >= a} + int{draw >= a + b} + int{draw >= a + b + c};
    edge = {2 * edge.row + quadrant / 2, 2 * edge.column + quadrant % 2};
  }
  return edge;
}

}  // namespace

HostCsr rmat_matrix(int scale, Index edges) {
  const Index rows = Index{1} << scale;
  const HostArray<Edge> drawn(edges);
  const HostArray<Index> place_in_row(edges), columns(edges);
  std::vector<Index> starts(rows + 1);
#pragma omp parallel for
  for (Index k = 0; k < edges; ++k) drawn[k] = draw_edge(scale, k);
#pragma omp parallel for
  for (Index k = 0; k < edges; ++k) {
    Index& length = starts[drawn[k].row + 1];
    Index place = 0;
#pragma omp atomic capture
    place = length++;
    place_in_row[k] = place;
  }
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
#pragma omp parallel for
  for (Index k = 0; k < edges; ++k) columns[starts[drawn[k].row] + place_in_row[k]] = drawn[k].column;
#pragma omp parallel for schedule(dynamic, 256)
  for (Index row = 0; row < rows; ++row) std::sort(columns.data() + starts[row], columns.data() + starts[row + 1]);

  return build_csr(rows, [&](Index row, const auto& emit) {
    for (Index k = starts[row]; k < starts[row + 1]; ++k) {
      if (k == starts[row] || columns[k] != columns[k - 1]) emit(columns[k], random_coupling(row, columns[k]));
    }
  });
}

}  // namespace bench
