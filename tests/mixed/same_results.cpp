#include <doctest/doctest.h>

#include <cstdint>
#include <vector>

#include "mixed/work.hpp"

using mixed::Matrix;
using mixed::Vector;

namespace {

// Large enough to be shared among threads, and no multiple of a pack or a slice.
constexpr std::int64_t side = 181;

/// The Laplacian times ones: how many of a point's neighbours lie outside the grid.
std::vector<double> missing_neighbours() {
  std::vector<double> counts;
  for (std::int64_t i = 0; i < side; ++i) {
    for (std::int64_t j = 0; j < side; ++j) counts.push_back((i == 0) + (i == side - 1) + (j == 0) + (j == side - 1));
  }
  return counts;
}

}  // namespace

TEST_CASE("containers have one size under both compilers") {
  CHECK(mixed::from_cpp().vector_size == mixed::from_cu().vector_size);
  CHECK(mixed::from_cpp().matrix_size == mixed::from_cu().matrix_size);
}

TEST_CASE("what one compiler's code makes, the other's computes with, to the same bits") {
  const Vector ones = weft::ones(side * side);
  std::vector<std::vector<double>> solutions;

  for (const mixed::Work& maker : {mixed::from_cpp(), mixed::from_cu()}) {
    for (const mixed::Work& user : {mixed::from_cpp(), mixed::from_cu()}) {
      const Matrix A = maker.make_matrix(side);
      const Vector b = user.product(A, ones);
      CHECK(to_host(b) == missing_neighbours());

      Vector x(A.domain());
      CHECK(user.solve(A, b, x).converged());
      CHECK(maker.distance(x, ones) < 1e-5);
      solutions.push_back(to_host(x));
      CHECK(solutions.back() == solutions.front());
    }
  }
}
