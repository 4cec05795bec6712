// Each writer on a disk that fills. That of .npz files is in npz_errors.cpp, which needs libzip.

#include "full_disk.hpp"

#include <doctest/doctest.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstddef>
#include <filesystem>
#include <string>
#include <vector>

#include "weft/backend/serial/serial.hpp"
#include "weft/io/core_files.hpp"
#include "weft/io/matrix_market_writer.hpp"
#include "weft/io/npy.hpp"
#include "weft/io/npy_sink.hpp"
#include "weft/io/spy.hpp"
#include "weft/sparse/triplets.hpp"

/// Takes the place of the C library's in this program.
extern "C" int fsync(int descriptor) {
  if (!test::flushing_fails) return static_cast<int>(syscall(SYS_fsync, descriptor));
  errno = ENOSPC;
  return -1;
}

TEST_CASE("a full disk leaves the old array and nothing else") {
  // A short file fails only when its buffer is flushed, and a long one on the way.
  for (const int count : {10, 20'000}) {
    CAPTURE(count);
    std::vector<double> values;
    for (int k = 1; k <= count; ++k) values.push_back(1.0 / k);
    const weft::Extents<weft::dynamic> extents(count);

    for (const char* const name : {"a.mtx", "a.mtx.gz"}) {
      test::check_full_disk(name,
                            [&](const std::string& path) { weft::detail::mtx::write_array(path, count, 1, values); });
    }
    test::check_full_disk("a.npy",
                          [&](const std::string& path) { weft::write_npy(path, weft::Vector<double>(count)); });
    test::check_full_disk("sink.npy", [&](const std::string& path) {
      weft::detail::ReservedNpy<double> sink(path, extents);
      sink.write(0, values);
      sink.commit();
    });
    test::check_full_disk("core_0000.npy", [&](const std::string& path) {
      weft::detail::CoreFiles<double> train(std::filesystem::path(path).parent_path());
      train.write(0, extents, values);
      train.publish();
    });
  }
}

TEST_CASE("a full disk leaves the old picture and nothing else") {
  const auto A = weft::from_triplets<weft::Csr<double>>(2, 2, std::vector{0}, std::vector{1}, std::vector{1.0});
  test::check_full_disk("a.svg", [&](const std::string& path) { weft::spy(path, A); });
}
