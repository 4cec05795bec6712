#pragma once

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "weft/io/npy_header.hpp"
#include "weft/io/path.hpp"
#include "weft/storage/bytes.hpp"
#include "weft/storage/descriptor.hpp"

namespace weft {
namespace detail {

/// A file of known size that is written in any order, beside the one that it replaces on `commit`.
class ReplacementFile {
 public:
  WEFT_COLD ReplacementFile(const std::string& name, std::int64_t bytes) : name_(name) {
    struct stat old{};
    const bool exists = ::stat(name.c_str(), &old) == 0;
    check(exists ? ::access(name.c_str(), W_OK) == 0 : errno == ENOENT);  // renaming would get around a read-only mode
    if (exists && !S_ISREG(old.st_mode)) fail({name, ": a result that is written out of order needs a regular file"});
    // Beyond this limit the kernel would end the process with a signal.
    if (rlimit limit{}; getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < static_cast<rlim_t>(bytes)) {
      storage::fail_on_file(name, "write", EFBIG);
    }
    target_ = name;
    for (std::error_code error; std::filesystem::is_symlink(target_, error);) {
      target_ = target_.parent_path() / std::filesystem::read_symlink(target_);
    }
    create_temporary(exists ? 0600 : 0666);
    file_.emplace(temporary_.path, O_WRONLY);
    if (exists) check(::fchmod(file_->number(), old.st_mode & 0777) == 0);
    int error = EINTR;
    while (error == EINTR) error = posix_fallocate(file_->number(), 0, bytes);
    if (error != 0) storage::fail_on_file(name, join({"reserve ", size_text(bytes)}), error);
  }

  void write(std::int64_t offset, std::span<const std::byte> bytes) const {
    file_->write(offset, bytes.data(), std::ssize(bytes));
  }

  WEFT_COLD void commit() {
    check(::fsync(file_->number()) == 0 && std::rename(temporary_.path.c_str(), target_.c_str()) == 0);
    temporary_.path.clear();
  }

 private:
  struct Temporary {
    std::string path;

    ~Temporary() {
      if (!path.empty()) ::unlink(path.c_str());
    }
  };

  void check(bool succeeded) const {
    if (!succeeded) storage::fail_on_file(name_, "write");
  }

  void create_temporary(mode_t mode) {
    static std::atomic<unsigned> serial{0};
    while (temporary_.path.empty()) {
      std::string candidate = target_.parent_path() / join({".weft-", ::getpid(), "-", serial++, ".part"});
      const int descriptor = ::open(candidate.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
      check(descriptor >= 0 || errno == EEXIST);
      if (descriptor < 0) continue;
      ::close(descriptor);
      temporary_.path.swap(candidate);
    }
  }

  std::string name_;
  std::filesystem::path target_;
  Temporary temporary_;
  std::optional<storage::Descriptor> file_;
};

}  // namespace detail

/// Names the .npy file that `streamed_product` is to write. An existing file is as it was until the result is whole.
class NpySink {
 public:
  explicit NpySink(const detail::Path& path) : name_(path.name()) {}

  // For weft's own use.
  template <class T>
  void begin(const Extents<dynamic>& extents) {
    const std::string head = detail::npy::header_bytes(detail::npy::dtype_of<T>, extents);
    head_bytes_ = std::ssize(head);
    file_ = std::make_shared<detail::ReplacementFile>(name_, head_bytes_ + extents.size() * std::int64_t{sizeof(T)});
    file_->write(0, std::as_bytes(std::span(head)));
  }

  template <class T>
  void write(std::int64_t first, std::span<const T> values) const {
    file_->write(head_bytes_ + first * std::int64_t{sizeof(T)}, std::as_bytes(values));
  }

  void commit() { file_->commit(); }

 private:
  std::string name_;
  std::int64_t head_bytes_ = 0;
  std::shared_ptr<detail::ReplacementFile> file_;
};

}  // namespace weft
