#pragma once

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <string>
#include <system_error>

#include "weft/core/error.hpp"

namespace weft::detail::storage {

[[noreturn]] WEFT_COLD inline void fail_on_file(const std::string& path, std::string_view activity, int error = errno) {
  fail({path, ": cannot ", activity, ": ", std::generic_category().message(error)});
}

/// For writing beyond that limit, the kernel would end the process with a signal.
inline bool exceeds_file_size_limit(std::int64_t bytes) {
  rlimit limit{};
  return getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < static_cast<rlim_t>(bytes);
}

/// An open file. It borrows the path, for messages.
class Descriptor {
 public:
  Descriptor(const std::string& path, int flags) : path_(path), number_(::open(path.c_str(), flags | O_CLOEXEC, 0600)) {
    if (number_ < 0) fail_on_file(path, (flags & O_CREAT) != 0 ? "create" : "open");
  }
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() { ::close(number_); }

  int number() const { return number_; }

  void read(std::int64_t offset, std::byte* to, std::int64_t bytes) const {
    for (std::int64_t done = 0; done < bytes;) {
      const ssize_t count = ::pread(number_, to + done, static_cast<std::size_t>(bytes - done), offset + done);
      if (count == 0) fail({path_, ": the file is truncated: it ends before byte ", offset + bytes});
      if (count < 0 && errno != EINTR) fail_on_file(path_, "read");
      if (count > 0) done += count;
    }
  }

  void write(std::int64_t offset, const std::byte* from, std::int64_t bytes) const {
    for (std::int64_t done = 0; done < bytes;) {
      const ssize_t count = ::pwrite(number_, from + done, static_cast<std::size_t>(bytes - done), offset + done);
      if (count < 0 && errno != EINTR) fail_on_file(path_, "write");
      if (count > 0) done += count;
    }
  }

  /// Returns an error number, or 0.
  [[nodiscard]] int reserve(std::int64_t bytes) const {
    int error = exceeds_file_size_limit(bytes) ? EFBIG : EINTR;
    while (error == EINTR) error = posix_fallocate(number_, 0, bytes);
    return error;
  }

  /// Takes the clean pages of a range, by default of the whole file, out of the page cache.
  void drop(std::int64_t offset = 0, std::int64_t bytes = 0) const {
    posix_fadvise(number_, offset, bytes, POSIX_FADV_DONTNEED);
  }

 private:
  const std::string& path_;
  int number_;
};

}  // namespace weft::detail::storage
