// Files to containers and back. The parser and the printer have unit tests of their own.

#include <doctest/doctest.h>

#include <cmath>
#include <complex>
#include <cstdint>
#include <filesystem>
#include <random>
#include <span>
#include <string>
#include <vector>

#include "support/backend.hpp"
#include "support/data.hpp"
#include "support/scratch.hpp"
#include "weft/io.hpp"
#include "weft/weft.hpp"

namespace {

using weft::read_matrix_market;
using weft::write_matrix_market;
using Complex = std::complex<double>;
using Values = std::vector<double>;

const std::string banner = "%%MatrixMarket matrix ";

void check_norm(double found, double expected) {
  CAPTURE(found);
  CAPTURE(expected);
  if (std::isnan(expected)) {
    CHECK(std::isnan(found));
  } else if (std::isinf(expected)) {
    CHECK(found == expected);
  } else {
    CHECK(std::abs(found - expected) <= 1e-12 * expected);
  }
}

template <class Value>
test::Vec<Value> vector_of(const std::vector<Value>& values) {
  return test::Vec<Value>(std::span<const Value>(values));
}

template <class Value>
void check_against(const test::Reference& reference) {
  const auto A = read_matrix_market<test::Csr<Value>>(reference.path);
  REQUIRE(A.rows() == reference.rows);
  REQUIRE(A.cols() == reference.cols);
  CHECK(A.nnz() == reference.entries);

  long double squares = 0;
  for (const Value& value : to_host(A).v) squares += std::norm(value);
  check_norm(static_cast<double>(std::sqrt(squares)), reference.frobenius);

  const auto x = vector_of(test::reference_x<Value>(A.cols()));
  const auto y = vector_of(test::reference_x<Value>(A.rows()));
  const test::Vec<Value> Ax = A * x, ATy = transpose(A) * y;
  check_norm(norm(Ax), reference.norm_Ax);
  check_norm(norm(ATy), reference.norm_ATx);
}

template <class Sparse>
void check_equal(const Sparse& A, const Sparse& B) {
  const auto a = to_host(A), b = to_host(B);
  CHECK(a.rows == b.rows);
  CHECK(a.cols == b.cols);
  CHECK(a.i == b.i);
  CHECK(a.j == b.j);
  CHECK(a.v == b.v);
}

}  // namespace

TEST_CASE("Matrix Market: public files give SciPy's entries and norms" * test::needs_data()) {
  for (const char* set : {"matrices", "mm-format"}) {
    for (const test::Reference& reference : test::references(set)) {
      CAPTURE(reference.file);
      const bool is_complex = weft::matrix_market_info(reference.path).field == weft::MatrixMarketInfo::Field::complex;
      REQUIRE(is_complex == reference.is_complex());
      is_complex ? check_against<Complex>(reference) : check_against<double>(reference);
    }
  }
}

TEST_CASE("Matrix Market: mirrored entries, one by one") {
  const test::Scratch scratch;
  const std::string skew = scratch.write("skew.mtx", banner + "array real skew-symmetric\n3 3\n1\n2\n3\n");
  const Values expected = {0, -1, -2, 1, 0, -3, 2, 3, 0};
  CHECK(to_host(read_matrix_market<test::Mat<double>>(skew)) == expected);
  CHECK(to_host(read_matrix_market<test::Csr<double>>(skew)).v == expected);

  scratch.write("hermitian.mtx", banner + "coordinate complex hermitian\n2 2 2\n2 1 1 2\n2 2 3 0\n");
  const auto entries = to_host(read_matrix_market<test::Csr<Complex>>(scratch.path("hermitian.mtx")));
  CHECK(std::vector<int>(entries.i.begin(), entries.i.end()) == std::vector{0, 1, 1});
  CHECK(std::vector<int>(entries.j.begin(), entries.j.end()) == std::vector{1, 0, 1});
  CHECK(entries.v == std::vector<Complex>{{1, -2}, {1, 2}, {3, 0}});
}

TEST_CASE("Matrix Market: a vector is one row or one column, of either format") {
  const test::Scratch scratch;
  const auto read = [&](const std::string& text) {
    return to_host(read_matrix_market<test::Vec<double>>(scratch.write("x.mtx", banner + text)));
  };
  CHECK(read("array real general\n3 1\n1\n2\n3\n") == Values{1, 2, 3});
  CHECK(read("array real general\n1 3\n1\n2\n3\n") == Values{1, 2, 3});
  CHECK(read("coordinate real general\n3 1 1\n2 1 5\n") == Values{0, 5, 0});
  CHECK(read("array real general\n0 1\n").empty());
  CHECK_THROWS_WITH_AS(read("coordinate real general\n2 3 0\n"),
                       doctest::Contains("x.mtx:2: a 2 x 3 matrix is not a vector"), weft::Error);
}

TEST_CASE_TEMPLATE("Matrix Market: random sparse matrices survive a round trip", Sparse, test::Csr<double>,
                   test::Coo<double>) {
  const test::Scratch scratch;
  std::mt19937 random(7);
  for (int trial = 0; trial < 10; ++trial) {
    CAPTURE(trial);
    const auto below = [&](int limit) { return static_cast<int>(random() % static_cast<unsigned>(limit)); };
    const int rows = 1 + below(30), cols = 1 + below(30);
    std::vector<int> i, j;
    Values v;
    for (int k = 0; k < 20 * trial; ++k) {
      i.push_back(below(rows));
      j.push_back(below(cols));
      v.push_back((below(9) - 4) / 7.0);  // with explicit zeros
    }
    const auto A = weft::from_triplets<Sparse>(rows, cols, i, j, v);
    const std::string path = scratch.path(trial % 2 == 0 ? "a.mtx" : "a.mtx.gz");
    write_matrix_market(path, A);
    check_equal(read_matrix_market<Sparse>(path), A);
  }
}

TEST_CASE("Matrix Market: dense matrices, vectors and views survive a round trip, by any kind of path") {
  const test::Scratch scratch;
  const std::filesystem::path path = scratch.write("a.mtx", banner + "array real general\n2 3\n1\n4\n2\n5\n3\n0.1\n");
  const auto M = read_matrix_market<test::Mat<double>>(path);
  write_matrix_market(path, M);
  const auto again = read_matrix_market<test::Mat<double>>(path.c_str());
  CHECK(again.rows() == 2);
  CHECK(to_host(again) == Values{1, 2, 3, 4, 5, 0.1});

  write_matrix_market(path.c_str(), M.col(2));
  const auto x = read_matrix_market<test::Vec<double>>(path.string());
  CHECK(to_host(x) == Values{3, 0.1});

  write_matrix_market(path.string(), x);
  CHECK(scratch.read("a.mtx") == banner + "array real general\n2 1\n3\n0.1\n");
}
