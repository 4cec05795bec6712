// Writing: the text, exact round trips, and what happens to a file that is already there.

#include <doctest/doctest.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <bit>
#include <cmath>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <filesystem>
#include <limits>
#include <random>
#include <string>
#include <vector>

#include "../support/scratch.hpp"
#include "weft/io/matrix_market_reader.hpp"
#include "weft/io/matrix_market_writer.hpp"

namespace {

namespace fs = std::filesystem;
using namespace weft::detail::mtx;

const std::string text_of_seven = "%%MatrixMarket matrix array real general\n1 1\n7\n";

void write_seven(const std::string& path) { write_array(path, 1, 1, std::vector{7.0}); }

template <class Value>
bool same_bits(const std::vector<Value>& a, const std::vector<Value>& b) {
  return a.size() == b.size() && (a.empty() || std::memcmp(a.data(), b.data(), a.size() * sizeof(Value)) == 0);
}

/// Any bit pattern but a NaN, whose payload the format cannot hold.
template <class Value>
Value random_value(std::mt19937_64& random) {
  while (true) {
    const auto value = std::bit_cast<Value>(random());
    if (value == value) return value;
  }
}

}  // namespace

TEST_CASE("Matrix Market: the text that is written") {
  const test::Scratch scratch;
  write_coordinate(scratch.path("a"), 2, 3, std::vector{0, 1}, std::vector{2, 0},
                   std::vector<std::complex<float>>{{0.1f, -2}, {1e30f, 0}});
  CHECK(scratch.read("a") == "%%MatrixMarket matrix coordinate complex general\n2 3 2\n1 3 0.1 -2\n2 1 1e+30 0\n");
  write_array(scratch.path("a"), 2, 2, std::vector<std::int64_t>{1, 2, 3, 4});
  CHECK(scratch.read("a") == "%%MatrixMarket matrix array integer general\n2 2\n1\n3\n2\n4\n");
  write_seven(scratch.path("a.gz"));
  CHECK(scratch.read("a.gz").starts_with("\x1f\x8b"));
}

TEST_CASE("Matrix Market: special values survive a round trip") {
  using Limits = std::numeric_limits<double>;
  const std::vector<double> values = {-0.0,          Limits::infinity(), -Limits::infinity(), Limits::quiet_NaN(),
                                      Limits::max(), Limits::lowest(),   Limits::min(),       Limits::denorm_min()};
  const test::Scratch scratch;
  write_array(scratch.path("a"), 2, 4, values);
  CHECK(same_bits(Reader(scratch.path("a")).row_major<double>(), values));
  write_coordinate(scratch.path("a"), 1, 8, std::vector(8, 0), std::vector{0, 1, 2, 3, 4, 5, 6, 7}, values);
  CHECK(same_bits(Reader(scratch.path("a")).row_major<double>(), values));
}

TEST_CASE_TEMPLATE("Matrix Market: random matrices come back bit for bit, whatever the threads and blocks", Value,
                   double, std::complex<float>, std::int64_t) {
  const test::Scratch scratch;
  std::mt19937_64 random(2026);
  for (int trial = 0; trial < 12; ++trial) {
    CAPTURE(trial);
    const std::string path = scratch.path(trial % 3 == 2 ? "a.mtx.gz" : "a.mtx");
    const auto below = [&](std::uint64_t limit) { return static_cast<std::int64_t>(random() % limit); };
    const auto reader = [&] { return Reader(path, random() % 5 + 1, static_cast<unsigned>(random() % 3000 + 1)); };
    const std::int64_t rows = trial == 0 ? 150 : below(20), cols = trial == 0 ? 140 : below(20);
    const std::int64_t huge = std::int64_t{1} << 40;
    Entries<Value, std::int64_t> written;
    for (std::int64_t k = 0; k < rows * cols; ++k) {
      written.i.push_back(below(huge));
      written.j.push_back(below(7));
      written.v.push_back(random_value<Value>(random));
    }

    write_array(path, rows, cols, written.v);
    CHECK(same_bits(reader().template row_major<Value>(), written.v));

    write_coordinate(path, huge, 7, written.i, written.j, written.v);
    const auto read = reader().template triplets<Value, std::int64_t>();
    CHECK(read.i == written.i);
    CHECK(read.j == written.j);
    CHECK(same_bits(read.v, written.v));
  }
}

TEST_CASE("Matrix Market: a new file obeys the umask and a replaced one keeps its permissions") {
  const test::Scratch scratch;
  const mode_t old_mask = umask(027);
  write_seven(scratch.path("new"));
  umask(old_mask);
  CHECK(fs::status(scratch.path("new")).permissions() == fs::perms(0640));

  fs::permissions(scratch.write("old", "old"), fs::perms(0604));
  write_seven(scratch.path("old"));
  CHECK(scratch.read("old") == text_of_seven);
  CHECK(fs::status(scratch.path("old")).permissions() == fs::perms(0604));
  CHECK(scratch.file_count() == 2);
}

TEST_CASE("Matrix Market: writing goes through links and into pipes") {
  const test::Scratch scratch;
  fs::create_symlink("target", scratch.path("relative"));
  fs::create_symlink(scratch.path("relative"), scratch.path("absolute"));
  for (const char* link : {"absolute", "relative"}) {  // first without a target, then with one
    write_seven(scratch.path(link));
    CHECK(fs::is_symlink(scratch.path(link)));
    CHECK(scratch.read("target") == text_of_seven);
    scratch.write("target", "old");
  }
  fs::create_symlink("cycle", scratch.path("cycle"));
  CHECK_THROWS_AS(write_seven(scratch.path("cycle")), weft::Error);

  REQUIRE(mkfifo(scratch.path("pipe").c_str(), 0600) == 0);
  const int pipe = open(scratch.path("pipe").c_str(), O_RDONLY | O_NONBLOCK);
  write_seven(scratch.path("pipe"));
  char received[100] = {};
  CHECK(read(pipe, received, sizeof received - 1) > 0);
  close(pipe);
  CHECK(std::string(received) == text_of_seven);
}

TEST_CASE("Matrix Market: a path that cannot be written to") {
  const test::Scratch scratch;
  CHECK_THROWS_WITH(write_seven(scratch.path("absent/a.mtx")), doctest::Contains("cannot write: No such file"));
  CHECK_THROWS_WITH(write_seven(scratch.path(".")), doctest::Contains("cannot write: Is a directory"));
}
