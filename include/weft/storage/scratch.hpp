#pragma once

#include <sys/statvfs.h>

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <string>
#include <system_error>

#include "weft/storage/bytes.hpp"
#include "weft/storage/descriptor.hpp"

namespace weft::detail::storage {

/// The directory that was given, or else TMPDIR or /tmp. Absolute, since the program may change its own.
WEFT_COLD inline std::filesystem::path scratch_parent(const std::filesystem::path& given) {
  const char* const variable = std::getenv("TMPDIR");
  const std::filesystem::path parent = !given.empty()                          ? given
                                       : variable != nullptr && *variable != 0 ? variable
                                                                               : "/tmp";
  std::error_code error;
  const std::filesystem::path absolute = std::filesystem::absolute(parent, error);
  return error ? parent : absolute;
}

/// Of the nearest parent that exists: a bad directory is an error only for a run that needs it.
WEFT_COLD inline std::int64_t free_disk_space(std::filesystem::path folder) {
  struct statvfs disk{};
  for (; statvfs(folder.c_str(), &disk) != 0; folder = folder.parent_path()) {
    if (!folder.has_relative_path()) return 0;
  }
  return static_cast<std::int64_t>(disk.f_bavail * disk.f_frsize);
}

/// A private directory, which is made when it is first needed.
class ScratchDirectory {
 public:
  explicit ScratchDirectory(const std::filesystem::path& parent) : parent_(scratch_parent(parent)) {}
  ScratchDirectory(const ScratchDirectory&) = delete;
  ScratchDirectory& operator=(const ScratchDirectory&) = delete;
  ~ScratchDirectory() { remove(); }

  WEFT_COLD const std::string& path() {
    if (!path_.empty()) return path_;
    std::string pattern = parent_ / join({"weft-", getpid(), "-XXXXXX"});
    if (mkdtemp(pattern.data()) == nullptr) fail_on_file(parent_.native(), "make a scratch directory in it");
    return path_ = std::move(pattern);
  }

  void remove() noexcept {
    std::error_code ignored;
    if (!path_.empty()) std::filesystem::remove_all(path_, ignored);
    path_.clear();
  }

  std::int64_t peak() const { return peak_; }

 private:
  friend class ScratchFile;

  std::filesystem::path parent_;
  std::string path_;
  std::int64_t files_made_ = 0, peak_ = 0;
  std::atomic<std::int64_t> bytes_{0}, cached_{0};  ///< of its files, and of those in the page cache
};

/// A file whose space is reserved. It is open only during a call, so there may be any number of them. Several threads
/// may read and write different parts at once.
class ScratchFile {
 public:
  WEFT_COLD ScratchFile(ScratchDirectory& directory, std::int64_t bytes)
      : directory_(directory), path_(join({directory.path(), "/", directory.files_made_++})), bytes_(bytes) {
    const Descriptor file(path_, O_WRONLY | O_CREAT | O_EXCL);
    if (const int error = file.reserve(bytes); error != 0) {
      ::unlink(path_.c_str());
      fail_on_file(path_, join({"reserve ", size_text(bytes), " of scratch space"}), error);
    }
    directory.peak_ = std::max(directory.peak_, directory.bytes_ += bytes);
  }
  ScratchFile(const ScratchFile&) = delete;
  ScratchFile& operator=(const ScratchFile&) = delete;
  ~ScratchFile() {
    ::unlink(path_.c_str());
    directory_.bytes_ -= bytes_;
    directory_.cached_ -= cached_;
  }

  void read(std::int64_t offset, std::byte* to, std::int64_t bytes) {
    const Descriptor file(path_, O_RDONLY);
    posix_fadvise(file.number(), 0, 0, POSIX_FADV_RANDOM);  // what the kernel read ahead would stay in its cache
    file.read(offset, to, bytes);
    // Dropping the whole file would take the pages from under other threads that share a long read.
    bytes >= long_read ? file.drop(offset, bytes) : limit_cache(file, bytes);
  }

  void write(std::int64_t offset, const std::byte* from, std::int64_t bytes) {
    const Descriptor file(path_, O_WRONLY);
    file.write(offset, from, bytes);
    limit_cache(file, bytes);
  }

 private:
  static constexpr std::int64_t most_cached = 16 << 20, long_read = 1 << 20;

  /// The page cache counts against a container's limit, and dirty pages cannot be reclaimed at once.
  void limit_cache(const Descriptor& file, std::int64_t added) {
    cached_ += added;
    if ((directory_.cached_ += added) <= most_cached) return;
    const std::int64_t flushed = cached_.exchange(0);
    const int error = fdatasync(file.number()) == 0 ? 0 : errno;
    file.drop();
    directory_.cached_ -= flushed;
    if (error != 0 && error != EINVAL) fail_on_file(path_, "write", error);
  }

  ScratchDirectory& directory_;
  std::string path_;
  std::int64_t bytes_;
  std::atomic<std::int64_t> cached_{0};
};

}  // namespace weft::detail::storage
