// Tensor trains: their shapes, their measures against dense loops, and their files.

#include "support/trains.hpp"

#include <doctest/doctest.h>

#include <array>
#include <cmath>
#include <complex>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <tuple>
#include <utility>
#include <vector>
#include "weft/io.hpp"

#include "support/scratch.hpp"

namespace {

using doctest::Contains;
using test::Complex;
using test::Numbers;
using test::plain_dense;
using test::plain_of;
using test::PlainTrain;
using test::qubits;
using test::random_train;
using test::same_cores;
using test::Train;
using test::train_of;
using weft::Error;

Train<> zeros_with(const PlainTrain& shapes) {
  PlainTrain plain = shapes;
  for (test::PlainCore& core : plain) core.values.resize(core.size());
  return train_of(plain);
}

TEST_CASE("a train knows its shapes, and gives its cores back") {
  const PlainTrain plain = random_train(1, 3, {2, 4, 3}, {5, 1, 2});
  const Train<> mpo = train_of(plain), mps = train_of(random_train(1, 2, {3, 4}));
  CHECK(mpo.sites() == 3);
  CHECK(!mpo.is_mps());
  CHECK(mpo.bonds() == std::vector<std::int64_t>{3, 3});
  CHECK(mpo.shape(2) == std::array<std::int64_t, 4>{3, 1, 3, 2});
  CHECK(mps.is_mps());
  CHECK(mps.shape(1) == std::array<std::int64_t, 4>{2, 1, 4, 1});
  CHECK(mps.core(1).order() == 3);
  CHECK_THROWS_WITH_AS(mpo.core(3), "a train of 3 sites has no site 3", Error);
  CHECK_THROWS_WITH_AS(mpo.shape(-1), Contains("no site -1"), Error);

  const std::vector cores{mpo.core(0), mpo.core(1), mpo.core(2)};
  CHECK(same_cores(plain_of(Train<>(cores)), plain));
}

TEST_CASE("cores that are no train are refused, by their site") {
  const std::pair<PlainTrain, const char*> cases[] = {
      {{}, "at least one core"},
      {{{2, 3, 2, 0}, {3, 2, 2, 0}}, "site 0 has the shape (2 x 3 x 2), but the first bond must be 1; periodic"},
      {{{1, 3, 2, 0}, {3, 2, 2, 0}}, "site 1 has the shape (3 x 2 x 2), but the last bond must be 1"},
      {{{1, 3, 2, 0}, {3, 4, 2, 0}, {5, 1, 2, 0}}, "site 2 has the shape (5 x 1 x 2), but its left bond must be 4"},
      {{{1, 3, 2, 0}, {3, 1, 0, 0}}, "site 1 has the shape (3 x 1 x 0), but no extent"},
      {{{1, 3, 2, 0}, {3, 1, 2, 1}}, "site 1 has the shape (3 x 1 x 2 x 1), but that at site 0 has 3 axes"}};
  for (const auto& refused : cases) CHECK_THROWS_WITH_AS(zeros_with(refused.first), Contains(refused.second), Error);
  const std::vector<weft::AnySource<Complex>> matrix{weft::MemorySource<Complex>(Numbers(1), {1, 1})};
  CHECK_THROWS_WITH_AS(Train<>{matrix}, Contains("site 0 has the shape (1 x 1), but a core is"), Error);

  const Train<> a = train_of(random_train(1, 2, {2, 3})), b = train_of(random_train(1, 2, {2, 4}));
  CHECK_THROWS_WITH_AS((void)dot(a, b), "dot: at site 1 the trains have the legs (3 x 1) and (4 x 1)", Error);
  CHECK_THROWS_WITH_AS((void)distance(a, train_of(random_train(1, 2, {2}))), Contains("2 and 1 sites"), Error);
  CHECK_THROWS_WITH_AS((void)to_dense(train_of(random_train(1, 1, qubits(70)))), Contains("2^63"), Error);
}

template <class P>
void check_measures(const PlainTrain& first, const PlainTrain& second, double tolerance) {
  const Train<P> a = train_of<P>(first), b = train_of<P>(second);
  const Numbers x = plain_dense(plain_of(a)), y = plain_dense(plain_of(b));
  const double length = test::plain_norm(x), other_length = test::plain_norm(y);
  CHECK(test::relative_error(test::widened(to_host(to_dense(a))), x) < tolerance);
  CHECK(std::abs(Complex(dot(a, b)) - test::plain_dot(x, y)) < tolerance * length * other_length);
  CHECK(std::abs(norm(a) - length) < tolerance * length);
  CHECK(std::abs(distance(a, b) - test::relative_error(y, x) * length) < tolerance * (length + other_length));
  CHECK(distance(a, a) < tolerance * length);
}

TEST_CASE("dot, norm, distance and to_dense agree with dense loops") {
  const std::pair<std::vector<int>, std::vector<int>> legs[] = {
      {{3}, {}}, {{3}, {2}}, {{2, 5}, {}}, {{2, 1, 3, 4, 2}, {}}, {{2, 3, 1, 2}, {3, 1, 2, 2}}};
  for (const auto& [up, down] : legs) {
    const PlainTrain a = random_train(10, 7, up, down), b = random_train(20, 2, up, down);
    check_measures<Complex>(a, b, 1e-14);
    check_measures<double>(b, a, 1e-14);
#ifdef WEFT_TEST_FULL
    check_measures<float>(a, b, 1e-5);
    check_measures<std::complex<float>>(a, b, 1e-5);
#endif
  }
  const auto matrix = to_dense(train_of(random_train(1, 2, {2, 3}, {5, 1})));
  CHECK(matrix.rows() == 6);
  CHECK(matrix.cols() == 5);
}

TEST_CASE("distance resolves what inner products cannot, whatever the gauge") {
  const PlainTrain a = random_train(30, 4, qubits(9));
  PlainTrain b = a;
  test::scale(b[0], 0x1p600), test::scale(b[4], 1 + 0x1p-40), test::scale(b[8], 0x1p-600);
  CHECK(distance(train_of(a), train_of(b)) / norm(train_of(a)) / 0x1p-40 == doctest::Approx(1).epsilon(0.01));

  test::scale(b[3], 0);
  CHECK(norm(train_of(b)) == 0);
  CHECK(dot(train_of(a), train_of(b)) == Complex(0));
  CHECK(distance(train_of(b), train_of(a)) == doctest::Approx(norm(train_of(a))));
}

TEST_CASE("dot and norm stay in range whenever their answers do") {
  // The sum of |00...0> and |11...1>, where one term shrinks to 2^-4000 and recovers, and the other does the opposite.
  PlainTrain cat{{1, 2, 2, 0, {1, 0, 0, 1}}};
  for (int site = 0; site < 20; ++site) {
    const double factor = site < 10 ? 0x1p400 : 0x1p-400;
    cat.push_back({2, 2, 2, 0, {factor, 0, 0, 0, 0, 0, 0, 1 / factor}});
  }
  cat.push_back({2, 1, 2, 0, {3, 0, 0, Complex(0, 4)}});
  CHECK(norm(train_of(cat)) == doctest::Approx(5).epsilon(1e-14));
  CHECK(std::abs(dot(train_of(cat), train_of(cat)) - 25.0) < 1e-13);

  for (const double factor : {0x1p1000, 0x1p-1000}) {
    PlainTrain scaled = cat;
    test::scale(scaled[0], factor);
    CHECK(norm(train_of(scaled)) / factor == doctest::Approx(5).epsilon(1e-14));
    CHECK(std::abs(dot(train_of(scaled), train_of(cat)) / factor - 25.0) < 1e-13);
  }
}

TEST_CASE("norm and distance name the site of a core that is not finite") {
  const PlainTrain plain = random_train(1, 2, {2, 2, 2});
  for (const Complex bad : {Complex(1, std::nan("")), Complex(HUGE_VAL, 0)}) {
    PlainTrain spoilt = plain;
    spoilt[1].values[3] = bad;
    CHECK_THROWS_WITH_AS(std::ignore = norm(train_of(spoilt)), Contains("norm: a core at site 1"), Error);
    CHECK_THROWS_WITH_AS(std::ignore = distance(train_of(plain), train_of(spoilt)),
                         Contains("distance: a core at site 1"), Error);
  }
}

TEST_CASE("a saved train is a .npy file for each core, and replaces the earlier one but no other file") {
  const test::Scratch scratch;
  const std::string folder = scratch.path("new/train");
  const PlainTrain first = random_train(40, 3, {2, 3, 2, 2}, {1, 2, 3, 2}), second = random_train(50, 2, {4, 2});
  save_train(folder, train_of(first));
  const auto opened = weft::open_train<Train<>>(folder);
  CHECK(same_cores(plain_of(opened), first));
  const auto core = weft::read_npy<weft::Tensor<Complex>>(folder + "/core_0001.npy");
  CHECK(core.space().extents() == first[1].extents());
  CHECK(to_host(core) == first[1].values);

  const char* const others[] = {"notes.txt", "core_7.npy", "core_0003.npy.old", "core_-001.npy"};
  for (const char* name : others) scratch.write(std::string("new/train/") + name, name);
  save_train(folder, opened);  // over the files that it is read from
  CHECK(same_cores(plain_of(weft::open_train<Train<>>(folder)), first));
  save_train(folder, train_of(second));
  CHECK(same_cores(plain_of(weft::open_train<Train<>>(folder)), second));
  CHECK_THROWS_WITH_AS(plain_of(opened), Contains("replaced since it was opened"), Error);
  for (const char* name : others) CHECK(scratch.read(std::string("new/train/") + name) == name);
  CHECK(std::distance(std::filesystem::directory_iterator(folder), {}) == 6);
}

struct FailingSource {
  using value_type = Complex;
  static weft::Extents<weft::dynamic> extents() { return {2, 1, 2}; }
  static void read(std::int64_t /*first*/, std::span<Complex> /*out*/) { throw Error("the tape has torn"); }
};

TEST_CASE("a save that fails leaves the earlier train, and all ranks throw") {
  const test::Scratch scratch;
  const PlainTrain earlier = random_train(60, 3, qubits(3));
  save_train(scratch.path(""), train_of(earlier));
  auto sources = test::sources_of(random_train(70, 2, qubits(2)));
  sources[1] = FailingSource{};
  CHECK_THROWS_WITH_AS(save_train(scratch.path(""), Train<>(sources)), Contains("the tape has torn"), Error);
  CHECK(same_cores(plain_of(weft::open_train<Train<>>(scratch.path(""))), earlier));
  test::barrier();
  CHECK(scratch.file_count() == 3);
  CHECK_THROWS_WITH_AS(save_train(scratch.path("core_0000.npy/train"), train_of(earlier)),
                       Contains("core_0000.npy/train: cannot write"), Error);
}

TEST_CASE("a save that was cut off while its cores moved into place is whole") {
  const PlainTrain earlier = random_train(60, 2, qubits(4)), later = random_train(70, 2, qubits(3));
  for (const bool has_begun_to_move : {false, true}) {
    const test::Scratch scratch;
    if (!has_begun_to_move) save_train(scratch.path(""), train_of(earlier));
    save_train(scratch.path(".weft-new-cores"), train_of(later));
    if (has_begun_to_move && test::rank() == 0) {
      std::filesystem::rename(scratch.path(".weft-new-cores/core_0000.npy"), scratch.path("core_0000.npy"));
    }
    test::barrier();
    CHECK(same_cores(plain_of(weft::open_train<Train<>>(scratch.path(""))), later));
    save_train(scratch.path(""), train_of(earlier));
    CHECK(same_cores(plain_of(weft::open_train<Train<>>(scratch.path(""))), earlier));
    CHECK(scratch.file_count() == 4);
  }
}

TEST_CASE("a directory that holds no whole train is refused") {
  const test::Scratch scratch;
  const auto open = [&](const char* folder) { return weft::open_train<Train<>>(scratch.path(folder)).sites(); };
  const auto remove = [&](const char* file) {
    test::barrier();
    if (test::rank() == 0) std::filesystem::remove(scratch.path(file));
    test::barrier();
  };
  CHECK_THROWS_WITH_AS(open("absent"), Contains("absent: cannot open"), Error);
  CHECK_THROWS_WITH_AS(open(""), Contains("there is no train here"), Error);
  save_train(scratch.path("t"), train_of(random_train(80, 3, qubits(5))));
  remove("t/core_0004.npy");
  CHECK_THROWS_WITH_AS(open("t"), Contains("/t: the core at site 3 has the shape (3 x 3 x 2), but the last"), Error);
  scratch.write("t/core_0002.npy", scratch.read("t/core_0001.npy").substr(0, 200));
  CHECK_THROWS_WITH_AS(open("t"), Contains("core_0002.npy"), Error);
  remove("t/core_0001.npy");
  CHECK_THROWS_WITH_AS(open("t"), Contains("the core of site 1 is missing"), Error);
}

}  // namespace
