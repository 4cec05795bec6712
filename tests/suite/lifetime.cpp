// A tree borrows lvalue containers, moves rvalue containers in, and copies nodes, views and numbers.

#include <doctest/doctest.h>

#include <type_traits>
#include <utility>

#include "support/dense.hpp"

namespace {

using test::Values;
using weft::into;
using Vec = test::Vec<>;

template <class E>
constexpr bool can_be_overwritten = std::is_assignable_v<E, E>;

static_assert(!can_be_overwritten<decltype(transpose(std::declval<test::Mat<>&>()))>, "it would write no entry");
static_assert(!can_be_overwritten<decltype(real(std::declval<Vec&>()))>, "it would write no entry");

Vec make() { return {1, 2, 3}; }

/// The pool hides freed memory from the sanitizers, so this hands it out again and fills it.
Vec reuse_freed_memory() { return {-99, -99, -99}; }

auto formula_of_locals(const Vec& x) {
  const double factor = 2;
  const auto scaled = factor * make();
  const auto all = x.slice(0, 3);
  return scaled + all;
}

TEST_CASE("a temporary array lives as long as its tree") {
  const Vec x{10, 20, 30};
  const auto e = make() + x;
  const Vec litter = reuse_freed_memory();
  CHECK(to_host(e) == Values{11, 22, 33});
  CHECK(to_host(e) == Values{11, 22, 33});
}

TEST_CASE("a tree can be returned with its nodes, views and numbers") {
  const Vec x{10, 20, 30};
  const auto e = formula_of_locals(x);
  const Vec litter = reuse_freed_memory();
  CHECK(to_host(e) == Values{12, 24, 36});
}

TEST_CASE("a temporary is moved in, is not copied with its tree, and is released with the last copy") {
  auto& pool = weft::detail::Engine<test::B>::pool();
  const Vec x(1000);
  const auto before = pool.live_bytes();
  Vec temporary(1000);
  const auto with_temporary = pool.live_bytes();
  {
    const auto e = std::move(temporary) + x;
    const auto larger = e + e;
    CHECK(pool.live_bytes() == with_temporary);
    CHECK(max(larger).value() == 0);
  }
  CHECK(pool.live_bytes() <= before);
}

TEST_CASE("a named array is read when the tree is evaluated") {
  Vec x{1, 2, 3};
  double factor = 2;
  const auto built = test::counted_since({});
  const auto e = factor * x;
  CHECK(test::counted_since(built).passes == 0);
  factor = 100;
  x = Vec{5, 6};
  CHECK(to_host(e) == Values{10, 12});
  CHECK(to_host(factor * x) == Values{500, 600});
}

TEST_CASE("an array may be moved into the formula that is assigned to it") {
  Vec x = make();
  x = 2.0 * std::move(x);
  CHECK(to_host(x) == Values{2, 4, 6});
}

TEST_CASE("a statement keeps its temporaries and can run again") {
  Vec x(3);
  const auto step = into(x) += make();
  const Vec litter = reuse_freed_memory();
  CHECK(to_host(x) == Values{0, 0, 0});
  fuse(step);
  fuse(step);
  CHECK(to_host(x) == Values{2, 4, 6});
}

TEST_CASE("a temporary matrix lives as long as its product") {
  const auto e = (2.0 * test::matrix_from(test::tridiagonal(3))) * make();
  const auto litter = test::matrix_from(test::tridiagonal(3, 9, 9, 9));
  CHECK(to_host(e) == Values{0, 0, 8});
}

}  // namespace
