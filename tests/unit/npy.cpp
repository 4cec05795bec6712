// .npy files as NumPy writes them, and what a bad one is told.

#include <doctest/doctest.h>
#include <sys/stat.h>

#include <cmath>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

#include "support/fixtures.hpp"
#include "support/scratch.hpp"
#include "weft/backend/serial/serial.hpp"
#include "weft/io/npy.hpp"

namespace {

using doctest::Contains;
using test::numpy_file;
using weft::detail::npy::parse_header;
using Values = std::vector<double>;

template <class Value = double>
std::vector<Value> vector_in(const std::string& path) {
  return to_host(weft::read_npy<weft::Vector<Value>>(path));
}

std::string bytes_of(const std::string& path) {
  std::string bytes(std::filesystem::file_size(path), '\0');
  std::ifstream(path, std::ios::binary).read(bytes.data(), std::ssize(bytes));
  return bytes;
}

std::string with_preamble(const std::string& dictionary) {
  return std::string("\x93NUMPY\1\0", 8) + static_cast<char>(dictionary.size() + 1) + '\0' + dictionary + '\n';
}

std::string header(const std::string& descr, const std::string& shape) {
  return with_preamble("{'descr': '" + descr + "', 'fortran_order': False, 'shape': " + shape + "}");
}

}  // namespace

TEST_CASE("npy: each real dtype, byte order, axis order and version gives the same matrix") {
  int files = 0;
  for (const auto& file : std::filesystem::directory_iterator(numpy_file(""))) {
    if (!file.path().filename().string().starts_with("counting_")) continue;
    CAPTURE(file.path().string());
    const auto M = weft::read_npy<weft::Matrix<double>>(file.path());
    CHECK(M.rows() == 2);
    CHECK(to_host(M) == Values{0, 1, 2, 3, 4, 5});
    ++files;
  }
  CHECK(files == 17);
}

TEST_CASE("npy: other kinds of values and shapes") {
  CHECK(vector_in(numpy_file("bool.npy")) == Values{1, 0, 1});
  CHECK(vector_in<bool>(numpy_file("bool.npy")) == std::vector{true, false, true});
  CHECK(vector_in<std::complex<double>>(numpy_file("complex.npy")) ==
        std::vector<std::complex<double>>{{1, 2}, {0, -0.5}});
  CHECK(vector_in<std::complex<double>>(numpy_file("scalar.npy")) == std::vector<std::complex<double>>{2.5});
  CHECK(vector_in<std::int64_t>(numpy_file("limits.npy")) == std::vector<std::int64_t>{INT64_MIN, INT64_MAX});
  CHECK(weft::read_npy<weft::Matrix<double>>(numpy_file("empty.npy")).cols() == 3);

  Values halves = vector_in(numpy_file("float16.npy"));
  CHECK(std::isnan(halves.back()));
  halves.pop_back();
  CHECK(halves == Values{-1.5, 65504, 0x1p-24, -HUGE_VAL});
}

TEST_CASE("npy: weft writes the bytes that NumPy writes") {
  const test::Scratch scratch;
  weft::write_npy(scratch.path("a.npy.gz"), weft::Matrix<double>{{0, 1, 2}, {3, 4, 5}});
  CHECK(scratch.read("a.npy.gz") == bytes_of(numpy_file("counting_little_f8.npy")));
  weft::write_npy(scratch.path("b.npy"), weft::read_npy<weft::Vector<bool>>(numpy_file("bool.npy")));
  CHECK(scratch.read("b.npy") == bytes_of(numpy_file("bool.npy")));
}

TEST_CASE("npy: a conversion that would lose more than rounding is refused") {
  const test::Scratch scratch;
  const auto file_with = [&](double value) {
    weft::write_npy(scratch.path("x.npy"), weft::Vector<double>{1, value});
    return scratch.path("x.npy");
  };
  CHECK(vector_in<std::int64_t>(file_with(-0x1p63)).back() == INT64_MIN);
  CHECK(vector_in<float>(file_with(1e-300)).back() == 0);
  CHECK_THROWS_WITH(vector_in<std::int64_t>(file_with(2.5)),
                    Contains("x.npy: the value 2.5 at position 1 is not a whole number"));
  CHECK_THROWS_WITH(vector_in<std::int64_t>(file_with(std::nan(""))), Contains("is not a whole number"));
  CHECK_THROWS_WITH(vector_in<std::int64_t>(file_with(0x1p63)), Contains("does not fit the 64-bit integer type"));
  CHECK_THROWS_WITH(vector_in<float>(file_with(1e300)), Contains("does not fit the 32-bit floating-point type"));
  CHECK_THROWS_WITH(vector_in<bool>(file_with(2)), Contains("does not fit a bool"));
  CHECK_THROWS_WITH(vector_in<bool>(numpy_file("limits.npy")), Contains("-9223372036854775808 at position 0"));
  CHECK_THROWS_WITH(vector_in(numpy_file("complex.npy")), Contains("the values are complex, but the type is real"));
}

TEST_CASE("npy: what is not an array of numbers of that shape is refused by name") {
  const test::Scratch scratch;
  const auto refuses = [](const std::string& path, const char* cause) {
    CHECK_THROWS_WITH_AS(vector_in(path), Contains((path + ": " + cause).c_str()), weft::Error);
  };
  refuses(numpy_file("pickled.npy"), "the dtype '|O' holds pickled Python objects");
  refuses(numpy_file("structured.npy"), "the dtype is structured");
  refuses(numpy_file("strings.npy"), "the dtype holds strings");
  refuses(numpy_file("counting_i1.npy"), "an array of shape (2 x 3) is not a vector");
  refuses(numpy_file("csr.npz"), "not a .npy file, since it begins with 'PK");
  refuses(scratch.path("absent.npy"), "cannot open");
  refuses(scratch.path(""), "cannot open");
  refuses(scratch.write("huge.npy", header("<f8", "(1000000000000,)")), "the file is truncated");
  REQUIRE(mkfifo(scratch.path("pipe").c_str(), 0600) == 0);
  refuses(scratch.path("pipe"), "this format cannot be read from a pipe");
  CHECK_THROWS_WITH(weft::read_npy<weft::Matrix<double>>(numpy_file("bool.npy")), Contains("(3) does not have 2 axes"));

  const std::string whole = bytes_of(numpy_file("limits.npy"));
  for (std::size_t size = 0; size < whole.size(); ++size) {
    refuses(scratch.write("cut.npy", whole.substr(0, size)), size == 0    ? "the file is empty"
                                                             : size < 128 ? "the file ends within its header"
                                                                          : "the file is truncated");
  }
}

TEST_CASE("npy: the header parser takes other writers' spellings, and names what is damaged") {
  const auto parsed = parse_header(with_preamble(R"({"shape":(2L,3L,) ,"fortran_order":True,"descr":"=u2"})"), "a");
  CHECK(parsed.shape == std::vector<std::int64_t>{2, 3});
  CHECK(parsed.fortran_order);
  CHECK(parsed.dtype == weft::detail::npy::dtype_of<std::uint16_t>);

  const auto refuses = [](const std::string& bytes, const char* cause) {
    CHECK_THROWS_WITH_AS(parse_header(bytes, "a"), Contains(cause), weft::Error);
  };
  refuses(header("<f16", "(1,)"), "'<f16' is a long double");
  refuses(header("<M8[ns]", "(1,)"), "dates or durations");
  for (const char* descr : {"", "<", "<f", "<f3", "<i16", "<f8x", "<x8"})
    refuses(header(descr, "(1,)"), "is not known");
  for (const char* shape : {"(-1,)", "(99999999999999999999,)", "(,)"})
    refuses(header("<f8", shape), "expected an extent");
  refuses(header("<f8", "(1.5,)"), "expected ')', but found '.5");
  refuses(header("<f8", "(4294967296, 0, 4294967296)"), "too large for any file");
  refuses(with_preamble("{'descr': '<f8', 'shape': ()}"), "lacks the key 'fortran_order'");
  refuses(with_preamble("{'\x1b[2J': 1}"), "unknown key '\\x1b[2J'");
  refuses(std::string("\x93NUMPY\4\0\0\0\0\0", 12), "version is 4.0");
  refuses(std::string("\x93NUMPY\2\0\xff\xff\xff\xff", 12), "claims to have 4294967295 bytes");
  std::string with_crlf = header("<f8", "(1,)");
  refuses(with_crlf.insert(with_crlf.size() - 1, "\r"), "does not end with a line feed");
}
