#pragma once

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "weft/io/npy_header.hpp"
#include "weft/io/path.hpp"
#include "weft/io/replacement.hpp"
#include "weft/storage/bytes.hpp"
#include "weft/storage/descriptor.hpp"

namespace weft {
namespace detail {

/// A file of known size that is written in any order, beside the one that it replaces on `commit`.
class ReservedFile {
 public:
  WEFT_COLD ReservedFile(const std::string& name, std::int64_t bytes) : replacement_(regular(name)) {
    // Beyond this limit the kernel would end the process with a signal.
    if (rlimit limit{}; getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < static_cast<rlim_t>(bytes)) {
      storage::fail_on_file(name, "write", EFBIG);
    }
    int error = EINTR;
    while (error == EINTR) error = posix_fallocate(file_.number(), 0, bytes);
    if (error != 0) storage::fail_on_file(name, join({"reserve ", size_text(bytes)}), error);
  }

  void write(std::int64_t offset, std::span<const std::byte> bytes) const {
    file_.write(offset, bytes.data(), std::ssize(bytes));
  }

  void commit() { replacement_.commit(); }

 private:
  /// Before it is opened, which for a pipe would wait for a reader.
  static const std::string& regular(const std::string& name) {
    if (struct stat old{}; ::stat(name.c_str(), &old) == 0 && !S_ISREG(old.st_mode)) {
      fail({name, ": a result that is written out of order needs a regular file"});
    }
    return name;
  }

  Replacement replacement_;
  storage::Descriptor file_{replacement_.temporary(), O_WRONLY};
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
    file_ = std::make_shared<detail::ReservedFile>(name_, head_bytes_ + extents.size() * std::int64_t{sizeof(T)});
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
  std::shared_ptr<detail::ReservedFile> file_;
};

}  // namespace weft
