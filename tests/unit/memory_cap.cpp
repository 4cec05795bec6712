// Small files that claim or expand to much, read with little memory.

#include <doctest/doctest.h>
#include <unistd.h>

#include <fstream>
#include <string>

#include "process_limit.hpp"
#include "support/scratch.hpp"
#include "weft/backend/serial/serial.hpp"
#include "weft/io/matrix_market.hpp"

namespace {

using doctest::Contains;

#ifdef WEFT_TEST_SANITIZED
constexpr bool is_sanitized = true;  // a sanitizer ends the program when it cannot map memory
#else
constexpr bool is_sanitized = false;
#endif

const std::string banner = "%%MatrixMarket matrix coordinate real general\n";

/// With 32 MiB of address space to spare.
template <class M>
M read_capped(const std::string& path) {
  rlim_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages;
  const test::ProcessLimit cap(RLIMIT_AS, pages * sysconf(_SC_PAGESIZE) + (32 << 20));
  return weft::read_matrix_market<M>(path);
}

}  // namespace

TEST_CASE("Matrix Market: gzip that expands past a memory cap is streamed" * doctest::skip(is_sanitized)) {
  const test::Scratch scratch;
  const auto gzipped = [&](const std::string& text) {
    weft::detail::OutputFile file(scratch.path("member.gz"));
    file.write(text);
    file.commit();
    return scratch.read("member.gz");
  };
  const auto file_repeating = [&](const std::string& text) {
    const std::string member = gzipped(text);
    std::string bytes = gzipped(banner + "1 1 1\n");
    for (int k = 0; k < 64; ++k) bytes += member;
    return scratch.write("a.gz", bytes + gzipped("1 1 7\n"));
  };
  CHECK(read_capped<weft::Csr<double>>(file_repeating(std::string(1 << 20, '%') + '\n')).nnz() == 1);
  CHECK_THROWS_WITH(read_capped<weft::Csr<double>>(file_repeating(std::string(1 << 20, '%'))),
                    Contains("a.gz:3: the line is longer than 1 MiB"));
}

TEST_CASE("Matrix Market: a shape that needs more than a memory cap throws" * doctest::skip(is_sanitized)) {
  const test::Scratch scratch;
  const std::string path = scratch.write("a.mtx", banner + "2000000000 1000 1\n1 1 7\n");
  CHECK_THROWS_WITH_AS(read_capped<weft::Csr<double>>(path), Contains("out of host memory"), weft::OutOfMemory);
  CHECK_THROWS_WITH_AS(read_capped<weft::Matrix<double>>(path), Contains("a.mtx: out of memory"), weft::OutOfMemory);
}
