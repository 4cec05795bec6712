// What a bad or ambiguous file is told.

#include <doctest/doctest.h>

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "../support/scratch.hpp"
#include "weft/backend/serial/serial.hpp"
#include "weft/io/matrix_market.hpp"

namespace {

using weft::detail::mtx::Reader;

const std::string banner = "%%MatrixMarket matrix ";
const std::string general = banner + "coordinate real general\n";

/// The message after the file's name.
template <class Value>
std::string message(const std::string& path, std::size_t threads, unsigned block_bytes) {
  try {
    Reader(path, threads, block_bytes).triplets<Value, std::int32_t>();
  } catch (const weft::Error& error) {
    const std::string text = error.what();
    return text.starts_with(path + ":") ? text.substr(path.size() + 1) : text;
  }
  return "no error";
}

/// However the file is cut into blocks, the message begins with `expected`.
template <class Value = double>
void check_refused(const std::string& bytes, const std::string& expected) {
  const test::Scratch scratch;
  const std::string path = scratch.write("bad.mtx", bytes);
  const std::string sequential = message<Value>(path, 1, 1 << 18);
  CHECK(sequential.substr(0, expected.size()) == expected);
  for (unsigned block_bytes : {1u, 17u}) {
    CHECK(message<Value>(path, 4, bytes.size() > 10'000 ? 1000 * block_bytes : block_bytes) == sequential);
  }
}

}  // namespace

TEST_CASE("Matrix Market: a file that cannot be read") {
  const test::Scratch scratch;
  CHECK(message<double>(scratch.path("absent"), 1, 64) == " cannot open: No such file or directory");
  CHECK(message<double>(scratch.path("."), 1, 64) == "1: Is a directory");
  CHECK_THROWS_AS(weft::detail::Path(static_cast<const char*>(nullptr)), weft::Error);
}

TEST_CASE("Matrix Market: a bad head") {
  check_refused("", "1: the file is empty");
  check_refused("3 3 1\n1 1 1\n", "1: expected a banner");
  check_refused("%%MatrixMarket tensor array real general\n", "1: the banner's object must be matrix, not 'tensor'");
  check_refused(banner + "sparse real general\n", "1: the banner's format must be coordinate or array, not 'sparse'");
  check_refused(banner + "array float general\n", "1: the banner's field must be real, integer, complex or pattern");
  check_refused(banner + "array real\n", "1: the banner's symmetry must be general, symmetric, skew-symmetric or");
  check_refused(banner + "array real general symmetric\n", "1: unexpected 'symmetric' after the banner's symmetry");
  check_refused(banner + "array pattern general\n", "1: an array file cannot have the field 'pattern'");
  check_refused(banner + "coordinate pattern skew-symmetric\n", "1: a pattern has no signs");
  check_refused(banner + "array real general\r% a\r1 1\r1\r", "1: lines must end in LF or CRLF");
  check_refused(general + "% only\n", "3: the file ends before its size line");
  check_refused(general + "3 3\n", "2: the number of entries is missing");
  check_refused(general + "3 -3 0\n", "2: the number of columns is negative: -3");
  check_refused(banner + "array real general\n1 1 1\n1\n", "2: unexpected '1' after the rows and columns");
  check_refused(banner + "coordinate real symmetric\n2 3 0\n", "2: a symmetric matrix must be square");
}

TEST_CASE("Matrix Market: huge sizes are refused without allocating for them") {
  check_refused(general + "3 3 1000000000000\n1 1 1\n",
                "3: the file ends after 1 of the 1000000000000 entries that line 2 declares");
  check_refused(banner + "coordinate real symmetric\n3 3 9223372036854775807\n2 1 1\n", "3: the file ends after 1 of");
  check_refused(banner + "array real general\n1000000 1000000\n1\n", "3: the file ends after 1 of");
  check_refused(banner + "array real general\n4000000000 4000000000\n", "2: an array of 4000000000 x 4000000000");
  check_refused(general + "1 2147483648 0\n",
                "2: a 1 x 2147483648 matrix is too large for 32-bit indices; use Index = std::int64_t");
  check_refused(general + "1 99999999999999999999 0\n", "2: the number of columns '99999999999999999999' does not fit");
  check_refused(general + "1 1 1\n" + std::string(3 << 20, '1'), "3: the line is longer than 1 MiB");

  const test::Scratch scratch;
  Reader sparse(scratch.write("a.mtx", general + "4000000000 4000000000 0\n"));
  CHECK_THROWS_AS(sparse.row_major<double>(), weft::OutOfMemory);
}

TEST_CASE("Matrix Market: the limit on a line is exact, however the file is cut into blocks") {
  const std::string longest(1 << 20, '%');
  check_refused(general + longest + "\n1 1 0\n", "no error");
  check_refused(general + longest + "%\n1 1 0\n", "2: the line is longer than 1 MiB");
  check_refused(general + "1 1 0\n" + longest + "%", "3: the line is longer than 1 MiB");
}

TEST_CASE("Matrix Market: a bad entry") {
  const std::string head = general + "2 3 2\n1 1 1\n";
  check_refused(head, "3: the file ends after 1 of the 2 entries that line 2 declares");
  check_refused(head + "1 2 1\n\n1 3 1\n", "6: more entries than the 2 that line 2 declares");
  check_refused(head + "0 1 1\n", "4: the row index 0 is outside 1..2; indices start at 1");
  check_refused(head + "3 1 1\n", "4: the row index 3 is outside 1..2");
  check_refused(head + "1 4 1\n", "4: the column index 4 is outside 1..3");
  check_refused(head + "1 4294967297 1\n", "4: the column index 4294967297 is outside 1..3");
  check_refused(head + "1 1.5 1\n", "4: the column index '1.5' is not a whole number");
  check_refused(head + "1 2\n7\n", "4: the value is missing");
  check_refused(head + "1 2 1 0\n", "4: unexpected '0' after the value");
  check_refused(banner + "coordinate pattern general\n1 1 1\n1 1 5\n", "3: unexpected '5' after the column index");
  for (const std::string word : {"x", "1.5x", "+-1", "++1", "1e", "1D+", ".", "-", "0x10", "1.2.3", "5%", "1.5-100"}) {
    check_refused(head + "1 2 " + word, "4: the value '" + word + "' is not a valid floating-point number");
  }
  check_refused(head + std::string("1 2 \x1b[2J\0\xff\n", 11), R"(4: the value '\x1b[2J\x00\xff' is not)");
  check_refused(head + "1 2 " + std::string(500, 'x'), "4: the value '" + std::string(48, 'x') + "...' is not");
}

TEST_CASE("Matrix Market: nothing is guessed") {
  const std::string one = banner + "array real general\n1 1\n";
  check_refused(one + "1,5\n", "3: the value '1,5' is not a valid floating-point number; write decimals with a point");
  check_refused(one + "1e400\n", "3: the value '1e400' does not fit the 64-bit floating-point number type");
  check_refused<float>(one + "-1D39\n", "3: the value '-1D39' does not fit the 32-bit floating-point number type");
  check_refused<int>(one + "2147483648\n", "3: the value '2147483648' does not fit the 32-bit integer type");
  check_refused<int>(one + "1e999999999999\n", "3: the value '1e999999999999' does not fit");
  check_refused<int>(one + "2.5\n", "3: the value '2.5' is not a whole number");
  check_refused<int>(one + "nan\n", "3: the value 'nan' is not a valid integer");
  check_refused<unsigned>(one + "-1\n", "3: the value '-1' does not fit the 32-bit unsigned integer type");
  check_refused(banner + "array integer general\n1 1\n2.5\n", "3: the value is not a whole number, but the banner");
  check_refused(banner + "array complex general\n1 1\n1 0\n", "1: the file is complex, but the matrix is real");
  check_refused(banner + "array real general\n2 2\n1 2\n3 4\n", "3: unexpected '2' after the value");
  check_refused(banner + "coordinate real symmetric\n2 2 3\n2 1 5\n1 1 1\n1 2 5\n",
                "5: a symmetric file stores one triangle, but line 3 is below the diagonal and line 5 is above");

  const std::string skew = banner + "coordinate integer skew-symmetric\n2 2 1\n";
  check_refused(skew + "1 1 3\n", "3: the diagonal of a skew-symmetric matrix is zero");
  check_refused<int>(skew + "2 1 -2147483648\n", "3: the mirror image of -2147483648 does not fit");
  check_refused<unsigned>(skew + "2 1 1\n", "3: the mirror image of 1 does not fit");

  const test::Scratch scratch;
  Reader duplicates(scratch.write("a.mtx", general + "1 1 2\n1 1 2147483647\n1 1 1\n"));
  CHECK_THROWS_WITH(duplicates.row_major<int>(), doctest::Contains("row 1, column 1 overflows"));
}

TEST_CASE("Matrix Market: duplicates whose sum overflows are refused for a sparse matrix too") {
  const test::Scratch scratch;
  const auto read = [&](const std::string& last_entry) {
    const std::string text = general + "2 2 3\n2 1 2147483647\n1 2 -2147483648\n" + last_entry;
    return weft::read_matrix_market<weft::Csr<int>>(scratch.write("a.mtx", text));
  };
  CHECK(read("2 2 2147483647").nnz() == 3);
  CHECK(read("2 1 -1").nnz() == 2);
  CHECK_THROWS_WITH(read("2 1 1"), doctest::Contains("a.mtx: the sum of the entries at row 2, column 1 overflows"));
  CHECK_THROWS_WITH(read("1 2 -1"), doctest::Contains("row 1, column 2 overflows"));
}

TEST_CASE("Matrix Market: of many errors, the first in the file is reported") {
  std::string text = general + "9 9 20000\n";
  for (int line = 3; line < 20'003; ++line) text += line < 12'345 ? "1 1 1\n" : "1 1 x\n";
  check_refused(text, "12345: the value 'x'");
}

TEST_CASE("Matrix Market: damaged gzip data") {
  const test::Scratch scratch;
  std::vector<double> values;
  for (int k = 1; k <= 100; ++k) values.push_back(1.0 / k);
  weft::detail::mtx::write_array(scratch.path("a.gz"), 100, 1, values);
  std::string bytes = scratch.read("a.gz");

  check_refused(bytes.substr(0, bytes.size() - 1), "103: the gzip data is truncated");
  for (std::size_t size = 2; size < bytes.size(); size += 13) {
    CHECK(message<double>(scratch.write("cut.gz", bytes.substr(0, size)), 2, 64).ends_with("gzip data is truncated"));
  }
  bytes[bytes.size() - 8] ^= 1;  // the checksum
  CHECK(message<double>(scratch.write("corrupt.gz", bytes), 2, 64).ends_with(": the gzip data is corrupt"));
}
