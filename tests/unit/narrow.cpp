// Every value and every rounding boundary of the narrow types, and their files.

#include "weft/core/narrow.hpp"

#include <doctest/doctest.h>

#include <cmath>
#include <complex>
#include <cstdint>
#include <limits>
#include <sstream>
#include <string>
#include <type_traits>
#include <vector>

#include "support/fixtures.hpp"
#include "support/narrow_reference.hpp"
#include "support/scratch.hpp"
#include "weft/backend/serial/serial.hpp"
#include "weft/io/matrix_market.hpp"
#include "weft/io/npy.hpp"

namespace {

using doctest::Contains;
using test::is_same_number;
using weft::bfloat16;
using weft::float16;
using weft::float8_e4m3;
using weft::float8_e5m2;
using ComplexHalf = weft::complex<float16>;

static_assert(std::is_trivial_v<float16> && std::is_trivial_v<ComplexHalf>);
static_assert(sizeof(float16) == 2 && sizeof(bfloat16) == 2 && sizeof(float8_e4m3) == 1 && sizeof(ComplexHalf) == 4);
static_assert(float16(0.1).bits() == 0x2e66 && bfloat16(-3) == -3 && float8_e4m3(1e9) == 448);
static_assert(std::is_same_v<decltype(float16() * float16()), float>);

/// The packs of every instruction set convert with other code than single numbers do.
template <class T, int RegisterBytes>
int wrong_in_packs(const std::vector<float>& numbers) {
  using Pack = weft::detail::host::Pack<float, RegisterBytes>;
  int wrong = 0;
  for (std::size_t first = 0; first + 8 <= numbers.size(); first += 7) {
    T stored[8];
    Pack::load(numbers.data() + first).store(stored);
    const Pack loaded = Pack::load(stored);
    for (int lane = 0; lane < 8; ++lane) {
      wrong += stored[lane].bits() != T(numbers[first + lane]).bits() || !is_same_number(loaded[lane], stored[lane]);
    }
  }
  return wrong;
}

template <class T>
void check_conversions(const test::NarrowReference& reference) {
  using Format = typename T::format;
  int wrong_values = 0, wrong_from_float = 0, wrong_from_double = 0;
  for (int bits = 0; bits < reference.patterns(); ++bits) {
    wrong_values += !is_same_number(T::from_bits(static_cast<typename T::bits_type>(bits)), reference.value(bits)) ||
                    !is_same_number(Format::template decode<float>(bits), reference.value(bits));
  }
  const std::vector<float> floats = reference.boundaries<float>();
  for (const float x : floats) {
    wrong_from_float +=
        !is_same_number(T(x), reference.round(x)) || Format::template encode<std::int32_t>(x) != T(x).bits();
  }
  for (const double x : reference.boundaries<double>()) wrong_from_double += !is_same_number(T(x), reference.round(x));
  CHECK(wrong_values == 0);
  CHECK(wrong_from_float == 0);
  CHECK(wrong_from_double == 0);
  CHECK(wrong_in_packs<T, 16>(floats) == 0);
  CHECK(wrong_in_packs<T, weft::detail::host::register_bytes>(floats) == 0);

  using Limits = std::numeric_limits<T>;
  CHECK(Limits::max() == reference.greatest);
  CHECK(Limits::lowest() == -reference.greatest);
  CHECK(Limits::min() == std::ldexp(1.0, reference.least_exponent()));
  CHECK(Limits::denorm_min() == reference.magnitude(1));
  CHECK(Limits::epsilon() == std::ldexp(1.0, -reference.fraction_bits));
  CHECK(Limits::min_exponent == reference.least_exponent() + 1);
  CHECK(Limits::max_exponent == std::ilogb(reference.greatest) + 1);
  CHECK(Limits::min_exponent10 == std::ceil(std::log10(+Limits::min())));
  CHECK(Limits::max_exponent10 == std::floor(std::log10(reference.greatest)));
  CHECK(std::isnan(Limits::quiet_NaN()));
  CHECK(std::isinf(Limits::infinity()) == Limits::has_infinity);
}

TEST_CASE("narrow: all values and rounding boundaries") {
  check_conversions<float16>(test::float16_reference);
  check_conversions<bfloat16>(test::bfloat16_reference);
  check_conversions<float8_e4m3>(test::e4m3_reference);
  check_conversions<float8_e5m2>(test::e5m2_reference);
}

TEST_CASE("narrow: an integer is rounded once, also if no float or double holds it") {
  int wrong = 0;
  const auto compare = [&](auto integer) {
    wrong += !is_same_number(bfloat16(integer), test::bfloat16_reference.round(static_cast<long double>(integer)));
  };
  for (int shift = 0; shift <= 55; ++shift) {
    for (std::uint64_t tie = 257; tie < 512; tie += 2) {
      for (const std::uint64_t size : {(tie << shift) - 1, tie << shift, (tie << shift) + 1}) {
        compare(size);
        if (shift < 55) compare(-static_cast<std::int64_t>(size));
        if (shift < 23) compare(static_cast<std::int32_t>(size));
      }
    }
  }
  compare(std::numeric_limits<std::int64_t>::min());
  compare(std::numeric_limits<std::uint64_t>::max());
  CHECK(wrong == 0);
}

TEST_CASE("narrow: single numbers compute and print as float") {
  float16 x = 2048;
  CHECK(x + 1 == 2049);
  CHECK((x += 1) == 2048);
  const ComplexHalf z(300, 400);
  CHECK(z * z == weft::complex<float>(-70000, 240000));
  CHECK(1.0001F * z == weft::complex<float>(1.0001F * 300, 1.0001F * 400));
  std::ostringstream text;
  text << float16(0.1) << ' ' << float8_e4m3(65) << ' ' << z;
  CHECK(text.str() == "0.0999756 64 (300,400)");
}

TEST_CASE("narrow: float16 is NumPy's, and other types are read from it by value") {
  const test::Scratch scratch;
  const std::string original = test::numpy_file("float16.npy"), copy = scratch.path("copy.npy");
  weft::write_npy(copy, weft::read_npy<weft::Vector<float16>>(original));
  CHECK(scratch.read("copy.npy").find("'<f2'") != std::string::npos);
  const auto numbers = to_host(weft::read_npy<weft::Vector<double>>(original));
  const auto copied = to_host(weft::read_npy<weft::Vector<double>>(copy));
  const auto rounded = to_host(weft::read_npy<weft::Vector<bfloat16>>(copy));
  REQUIRE(copied.size() == numbers.size());
  for (std::size_t k = 0; k < numbers.size(); ++k) {
    CHECK(is_same_number(copied[k], numbers[k]));
    CHECK(is_same_number(rounded[k], test::bfloat16_reference.round(numbers[k])));
  }
  weft::write_npy(copy, weft::Vector<double>{65519, 65520});
  CHECK_THROWS_WITH(weft::read_npy<weft::Vector<float16>>(copy),
                    Contains("65520 at position 1 does not fit the 16-bit floating-point type"));
}

TEST_CASE("narrow: Matrix Market files keep every value, and refuse what would saturate") {
  const test::Scratch scratch;
  std::vector<float8_e5m2> all;
  for (int bits = 0; bits < 256; ++bits) {
    const auto value = float8_e5m2::from_bits(static_cast<std::uint8_t>(bits));
    if (!std::isnan(value)) all.push_back(value);
  }
  using Vec = weft::Vector<float8_e5m2>;
  weft::write_matrix_market(scratch.path("all.mtx"), Vec(all));
  CHECK(to_host(weft::read_matrix_market<Vec>(scratch.path("all.mtx"))) == all);

  const auto file_with = [&](const std::string& value) {
    return scratch.write("one.mtx", "%%MatrixMarket matrix array real general\n1 1\n" + value + "\n");
  };
  CHECK(to_host(weft::read_matrix_market<Vec>(file_with("6.1439D4")))[0] == 57344);
  CHECK_THROWS_WITH(weft::read_matrix_market<Vec>(file_with("61440")),
                    Contains("'61440' does not fit the 8-bit floating-point number type"));
}

}  // namespace
