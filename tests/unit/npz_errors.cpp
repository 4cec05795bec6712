// What a bad .npz file is told. Left out if there is no libzip.

#include <doctest/doctest.h>

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <string>
#include <string_view>
#include <vector>

#include "full_disk.hpp"
#include "support/fixtures.hpp"
#include "support/scratch.hpp"
#include "weft/backend/serial/serial.hpp"
#include "weft/npz.hpp"

namespace {

using doctest::Contains;
using test::numpy_file;
using weft::detail::npy::header_bytes;
using weft::detail::zip::NewMember;
using Csr = weft::Csr<double>;
using Integers = std::vector<std::int64_t>;

NewMember array(const std::string& key, const Integers& values, Integers shape = {}) {
  if (shape.empty()) shape = {std::ssize(values)};
  const std::string_view bytes(reinterpret_cast<const char*>(values.data()), values.size() * 8);
  return {key + ".npy", header_bytes({'i', 8}, shape).append(bytes), {}};
}

template <class M = Csr>
M read(const std::string& format, const Integers& shape, std::vector<NewMember> members) {
  const test::Scratch scratch;
  members.push_back({"format.npy", header_bytes({'S', std::ssize(format)}, {}), format});
  members.push_back(array("shape", shape));
  weft::detail::OutputFile file(scratch.path("a.npz"));
  weft::detail::zip::write_archive(file, members, true);
  file.commit();
  return weft::read_npz<M>(scratch.path("a.npz"));
}

Csr read_csr(const Integers& offsets, const Integers& indices, const Integers& shape = {2, 3}) {
  return read("csr", shape, {array("indptr", offsets), array("indices", indices), array("data", {1, 2})});
}

}  // namespace

TEST_CASE("npz: arrays that do not make a matrix are refused, with the member and the position") {
  CHECK(read_csr({0, 1, 1}, {2, 99}).nnz() == 1);  // SciPy ignores what lies after the last offset
  CHECK_THROWS_WITH(read_csr({0, 1, 2}, {0, 3}),
                    Contains("a.npz: indices.npy: the index 3 at position 1 is outside 0..2"));
  CHECK_THROWS_WITH(read_csr({1, 1, 2}, {0, 1}), Contains("indptr.npy: the offset 1 at position 0 is outside 0..0"));
  CHECK_THROWS_WITH(read_csr({0, 2, 1}, {0, 1}), Contains("the offset 1 at position 2 is outside 2..2"));
  CHECK_THROWS_WITH(read_csr({0, 1, 3}, {0, 1}), Contains("the offset 3 at position 2 is outside 1..2"));
  CHECK_THROWS_WITH(read_csr({0, 2}, {0, 1}), Contains("its length is 2, but must be one more than 2"));
  CHECK_THROWS_WITH(read_csr({0, 1, 1}, {0}), Contains("data.npy: its length is 2, but there are 1 indices"));
  CHECK_THROWS_WITH(read_csr({0, 1, 2}, {0, 1}, {2, -3}), Contains("negative extent"));
  CHECK_THROWS_WITH(read_csr({0, 1, 2}, {0, 1}, {2, 1'000'000'000'000}), Contains("use Index = std::int64_t"));

  const NewMember data = array("data", {1});
  CHECK_THROWS_WITH(read("lil", {1, 1}, {}), Contains("the format 'lil' is not"));
  CHECK_THROWS_WITH(read("coo", {1, 1}, {data, array("row", {0})}), Contains("col.npy is missing"));
  CHECK_THROWS_WITH(read("coo", {1, 1}, {data, array("row", {-1})}), Contains("row.npy: the index -1"));
  CHECK_THROWS_WITH(read("coo", {1, 1}, {data, array("coords", {0}, {1, 1})}), Contains("must be (2 x 1)"));
  CHECK_THROWS_WITH(read("coo", {1, 1}, {array("data", {}, {1'000'000'000'000})}),
                    Contains("data.npy: the file is truncated"));
  CHECK_THROWS_WITH(read("coo", {1, 1}, {{"data.npy", header_bytes({'O', 8}, {}), {}}}), Contains("pickled"));
  CHECK_THROWS_WITH(read("dia", {1, 1}, {data}), Contains("must have 2 axes"));
  CHECK_THROWS_WITH(read("bsr", {3, 3}, {array("data", {1, 2}, {1, 2, 1})}), Contains("blocks of 2 x 1 do not tile"));
  CHECK(read("dia", {1, 1}, {array("data", {1, 2}, {2, 1}), array("offsets", {INT64_MIN, INT64_MAX})}).nnz() == 0);
}

TEST_CASE("npz: duplicates whose sum overflows are refused") {
  CHECK_THROWS_WITH(
      read<weft::Csr<int>>("coo", {2, 3}, {array("data", {INT32_MAX, 1}), array("row", {1, 1}), array("col", {2, 2})}),
      Contains("a.npz: the sum of the entries at (1, 2) overflows"));
}

TEST_CASE("npz: other files are refused by name") {
  CHECK_THROWS_WITH(weft::read_npz<Csr>(numpy_file("dense.npz")), Contains("not from scipy.sparse.save_npz"));
  CHECK_THROWS_WITH(weft::read_npz<Csr>(numpy_file("one_axis.npz")), Contains("is 1-dimensional"));
  CHECK_THROWS_WITH(weft::read_npz<Csr>(numpy_file("bool.npy")), Contains("bool.npy: not a .npz file"));
  CHECK_THROWS_WITH(weft::read_npz<Csr>(numpy_file("absent.npz")), Contains("absent.npz: cannot open"));
}

TEST_CASE("npz: a damaged or truncated archive never gives another matrix") {
  const test::Scratch scratch;
  const Csr A = weft::read_npz<Csr>(numpy_file("csr.npz"));
  const auto expected = to_host(A);
  for (const bool compressed : {true, false}) {
    weft::write_npz(scratch.path("a.npz"), A, {.compressed = compressed});
    const std::string whole = scratch.read("a.npz");
    for (std::size_t k = 0; k < whole.size(); k += 3) {
      CAPTURE(k);
      CHECK_THROWS_AS(weft::read_npz<Csr>(scratch.write("cut.npz", whole.substr(0, k))), weft::Error);
      std::string damaged = whole;
      damaged[k] ^= 0x41;
      try {
        const auto found = to_host(weft::read_npz<Csr>(scratch.write("damaged.npz", damaged)));
        CHECK((found.cols == 6 && found.i == expected.i && found.j == expected.j && found.v == expected.v));
      } catch (const weft::Error& error) {
        CHECK(std::string(error.what()).starts_with(scratch.path("damaged.npz")));
      }
    }
  }
}

TEST_CASE("npz: a full disk leaves the old file and nothing else") {
  const Csr A = weft::read_npz<Csr>(numpy_file("csr.npz"));
  for (const bool compressed : {true, false}) {
    test::check_full_disk("a.npz", [&](const std::string& path) { weft::write_npz(path, A, {compressed}); });
  }
}
