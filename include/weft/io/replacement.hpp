#pragma once

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <climits>
#include <cstddef>
#include <cstdio>
#include <cstring>
#include <string>
#include <string_view>
#include <utility>

#include "weft/core/error.hpp"

namespace weft::detail {

/// An open file that takes the place of the one with that name on `commit`. Until then, an existing one is untouched.
class Replacement {
 public:
  WEFT_COLD explicit Replacement(std::string name) : name_(std::move(name)) {
    try {
      open_descriptor();
    } catch (...) {
      discard();
      throw;
    }
  }
  Replacement(const Replacement&) = delete;
  Replacement& operator=(const Replacement&) = delete;
  ~Replacement() { discard(); }

  const std::string& name() const { return name_; }
  int descriptor() const { return descriptor_; }
  /// Empty for a pipe or a device, which is written to directly.
  const std::string& temporary() const { return temporary_; }

  void check(bool succeeded) const {
    if (!succeeded) fail({name_, ": cannot write: ", std::strerror(errno)});
  }

  WEFT_COLD void commit() {
    if (!temporary_.empty()) check(::fsync(descriptor_) == 0);
    check(::close(std::exchange(descriptor_, -1)) == 0);
    if (!temporary_.empty()) check(std::rename(temporary_.c_str(), target_.c_str()) == 0);
    temporary_.clear();
  }

 private:
  void open_descriptor() {
    struct stat old;
    const bool exists = ::stat(name_.c_str(), &old) == 0;
    check(exists || errno == ENOENT);
    for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) {
      // Replacing the file behind /dev/stdout would lose all else that the program prints.
      if (exists && is_open_as(stream, old)) {
        descriptor_ = ::fcntl(stream, F_DUPFD_CLOEXEC, 0);
        check(descriptor_ >= 0);
        return;
      }
    }
    if (exists && !S_ISREG(old.st_mode)) {  // a pipe or a device must be written to, not replaced
      descriptor_ = ::open(name_.c_str(), O_WRONLY | O_CLOEXEC);
      check(descriptor_ >= 0);
      return;
    }
    if (exists) check(::access(name_.c_str(), W_OK) == 0);  // renaming would get around a read-only mode
    target_ = follow_links(name_);
    create_temporary(exists ? 0600 : 0666);
    if (exists) {
      [[maybe_unused]] const int only_members_may = ::fchown(descriptor_, static_cast<uid_t>(-1), old.st_gid);
      [[maybe_unused]] const int only_root_may = ::fchown(descriptor_, old.st_uid, static_cast<gid_t>(-1));
      check(::fchmod(descriptor_, old.st_mode & 0777) == 0);
    }
  }

  static bool is_open_as(int descriptor, const struct stat& file) {
    struct stat open;
    return ::fstat(descriptor, &open) == 0 && open.st_dev == file.st_dev && open.st_ino == file.st_ino;
  }

  // Not mkstemp, whose files ignore the umask.
  void create_temporary(mode_t mode) {
    static std::atomic<unsigned> serial{0};
    std::string candidate;
    do {
      candidate = join({folder_of(target_), ".weft-", ::getpid(), "-", serial++, ".tmp"});
      descriptor_ = ::open(candidate.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    } while (descriptor_ < 0 && errno == EEXIST);
    check(descriptor_ >= 0);
    temporary_.swap(candidate);
  }

  static std::string_view folder_of(std::string_view path) { return path.substr(0, path.rfind('/') + 1); }

  // Not realpath, which refuses a link whose target does not exist yet. `stat` has already ruled out a cycle.
  static std::string follow_links(std::string path) {
    char buffer[PATH_MAX];
    for (ssize_t size; (size = ::readlink(path.c_str(), buffer, sizeof buffer)) > 0;) {
      const std::string_view link(buffer, static_cast<std::size_t>(size));
      path = join({link.front() == '/' ? std::string_view() : folder_of(path), link});
    }
    return path;
  }

  WEFT_COLD void discard() {
    if (descriptor_ >= 0) ::close(descriptor_);
    if (!temporary_.empty()) ::unlink(temporary_.c_str());
  }

  std::string name_, target_, temporary_;
  int descriptor_ = -1;
};

}  // namespace weft::detail
