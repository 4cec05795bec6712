#include <doctest/doctest.h>

#include <complex>
#include <filesystem>
#include <numeric>
#include <vector>
#include <weft/io/npy_source.hpp>

#include "support/fixtures.hpp"
#include "support/scratch.hpp"

using doctest::Contains;
using weft::NpySource;
using Numbers = std::vector<double>;

namespace {

Numbers piece(const weft::AnySource<double>& source, std::int64_t first, std::int64_t count) {
  Numbers values(count, -1);
  source.read(first, values);
  return values;
}

Numbers counting(std::int64_t first, std::int64_t count) {
  Numbers values(count);
  std::iota(values.begin(), values.end(), static_cast<double>(first));
  return values;
}

std::string counting_file(std::int64_t count) {
  return weft::detail::npy::header_bytes({}, {&count, 1})
      .append(reinterpret_cast<const char*>(counting(0, count).data()), count * sizeof(double));
}

std::string from_numpy(const std::string& name) { return test::numpy_file(name + ".npy"); }

}  // namespace

TEST_CASE("a memory source borrows or shares its values") {
  Numbers values = counting(0, 6);
  const weft::AnySource<double> borrowing = weft::MemorySource(values, {2, 3});
  const weft::AnySource<double> sharing = weft::MemorySource(counting(0, 6), {6});
  values[4] = 9;
  CHECK(borrowing.extents() == weft::Extents<weft::dynamic>(2, 3));
  CHECK(piece(borrowing, 3, 2) == Numbers{3, 9});
  CHECK(piece(sharing, 3, 3) == Numbers{3, 4, 5});
  CHECK(piece(sharing, 6, 0).empty());
  CHECK(weft::AnySource<double>().extents().size() == 0);
  CHECK_THROWS_WITH(piece(sharing, 5, 2), "cannot read 2 entries from position 5 of a source that has 6");
  CHECK_THROWS_AS(piece(sharing, -1, 1), weft::Error);
  CHECK_THROWS_WITH(weft::MemorySource(values, {2, 4}), "6 values do not fill the shape (2 x 4)");
}

TEST_CASE("a .npy source converts what NumPy writes") {
  for (const char* const type : {"i1", "big_u2", "big_i4", "little_f2", "big_f8", "little_f8", "version3"}) {
    const NpySource<double> source(from_numpy(std::string("counting_") + type));
    CHECK(source.extents() == weft::Extents<weft::dynamic>(2, 3));
    CHECK(piece(source, 1, 4) == counting(1, 4));
  }
  CHECK(piece(NpySource<double>(from_numpy("scalar")), 0, 1) == Numbers{2.5});
  CHECK(NpySource<double>(from_numpy("empty")).extents() == weft::Extents<weft::dynamic>(0, 3));
  std::complex<double> second;
  NpySource<std::complex<double>>(from_numpy("complex")).read(1, {&second, 1});
  CHECK(second == std::complex(0.0, -0.5));

  CHECK_THROWS_WITH(NpySource<double>(from_numpy("complex")), Contains("complex.npy: the values are complex"));
  CHECK_THROWS_WITH(NpySource<double>(from_numpy("cube_fortran")), Contains("is in Fortran order"));
  CHECK_THROWS_WITH(NpySource<double>(from_numpy("none")), Contains("none.npy: cannot open: No such file"));
}

TEST_CASE("a .npy source reads across windows, and holds no descriptor") {
  const test::Scratch scratch;
  constexpr std::int64_t count = 1'100'003;
  const std::string bytes = counting_file(count), path = scratch.write("long.npy", bytes);
  const auto descriptors = [] { return std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {}); };
  const auto before = descriptors();
  for (const bool is_capped : {false, true}) {
    const std::int64_t allowance = weft::detail::cache_allowance().exchange(is_capped ? 0 : 1 << 30);
    const NpySource<double> source(path);
    CHECK((piece(source, 511, count - 511) == counting(511, count - 511)));
    CHECK(piece(source, 7, 2) == Numbers{7, 8});
    CHECK(weft::detail::cache_allowance() == (is_capped ? 0 : (1 << 30) - std::ssize(bytes)));
    CHECK(descriptors() == before);
    weft::detail::cache_allowance() = allowance;
  }
  CHECK((scratch.read("long.npy") == bytes));
}

TEST_CASE("a .npy source notices what happens to its file") {
  const test::Scratch scratch;
  const std::string path = scratch.write("a.npy", counting_file(5000));
  const NpySource<double> source(path);
  std::filesystem::resize_file(path, 1000);
  CHECK_THROWS_WITH(piece(source, 4000, 1000), Contains("a.npy: the file is truncated: it had 40128 bytes"));
  CHECK_THROWS_WITH(NpySource<double>{path}, Contains("a.npy: the file is truncated: the shape (5000) needs"));
  scratch.write("a.npy", counting_file(5001));
  CHECK_THROWS_WITH(piece(source, 0, 1), Contains("a.npy: the file has been changed or replaced"));
  std::filesystem::remove(path);
  CHECK_THROWS_WITH(piece(source, 0, 1), Contains("a.npy: cannot open: No such file"));
}
