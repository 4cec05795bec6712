// New values on a pattern: the right matrix, and no new symbolic work in steady state.

#include <doctest/doctest.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "support/trials.hpp"

namespace {

using test::Complex;
using test::ComplexCsc;
using test::Entries;
using test::RealCsr;
using test::Table;
using test::Trial;
using test::Values;
using weft::Layout;
using Vec = test::Vec<>;
using List = std::vector<int>;
using Indices = test::Vec<std::int64_t>;

/// The contributions that this rank adds, which lie in any rank's rows.
Entries my_share(const Entries& all) {
  Entries mine{all.rows, all.cols};
  for (std::size_t k = 0; k < all.v.size(); ++k) {
    if (static_cast<int>(k * k % 7) % test::ranks() == test::rank()) mine.add(all.i[k], all.j[k], all.v[k]);
  }
  return mine;
}

Entries with_new_values(Entries entries, test::Dice& dice) {
  for (Complex& value : entries.v) value = dice.value();
  return entries;
}

template <class M>
void add_all(weft::Assembler<M>& assembler, const Entries& mine) {
  const auto values = test::narrowed<weft::value_t<M>>(mine.v);
  for (std::size_t k = 0; k < values.size(); ++k) assembler.add(mine.i[k], mine.j[k], values[k]);
}

/// The values of this rank's rows, row by row.
Values my_values(const RealCsr& A, const Table& a) {
  const auto range = test::owners(A.range());
  return test::narrowed<double>(a.where([&](int i, int) { return range[i] == test::rank(); }).entries().v);
}

/// Runs `step(k)`, which changes A, and then both products. After some steps to settle, none may prepare anything, and
/// the step itself has at most `exchanges` exchanges.
void check_time_loop(RealCsr& A, int exchanges, const std::function<void(int)>& step,
                     const std::function<Table(int)>& expected) {
  step(0);
  A.use_layout(Layout::sliced);
  const Table x = test::Dice(1, false).full(static_cast<int>(A.rows()));
  const Vec X(test::narrowed<double>(x.numbers()));
  Vec y(A.range()), z(A.domain());
  for (int k = 1; k < 8; ++k) {
    CAPTURE(k);
    const auto of_step = test::cost_of([&] { step(k); });
    const auto of_products = test::cost_of([&] { y = A * X, z = transpose(A) * X; });
    CHECK_TABLE(y, expected(k) * x);
    CHECK_TABLE(z, expected(k).transposed() * x);
    if (k < 5) continue;
    CHECK(of_step.exchanges <= test::if_several(exchanges));
    for (const auto& cost : {of_step, of_products}) {
      CHECK(cost.allocations == 0);
      CHECK(cost.inspections == 0);
      CHECK(cost.sorts == 0);
    }
  }
  CHECK(explain(weft::into(y) = A * X).details.find("sliced") != std::string::npos);
}

/// A stencil at first, which the sliced layout would encode without its values.
Table at_step(int step) {
  const Table stencil(test::tridiagonal(300, -1, 2, -3));
  return {300, 300, [&](int i, int j) {
            return stencil.cell(i, j) ? test::Cell(stencil(i, j) + 1.0 * step * ((i + 2 * j) % 5)) : test::Cell();
          }};
}

std::vector<Values> my_contributions_by_step() {
  std::vector<Values> values(8);
  for (int k = 0; k < 8; ++k) values[k] = test::narrowed<double>(my_share(at_step(k).entries()).v);
  return values;
}

}  // namespace

TEST_CASE_TEMPLATE("Pattern: sums any list of values at its positions", M, RealCsr, ComplexCsc) {
  const auto values = [](const Entries& all) { return test::narrowed<weft::value_t<M>>(my_share(all).v); };
  for (Trial<M> t(14); t.next();) {
    CAPTURE(t.index);
    const Entries first = t.untidy(t.table(t.rows, t.cols)), second = with_new_values(first, t), mine = my_share(first);
    const weft::Pattern<M> pattern(t.rows, t.cols, mine.i, mine.j, {}, t.sparse_map(t.rows, t.cols));
    M A = pattern.assemble(values(first)), other = t.sparse(t.table(t.inner, t.inner));
    pattern.assemble(values(first), other);
    CHECK_TABLE(A, Table(first));
    pattern.assemble(values(second), A);
    CHECK_TABLE(A, Table(second));
    CHECK_TABLE(other, Table(first));
  }
}

TEST_CASE("Pattern: its lists may be weft vectors") {
  Trial<RealCsr> t(1);
  REQUIRE(t.next());
  const Entries all = t.untidy(t.table(t.rows, t.cols));
  const Indices i(std::vector<std::int64_t>(all.i.begin(), all.i.end()), {}, weft::Map::cyclic());
  const Indices j(std::vector<std::int64_t>(all.j.begin(), all.j.end()), {}, weft::Map::cyclic());
  const Vec v(test::narrowed<double>(all.v), {}, weft::Map::cyclic());
  CHECK_TABLE(weft::Pattern<RealCsr>(t.rows, t.cols, i, j).assemble(v), Table(all));
}

TEST_CASE("Pattern: shapes whose positions need about 63 bits") {
  if (!test::is_alone()) return;  // the sort is one rank's affair
  using Wide = test::Coo<double, std::int64_t>;
  using Longs = std::vector<std::int64_t>;
  for (const int bits : {58, 59, 60, 62}) {
    CAPTURE(bits);
    const std::int64_t last = (std::int64_t{1} << bits) - 1;
    const Longs i{15, 0, 15, 7, 0, 15, 8}, j{last, last, 0, last / 2, 3, last, last / 2};
    const Values v{1, 2, 3, 4, 5, 6, 7};
    for (const auto& host : {to_host(weft::Pattern<Wide>(16, last + 1, i, j).assemble(v)),
                             to_host(weft::from_triplets<Wide>(16, last + 1, i, j, v))}) {
      CHECK(host.i == Longs{0, 0, 7, 8, 15, 15});
      CHECK(host.j == Longs{3, last, last / 2, last / 2, 0, last});
      CHECK(host.v == Values{5, 2, 4, 7, 3, 7});
    }
  }
}

TEST_CASE("Assembler: finish(A) follows whatever the ranks add") {
  for (Trial<RealCsr> t(12); t.next();) {
    CAPTURE(t.index);
    weft::Assembler<RealCsr> assembler(t.rows, t.cols, {}, t.sparse_map(t.rows, t.cols));
    RealCsr A;
    Entries all = t.untidy(t.table(t.rows, t.cols));
    const auto check_round = [&](const char* round) {
      INFO(round);
      all = with_new_values(all, t);
      add_all(assembler, my_share(all));
      assembler.finish(A);
      CHECK_TABLE(A, Table(all));
    };
    check_round("first");
    check_round("the same positions");
    A = t.sparse(t.table(t.inner, t.inner));
    check_round("into another matrix");
    if (all.v.empty()) continue;
    all.j.back() = (all.j.back() + 1) % t.cols;
    check_round("one rank moves a position");
    all.i.pop_back(), all.j.pop_back(), all.v.pop_back();
    check_round("one rank adds fewer");
    all.add(t.rows - 1, 0, 1);
    check_round("one rank adds more");
    all = {t.rows, t.cols};
    check_round("nothing");
  }
}

TEST_CASE("Assembler: blocks of a matrix and of a vector") {
  weft::Assembler<RealCsr> matrix(3, 4);
  weft::Assembler<Vec> vector(4);
  if (test::rank() == test::ranks() - 1) {
    matrix.add({2, 0}, {3, 1, 3}, {1, 2, 3, 4, 5, 6});
    matrix.add({1, 0}, {10, 20, 30, 40});
    vector.add(List{3, 0, 3}, Values{1, 2, 4});
  }
  if (test::rank() == 0) vector.add({1, 0}, {8, 16});
  CHECK_TABLE(matrix.finish(), Table(test::dense_entries({{40, 35, 0, 10}, {20, 10, 0, 0}, {0, 2, 0, 4}})));
  CHECK(to_host(vector.finish()) == Values{18, 8, 0, 5});

  if (test::rank() == 0) matrix.add({0, 1}, {1, 2, 3}), vector.add(List{0, 1}, Values{1});
  CHECK_REFUSED(matrix.finish(), "a block of 2 x 2 positions has 3 values");
  CHECK_REFUSED(vector.finish(), "a block of 2 indices has 1 values");
  if (test::rank() == 0) vector.add(List{0, 4}, Values{1, 1});
  CHECK_REFUSED(vector.finish(), "(4)");
  CHECK(to_host(vector.finish()) == Values(4, 0));
}

TEST_CASE_TEMPLATE("SparsePlan: right for new values, new patterns and new targets", M, RealCsr, ComplexCsc) {
  weft::SparsePlan plan;
  for (Trial<M> t(10); t.next();) {
    CAPTURE(t.index);
    Table a = t.table(t.rows, t.rows), p = t.table(t.rows, t.cols);
    const Table c = t.table(t.cols, t.cols);
    M A = t.sparse(a), P = t.sparse(p), coarse;
    const M C = t.sparse(c);
    const auto check_round = [&](const char* round) {
      INFO(round);
      plan.assign(coarse, transpose(P) * A * P + C);
      CHECK_TABLE(coarse, p.transposed() * a * p + c);
    };
    check_round("first");
    A *= 2, a = 2.0 * a;
    P *= -3, p = -3.0 * p;
    check_round("new values");
    A = t.sparse(a = a.transposed());
    check_round("another pattern with as many entries");
    P = t.sparse(p = t.table(t.rows, t.cols));
    check_round("another pattern of the other operand");
    coarse = t.sparse(c);
    check_round("another target");
    A *= 2, a = 2.0 * a;
    check_round("new values for that target");
  }
}

TEST_CASE("SparsePlan: the target may be an operand, and the formula may change") {
  for (Trial<RealCsr> t(8); t.next();) {
    CAPTURE(t.index);
    Table a = t.table(t.rows, t.rows);
    const Table b = t.table(t.rows, t.rows);
    RealCsr A = t.sparse(a);
    const RealCsr B = t.sparse(b);
    weft::SparsePlan plan;
    for (int round = 0; round < 3; ++round) {
      plan.assign(A, A + B);
      CHECK_TABLE(A, a = a + b);
    }
    for (int round = 0; round < 3; ++round) {
      plan.assign(A, B * A);
      CHECK_TABLE(A, a = b * a);
    }
    plan.assign(A, A - B);
    CHECK_TABLE(A, a - b);
  }
}

TEST_CASE_TEMPLATE("constrain: fixed columns move to the right-hand side", M, RealCsr, ComplexCsc) {
  for (Trial<M> t(14); t.next();) {
    CAPTURE(t.index);
    const int n = t.rows;
    const Table mask(n, 1, [&](int, int) { return Complex(t.below(3) == 0); }), b = t.full(n);
    const Table given = t.index % 2 == 0 ? t.full(n) : test::filled(n, 1, 3);
    const auto is_fixed = [&](int i) { return mask(i, 0) != 0.0; };
    const Table a = t.table(n, n) + 5.0 * test::band(n, n).where([&](int i, int) { return is_fixed(i); });
    M A = t.sparse(a);
    auto B = t.vector(b);
    CHECK(test::difference_of_products(A, a) == "");
    if (t.index % 2 == 0) {
      constrain(A, B, real(t.vector(mask)) > 0.0, t.vector(given));
    } else {
      constrain(A, B, mask.nonzeros().entries().i, 3.0);
    }
    const Table moved = b - a * hadamard(mask, given), expected(n, n, [&](int i, int j) {
      return a.cell(i, j) && (is_fixed(i) || is_fixed(j)) ? test::Cell(i == j) : a.cell(i, j);
    });
    CHECK_TABLE(B, Table(n, 1, [&](int i, int) { return is_fixed(i) ? given(i, 0) : moved(i, 0); }));
    CHECK_TABLE(eval(A), expected);
    CHECK(test::difference_of_products(A, expected) == "");
  }
}

TEST_CASE("time loop: set_values, from the host and from the backend") {
  RealCsr A = test::matrix_from(at_step(0).entries());
  std::vector<Values> lists(8);
  for (int k = 0; k < 8; ++k) lists[k] = my_values(A, at_step(k));
  for (int k = 0; k < 4; ++k) CHECK_TABLE(A, at_step(0));
  check_time_loop(A, 0, [&](int k) { A.set_values(lists[k]); }, at_step);

  std::vector<Vec> vectors(8);
  for (int k = 0; k < 8; ++k)
    vectors[k] = Vec(test::narrowed<double>(at_step(k).entries().v), {}, weft::Map::my_size(A.local_nnz()));
  check_time_loop(A, 0, [&](int k) { A.set_values(vectors[k]); }, at_step);
}

TEST_CASE("time loop: Pattern and Assembler") {
  Entries mine = my_share(at_step(0).entries());
  const std::vector<Values> lists = my_contributions_by_step();
  const weft::Pattern<RealCsr> pattern(mine.rows, mine.cols, mine.i, mine.j);
  RealCsr A, B;
  check_time_loop(A, 1, [&](int k) { pattern.assemble(lists[k], A); }, at_step);

  weft::Assembler<RealCsr> assembler(mine.rows, mine.cols);
  const auto assemble = [&](int k) {
    mine.v = test::widened(lists[k]);
    add_all(assembler, mine);
    assembler.finish(B);
  };
  check_time_loop(B, 1, assemble, at_step);
}

TEST_CASE("time loop: SparsePlan") {
  const Table p(test::tridiagonal(300, 1, 2, 0));
  RealCsr A = test::matrix_from(at_step(0).entries()), coarse;
  const RealCsr P = test::matrix_from(p.entries());
  weft::SparsePlan plan;
  const auto step = [&](int k) {
    A.set_values(my_values(A, at_step(k)));
    plan.assign(coarse, transpose(P) * A * P + A);
  };
  // One exchange of values for the transpose, and one for each product.
  check_time_loop(coarse, 3, step, [&](int k) { return p.transposed() * at_step(k) * p + at_step(k); });
}

TEST_CASE("time loop: constrain") {
  RealCsr A = test::matrix_from(at_step(0).entries());
  Vec b(A.range());
  const List fixed{0, 150};
  const auto step = [&](int k) {
    A.set_values(my_values(A, at_step(k)));
    constrain(A, b, fixed, 3.0);
  };
  const auto expected = [](int k) {
    Table a = at_step(k).where([](int i, int j) { return i % 150 != 0 && j % 150 != 0; });
    a.cell(0, 0) = a.cell(150, 150) = 1;
    return a;
  };
  // The halos of the values and of the mask.
  check_time_loop(A, 2, step, expected);
}

TEST_CASE("new values: what one rank gets wrong is refused on all, and nothing changes") {
  const bool errs = test::rank() == test::ranks() - 1;
  Table a(test::tridiagonal(6));
  a.cell(4, 4).reset();
  RealCsr A = test::matrix_from(a.entries());
  CHECK_REFUSED(A.set_values(Values(A.local_nnz() + errs)), "set_values needs a value for each of");

  using Pattern = weft::Pattern<RealCsr>;
  CHECK_REFUSED(Pattern(6, 6, List{0, errs ? 6 : 1}, List{0, 0}), "i[1] is 6");
  CHECK_REFUSED(Pattern(6, 6, List{0, 0}, List{errs ? -1 : 0, 0}), "j[0] is -1");
  CHECK_REFUSED(Pattern(6, 6, List(2), List(2 + errs)), "lists of one length, but has 2 rows and 3 columns");
  CHECK_REFUSED(Pattern(6, 6, List(2), List(2)).assemble(Values(2 + errs), A), "2 positions, but there are 3 values");

  weft::Assembler<RealCsr> assembler(6, 6);
  for (int round = 0; round < 2; ++round) {
    if (errs) assembler.add(2, 6, 1);
    CHECK_REFUSED(assembler.finish(A), "the entry (2, 6) is not within the shape (6 x 6)");
    CHECK_TABLE(A, a);
    add_all(assembler, my_share(a.entries()));
    assembler.finish(A);
  }

  Vec b(Values(6, 1)), shorter(5);
  CHECK_REFUSED(constrain(A, b, List{0, 4}, 3.0), "the fixed row 4 stores no diagonal entry");
  CHECK_REFUSED(constrain(A, b, List{0, 6}, 3.0), "the fixed row 6 is not among the 6 rows");
  CHECK_REFUSED(constrain(A, shorter, List{0}, 3.0), "but has (6 x 6) and (5)");
  CHECK_REFUSED(constrain(A, b, real(shorter) > 0.0, 3.0), "(6) and (5)");
  CHECK(to_host(b) == Values(6, 1));
  CHECK_TABLE(A, a);
}
