#pragma once

#include <sys/mman.h>

#include <algorithm>
#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "weft/io/input_file.hpp"
#include "weft/io/npy_reader.hpp"
#include "weft/io/path.hpp"
#include "weft/storage/source.hpp"

namespace weft {
namespace detail::npy {

/// Bytes of a file, mapped read-only.
class Window {
 public:
  Window(const InputFile& input, const storage::Descriptor& file, std::int64_t offset, std::int64_t bytes)
      : before_(offset % sysconf(_SC_PAGESIZE)), length_(static_cast<std::size_t>(before_ + bytes)) {
    input.check_unchanged();  // a page beyond the end would raise SIGBUS
    pages_ = mmap(nullptr, length_, PROT_READ, MAP_SHARED, file.number(), offset - before_);
    if (pages_ == MAP_FAILED) storage::fail_on_file(input.name(), "map");
    // One call instead of many faults, and an error instead of a signal if the disk fails.
    if (madvise(pages_, length_, populate_read) != 0 && errno == EFAULT) {
      munmap(pages_, length_);
      input.check_unchanged();
      storage::fail_on_file(input.name(), "read", EIO);
    }
  }
  Window(const Window&) = delete;
  Window& operator=(const Window&) = delete;
  ~Window() { munmap(pages_, length_); }

  const char* data() const { return static_cast<const char*>(pages_) + before_; }

 private:
  static constexpr int populate_read = 22;  ///< older headers lack MADV_POPULATE_READ, and older kernels refuse it

  std::int64_t before_;
  std::size_t length_;
  void* pages_ = nullptr;
};

/// Holds neither a descriptor nor a mapping between reads, since a program may have more files than it may open.
class MappedFile {
 public:
  WEFT_COLD explicit MappedFile(const std::string& name) : input_(name) {
    FileSource file(name);
    header_ = Reader(file).header();
    const auto& shape = header_.shape;
    if (header_.fortran_order && header_.count > 0 && std::ssize(shape) - std::ranges::count(shape, 1) > 1) {
      fail({name, ": the array is in Fortran order, which cannot be read a piece at a time; save ",
            "numpy.ascontiguousarray of it"});
    }
    if (std::ssize(shape) > most_axes) fail({name, ": the array has more than ", most_axes, " axes"});
    extents_ = shape.empty() ? Extents<dynamic>(1) : Extents<dynamic>(shape);
  }

  const std::string& name() const { return input_.name(); }
  const Dtype& dtype() const { return header_.dtype; }
  const Extents<dynamic>& extents() const { return extents_; }

  /// Hands the values to `take` a window at a time, so that few pages are resident.
  WEFT_NOINLINE void read(std::int64_t first, std::int64_t count, FunctionRef<const char*, Run> take) const {
    check_piece(first, count, header_.count);
    const storage::Descriptor file(input_.path(), O_RDONLY | O_NONBLOCK);
    const std::int64_t width = header_.dtype.bytes, most = window_bytes / width;
    for (std::int64_t done = 0; done < count; done += most) {
      const Run run{first + done, std::min(most, count - done), done, 1};
      const std::int64_t offset = header_.data_offset + run.position * width, bytes = run.count * width;
      take(Window(input_, file, offset, bytes).data(), run);
      input_.done_with(file, offset, offset + bytes);
    }
    input_.check_unchanged();  // or the last window may have been rewritten while it was read
  }

 private:
  static constexpr std::int64_t window_bytes = 4 << 20;

  InputFile input_;
  Header header_;
  Extents<dynamic> extents_;
};

}  // namespace detail::npy

/// A `Source` over what `numpy.save` writes, of any numeric dtype, converted as by `read_npy`. It reads only the header
/// when it is made, and is cheap to copy.
template <detail::Number T>
class NpySource {
 public:
  using value_type = T;

  explicit NpySource(const detail::Path& path) : file_(std::make_shared<const detail::npy::MappedFile>(path.name())) {
    detail::npy::check_dtype<T>(file_->dtype(), file_->name());
  }

  const Extents<dynamic>& extents() const { return file_->extents(); }

  void read(std::int64_t first, std::span<T> out) const {
    file_->read(first, std::ssize(out), [&](const char* bytes, const detail::npy::Run& run) {
      detail::npy::decode(file_->dtype(), bytes, run, out.data(), file_->name());
    });
  }

 private:
  std::shared_ptr<const detail::npy::MappedFile> file_;
};

}  // namespace weft
