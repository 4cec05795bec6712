#pragma once

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <utility>

#include "weft/core/error.hpp"

namespace weft::detail {

/// Bytes whose number is known before they are read.
class ByteSource {
 public:
  explicit ByteSource(std::string name) : name_(std::move(name)) {}
  ByteSource(const ByteSource&) = delete;
  ByteSource& operator=(const ByteSource&) = delete;
  virtual ~ByteSource() = default;

  /// For messages.
  const std::string& name() const { return name_; }
  virtual std::int64_t size() const = 0;
  /// Reads them all, or throws. `offset` is never before the end of the last read.
  virtual void read(std::int64_t offset, char* bytes, std::int64_t count) = 0;

 private:
  std::string name_;
};

/// Refuses any other kind of file before it is opened, which for a pipe could wait for ever.
inline std::int64_t regular_file_size(const std::string& name) {
  struct stat file;
  if (::stat(name.c_str(), &file) != 0) fail({name, ": cannot open: ", std::strerror(errno)});
  if (S_ISDIR(file.st_mode)) fail({name, ": cannot open: ", std::strerror(EISDIR)});
  if (!S_ISREG(file.st_mode)) fail({name, ": this format cannot be read from a pipe or a device; save it to a file"});
  return file.st_size;
}

class FileSource final : public ByteSource {
 public:
  WEFT_COLD explicit FileSource(const std::string& name)
      : ByteSource(name), size_(regular_file_size(name)), descriptor_(::open(name.c_str(), O_RDONLY | O_CLOEXEC)) {
    if (descriptor_ < 0) fail({name, ": cannot open: ", std::strerror(errno)});
  }
  ~FileSource() override { ::close(descriptor_); }

  std::int64_t size() const override { return size_; }

  void read(std::int64_t offset, char* bytes, std::int64_t count) override {
    for (std::int64_t done = 0; done < count;) {
      const ssize_t received =
          ::pread(descriptor_, bytes + done, static_cast<std::size_t>(count - done), offset + done);
      if (received == 0) fail({name(), ": the file became shorter while it was being read"});
      if (received < 0 && errno != EINTR) fail({name(), ": cannot read: ", std::strerror(errno)});
      if (received > 0) done += received;
    }
  }

 private:
  std::int64_t size_;
  int descriptor_;
};

}  // namespace weft::detail
