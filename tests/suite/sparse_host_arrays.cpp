// Sparse matrices from and to SciPy's arrays, and as text.

#include <doctest/doctest.h>

#include <complex>
#include <cstdint>
#include <iomanip>
#include <sstream>
#include <string>
#include <vector>

#include "support/backend.hpp"

namespace {

using Csr = test::Csr<>;
using Csc = weft::Csc<double, test::B, test::D>;
using Indices = std::vector<int>;
using Values = std::vector<double>;

template <class M>
std::string printed(const M& matrix, int width = 0) {
  std::ostringstream out;
  out << std::setw(width) << matrix;
  return out.str();
}

}  // namespace

TEST_CASE("from_compressed: unsorted and repeated indices, by rows and by columns") {
  const auto T = weft::from_compressed<Csr>(3, 3, {0, 2, 5, 7}, {1, 0, 2, 1, 0, 2, 1}, {-1, 2, -1, 2, -1, 2, -1});
  CHECK(to_host(T * test::Vec<>{1, 2, 3}) == Values{0, 0, 4});
  const auto rows = to_compressed(T);
  CHECK(rows.offsets == Indices{0, 2, 5, 7});
  CHECK(rows.indices == Indices{0, 1, 0, 1, 2, 1, 2});
  CHECK(rows.values == Values{2, -1, -1, 2, -1, -1, 2});

  const auto A =
      weft::from_compressed<Csc>(2, 4, Indices{0, 3, 3, 4, 5}, Indices{1, 0, 1, 0, 1}, Values{1, 2, 3, 0, 6});
  CHECK(to_host(A).v == Values{2, 0, 4, 6});
  const auto columns = to_compressed(A);
  CHECK(columns.rows == 2);
  CHECK(columns.cols == 4);
  CHECK(columns.offsets == Indices{0, 2, 2, 3, 4});
  CHECK(columns.indices == Indices{0, 1, 0, 1});
  CHECK(columns.values == Values{2, 4, 0, 6});

  CHECK(to_compressed(weft::from_compressed<Csr>(0, 3, {0}, {}, {})).offsets == Indices{0});
  CHECK(to_compressed(Csc()).offsets == Indices{0});
}

TEST_CASE("from_compressed: malformed arrays are refused, with the position") {
  const auto refuses = [](const Indices& offsets, const Indices& indices, const char* cause) {
    CHECK_THROWS_WITH_AS(weft::from_compressed<Csc>(3, 2, offsets, indices, Values{1, 2}), doctest::Contains(cause),
                         weft::Error);
  };
  refuses({}, {0, 1}, "one offset more than the 2 columns, but has 0");
  refuses({0, 1, 2}, {0}, "as many indices as values, but has 1 and 2");
  refuses({1, 2, 3}, {0, 1}, "offsets[0] is 1, but must be 0");
  refuses({0, 9, 2}, {0, 1}, "offsets[2] is 2, which is less than the 9 before it");
  refuses({0, 1, 3}, {0, 1}, "offsets[2] is 3, but must be the number of entries, 2");
  refuses({0, 1, 2}, {0, 3}, "indices[1] is 3, in column 1, which is not within the shape (3 x 2)");
  refuses({0, 1, 2}, {test::rank() == 0 ? -1 : 0, 0}, "indices[0] is -1");
}

TEST_CASE("to_diagonals: SciPy's layout, unless the padding is absurd") {
  const auto diagonals = to_diagonals(weft::from_triplets<Csr>(2, 4, {0, 1, 1}, {2, 3, 0}, {5, 6, 7}));
  CHECK(diagonals.offsets == Indices{-1, 2});
  CHECK(diagonals.data == Values{7, 0, 0, 0, 0, 0, 5, 6});
  CHECK(to_diagonals(Csr()).data.empty());

  constexpr int n = 10'000;
  Indices column(n);
  for (int j = 0; j < n; ++j) column[j] = j;
  const auto first_row = weft::from_triplets<Csr>(n, n, Indices(n, 0), column, Values(n, 1));
  CHECK_THROWS_WITH_AS((void)to_diagonals(first_row), doctest::Contains("exceeds the limit of 33554432 values"),
                       weft::Error);
}

TEST_CASE("A sparse matrix prints its shape and its outermost entries") {
  CHECK(printed(Csr()) == "0 x 0 Csr with 0 entries");
  CHECK(printed(weft::from_triplets<Csc>(2, 3, {1}, {2}, {1.5}), 5) == "2 x 3 Csc with 1 entry\n  (1, 2)   1.5");
  const auto Z = weft::from_triplets<test::Coo<std::complex<double>>>(1, 1, {0}, {0}, {{1, -2}});
  CHECK(printed(Z) == "1 x 1 Coo with 1 entry\n  (0, 0) (1,-2)");

  for (const int n : {20, 21, 1000}) {
    Indices i, j;
    Values v;
    std::string expected = "2000 x 1000 Csr with " + std::to_string(n) + " entries";
    for (int k = 0; k < n; ++k) {
      i.push_back(k * (2000 / n));
      j.push_back(999 - k);
      v.push_back(k);
      if (k == 10 && n > 20) expected += "\n  ...";
      if (k >= 10 && k < n - 10) continue;
      expected += "\n  (" + std::to_string(i[k]) + ", " + std::to_string(j[k]) + ") " + std::to_string(k);
    }
    CHECK(printed(weft::from_triplets<Csr>(2000, 1000, i, j, v)) == expected);
  }
}
