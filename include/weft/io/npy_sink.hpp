#pragma once

#include <fcntl.h>
#include <sys/stat.h>

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

#include "weft/io/npy_header.hpp"
#include "weft/io/path.hpp"
#include "weft/io/replacement.hpp"
#include "weft/storage/bytes.hpp"
#include "weft/storage/descriptor.hpp"
#include "weft/storage/streamed/sink.hpp"

namespace weft {

class NpySink;

namespace detail {

/// A .npy file that is written in any order, beside the one that it replaces on `commit`.
template <class T>
class ReservedNpy {
 public:
  WEFT_COLD ReservedNpy(const std::string& name, const Extents<dynamic>& extents)
      : head_(npy::header_bytes(npy::dtype_of<T>, extents)), replacement_(regular(name)) {
    const std::int64_t bytes = offset_of(extents.size());
    if (const int error = file_.reserve(bytes); error != 0)
      storage::fail_on_file(name, join({"reserve ", size_text(bytes)}), error);
    file_.write(0, std::as_bytes(std::span(head_)).data(), std::ssize(head_));
  }

  void write(std::int64_t first, std::span<const T> values) const {
    file_.write(offset_of(first), std::as_bytes(values).data(), std::ssize(std::as_bytes(values)));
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

  std::int64_t offset_of(std::int64_t position) const { return std::ssize(head_) + position * std::int64_t{sizeof(T)}; }

  std::string head_;
  Replacement replacement_;
  storage::Descriptor file_{replacement_.temporary(), O_WRONLY};
};

namespace streamed {
template <class T>
ReservedNpy<T> open_sink(const NpySink& sink, const ResultOf<T>& result);
}  // namespace streamed

}  // namespace detail

/// Names the .npy file that `streamed_product` is to write. An existing file is as it was until the result is whole.
class NpySink {
 public:
  explicit NpySink(const detail::Path& path) : name_(path.name()) {}

 private:
  template <class T>
  friend detail::ReservedNpy<T> detail::streamed::open_sink(const NpySink& sink,
                                                            const detail::streamed::ResultOf<T>& result);

  std::string name_;
};

template <class T>
detail::ReservedNpy<T> detail::streamed::open_sink(const NpySink& sink, const ResultOf<T>& result) {
  return {sink.name_, result.extents};
}

}  // namespace weft
