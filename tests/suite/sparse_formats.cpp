// What differs between the four formats: conversions, the order of values, and views by columns and by diagonals.

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <utility>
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
using Coo = test::Coo<>;
using Csc = test::Csc<>;
using Dia = test::Dia<>;
using Vec = test::Vec<>;
using List = std::vector<int>;
using Format = weft::detail::Format;

/// The values of this rank's rows in the order of a format.
Values in_order(Format format, const Table& a, const List& owners) {
  const Entries mine = a.where([&](int i, int) { return owners[i] == test::rank(); }).entries();
  const auto line = [&](int k) {
    return format == Format::csc ? mine.j[k] : format == Format::dia ? mine.j[k] - mine.i[k] : 0;
  };
  List order(mine.v.size());
  std::iota(order.begin(), order.end(), 0);
  std::sort(order.begin(), order.end(), [&](int k, int l) { return std::pair(line(k), k) < std::pair(line(l), l); });
  Values values(order.size());
  for (std::size_t k = 0; k < order.size(); ++k) values[k] = mine.v[order[k]].real();
  return values;
}

Values downloaded(const double* data, std::size_t count) {
  Values values(count);
  weft::detail::download(test::B{}, values.data(), data, std::ssize(values));
  return values;
}

void overwrite(double* data, const Values& values) {
  if (!values.empty())
    weft::detail::Engine<test::B>::upload(test::B{}, data, values.data(), values.size() * sizeof(double));
}

/// `A` views `data`, where `first` makes it `a`, and `second` makes it `b`.
template <class M>
void check_view(M A, double* data, const Values& first, const Table& a, const Values& second, const Table& b) {
  const auto check_is = [&](const Table& expected) {
    CHECK(test::difference_of_products(A, expected) == "");
    CHECK_TABLE(eval(A), expected);
  };
  check_is(a);
  const M copy = A;
  overwrite(data, second);
  check_is(b);
  CHECK_TABLE(eval(copy), a);
  A.use_layout(Layout::sliced);
  check_is(b);
  overwrite(data, first);
  A.values_changed();
  check_is(a);
  A *= 2;
  check_is(2.0 * a);
  A.use_layout(Layout::rows);
  check_is(2.0 * a);
  overwrite(data, second);
  check_is(b);
}

}  // namespace

TEST_CASE_TEMPLATE("formats: conversions, products, algebra and the order of set_values", M, RealCsr, Coo, Csc, Dia) {
  for (Trial<M> t(8); t.next();) {
    CAPTURE(t.index);
    const Table a = t.table(t.rows, t.cols), converted = M::format == Format::dia ? a.nonzeros() : a;
    M A = t.owner(a);
    CHECK_TABLE(A, a);
    CHECK_TABLE(RealCsr(A), converted);
    CHECK_TABLE(ComplexCsc(A), converted);
    CHECK_TABLE(M(RealCsr(A)), converted);
    CHECK_TABLE(M(A * transpose(A)), a * a.transposed());
    for (const Layout layout : {Layout::rows, Layout::sliced}) {
      A.use_layout(layout);
      const Table b = a.mapped([&](Complex) { return t.value(); });
      A.set_values(in_order(M::format, b, test::owners(A.range())));
      CHECK_TABLE(A, b);
      CHECK(test::difference_of_products(A, b) == "");
    }
  }
}

TEST_CASE("formats: a rectangular Dia") {
  const Dia A = weft::from_diagonals<Dia>(2, 4, {2}, {9, 9, 5, 6});
  const Vec x{1, 2, 3, 4}, y{1, 1};
  CHECK(to_host(Vec(A * x)) == Values{15, 24});
  CHECK(to_host(Vec(transpose(A) * y)) == Values{0, 0, 5, 6});
  for (const Dia& back : {Dia(RealCsr(A)), Dia(Csc(A)), Dia(Coo(A)), Dia(to_dense(A)), Dia(Csc(Coo(RealCsr(A))))}) {
    CHECK_TABLE(back, Table(test::dense_entries({{0, 0, 5, 0}, {0, 0, 0, 6}})));
    const auto host = to_diagonals(back);
    CHECK(host.offsets == List{2});
    CHECK(host.data == Values{0, 0, 5, 6});
  }
}

TEST_CASE("formats: only a Dia keeps the zeros of its diagonals") {
  CHECK(weft::from_diagonals<Dia>(3, 3, {0}, {1, 0, 2}).nnz() == 3);
  CHECK(weft::from_diagonals<RealCsr>(3, 3, {0}, {1, 0, 2}).nnz() == 2);
  CHECK(weft::diags<Dia>({{0}, {1}}, {0, 1}, 3, 3).nnz() == 5);
}

TEST_CASE_TEMPLATE("formats: one very long row gives the same bits in every run", M, Csc, Dia) {
  Entries row{1, 100000};
  for (int j = 0; j < row.cols; ++j) row.add(0, j, (j % 2 == 0 ? 1.0 : -1.0) / (j + 1));
  const M A = test::matrix_from<M>(row);
  const Vec x(Values(row.cols, 1));
  const Values first = to_host(Vec(A * x));
  CHECK(std::abs(first.at(0) - 0.6931421805849453) <= 1e-12);
  int different_runs = 0;
  for (int run = 0; run < test::repeats(100); ++run) different_runs += to_host(Vec(A * x)) != first;
  CHECK(different_runs == 0);
}

TEST_CASE_TEMPLATE("formats: views by rows and by columns follow the user's values", M, RealCsr, Csc) {
  for (Trial<M> t(8); t.next();) {
    CAPTURE(t.index);
    const Entries first = t.untidy(t.table(t.rows, t.cols));
    Entries second = first;
    for (Complex& value : second.v) value = t.value();
    const weft::Map map = t.sparse_map(t.rows, t.cols);
    const weft::IndexRange mine = test::my_rows(t.rows, t.cols, map);
    const test::ViewArrays<int> a(first, mine, M::format == Format::csc), b(second, mine, M::format == Format::csc);
    const Values old_values = test::narrowed<double>(a.values), new_values = test::narrowed<double>(b.values);
    double* const data = t.hold(old_values);
    const auto view = [&] {
      return weft::view<M>(t.rows, t.cols, t.hold(a.offsets), t.hold(a.indices), data, {}, map);
    };
    check_view(view(), data, old_values, Table(first), new_values, Table(second));

    M A = view();
    A.set_values(old_values);
    CHECK(downloaded(data, old_values.size()) == old_values);
    CHECK(test::difference_of_products(A, Table(first)) == "");
  }
}

TEST_CASE("formats: a view of diagonals follows the user's values, and never reads their padding") {
  for (Trial<Dia> t(10); t.next();) {
    CAPTURE(t.index);
    List offsets = t.permutation(t.rows + t.cols + 4);
    offsets.resize(4);
    for (int& k : offsets) k -= t.rows + 1;
    const int length = t.index % 2 == 0 ? t.cols : t.inner;
    const auto draw_diagonals = [&](Table& table) {
      Values data(offsets.size() * length, std::nan(""));
      for (int k = 0; k < std::ssize(data); ++k) {
        const int j = k % length, i = j - offsets[k / length];
        if (i >= 0 && i < t.rows && j < t.cols) table.add(i, j, data[k] = t.value().real());
      }
      return data;
    };
    Table a(t.rows, t.cols), b(t.rows, t.cols);
    const Values first = draw_diagonals(a), second = draw_diagonals(b);
    double* const data = t.hold(first);
    const weft::Map map = t.sparse_map(t.rows, t.cols);
    const auto view = [&] { return weft::view<Dia>(t.rows, t.cols, 4, t.hold(offsets), data, length, {}, map); };
    check_view(view(), data, first, a, second, b);
    CHECK_TABLE(RealCsr(view()), b.nonzeros());
  }
}

TEST_CASE("formats: set_values on a view of diagonals") {
  test::UserMemory memory;
  double* const data = memory.hold(Values(4, 9));
  Dia A = weft::view<Dia>(2, 2, 2, memory.hold(List{1, 0}), data, 2, {}, weft::Map::whole());
  A.set_values(test::rank() == 0 ? Values{1, 2, 3} : Values{});
  CHECK_TABLE(eval(A), Table(test::dense_entries({{2, 1}, {0, 3}})));
  CHECK(downloaded(data, 1) == Values{9});  // the padding
}

TEST_CASE("formats: bad views by columns and by diagonals, and writing to constant ones, are refused") {
  test::UserMemory memory;
  const weft::Map map = weft::Map::whole();
  const double* const values = memory.hold(Values(6, 1));
  const auto by_columns = [&](const List& offsets, const List& rows) {
    return weft::view<Csc>(3, 2, memory.hold(test::rank() == 0 ? offsets : List(3)), memory.hold(rows), values, {},
                           map);
  };
  const auto by_diagonals = [&](const List& offsets, int length) {
    return weft::view<Dia>(3, 3, 2, memory.hold(offsets), values, length, {}, map);
  };
  CHECK_REFUSED(by_columns({1, 1, 2}, {0, 1}), "offsets[0] is 1");
  CHECK_REFUSED(by_columns({0, 2, 1}, {0, 1}), "offsets[2] is 1");
  CHECK_REFUSED(by_columns({0, 1, 2}, {0, 3}), "rows[1] is 3");
  CHECK_REFUSED(by_diagonals({1, 1}, 3), "the offset 1 is given twice");
  CHECK_REFUSED(by_diagonals({0, 1}, -1), "2 diagonals of -1 values");
  CHECK_REFUSED(by_diagonals({}, 3), "offsets is null");

  Csc A = by_columns({0, 1, 2}, {0, 1});
  Dia D = by_diagonals({0, 1}, 3);
  CHECK_REFUSED(A.set_values(Values(A.local_nnz())), "constant values");
  CHECK_REFUSED(D *= 2, "constant values");
  CHECK_TABLE(eval(A), test::band(3, 2));
}
