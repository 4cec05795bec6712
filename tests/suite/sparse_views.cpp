// Sparse matrices over the user's own arrays.

#include <doctest/doctest.h>

#include <cstdint>
#include <thread>
#include <vector>

#include "support/backend.hpp"
#include "support/entries.hpp"

namespace {

using doctest::Contains;
using test::B;
using weft::into;
using weft::Layout;
using Coo = test::Coo<>;
using Csr = test::Csr<>;
using Vec = test::Vec<>;
using Values = std::vector<double>;
using Indices = std::vector<std::int32_t>;

/// A user's arrays, where the backend computes. `first` holds the offsets of a Csr, or the rows of a Coo. All rows are
/// on the last rank, and x is spread over all.
struct Arrays {
  weft::Map last = weft::Map::whole().on({test::ranks() - 1});
  weft::detail::Buffer<std::int32_t> first, columns;
  Vec values;

  Arrays(const Indices& host_first, const Indices& host_columns, const Values& host_values)
      : first(uploaded(test::rank() == test::ranks() - 1 ? host_first : Indices{0})),
        columns(uploaded(host_columns)),
        values(host_values, {}, last) {}

  static weft::detail::Buffer<std::int32_t> uploaded(const Indices& list) {
    return weft::detail::uploaded(B{}, list.data(), std::ssize(list));
  }

  test::D distribution() const { return last.with_domain({}); }

  Csr csr(int rows, int cols) {
    return weft::view<Csr>(rows, cols, first.data(), columns.data(), values.local().data(), {}, distribution());
  }

  Coo coo(int rows, int cols) {
    return weft::view<Coo>(rows, cols, std::ssize(values.local()), first.data(), columns.data(), values.local().data(),
                           {}, distribution());
  }
};

/// Rows (1, 0, 2) and (0, 3, 0).
Arrays two_by_three() { return {{0, 2, 3}, {0, 2, 1}, {1, 2, 3}}; }

template <class Op>
Values times(const Op& A, const Vec& x) {
  return to_host(Vec(A * x));
}

}  // namespace

TEST_CASE("sparse views: rows may be unsorted and hold duplicates") {
  Arrays reversed({0, 2, 5, 7}, {1, 0, 2, 1, 0, 2, 1}, {-1, 2, -1, 2, -1, 2, -1});
  Arrays repeated({0, 0, 0, 2, 2}, {0, 1, 0, 2, 2}, {1, 5, 3, 4, 4});
  Csr A = reversed.csr(3, 3);
  Coo C = repeated.coo(4, 3);
  for (const Layout layout : {Layout::rows, Layout::sliced}) {
    A.use_layout(layout);
    C.use_layout(layout);
    CHECK(times(A, {1, 2, 3}) == Values{0, 0, 4});
    CHECK(times(transpose(A), {1, 2, 3}) == Values{0, 0, 4});
    CHECK(times(C, {1, 2, 3}) == Values{14, 0, 24, 0});
    CHECK(times(transpose(C), {1, 2, 3, 4}) == Values{4, 5, 24});
  }
  Arrays split_diagonal({0, 3, 4}, {0, 1, 0, 1}, {1, 9, 3, 2});
  CHECK(times(weft::Jacobi(split_diagonal.csr(2, 2)), {1, 1}) == Values{0.25, 0.5});
}

TEST_CASE("sparse views: nothing is copied or inspected, and new values are seen at once") {
  Arrays arrays = two_by_three();
  const auto live_bytes = weft::detail::Engine<B>::pool().live_bytes();
  const auto before = weft::detail::counters;
  const Csr A = arrays.csr(2, 3);
  if (test::is_alone()) CHECK(weft::detail::Engine<B>::pool().live_bytes() == live_bytes);
  for (int k = 1; k <= 64; k *= 2) {
    CHECK(times(A, {1, 1, 2}) == Values{5.0 * k, 3.0 * k});
    CHECK(times(transpose(A), {1, 2}) == Values{1.0 * k, 6.0 * k, 2.0 * k});
    arrays.values *= 2;
  }
  CHECK(test::counted_since(before).inspections == 0);
}

TEST_CASE("sparse views: a transposed product sees what the same fuse wrote to the values") {
  Arrays arrays = two_by_three();
  const Csr A = arrays.csr(2, 3);
  const Vec x{1, 2};
  Vec y;
  weft::fuse(into(arrays.values) *= 10, into(y) = transpose(A) * x);
  CHECK(to_host(y) == Values{10, 60, 20});
}

TEST_CASE("sparse views: one that opts in to a layout is told of new values") {
  for (const Layout layout : {Layout::sliced, Layout::automatic}) {
    Arrays arrays({0, 1, 2, 3, 4, 5, 6}, {0, 1, 2, 3, 4, 5}, Values(6, 2));
    Csr A = arrays.csr(6, 6);
    const Vec x(Values(6, 1));
    CHECK(times(transpose(A), x) == Values(6, 2));
    const auto before = weft::detail::counters;
    A.use_layout(layout);
    for (int k = 0; k < 4; ++k) CHECK(times(A, x) == Values(6, 2));
    CHECK(test::counted_since(before).inspections == 1);
    CHECK(times(transpose(A), x) == Values(6, 2));

    arrays.values.slice(5, 6) = 9;
    A.values_changed();
    for (int k = 0; k < 4; ++k) {
      CHECK(times(A, x) == Values{2, 2, 2, 2, 2, 9});
      CHECK(times(transpose(A), x) == Values{2, 2, 2, 2, 2, 9});
    }

    A.use_layout(Layout::rows);
    for (const double value : {3, 4}) {
      arrays.values = value;
      CHECK(times(A, x) == Values(6, value));
      CHECK(times(transpose(A), x) == Values(6, value));
    }
  }
}

TEST_CASE("sparse views: values_changed costs nothing where it is not needed") {
  Arrays arrays = two_by_three();
  Csr A = arrays.csr(2, 3);
  CHECK(times(transpose(A), {1, 2}) == Values{1, 6, 2});
  const std::int64_t bytes = A.bytes();
  arrays.values *= 2;
  A.values_changed();
  if (!arrays.values.local().empty()) CHECK(A.bytes() == bytes);
  CHECK(times(transpose(A), {1, 2}) == Values{2, 12, 4});
}

TEST_CASE("sparse views: scaling writes the user's values, and a copy has its own") {
  Arrays arrays = two_by_three();
  Csr A = arrays.csr(2, 3);
  const Csr copy = A;
  A *= 2;
  CHECK(to_host(arrays.values) == Values{2, 4, 6});
  A.use_layout(Layout::sliced);
  A *= 2;
  CHECK(times(A, {1, 1, 2}) == Values{20, 12});
  CHECK(times(copy, {1, 1, 2}) == Values{5, 3});

  const double* const constant = arrays.values.local().data();
  Csr fixed = weft::view<Csr>(2, 3, arrays.first.data(), arrays.columns.data(), constant, {}, arrays.distribution());
  CHECK_THROWS_WITH_AS(fixed *= 2, Contains("constant"), weft::Error);
}

TEST_CASE("sparse views: a fuse may write the values that its products read") {
  Arrays arrays({0, 2, 2, 3}, {0, 2, 1}, {1, 2, 3});
  const Csr A = arrays.csr(3, 3);
  const Vec x{1, 1, 2};
  Vec y, z;
  fuse(into(y) = A * x, into(arrays.values) = y, into(z) = A * x);
  CHECK(to_host(y) == Values{5, 0, 3});
  CHECK(to_host(z) == Values{5, 0, 3});
  fuse(into(arrays.values) *= 2, into(z) = A * x);
  CHECK(to_host(z) == Values{10, 0, 6});
}

TEST_CASE("sparse views: bad arrays are refused by name and position") {
  const auto csr = [](const Indices& offsets, const Indices& columns) { Arrays(offsets, columns, {1, 1}).csr(2, 3); };
  const auto coo = [](const Indices& rows, const Indices& columns) { Arrays(rows, columns, {1, 1}).coo(2, 3); };
  CHECK_THROWS_WITH_AS(csr({1, 2, 3}, {0, 1}), Contains("offsets[0] is 1"), weft::Error);
  CHECK_THROWS_WITH_AS(csr({0, 2, 1}, {0, 1}), Contains("offsets[2] is 1, which is less"), weft::Error);
  CHECK_THROWS_WITH_AS(csr({0, 1, -2}, {0, 1}), Contains("offsets[2] is -2"), weft::Error);
  CHECK_THROWS_WITH_AS(csr({0, 1, 2}, {0, 3}), Contains("columns[1] is 3"), weft::Error);
  CHECK_THROWS_WITH_AS(csr({0, 1, 2}, {-1, 7}), Contains("columns[0] is -1"), weft::Error);
  CHECK_THROWS_WITH_AS(csr({}, {0, 1}), Contains("offsets is null"), weft::Error);
  CHECK_THROWS_WITH_AS(csr({0, 1, 2}, {}), Contains("columns is null"), weft::Error);
  CHECK_THROWS_WITH_AS(coo({1, 0}, {0, 1}), Contains("from_triplets takes any order"), weft::Error);
  CHECK_THROWS_WITH_AS(coo({0, 2}, {0, 1}), Contains("rows[1] is 2"), weft::Error);
  CHECK_THROWS_WITH_AS(Arrays({0, 1}, {0}, {}).csr(1, 1), Contains("values is null"), weft::Error);
}

TEST_CASE("sparse views: without entries") {
  CHECK(times(Arrays({0, 0, 0}, {}, {}).csr(2, 1), {1}) == Values{0, 0});
  CHECK(times(Arrays({}, {}, {}).coo(2, 1), {1}) == Values{0, 0});
  CHECK(times(transpose(Arrays({0}, {}, {}).csr(0, 2)), {}) == Values{0, 0});
}

TEST_CASE("sparse views: threads may share a constant view or matrix" * test::host_threads()) {
  if (test::is_distributed) return;  // one thread at a time uses a communicator
  Arrays arrays = two_by_three();
  const Csr view = arrays.csr(2, 3), owner = test::matrix_from(test::entries_of(view));
  std::vector<int> wrong(3);
  std::vector<std::int64_t> inspections(3);
  std::vector<std::thread> threads;
  threads.reserve(3);
  for (int t = 0; t < 3; ++t) {
    threads.emplace_back([&, t] {
      for (int k = 0; k < 50; ++k) {
        const Csr& A = k % 2 == 0 ? view : owner;
        wrong[t] += times(A, {1, 1, 2}) != Values{5, 3} || times(transpose(A), {1, 2}) != Values{1, 6, 2};
      }
      inspections[t] = weft::detail::counters.inspections;
    });
  }
  for (std::thread& thread : threads) thread.join();
  CHECK(wrong == std::vector<int>(3));
  CHECK(inspections[0] + inspections[1] + inspections[2] == 2);  // the owner and its transpose
}
