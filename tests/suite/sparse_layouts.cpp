// Products on every layout and slice encoding, against a plain loop over the entries.

#include <doctest/doctest.h>

#include <algorithm>
#include <cfenv>
#include <cmath>
#include <complex>
#include <cstdint>
#include <limits>
#include <string>
#include <vector>

#include "support/backend.hpp"
#include "support/entries.hpp"

namespace {

using test::Complex;
using test::Draw;
using test::Entries;
using test::Numbers;
using weft::into;
using weft::Layout;
using Vec = test::Vec<>;

const std::string stencil = "sliced: stencil", diagonals = "sliced: diagonals";
const std::string plain_rows = "sliced: compressed rows";
const std::string wide_jagged = "sliced: jagged", narrow_jagged = wide_jagged + " with 16-bit columns";
const std::string long_layout = test::on_device ? "in runs of entries" : plain_rows;

/// Entries on the given diagonals, of which one in `gaps` is left out, if that is not zero.
Entries banded(int rows, int cols, const std::vector<int>& offsets, bool varying, int gaps = 0) {
  Draw draw(1);
  const Numbers constants = draw.numbers(static_cast<int>(offsets.size()));
  Entries A{rows, cols};
  for (int i = 0; i < rows; ++i) {
    for (std::size_t d = 0; d < offsets.size(); ++d) {
      const int j = i + offsets[d];
      if (j >= 0 && j < cols && (gaps == 0 || draw.below(gaps) > 0))
        A.add(i, j, varying ? draw.number() : constants[d]);
    }
  }
  return A;
}

/// A symmetric matrix on the given diagonals and their opposites, except that the entry in row `flaw` differs.
Entries symmetric_band(int n, const std::vector<int>& offsets, int flaw = -1) {
  Draw draw(6);
  Entries A{n, n};
  for (int i = 0; i < n; ++i) {
    A.add(i, i, draw.number());
    for (const int offset : offsets) {
      if (i + offset >= n || draw.below(50) == 0) continue;
      const Complex value = draw.number();
      A.add(i, i + offset, value);
      A.add(i + offset, i, i + offset == flaw ? value + 1.0 : value);
    }
  }
  return A;
}

using RowLength = int (*)(int row, Draw& draw);

/// Rows whose columns are spread over a window of `width` that follows the diagonal.
Entries scattered(int rows, int cols, int width, RowLength length_of) {
  Draw draw(2);
  Entries A{rows, cols};
  for (int i = 0; i < rows; ++i) {
    const int length = std::min(length_of(i, draw), width), first = std::clamp(i - width / 2, 0, cols - width);
    for (int k = 0; k < length; ++k) A.add(i, first + k * (width / length) + draw.below(width / length), draw.number());
  }
  return A;
}

int even(int, Draw& draw) { return 4 + draw.below(6); }
int uneven(int row, Draw& draw) { return row % 16 == 5 ? 40 + draw.below(217) : draw.below(3); }
int lopsided(int row, Draw& draw) { return row % 128 == 5 ? 200 : draw.below(3); }
int near_the_short_limit(int, Draw& draw) { return 200 + draw.below(57); }
int with_gaps(int row, Draw& draw) { return row / 200 % 2 == 0 || draw.below(4) == 0 ? 0 : even(row, draw); }
int long_rows(int row, Draw& draw) {
  const int lengths[] = {257, 2047, 2048, 2049, 4095, 4096, 4097, 5000, 300, 1000};
  return row % 7 == 0 ? lengths[row / 7 % 10] : draw.below(4);
}
int of_every_kind(int row, Draw& draw) {
  if (row % 20011 == 0) return 257 + draw.below(4744);
  return row / 1000 % 8 == 0 ? uneven(row, draw) : row / 1000 % 8 == 1 ? with_gaps(row, draw) : 1 + draw.below(4);
}

/// The rows of all `parts`, which are of one shape, taking turns every `run` rows.
Entries interleaved(const std::vector<Entries>& parts, int run) {
  Entries A{parts[0].rows, parts[0].cols};
  for (std::size_t p = 0; p < parts.size(); ++p) {
    for (std::size_t k = 0; k < parts[p].v.size(); ++k) {
      if (parts[p].i[k] / run % parts.size() == p) A.add(parts[p].i[k], parts[p].j[k], parts[p].v[k]);
    }
  }
  return A;
}

struct Sample {
  std::string name;
  Entries entries;
  std::string layout{};  ///< that holds most entries, if the sample is made for one
};

std::vector<Sample> small_samples() {
  const std::vector<int> five = {-37, -1, 0, 1, 37};
  std::vector<Sample> samples;
  const auto add = [&](const char* name, Entries entries, const std::string& layout) {
    samples.push_back({name, std::move(entries), layout});
  };
  add("constant band", banded(1000, 1000, five, false), stencil);
  add("constant band with gaps", banded(1000, 1000, five, false, 9), stencil);
  add("varying band", banded(1000, 1000, five, true), diagonals);
  add("varying band with gaps", banded(1280, 1280, five, true, 30), diagonals);
  add("symmetric band", symmetric_band(2000, {1, 37, 128, 300}), "");
  add("nearly symmetric band", symmetric_band(2000, {1, 127, 256}, 1023), "");
  add("tall band", banded(900, 333, {-500, -2, 0, 3}, true), "");
  add("wide band", banded(333, 900, {-2, 0, 3, 700}, false), "");
  add("even rows", scattered(1001, 3000, 500, even), narrow_jagged);
  add("even rows, wide columns", scattered(1001, 200000, 200000, even), wide_jagged);
  add("rows of up to 256", scattered(161, 3000, 3000, near_the_short_limit), narrow_jagged);
  add("uneven rows", scattered(1001, 3000, 3000, uneven), narrow_jagged);
  add("uneven rows, wide columns", scattered(1001, 200000, 200000, uneven), wide_jagged);
  add("one row dwarfs its slice", scattered(1001, 3000, 3000, lopsided), plain_rows);
  add("long rows", scattered(150, 10000, 10000, long_rows), long_layout);
  add("empty rows and slices", scattered(1400, 700, 300, with_gaps), "");
  add("one column", scattered(300, 1, 1, even), "");
  add("no entries", {300, 200}, "");
  add("no rows", {0, 5}, "");
  add("no columns", {5, 0}, "");
  add("0 x 0", {0, 0}, "");
  for (const int n : {1, 31, 32, 33, 127, 128, 129, 257}) {
    add("a ragged constant band", banded(n, n, {-1, 0, 1}, false), "");
    add("a ragged varying band", banded(n, n, {-1, 0, 1}, true), "");
    add("ragged even rows", scattered(n, 100, 100, even), "");
  }
  return samples;
}

/// What is kept of the products with one matrix, so that the checks are compiled once for all types.
struct Products {
  Numbers on_rows, on_slices;
  std::int64_t plain_bytes, sliced_bytes;
};

template <class M>
Products multiply(const Entries& entries, const Numbers& numbers) {
  using P = typename M::precision_type;
  M A = test::matrix_from<M>(entries);
  const auto x = test::vector_from<P>(numbers);
  test::Vec<P> y(A.range());
  const auto product = [&](Layout layout) {
    A.use_layout(layout);
    y = 7;
    y = A * x;
    return test::widened(to_host(y));
  };
  const std::int64_t plain_bytes = A.bytes();
  return {product(Layout::rows), product(Layout::sliced), plain_bytes, A.bytes()};
}

struct Type {
  std::string name;
  Products (*multiply)(const Entries&, const Numbers&);
  bool is_complex;
  double epsilon;
};

template <class M>
Type type(const char* name) {
  using Value = weft::value_t<M>;
  return {name, multiply<M>, weft::detail::Complex<Value>,
          std::numeric_limits<weft::detail::real_of<Value>>::epsilon()};
}

void drop_imaginary_parts(Numbers& numbers) {
  for (Complex& z : numbers) z.imag(0);
}

void check_products(const Type& type, Entries A) {
  CAPTURE(type.name);
  CAPTURE(A.rows);
  Numbers x = Draw(3).numbers(A.cols);
  if (!type.is_complex) {
    drop_imaginary_parts(A.v);
    drop_imaginary_parts(x);
  }
  const Products products = type.multiply(A, x);
  CHECK(test::first_wrong_row(products.on_rows, A, x, type.epsilon) == -1);
  CHECK(test::first_wrong_row(products.on_slices, A, x, type.epsilon) == -1);
  CHECK(test::same_bits(products.on_rows, products.on_slices));
  if (A.rows >= 128 * test::ranks()) CHECK(products.sliced_bytes * 10 <= products.plain_bytes * 22);
}

const Type plain_double = type<test::Csr<>>("double");

bool mentions(const weft::Plan& plan, const std::string& layout) {
  const std::size_t at = plan.details.find(layout);
  return at != std::string::npos && plan.details.compare(at + layout.size(), 5, " with") != 0;
}

weft::Plan plan_of_product(const test::Csr<>& A) {
  const Vec x(A.domain());
  Vec y(A.range());
  return explain(into(y) = A * x);
}

std::vector<double> product(const test::Csr<>& A, const Vec& x) {
  Vec y;
  y = A * x;
  return to_host(y);
}

}  // namespace

TEST_CASE("layouts: all give the plain product, with the same bits, in every type") {
  const Type types[] = {plain_double,
                        type<test::Csr<float>>("float"),
                        type<test::Csr<Complex>>("complex"),
                        type<test::Coo<std::complex<float>, std::int64_t>>("complex float, 64-bit"),
                        type<test::Coo<double, std::int64_t>>("double, 64-bit"),
                        type<test::Csr<weft::Precision<float, double>>>("float, computed as double")};
  for (const Sample& sample : small_samples()) {
    CAPTURE(sample.name);
    for (const Type& type : types) check_products(type, sample.entries);
  }
}

TEST_CASE("layouts: the samples reach every encoding") {
  if (!test::is_alone()) return;  // they are made for the slices of the whole matrix
  for (const Sample& sample : small_samples()) {
    if (sample.layout.empty()) continue;
    CAPTURE(sample.name);
    auto A = test::matrix_from(sample.entries);
    const std::int64_t plain_bytes = plan_of_product(A).bytes;
    A.use_layout(Layout::sliced);
    const weft::Plan plan = plan_of_product(A);
    CAPTURE(plan.details);
    CHECK(mentions(plan, sample.layout));
    if (sample.layout != plain_rows && sample.layout != wide_jagged && sample.layout != long_layout)
      CHECK(plan.bytes < plain_bytes);
  }
}

TEST_CASE("layouts: large matrices") {
  constexpr int n = 600011;
  const std::vector<int> five = {-775, -1, 0, 1, 775};
  const std::vector<Entries> parts = {banded(n, n, five, false, 100), banded(n, n, five, true),
                                      scattered(n, n, 9000, of_every_kind), scattered(n, n, n, of_every_kind)};
  for (const Entries& part : parts) check_products(plain_double, part);
  check_products(plain_double, interleaved(parts, 700));
  check_products(plain_double, symmetric_band(n, {1, 775, 65536}, n / 2));
}

TEST_CASE("layouts: a GPU reads half of a symmetric band, until its values are replaced") {
  constexpr int n = 20000;
  Entries entries{n, n};
  Draw draw(7);
  for (int i = 0; i < n; ++i) {
    for (const int j : {i + 1, i + 200}) {
      const Complex value = draw.number().real();
      if (j < n) entries.add(i, j, value);
      if (j < n) entries.add(j, i, value);
    }
  }
  auto A = test::matrix_from(entries);
  const Vec x = test::vector_from(draw.numbers(n));
  const auto check_against_rows = [&] {
    auto plain = A;
    plain.use_layout(Layout::rows);
    CHECK(test::same_bits(product(A, x), product(plain, x)));
  };
  const auto reads_half = [&] { return plan_of_product(A).bytes < 16 * n + 8 * A.nnz() * 2 / 3; };
  A.use_layout(Layout::sliced);
  A *= 3;
  check_against_rows();
  if (!test::is_alone()) return;
  CHECK(reads_half() == test::on_device);
  A.set_values(test::vector_from(draw.numbers(static_cast<int>(A.nnz()))));
  check_against_rows();
  CHECK(!reads_half());
}

TEST_CASE("layouts: entries at the limits of 16-bit offsets") {
  constexpr int n = 140000;
  for (const int distance : {32767, 32768, 65535, 65536}) {
    CAPTURE(distance);
    check_products(plain_double, banded(n, n, {-distance, 0, distance}, true));
  }
  // The columns of each slice span exactly `span`, and lie on no common diagonals.
  for (const int span : {65534, 65535, 65536}) {
    CAPTURE(span);
    Draw draw(4);
    Entries A{512, n};
    for (int i = 0; i < A.rows; ++i) {
      for (const int j : {0, 1 + draw.below(span - 1), span}) A.add(i, i / 128 * 20000 + j, draw.number());
    }
    check_products(plain_double, A);
  }
}

TEST_CASE("layouts: a NaN or an infinity in x reaches only the rows that refer to it") {
  for (const Sample& sample : small_samples()) {
    const Entries& entries = sample.entries;
    CAPTURE(sample.name);
    Numbers x(entries.cols, 1);
    for (int j = 0; j < entries.cols; j += 41) x[j] = j % 2 == 0 ? std::nan("") : HUGE_VAL;
    std::vector<bool> refers(entries.rows);
    for (std::size_t k = 0; k < entries.v.size(); ++k) {
      if (entries.j[k] % 41 == 0) refers[entries.i[k]] = true;
    }
    const Products products = plain_double.multiply(entries, x);
    int wrong_rows = 0;
    for (int i = 0; i < entries.rows; ++i) {
      wrong_rows += std::isfinite(products.on_rows[i].real()) == refers[i];
      wrong_rows += std::isfinite(products.on_slices[i].real()) == refers[i];
    }
    CHECK(wrong_rows == 0);
  }
}

TEST_CASE("layouts: products of ordinary numbers raise no floating-point exception on a CPU") {
  Entries entries = scattered(3000, 60000, 60000, [](int, Draw& draw) { return draw.below(3); });
  std::fill(entries.v.begin(), entries.v.end(), 7);
  std::feclearexcept(FE_ALL_EXCEPT);
  multiply<test::Csr<float>>(entries, Numbers(entries.cols, 3.3));
  plain_double.multiply(entries, Numbers(entries.cols, 3.3));
  CHECK(std::fetestexcept(FE_INVALID | FE_OVERFLOW | FE_UNDERFLOW) == 0);
}

TEST_CASE("layouts: a strided x, a fused reduction and scaling in place") {
  for (const Sample& sample : small_samples()) {
    CAPTURE(sample.name);
    auto A = test::matrix_from(sample.entries);
    const Vec x = test::vector_from(Draw(5).numbers(sample.entries.cols));
    const std::vector<double> expected = product(A, x);
    A.use_layout(Layout::sliced);

    test::Mat<> X(A.cols(), 3);
    X.col(1) = x;
    Vec y(A.range());
    weft::scalar_t<Vec> squares;
    const auto before = weft::detail::counters;
    fuse(into(y) = A * X.col(1), into(squares) = dot(y, y));
    CHECK(test::counted_since(before).passes == 1);
    CHECK(test::counted_since(before).waits == 0);
    CHECK(test::same_bits(to_host(y), expected));
    double expected_squares = 0;
    for (const double value : expected) expected_squares += value * value;
    CHECK(squares.value() == doctest::Approx(expected_squares).epsilon(1e-12));

    A *= -4;
    std::vector<double> scaled = expected;
    for (double& value : scaled) value *= -4;
    CHECK(product(A, x) == scaled);
  }
}

TEST_CASE("layouts: an arrow matrix with empty rows takes memory in proportion to its entries") {
  constexpr int n = 5000000, poisoned = 123457;
  const auto is_empty = [](int row) { return row % 10 >= 1 && row % 10 <= 3; };
  std::vector<int> i(n, 0), j(n);
  for (int k = 0; k < n; ++k) j[k] = k;
  for (int row = 1; row < n; ++row) {
    if (is_empty(row)) continue;
    i.insert(i.end(), {row, row});
    j.insert(j.end(), {0, row});
  }
  auto A = weft::from_triplets<test::Csr<>>(n, n, i, j, std::vector<double>(i.size(), 1));
  const std::int64_t plain_bytes = A.bytes();
  const int row_marks = test::on_device ? 8 * n : 0, halos = test::is_alone() ? 0 : 24 * n;
  CHECK(test::total(plain_bytes) <= 12 * A.nnz() + 4 * (n + test::ranks()) + row_marks + halos);

  std::vector<double> values(n, 1);
  values[poisoned] = std::nan("");
  const Vec x(values);
  for (const Layout layout : {Layout::rows, Layout::sliced}) {
    A.use_layout(layout);
    const std::vector<double> y = product(A, x);
    int wrong_rows = 0;
    for (int row = 0; row < n; ++row) {
      wrong_rows += row == 0 || row == poisoned ? !std::isnan(y[row]) : y[row] != (is_empty(row) ? 0 : 2);
    }
    CHECK(wrong_rows == 0);
    CHECK(A.bytes() * 10 <= plain_bytes * 22);
  }
}

TEST_CASE("layouts: rows whose lengths follow a power law, of which a GPU shares out the entries") {
  constexpr int n = 30000;
  test::Draw draw(5);
  Entries entries{n, n};
  for (int row = 0; row < n; ++row) {
    // Columns near the diagonal leave interior rows on several ranks. Some lengths end with a warp or a run.
    const int lengths[] = {0, 0, 1, draw.below(4), draw.below(70), 32, 512, 2048 + draw.below(3000)};
    const int length = row / 1000 == 7 ? 0 : lengths[draw.below(row % 97 == 0 ? 8 : row % 5 == 0 ? 6 : 4)];
    const int first = std::clamp(row - length / 2, 0, n - length);
    for (int k = 0; k < length; ++k) entries.add(row, first + k, draw.number());
  }
  const Numbers numbers = draw.numbers(n);
  const auto A = test::matrix_from<test::Csr<Complex>>(entries);
  const auto x = test::vector_from<Complex>(numbers);
  test::Vec<Complex> y = A * x;
  CHECK(test::first_wrong_row(to_host(y), entries, numbers, 0x1p-52) == -1);
  CHECK((explain(into(y) = A * x).details.find("in runs of entries") != std::string::npos) == test::on_device);
  const Products real = multiply<test::Csr<>>(entries, numbers);
  entries.v = test::widened(test::narrowed<double>(entries.v));
  CHECK(test::first_wrong_row(real.on_rows, entries, test::widened(test::narrowed<double>(numbers)), 0x1p-52) == -1);
  CHECK(test::same_bits(real.on_rows, real.on_slices));
}

TEST_CASE("layouts: one very long row gives the same bits in every run and format") {
  Entries row{1, 100000};
  for (int j = 0; j < row.cols; ++j) row.add(0, j, (j % 2 == 0 ? 1.0 : -1.0) / (j + 1));
  const auto A = test::matrix_from(row);
  const auto C = test::matrix_from<test::Coo<double, std::int64_t>>(row);
  const Vec x = test::vector_from(Numbers(row.cols, 1));
  const std::vector<double> first = product(A, x);
  CHECK(std::abs(first.at(0) - 0.6931421805849453) <= 1e-12);
  int different_runs = 0;
  Vec y;
  for (int run = 0; run < test::repeats(100); ++run) {
    y = C * x;
    different_runs += product(A, x) != first || to_host(y) != first;
  }
  CHECK(different_runs == 0);
}

TEST_CASE("layouts: a matrix is inspected once, and not for a one-off product") {
  auto A = test::matrix_from(test::tridiagonal(5000));
  const Vec x(A.domain());
  Vec y(A.range());
  const std::int64_t plain_bytes = A.bytes();
  const auto start = weft::detail::counters;

  for (int k = 0; k < 5; ++k) CHECK(mentions(plan_of_product(A), "compressed rows"));
  y = A * x;
  y = A * x;
  CHECK(test::counted_since(start).inspections == 0);
  CHECK(A.bytes() == plain_bytes);

  y = A * x;
  CHECK(mentions(plan_of_product(A), stencil));
  const auto steady = weft::detail::counters;
  for (int k = 0; k < 10; ++k) y = A * x;
  CHECK(test::counted_since(steady).passes == 10);
  CHECK(test::counted_since(steady).allocations == 0);
  CHECK(test::counted_since(steady).waits == 0);

  A.use_layout(Layout::rows);
  for (int k = 0; k < 10; ++k) y = A * x;
  CHECK(A.bytes() == plain_bytes);
  CHECK(test::counted_since(start).inspections == 1);
}
