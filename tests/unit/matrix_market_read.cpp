// What good files, tidy or not, are read as.

#include <doctest/doctest.h>

#include <cmath>
#include <complex>
#include <cstdint>
#include <limits>
#include <string>
#include <vector>

#include "../support/scratch.hpp"
#include "weft/io/matrix_market_reader.hpp"

namespace {

using weft::detail::mtx::Reader;
using Complex = std::complex<double>;
using Values = std::vector<double>;

const std::string banner = "%%MatrixMarket matrix ";

template <class Value = double>
std::vector<Value> dense(const std::string& text) {
  const test::Scratch scratch;
  const std::string path = scratch.write("a.mtx", text);
  std::vector<Value> values = Reader(path).row_major<Value>();
  CHECK(Reader(path, 3, 1).row_major<Value>().size() == values.size());  // every line a block of its own
  return values;
}

template <class Value = double>
Value number(const std::string& word) {
  return dense<Value>(banner + "array real general\n1 1\n" + word + "\n").at(0);
}

}  // namespace

TEST_CASE("Matrix Market: the head of a file") {
  using Info = weft::MatrixMarketInfo;
  const test::Scratch scratch;
  const Info sparse = Reader(scratch.write("a", banner + "coordinate pattern general\n% c\n5000000000 4 2\n")).header();
  CHECK(sparse.rows == 5'000'000'000);
  CHECK(sparse.cols == 4);
  CHECK(sparse.entries == 2);
  CHECK(sparse.format == Info::Format::coordinate);
  CHECK(sparse.field == Info::Field::pattern);
  CHECK(sparse.symmetry == Info::Symmetry::general);

  const Info array = Reader(scratch.write("b", banner + "array complex hermitian\n4 4\n")).header();
  CHECK(array.entries == 10);
  CHECK(array.format == Info::Format::array);
  CHECK(array.field == Info::Field::complex);
  CHECK(array.symmetry == Info::Symmetry::hermitian);
}

TEST_CASE("Matrix Market: array files go by columns") {
  const std::string text = banner + "array integer general\n2 3\n1\n4\n0\n5\n3\n6\n";
  CHECK(dense(text) == Values{1, 0, 3, 4, 5, 6});

  const test::Scratch scratch;
  const auto entries = Reader(scratch.write("a.mtx", text)).triplets<double, int>();
  CHECK(entries.i == std::vector{0, 0, 0, 1, 1, 1});
  CHECK(entries.j == std::vector{0, 1, 2, 0, 1, 2});
  CHECK(entries.v == Values{1, 0, 3, 4, 5, 6});
}

TEST_CASE("Matrix Market: symmetry expansion") {
  const Values skew = {0, -1, -2, 1, 0, -3, 2, 3, 0};
  CHECK(dense(banner + "array real skew-symmetric\n3 3\n1\n2\n3\n") == skew);
  CHECK(dense(banner + "coordinate real skew-symmetric\n3 3 4\n2 1 1\n3 1 2\n3 2 3\n2 2 0\n") == skew);
  CHECK(dense(banner + "coordinate real skew-symmetric\n3 3 3\n1 2 -1\n1 3 -2\n2 3 -3\n") == skew);
  CHECK(dense(banner + "array real symmetric\n2 2\n1\n2\n3\n") == Values{1, 2, 2, 3});
  CHECK(dense(banner + "coordinate real hermitian\n2 2 2\n1 1 1\n2 1 2\n") == Values{1, 2, 2, 0});
  CHECK(dense(banner + "coordinate pattern symmetric\n2 2 2\n2 1\n2 2\n") == Values{0, 1, 1, 1});

  const auto upper = [](const std::string& symmetry) {
    const std::string diagonal = symmetry == "skew-symmetric" ? "" : "0 0\n";
    const auto values = dense<Complex>(banner + "coordinate complex " + symmetry + "\n2 2 1\n2 1 1 2\n");
    CHECK(dense<Complex>(banner + "array complex " + symmetry + "\n2 2\n" + diagonal + "1 2\n" + diagonal) == values);
    CHECK(values.at(2) == Complex(1, 2));
    return values.at(1);
  };
  CHECK(upper("hermitian") == Complex(1, -2));
  CHECK(upper("symmetric") == Complex(1, 2));
  CHECK(upper("skew-symmetric") == Complex(-1, -2));
}

TEST_CASE("Matrix Market: duplicates, empty matrices and widening") {
  CHECK(dense(banner + "coordinate real general\n1 2 3\n1 2 1\n1 1 5\n1 2 2\n") == Values{5, 3});
  CHECK(dense(banner + "coordinate real general\n1 2 0\n") == Values{0, 0});
  CHECK(dense(banner + "coordinate real general\n0 0 0").empty());
  CHECK(dense(banner + "array real general\n0 3\n").empty());
  CHECK(dense(banner + "array real skew-symmetric\n1 1\n") == Values{0});
  CHECK(dense(banner + "array unsigned-integer general\n1 1\n7\n") == Values{7});
  CHECK(number<Complex>("2.5") == Complex(2.5, 0));
}

TEST_CASE("Matrix Market: an untidy file reads like the clean one") {
  for (const char* text : {
           "%%MatrixMarket matrix coordinate real general\n2 2 2\n1 1 1.5\n2 1 1500\n",
           "%%MatrixMarket matrix coordinate real general\r\n2 2 2\r\n1 1 1.5\r\n2 1 1500\r\n",
           "%MatrixMarket matrix coordinate double general\n2 2 2\n1 1 +1.5\n2 1 1.5D+03",
           "%%MATRIXMARKET\tMatrix  COORDINATE Real General \n2\t2\t2\n\t1\t1\t1.5\t\n  2  1  15d2  \n",
           "\xEF\xBB\xBF%%MatrixMarket matrix coordinate real general\n% caf\xE9\n2 2 2\n1 1 1.5\n2 1 1500\n",
           "\n %%MatrixMarket matrix coordinate real general\n\n  % a\n2 2 2 % b\n\n1 1 1.5 % c\n %d\n2 1 1500\n\n%",
           "%%MatrixMarket matrix coordinate real general\n2 2 2\n+1 01 .15e1\n2.0 1.000e+00 1500.\n",
       }) {
    INFO(std::string(text));
    CHECK(dense(text) == Values{1.5, 0, 1500, 0});
  }
}

TEST_CASE("Matrix Market: numbers are rounded once, or not at all") {
  CHECK(number<float>("1.00000005960464477539062500000001") == std::nextafter(1.0f, 2.0f));  // 1 by way of double
  CHECK(number("5e-324") == std::numeric_limits<double>::denorm_min());
  CHECK(number("1e-400") == 0);
  CHECK(number("1e-99999999999999999999") == 0);
  CHECK(number("0e999999999999") == 0);
  CHECK(std::signbit(number("-1D-400")));
  CHECK(number<float>("1e-60") == 0);
  CHECK(std::isnan(number("NaN")));
  CHECK(number("-Infinity") == -INFINITY);
  CHECK(number("+inf") == INFINITY);

  CHECK(number<std::int64_t>("9223372036854775807") == INT64_MAX);
  CHECK(number<std::int64_t>("-9223372036854775808") == INT64_MIN);
  CHECK(number<std::int64_t>("9.007199254740993e15") == 9'007'199'254'740'993);
  CHECK(number<std::int64_t>("-1200e-2") == -12);
  CHECK(number<std::int64_t>("-0.0") == 0);
}
