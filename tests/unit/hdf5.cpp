#include <doctest/doctest.h>

#include <atomic>
#include <complex>
#include <filesystem>
#include <numeric>
#include <thread>
#include <vector>
#include <weft/hdf5.hpp>

#include "support/scratch.hpp"

using doctest::Contains;
using weft::Hdf5Source;
using weft::detail::hdf5::Handle;

namespace {

void add_set(hid_t file, const char* name, hid_t stored, hid_t in_memory, const std::vector<hsize_t>& shape,
             const void* values, hid_t properties = H5P_DEFAULT) {
  const Handle space(H5Screate_simple(static_cast<int>(shape.size()), shape.data(), nullptr));
  const Handle set(H5Dcreate2(file, name, stored, space, H5P_DEFAULT, properties, H5P_DEFAULT));
  REQUIRE(H5Dwrite(set, in_memory, H5S_ALL, H5S_ALL, H5P_DEFAULT, values) >= 0);
}

/// Each data set counts from 0.
std::string write_sets(const test::Scratch& scratch) {
  const std::string path = scratch.path("sets.h5");
  std::vector<double> values(120);
  std::iota(values.begin(), values.end(), 0);
  const Handle file(H5Fcreate(path.c_str(), H5F_ACC_EXCL, H5P_DEFAULT, H5P_DEFAULT));
  const Handle packed(H5Pcreate(H5P_DATASET_CREATE)), pair(H5Tcreate(H5T_COMPOUND, 16));
  const hsize_t chunk[] = {2, 1, 3, 2};
  H5Pset_chunk(packed, 4, chunk);
  H5Pset_deflate(packed, 1);
  H5Tinsert(pair, "r", 0, H5T_NATIVE_DOUBLE);
  H5Tinsert(pair, "i", 8, H5T_NATIVE_DOUBLE);
  add_set(file, "plain", H5T_IEEE_F64BE, H5T_NATIVE_DOUBLE, {3, 1, 4, 5}, values.data());
  add_set(file, "packed", H5T_STD_I16BE, H5T_NATIVE_DOUBLE, {3, 1, 4, 5}, values.data(), packed);
  add_set(file, "complex", pair, pair, {60}, values.data());
  add_set(file, "scalar", H5T_IEEE_F32LE, H5T_NATIVE_DOUBLE, {}, &values[7]);
  add_set(file, "text", H5T_C_S1, H5T_C_S1, {1}, "a");
  return path;
}

template <class T>
T entry(const std::string& path, const char* name, std::int64_t position) {
  T value{};
  Hdf5Source<T>(path, name).read(position, {&value, 1});
  return value;
}

}  // namespace

TEST_CASE("every flat range of a data set is read, by several threads at once") {
  const test::Scratch scratch;
  const std::string path = write_sets(scratch), bytes = scratch.read("sets.h5");
  std::atomic<int> wrong = 0;
  const auto read_all = [&](const weft::AnySource<double>& source, int from, int step) {
    for (int first = from; first <= 60; first += step) {
      for (int count = 0; first + count <= 60; count += step) {
        std::vector<double> values(count, -1), expected(count);
        std::iota(expected.begin(), expected.end(), first);
        source.read(first, values);
        wrong += values != expected;
      }
    }
  };
  const weft::AnySource<double> plain = Hdf5Source<double>(path, "plain"), packed = Hdf5Source<double>(path, "/packed");
  CHECK(packed.extents() == weft::Extents<weft::dynamic>(3, 1, 4, 5));
  read_all(plain, 0, 1);
  std::thread other(read_all, packed, 0, 7);
  read_all(plain, 1, 11);
  other.join();
  CHECK(wrong == 0);
  CHECK((scratch.read("sets.h5") == bytes));
}

TEST_CASE("data sets are converted, or refused by name") {
  const test::Scratch scratch;
  const std::string path = write_sets(scratch);
  CHECK(entry<std::complex<double>>(path, "complex", 59) == std::complex<double>(118, 119));
  CHECK(entry<std::complex<double>>(path, "packed", 5) == 5.0);
  CHECK(entry<double>(path, "scalar", 0) == 7);
  CHECK_THROWS_WITH(entry<double>(path, "complex", 0), Contains("data set \"complex\": the values are complex"));
  CHECK_THROWS_WITH(entry<double>(path, "text", 0), Contains("neither integers, nor reals"));
  CHECK_THROWS_WITH(entry<double>(path, "none", 0), Contains("sets.h5, data set \"none\": cannot open it"));
  CHECK_THROWS_WITH(entry<double>(path, "plain", 60), Contains("a source that has 60"));
  CHECK_THROWS_WITH(entry<double>(scratch.write("a.txt", "text"), "a", 0), Contains("cannot open the file"));
  CHECK(H5Fget_obj_count(H5F_OBJ_ALL, H5F_OBJ_FILE) == 0);

  const Hdf5Source<double> source(path, "plain");
  double value = 0;
  source.read(0, {&value, 1});
  std::filesystem::resize_file(path, std::filesystem::file_size(path) - 100);
  CHECK_THROWS_WITH(source.read(59, {&value, 1}), Contains("sets.h5: the file is truncated"));
}
