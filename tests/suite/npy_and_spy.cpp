// Arrays to .npy files and back, and pictures of sparse matrices. The formats have unit tests of their own.

#include <doctest/doctest.h>

#include <iterator>
#include <numeric>
#include <string>
#include <vector>

#include "support/backend.hpp"
#include "support/fixtures.hpp"
#include "support/scratch.hpp"
#include "weft/io.hpp"

namespace {

using doctest::Contains;
using weft::Map;
using Values = std::vector<double>;

Values counting(int count) {
  Values values(count);
  std::iota(values.begin(), values.end(), 0);
  return values;
}

std::vector<Map> maps() {
  if (test::is_alone()) return {Map()};
  return {Map(),
          Map::cyclic(),
          Map::replicated(),
          Map::block(2).with_overlap(1, 2).on({1, 0}),
          Map{Map::whole(), Map::block_cyclic(3)},
          Map{Map::block(), Map::block()}.with_overlap(1, 1)};
}

}  // namespace

TEST_CASE("npy: a matrix gives the same file on any map, and each rank reads its share and its overlap") {
  const test::Scratch scratch;
  const int rows = 7, cols = test::has_slow_exchanges() ? 11 : 5001;
  weft::write_npy(scratch.path("first.npy"), test::Mat<>(rows, cols, counting(rows * cols)));
  for (const Map& map : maps()) {
    const auto M = weft::read_npy<test::Mat<>>(scratch.path("first.npy"), {}, map);
    const test::Mat<> expected(rows, cols, counting(rows * cols), {}, map);
    Values held(M.local().size()), wanted(expected.local().size());
    weft::detail::download(M.space().backend(), held.data(), M.local().data(), std::ssize(held));
    weft::detail::download(M.space().backend(), wanted.data(), expected.local().data(), std::ssize(wanted));
    CHECK(held == wanted);
    weft::write_npy(scratch.path("again.npy"), M);
    CHECK(scratch.read("again.npy") == scratch.read("first.npy"));
  }
}

TEST_CASE("npy: three axes in Fortran order, views, and nothing") {
  const test::Scratch scratch;
  const std::string path = scratch.path("x.npy");
  using Cube = weft::Array<double, 3, test::B, test::D>;
  for (const Map& map : maps()) {
    weft::write_npy(path, weft::read_npy<Cube>(test::numpy_file("cube_fortran.npy"), {}, map));
    CHECK(to_host(weft::read_npy<Cube>(path)) == counting(5 * 4 * 7));
  }

  const auto tensor = weft::read_npy<weft::Tensor<double, test::B, test::D>>(test::numpy_file("cube_fortran.npy"));
  CHECK(tensor.order() == 3);
  CHECK(to_host(tensor) == counting(5 * 4 * 7));

  const test::Mat<> M(3, 2, counting(6));
  weft::write_npy(path, M.col(1));
  CHECK(to_host(weft::read_npy<test::Vec<>>(path)) == Values{1, 3, 5});
  weft::write_npy(path, M.slice(2, 3));
  CHECK(to_host(weft::read_npy<test::Vec<>>(path)) == Values{4, 5});
  weft::write_npy(path, test::Vec<>());
  CHECK(weft::read_npy<test::Vec<>>(path).size() == 0);
  weft::write_npy(path, test::Mat<>(0, 3));
  CHECK(weft::read_npy<test::Mat<>>(path).cols() == 3);
}

TEST_CASE("npy: all ranks throw, also for a value in the share of one") {
  const test::Scratch scratch;
  const test::Vec<> x{1, 2, 3, 4, 5.5};
  weft::write_npy(scratch.path("x.npy"), x);
  CHECK_THROWS_WITH_AS(weft::read_npy<test::Vec<int>>(scratch.path("x.npy")), Contains("5.5 at position 4"),
                       weft::Error);
  CHECK_THROWS_WITH_AS(weft::write_npy(scratch.path("absent/x.npy"), x), Contains("cannot write"), weft::Error);
  CHECK(scratch.file_count() == 1);
}

TEST_CASE("spy: each entry is in its cell, whichever rank has it") {
  const test::Scratch scratch;
  const auto has = [&](const std::string& part) { return scratch.read("a.svg").find(part) != std::string::npos; };
  const auto A = weft::from_triplets<test::Csr<>>(7, 10, {0, 0, 3, 5, 6}, {9, 8, 0, 4, 2}, {1, 0, 1, 1, 1});
  weft::spy(scratch.path("a.svg"), A, {.title = "A & B"});
  CHECK(has("d=\"M8 0h2v1H8z\nM0 3h1v1H0z\nM4 5h1v1H4z\nM2 6h1v1H2z\n\""));
  CHECK(has("7 x 10, 5 entries"));
  CHECK(has("A &amp; B"));
  test::barrier();

  weft::spy(scratch.path("a.svg"), A, {.resolution = 2});
  CHECK(has("d=\"M0 0h1v1H0z\n\""));
  CHECK(has("d=\"M1 0h1v1H1z\nM0 1h1v1H0z\n\""));
  test::barrier();

  weft::spy(scratch.path("a.svg"), test::Csr<>());
  CHECK(has("0 x 0, 0 entries"));
  CHECK_THROWS_WITH_AS(weft::spy(scratch.path("a.svg"), A, {.resolution = 0}), Contains("from 1 to 2048"), weft::Error);
}
