#pragma once

#include <doctest/doctest.h>

#include <atomic>
#include <csignal>
#include <filesystem>
#include <iterator>
#include <string>

#include "process_limit.hpp"
#include "support/scratch.hpp"
#include "weft/core/error.hpp"
#include "weft/core/function_ref.hpp"

namespace test {

/// While this is set, the `fsync` of full_disk.cpp fails, as on a file system that finds room for data only then.
inline std::atomic<bool> flushing_fails{false};

/// `write(path)` replaces the file `name`, always with the same bytes. The disk fills at each stage of that in turn.
inline void check_full_disk(const std::string& name, weft::detail::FunctionRef<const std::string&> write) {
  CAPTURE(name);
  const Scratch scratch;
  const std::string path = scratch.path(name);
  write(path);
  const rlim_t size = std::filesystem::file_size(path);
  scratch.write(name, "old");

  const auto message_with_room_for = [&](rlim_t bytes) -> std::string {
    try {
      const ProcessLimit limit(RLIMIT_FSIZE, bytes);  // nothing may print meanwhile, since the log may be a file
      write(path);
    } catch (const weft::Error& error) {
      return error.what();
    }
    return "no error";
  };
  const auto descriptors = [] { return std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {}); };
  const auto descriptors_before = descriptors();
  const auto old_handler = std::signal(SIGXFSZ, SIG_IGN);
  for (const rlim_t room : {rlim_t{0}, size / 2, size - 1, size}) {
    flushing_fails = room == size;
    const std::string message = message_with_room_for(room);
    flushing_fails = false;
    CAPTURE(room);
    CAPTURE(message);
    CHECK(message.starts_with(path + ": cannot "));
    CHECK(message.ends_with(room == size ? "No space left on device" : "File too large"));
    CHECK(scratch.read(name) == "old");
    CHECK(scratch.file_count() == 1);
    CHECK(descriptors() == descriptors_before);
  }
  CHECK(message_with_room_for(size) == "no error");
  CHECK(std::filesystem::file_size(path) == size);
  std::signal(SIGXFSZ, old_handler);
}

}  // namespace test
