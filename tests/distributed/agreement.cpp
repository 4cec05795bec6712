// What goes wrong on one rank during set-up throws on all, and the next operation works.

#include <doctest/doctest.h>

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "support/exchanges.hpp"

namespace {

using doctest::Contains;
using test::Values;
using weft::Error;
using weft::Map;
using Csr = test::Csr<>;
using Vec = test::Vec<>;

bool is_last() { return test::rank() == test::ranks() - 1; }

/// The application's half of the ranks.
class Half {
 public:
  Half() { MPI_Comm_split(MPI_COMM_WORLD, test::rank() % 2, -test::rank(), &communicator); }
  Half(const Half&) = delete;
  Half& operator=(const Half&) = delete;
  ~Half() { MPI_Comm_free(&communicator); }

  MPI_Comm communicator = MPI_COMM_NULL;
};

TEST_CASE("set-up: one rank adds every entry, and another a bad index") {
  const test::Entries entries = test::tridiagonal(40);
  weft::Assembler<Csr> assembler(40, 40);
  const auto add_all = [&] {
    for (std::size_t k = 0; k < entries.v.size() && test::rank() == 0; ++k) {
      assembler.add(entries.i[k], entries.j[k], entries.v[k].real());
    }
  };
  add_all();
  if (is_last()) assembler.add(40, 0, 1);
  const std::string where = test::is_alone() ? "" : " (on rank " + std::to_string(test::ranks() - 1) + ")";
  const std::string message = "the entry (40, 0) is not within the shape (40 x 40); indices count from 0" + where;
  CHECK_THROWS_WITH_AS((void)assembler.finish(), message.c_str(), Error);
  add_all();
  CHECK(test::entries_of(assembler.finish()) == entries);
}

TEST_CASE("set-up: arguments that differ between ranks are noticed") {
  if (test::is_alone()) return;
  const int odd_one = is_last();
  for (const int other : {6, 0, -1}) {
    CHECK_THROWS_WITH_AS(Vec(odd_one ? other : 5), Contains("the ranks differ in a shape, which on rank"), Error);
  }
  const Vec x{1, 2};
  CHECK_THROWS_WITH_AS(odd_one ? (void)to_host(x) : (void)Vec(x), Contains("not making the same call"), Error);
  CHECK_THROWS_WITH_AS(Vec(50, {}, odd_one ? Map::cyclic() : Map()), Contains("the ranks differ"), Error);
  CHECK_THROWS_WITH_AS(weft::laplacian<Csr>({5 + odd_one}), Contains("differ in a shape"), Error);
  CHECK_THROWS_WITH_AS(weft::from_triplets<Csr>(2, 2, {odd_one}, {0}, {1}), Contains("use an Assembler"), Error);
  CHECK_THROWS_WITH_AS(weft::from_triplets<Csr>(2, 2, {2 * odd_one}, {0}, {1}), Contains("(2, 0) is not within"),
                       Error);
  CHECK(sum(Vec{1, 2}).value() == 3);
}

TEST_CASE("set-up: lists of one length that differ between ranks are noticed") {
  if (test::is_alone()) return;
  const std::int64_t odd_one = is_last() ? 1 : 0;
  const auto value = static_cast<double>(odd_one);
  const Contains advice("every rank must give the whole list");
  Csr A = weft::laplacian<Csr>({3});
  Vec b{1, 2, 3};
  CHECK_THROWS_WITH_AS((Vec{0, value}), advice, Error);
  CHECK_THROWS_WITH_AS((test::Mat<>{{0, 0}, {0, value}}), advice, Error);
  CHECK_THROWS_WITH_AS((b = {0, 0, value}), advice, Error);
  CHECK_THROWS_WITH_AS((void)take(b, {odd_one, 2}), advice, Error);
  CHECK_THROWS_WITH_AS((void)take(A, {odd_one, 2}), advice, Error);
  CHECK_THROWS_WITH_AS(constrain(A, b, {odd_one}, 2.0), advice, Error);
  CHECK_THROWS_WITH_AS(weft::from_diagonals<Csr>(2, 2, {0}, {1, value}), advice, Error);
  CHECK_THROWS_WITH_AS(weft::from_diagonals<Csr>(2, 2, {odd_one}, {1, 1}), advice, Error);
  CHECK_THROWS_WITH_AS(weft::from_triplets<Csr>(2, 2, {0}, {0}, {value}), Contains("use an Assembler"), Error);
  CHECK(to_host(b) == Values{1, 2, 3});
  CHECK(to_host(Vec(A * b)) == Values{0, 0, 4});
}

TEST_CASE("set-up: memory that runs out on one rank, at any point") {
  auto& pool = weft::detail::Engine<test::B>::pool();
  const test::Entries entries = test::tridiagonal(2000);
  Csr A = test::matrix_from(entries);
  const Vec x(2000);
  const std::function<void()> operations[] = {
      [] { (void)Vec(2000); },
      [&] { (void)Vec(x); },
      [] { (void)weft::laplacian<Csr>({40, 50}); },
      [&] { (void)test::matrix_from(entries); },
      [&] { (void)redistribute(A, Map::balanced()); },
      [&] { (void)weft::Jacobi(A); },
      [&] { A.use_layout(weft::Layout::sliced); },
  };
  for (const auto& operation : operations) {
    int failures = 0;
    for (std::size_t spare = 0;; spare += 500 + spare / 4) {
      if (is_last()) pool.set_limit(pool.live_bytes() + spare);
      bool has_failed = false;
      try {
        operation();
      } catch (const weft::OutOfMemory&) {
        has_failed = true;
      }
      pool.set_limit();
      REQUIRE(test::total(has_failed) == (has_failed ? test::ranks() : 0));
      if (!has_failed) break;
      ++failures;
    }
    CHECK(failures > 0);
  }
  CHECK(test::entries_of(A) == entries);
}

TEST_CASE("communicators: halves work apart, beside the application's own messages, and outlive its handle") {
  Vec x;
  int ranks = 0;
  {
    const Half half;
    MPI_Comm_size(half.communicator, &ranks);
    int unexpected = 0;
    MPI_Request anything = MPI_REQUEST_NULL;
    MPI_Irecv(&unexpected, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, half.communicator, &anything);
    const int n = 10 + test::rank() % 2;
    const auto A = weft::laplacian<Csr>({n}, {}, half.communicator);
    const Vec other(n, {}, {half.communicator, Map::cyclic()});
    for (int k = 0; k <= test::rank() % 2; ++k) x = A * weft::ones(n) + other;
    CHECK(x.space().distribution().size() == ranks);
    const Vec whole(n - test::rank() % 2);
    CHECK_THROWS_WITH_AS(x.slice(0, 10) += whole, "the operands belong to different communicators", Error);
    int has_arrived = 0;
    MPI_Test(&anything, &has_arrived, MPI_STATUS_IGNORE);
    CHECK(has_arrived == 0);
    MPI_Cancel(&anything);
    MPI_Wait(&anything, MPI_STATUS_IGNORE);
  }
  CHECK(sum(x).value() == 2);
  x = {};
  x = weft::iota(3);
  CHECK(x.space().distribution().size() == ranks);
  CHECK_THROWS_WITH_AS(weft::Distributed{MPI_COMM_NULL}, Contains("MPI_COMM_NULL"), Error);
}

TEST_CASE("communicators: those that all ranks have dropped are freed" * test::many_exchanges()) {
  // Open MPI gives a new communicator the lowest number that is free.
  const auto cycle = [] {
    const Half half;
    CHECK(to_host(Vec(3, {}, half.communicator)) == Values(3, 0));
    return MPI_Comm_c2f(half.communicator);
  };
  const MPI_Fint first = cycle();
  for (int k = 0; k < 100; ++k) cycle();
  CHECK(cycle() < first + 30);
}

}  // namespace
