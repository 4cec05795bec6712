// Sparse matrices from SciPy's archives, and to archives and back. Left out if there is no libzip.

#include "weft/npz.hpp"

#include <doctest/doctest.h>

#include <string>
#include <vector>

#include "support/backend.hpp"
#include "support/fixtures.hpp"
#include "support/scratch.hpp"

namespace {

using doctest::Contains;
using test::numpy_file;
using weft::read_npz;
using Csr = test::Csr<>;
using Dia = weft::Dia<double, test::B, test::D>;

/// The matrix of make.py, with any number of explicit zeros.
template <class M>
void check_is_sample(const M& matrix) {
  REQUIRE(matrix.rows() == 4);
  REQUIRE(matrix.cols() == 6);
  const auto entries = to_host(matrix);
  std::vector<double> dense(24);
  for (int k = 0; k < matrix.nnz(); ++k) dense[entries.i[k] * 6 + entries.j[k]] = entries.v[k];
  CHECK(dense == std::vector<double>{1, 0, 2, 0, 0, 0, 0, 3, 0, 0, 0, 4, 0, 0, 0, 0, 0, 0, 5, 0, 0, 6, 0, 7});
}

}  // namespace

TEST_CASE("npz: each of SciPy's formats gives the same matrix") {
  for (const std::string name : {"csr", "csc", "coo", "coords", "dia", "dia_fortran", "bsr", "bsr_fortran"}) {
    CAPTURE(name);
    const auto A = read_npz<Csr>(numpy_file(name + ".npz"));
    check_is_sample(A);
    CHECK(A.nnz() == (name.starts_with("bsr") ? 24 : 7));
  }
  const auto padded = read_npz<Dia>(numpy_file("dia.npz"), {}, weft::Map::balanced());
  check_is_sample(padded);
  CHECK(padded.nnz() == 11);
}

TEST_CASE("npz: each format survives a round trip") {
  const test::Scratch scratch;
  const std::string path = scratch.path("a.npz");
  const auto A = read_npz<Csr>(numpy_file("csr.npz"));
  const auto round_trip = [&](const auto& matrix, const char* format) {
    weft::write_npz(path, matrix);
    CHECK(weft::detail::npz::read_head(weft::detail::zip::Archive(path)).format == format);
    check_is_sample(read_npz<Csr>(path));
  };
  round_trip(A, "csr");
  round_trip(weft::Csc<double, test::B, test::D>(A), "csc");
  round_trip(test::Coo<>(A), "coo");
  round_trip(Dia(A), "dia");

  weft::write_npz(path, Csr(), {.compressed = false});
  CHECK(read_npz<Csr>(path).rows() == 0);
  CHECK_THROWS_WITH_AS(weft::write_npz(scratch.path("absent/a.npz"), A), Contains("cannot write"), weft::Error);
  CHECK_THROWS_WITH_AS(read_npz<Csr>(numpy_file("complex.npz")), Contains("the values are complex"), weft::Error);
  CHECK(scratch.file_count() == 1);
}
