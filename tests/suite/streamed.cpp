// Dense and sparse products that are larger than their budgets.

#include <doctest/doctest.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <filesystem>
#include <limits>
#include <set>
#include <span>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>
#include "weft/io.hpp"
#include "weft/lapack.hpp"
#include "weft/out_of_core.hpp"

#include "support/entries.hpp"
#include "support/scratch.hpp"

namespace {

using doctest::Contains;
using test::B;
using test::Draw;
using weft::MemorySource;
using weft::Tier;
using Values = std::vector<double>;
using Vec = weft::Vector<double, B>;
using Streamed = weft::StreamedCsr<double, B>;

constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

/// Small whole numbers, whose sums are exact in any order.
Values drawn(Draw& draw, std::int64_t count) {
  Values values(count);
  for (double& value : values) value = draw.below(19) - 9;
  return values;
}

/// `bytes` where the backend computes.
weft::Resources within(std::int64_t bytes, std::int64_t beside_a_gpu = 1 << 20, const std::string& scratch_dir = "") {
  return {bytes, test::on_device ? beside_a_gpu : bytes, scratch_dir};
}

template <class Plan>
void check_peaks(const weft::RunReport& report, const Plan& plan, const weft::Resources& resources) {
  CHECK(report.device_peak <= plan.device_peak);
  CHECK(report.host_peak <= plan.host_peak);
  CHECK(report.disk_peak == plan.disk_peak);
  CHECK(plan.device_peak <= resources.gpu_memory->count());
  CHECK(plan.host_peak <= resources.host_memory->count());
}

/// A matrix that counts the entries that are read, and fails beyond a limit.
struct Counted {
  using value_type = double;
  MemorySource<double> source;
  std::atomic<std::int64_t>* count;
  std::int64_t limit = std::numeric_limits<std::int64_t>::max();

  weft::Extents<weft::dynamic> extents() const { return source.extents(); }
  void read(std::int64_t first, std::span<double> out) const {
    if ((*count += std::ssize(out)) > limit) throw std::range_error("the source has failed");
    source.read(first, out);
  }
};

struct Factors {
  std::int64_t rows, depth, cols;
  Values a{}, b{}, product = Values(rows * cols);
  std::atomic<std::int64_t> read{0};

  Factors(std::int64_t m, std::int64_t k, std::int64_t n) : rows(m), depth(k), cols(n) {
    Draw draw(static_cast<unsigned>(m + k));
    a = drawn(draw, m * k), b = drawn(draw, k * n);
    const double *left = a.data(), *right = b.data();
    for (double* c = product.data(); c < product.data() + m * n; c += n, left += k) {
      for (std::int64_t p = 0; p < k; ++p) {
        for (std::int64_t j = 0; j < n; ++j) c[j] += left[p] * right[p * n + j];
      }
    }
  }

  Counted left() { return {{a, {rows, depth}}, &read}; }
  Counted right() { return {{b, {depth, cols}}, &read}; }
};

TEST_CASE("a streamed dense product is that of plain loops, and reads and holds what its plan says") {
  const std::array<std::int64_t, 3> shapes[] = {{101, 67, 93}, {700, 9, 21},  {21, 9, 700},  {45, 900, 37},
                                                {150, 1, 90},  {1, 200, 130}, {130, 200, 1}, {1, 1, 1},
                                                {40, 0, 170},  {0, 5, 3},     {3, 5, 0}};
  std::set<std::pair<bool, bool>> rereads;
  for (const auto [rows, depth, cols] : shapes) {
    Factors f(rows, depth, cols);
    for (const std::int64_t budget : {26'700, 45'000, 100'000, 4'000'000}) {
      INFO(rows, " x ", depth, " x ", cols, " in ", budget);
      weft::RunProgress last{"", -1, 0};
      const weft::StreamedProductOptions options{within(budget), [&](const weft::RunProgress& now) {
                                                   if (now.done == last.done + 1) last = now;
                                                 }};
      const auto plan = weft::plan_streamed_product<double>(rows, depth, cols, options, B{});
      Values c(rows * cols, not_a_number);
      f.read = 0;
      const weft::RunReport report = weft::streamed_product(f.left(), f.right(), c, options, B{});
      CHECK(c == f.product);
      CHECK(8 * f.read == plan.bytes_read);
      CHECK((c.empty() || last.done == last.total));
      check_peaks(report, plan, options.resources);
      if (budget > 1'000'000) CHECK(std::max(plan.reads_of_a, plan.reads_of_b) <= 1);
      rereads.emplace(plan.reads_of_a > 1, plan.reads_of_b > 1);
    }
  }
  CHECK(rereads.size() == 4);
}

TEST_CASE("the plan of a dense product reads little more than any can, or is refused") {
  const auto plan_of = [](std::int64_t rows, std::int64_t depth, std::int64_t cols, std::int64_t budget) {
    return weft::plan_streamed_product<double>(rows, depth, cols, {within(budget)}, B{});
  };
  constexpr std::int64_t n = 1'000'000, side = 10'000, budget = 8 * side * side;
  const std::int64_t lower_bound = 8 * (2 * n * n / side * n);
  CHECK(plan_of(n, n, n, budget).bytes_read < lower_bound / 100 * 130);
  CHECK(plan_of(n, 5000, 5000, budget).bytes_read == 8 * 5000 * (n + 5000));
  CHECK(plan_of(5000, 5000, n, budget).bytes_read == 8 * 5000 * (n + 5000));
  CHECK(plan_of(5000, n, 5000, budget).bytes_read == 8 * 5000 * 2 * n);
  std::ostringstream text;
  text << plan_of(5000, n, 5000, budget);
  CHECK(text.str().find("reads: 1 of A and 1 of B, 80 GB\npeaks: device ") != std::string::npos);
  CHECK_THROWS_WITH_AS(plan_of(n, n, n, 26'000), Contains("needs at least 26624 bytes"), weft::OutOfMemory);
}

TEST_CASE("a streamed dense product replaces a .npy file only when it is whole") {
  const test::Scratch scratch;
  const std::string folder = scratch.path(std::to_string(test::rank())), path = folder + "/c.npy";
  std::filesystem::create_directory(folder);
  Factors f(61, 47, 75), other(61, 48, 75);
  const weft::StreamedProductOptions options{within(30'000)};
  const auto multiply = [&](const Counted& a, const Counted& b, const std::string& name) {
    return weft::streamed_product(a, b, weft::NpySink(name), options, B{});
  };
  multiply(other.left(), other.right(), path);
  multiply(f.left(), f.right(), path);

  Counted failing = other.left();
  other.read = 0;
  failing.limit = 9000;
  CHECK_THROWS_AS(multiply(failing, other.right(), path), std::range_error);
  CHECK_THROWS_WITH_AS(multiply(f.left(), other.right(), path), Contains("(61 x 47) and (48 x 75)"), weft::Error);
  CHECK_THROWS_WITH_AS(multiply(f.left(), f.right(), folder + "/no/c.npy"), Contains("cannot write"), weft::Error);
  CHECK_THROWS_WITH_AS(multiply(f.left(), f.right(), folder), Contains("needs a regular file"), weft::Error);
  Values too_few(7);
  CHECK_THROWS_WITH_AS(weft::streamed_product(f.left(), f.right(), too_few, options, B{}),
                       Contains("there is memory for 7 entries"), weft::Error);

  const auto c = weft::read_npy<weft::Matrix<double>>(path);
  CHECK(c.cols() == 75);
  CHECK(Values(c.local().begin(), c.local().end()) == f.product);
  CHECK(std::distance(std::filesystem::directory_iterator(folder), {}) == 1);
}

struct Rows {
  std::int64_t cols;
  std::vector<std::int64_t> offsets{0};
  std::vector<std::int32_t> columns{};
  Values values{};

  /// Unsorted, with duplicates, empty rows and, if `longest` is, rows that span several blocks.
  static Rows random(int rows, int cols, int longest) {
    Draw draw(static_cast<unsigned>(rows + longest));
    Rows matrix{cols};
    for (int row = 0; row < rows; ++row) {
      const int length = row % 400 == 7 ? longest - draw.below(longest / 2 + 1) : draw.below(4) * draw.below(20);
      for (int k = 0; k < std::min(length, longest); ++k)
        matrix.columns.push_back(k % 9 == 1 ? row % cols : draw.below(cols));
      matrix.offsets.push_back(std::ssize(matrix.columns));
    }
    matrix.values = drawn(draw, std::ssize(matrix.columns));
    return matrix;
  }

  /// With `only_diagonal`, all other entries are left out.
  Values times(const Values& x, bool only_diagonal = false) const {
    Values y(offsets.size() - 1);
    for (int row = 0; row < std::ssize(y); ++row) {
      for (std::int64_t k = offsets[row]; k < offsets[row + 1]; ++k) {
        if (!only_diagonal || columns[k] == row) y[row] += values[k] * x[columns[k]];
      }
    }
    return y;
  }

  Streamed streamed(const weft::StreamedCsrOptions& options) const {
    return {cols, MemorySource(offsets, offsets.size()), MemorySource(columns, columns.size()),
            MemorySource(values, values.size()), options};
  }
};

Values product(const Streamed& A, const Values& x) {
  const Vec in{std::span(x)};
  Vec out(A.range());
  out = not_a_number;
  out = A * in;
  return to_host(out);
}

TEST_CASE("a streamed sparse product is that of plain loops on all tiers, within its plan") {
  const test::Scratch scratch;
  std::set<Tier> used;
  for (const Rows& matrix : {Rows::random(2001, 1500, 200), Rows::random(900, 2000, 9000), Rows::random(9000, 3, 0),
                             Rows::random(1, 1, 1), Rows::random(0, 4, 0)}) {
    const std::int64_t rows = std::ssize(matrix.offsets) - 1;
    for (const std::int64_t budget : {60'000, 150'000, 300'000, 2'000'000}) {
      INFO(rows, " rows in ", budget);
      const weft::StreamedCsrOptions options{
          within(budget + 24 * std::max(rows, matrix.cols), 2 * budget, scratch.path("")), 2};
      const Streamed A = matrix.streamed(options);
      CHECK(A.plan().tiers == weft::plan_streamed_csr<double>(rows, matrix.cols, A.nnz(), options, B{}).tiers);
      used.insert(A.plan().tiers.begin(), A.plan().tiers.end());
      if (budget > 1'000'000) CHECK(A.plan().streamed_bytes == 0);
      Draw draw(1);
      for (int again = 0; again < 4; ++again) {
        const Values x = drawn(draw, matrix.cols);
        const std::int64_t allocations = weft::detail::counters.allocations;
        CHECK(product(A, x) == matrix.times(x));
        if (again > 0) CHECK(weft::detail::counters.allocations == allocations);
      }
      check_peaks(A.report(), A.plan(), options.resources);
      Values diagonal = matrix.times(Values(matrix.cols, 1), true);
      diagonal.resize(std::min(rows, matrix.cols));
      CHECK(to_host(A.diagonal()) == diagonal);
    }
  }
  CHECK(used.size() == (test::on_device ? 3 : 2));
  test::barrier();
  CHECK(scratch.file_count() == 0);
}

TEST_CASE("short rows give the same bits in any budget, also after a product was cut short") {
  Rows matrix = Rows::random(1500, 1500, 256);
  for (double& value : matrix.values) value /= 7;
  Draw draw(2);
  const Values x = drawn(draw, 1500), expected = product(matrix.streamed({}), x);
  std::int64_t stop_at = -1;
  const Streamed A = matrix.streamed({within(150'000, 200'000), 2, [&](const weft::RunProgress& now) {
                                        if (now.done == stop_at) throw std::range_error("enough");
                                      }});
  for (const std::int64_t block : {0, 3, 4}) {
    stop_at = block;
    CHECK_THROWS_AS(product(A, x), std::range_error);
    stop_at = -1;
    CHECK(product(A, x) == expected);
  }

  Vec y{std::span(x)};
  CHECK_THROWS_WITH_AS(A.apply(y, y), Contains("x and y to be apart"), weft::Error);
  CHECK_THROWS_WITH_AS(product(A, Values(3)), Contains("(1500 x 1500) and (3)"), weft::Error);
  y = A * y;
  CHECK(to_host(y) == expected);
}

TEST_CASE("a streamed sparse matrix refuses wrong lists, and budgets that are too small") {
  const test::Scratch scratch;
  const Rows good = Rows::random(1000, 50, 100);
  const weft::StreamedCsrOptions options{within(90'000, 60'000, scratch.path("")), 2};
  const auto refusal = [&](auto spoil) -> doctest::String {
    weft::StreamedCsrOptions asked = options;
    Rows matrix = good;
    spoil(matrix, asked);
    try {
      matrix.streamed(asked);
    } catch (const weft::Error& error) {
      return error.what();
    }
    return "none";
  };
  using Options = weft::StreamedCsrOptions;
  const std::pair<void (*)(Rows&, Options&), const char*> faults[] = {
      {[](Rows& m, Options&) { m.offsets[0] = 1; }, "offsets[0] is 1, but indices count from 0"},
      {[](Rows& m, Options&) { m.offsets[500] = 3; }, "offsets[500] is 3, which is less than the one before"},
      {[](Rows& m, Options&) { m.offsets[9] = std::int64_t{1} << 32; }, "offsets[9] is 4294967296, but there are"},
      {[](Rows& m, Options&) { m.columns.push_back(0), m.values.push_back(0); }, "offsets[1000] is"},
      {[](Rows& m, Options&) { m.offsets.clear(); }, "one more entry than the matrix has rows"},
      {[](Rows& m, Options&) { m.values.pop_back(); }, "lists of one length"},
      {[](Rows& m, Options&) { m.columns[9000] = 50; }, "columns[9000] is 50, but must be at least 0 and less than 50"},
      {[](Rows& m, Options&) { m.columns[0] = -1; }, "columns[0] is -1"},
      {[](Rows& m, Options&) { m.cols = std::int64_t{1} << 31; }, "too many for 32-bit indices"},
      {[](Rows&, Options& o) { o.vectors = 40; }, "beside 40 vectors, needs at least 37"},
      {[](Rows&, Options& o) { o.vectors = -1; }, "room for -1 vectors"},
      {[](Rows&, Options& o) { o.resources.scratch_dir /= "missing"; }, "cannot make a scratch directory"}};
  for (const auto& [spoil, message] : faults) CHECK(refusal(spoil) == Contains(message));
  CHECK_THROWS_WITH_AS(weft::plan_streamed_csr<double>(1000, 1000, std::int64_t{1} << 50, options, B{}),
                       Contains("of scratch space"), weft::OutOfMemory);
  test::barrier();
  CHECK(scratch.file_count() == 0);
}

}  // namespace
