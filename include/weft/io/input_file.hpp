#pragma once

#include <sys/stat.h>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <mutex>
#include <string>
#include <utility>

#include "weft/io/byte_source.hpp"
#include "weft/storage/descriptor.hpp"
#include "weft/storage/host_limits.hpp"

namespace weft::detail {

/// The bytes of inputs that may still be left in the page cache, which counts against a container's limit.
inline std::atomic<std::int64_t>& cache_allowance() {
  static std::atomic<std::int64_t> bytes{storage::room_in_groups("") / 8};
  return bytes;
}

/// A file that a source opens anew for its reads, and that must stay as it was first seen.
class InputFile {
 public:
  WEFT_COLD explicit InputFile(std::string name) : name_(std::move(name)) {
    regular_file_size(name_);
    const std::unique_ptr<char, void (*)(void*)> resolved(realpath(name_.c_str(), nullptr), std::free);
    if (!resolved || ::stat(resolved.get(), &first_) != 0) storage::fail_on_file(name_, "open");
    path_ = resolved.get();
  }

  /// As it was given, for messages.
  const std::string& name() const { return name_; }
  /// Absolute, since the program may change its directory.
  const std::string& path() const { return path_; }

  void check_unchanged() const {
    struct stat now{};
    if (::stat(path_.c_str(), &now) != 0) storage::fail_on_file(name_, "open");
    if (now.st_size < first_.st_size) {
      fail({name_, ": the file is truncated: it had ", first_.st_size, " bytes when it was opened, and now has ",
            now.st_size});
    }
    if (now.st_ino != first_.st_ino || now.st_size != first_.st_size || now.st_mtim.tv_sec != first_.st_mtim.tv_sec ||
        now.st_mtim.tv_nsec != first_.st_mtim.tv_nsec) {
      fail({name_, ": the file has been changed or replaced since it was opened"});
    }
  }

  /// Drops a range that has been read from the page cache, unless the allowance had room for the whole file.
  void done_with(const storage::Descriptor& file, std::int64_t first, std::int64_t last) const {
    std::call_once(decided_, [&] {
      stays_cached_ = (cache_allowance() -= first_.st_size) >= 0;
      if (!stays_cached_) cache_allowance() += first_.st_size;
    });
    if (stays_cached_) return;
    // The kernel drops only whole folios that no one has mapped, so each read also tidies up after those before it.
    constexpr std::int64_t folio = 2 << 20;
    first = std::max<std::int64_t>(first / folio - 16, 0) * folio;
    if (last >= first_.st_size) return file.drop(first);
    if (last / folio * folio > first) file.drop(first, last / folio * folio - first);
  }

  std::int64_t size() const { return first_.st_size; }

 private:
  std::string name_, path_;
  struct stat first_{};
  mutable std::once_flag decided_;
  mutable bool stays_cached_ = false;
};

}  // namespace weft::detail
