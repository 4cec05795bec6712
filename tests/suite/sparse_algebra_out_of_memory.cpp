// Sparse algebra when each of its allocations in turn fails.

#include <doctest/doctest.h>

#include <cstddef>
#include <functional>

#include "support/trials.hpp"

namespace {

using test::RealCsr;
using test::Table;

weft::detail::Pool& pool() { return weft::detail::Engine<test::B>::pool(); }

/// Gives `operation` more memory, in small steps, until it succeeds. Calls `after_failure` between.
void repeat_until_it_fits(const std::function<void()>& operation, const std::function<void()>& after_failure) {
  for (std::size_t spare = 0; spare < 100000000; spare += 128 + spare / 256) {
    pool().set_limit(pool().live_bytes() + spare);
    try {
      operation();
      pool().set_limit();
      CHECK(spare > 0);
      return;
    } catch (const weft::OutOfMemory&) {
      pool().set_limit();
      after_failure();
    }
  }
  FAIL("no amount of memory was enough");
}

/// No failure may change the target, or hold on to memory.
void check_assignment(const std::function<void(RealCsr&)>& assign, const Table& expected) {
  const Table before = test::band(expected.rows, expected.cols);
  RealCsr target = test::matrix_from(before.entries());
  const std::size_t live = pool().live_bytes();
  repeat_until_it_fits([&] { assign(target); },
                       [&] {
                         CHECK(pool().live_bytes() == live);
                         CHECK(test::entries_of(target) == before.entries());
                       });
  CHECK_TABLE(target, expected);
}

}  // namespace

TEST_CASE("out of memory: sparse algebra throws, and leaves its target as it was") {
  if (!test::is_alone()) return;  // among several ranks, running out of memory in a formula ends the job
  test::Trial<RealCsr> t(1);
  REQUIRE(t.next());
  const Table a = t.table(30, 30), b = t.table(30, 30);
  const RealCsr A = t.owner(a), B = t.view(b), one = weft::eye<RealCsr>(1);
  const auto p = t.permutation(30);
  check_assignment([&](RealCsr& C) { C = A + B; }, a + b);
  check_assignment([&](RealCsr& C) { C = transpose(B) * A * B; }, b.transposed() * a * b);
  check_assignment([&](RealCsr& C) { C = multiply(A, B); }, hadamard(a, b));
  check_assignment([&](RealCsr& C) { C = kron(one, B); }, b);
  check_assignment([&](RealCsr& C) { C = prune(A); }, a.nonzeros());
  check_assignment([&](RealCsr& C) { C = permute(A, p); },
                   Table(30, 30, [&](int i, int j) { return a.cell(p[i], p[j]); }));
  check_assignment([&](RealCsr& C) { C = vstack(A, B); },
                   Table(60, 30, [&](int i, int j) { return i < 30 ? a.cell(i, j) : b.cell(i - 30, j); }));
}

TEST_CASE("out of memory: a SparsePlan and finish(A) can be tried again") {
  if (!test::is_alone()) return;  // among several ranks, running out of memory in a formula ends the job
  test::Trial<RealCsr> t(1);
  REQUIRE(t.next());
  const Table a = t.table(30, 30);
  const test::Entries entries = t.untidy(a);
  weft::Assembler<RealCsr> assembler(30, 30);
  for (std::size_t k = 0; k < entries.v.size(); ++k) assembler.add(entries.i[k], entries.j[k], entries.v[k].real());
  RealCsr A, C;
  repeat_until_it_fits([&] { assembler.finish(A); }, [&] { CHECK(A.rows() == 0); });
  CHECK_TABLE(A, a);

  weft::SparsePlan plan;
  repeat_until_it_fits([&] { plan.assign(C, transpose(A) * A * A); }, [&] { CHECK(C.rows() == 0); });
  const Table c = a.transposed() * a * a;
  CHECK_TABLE(C, c);
  A *= 2;
  repeat_until_it_fits([&] { plan.assign(C, transpose(A) * A * A); },
                       [&] { CHECK(test::entries_of(C) == c.entries()); });
  CHECK_TABLE(C, 8.0 * c);
}
