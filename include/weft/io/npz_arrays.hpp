#pragma once

// The arrays that scipy.sparse.save_npz puts into an archive, and what they declare.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <vector>

#include "weft/io/npy_reader.hpp"
#include "weft/io/zip_reader.hpp"

namespace weft::detail::npz {

/// One array of an archive, to be read front to back.
class Array {
 public:
  Array(const zip::Archive& archive, const char* key) : member_(archive, join({key, ".npy"})), reader_(member_) {}
  Array(const zip::Archive& archive, const char* key, std::size_t axes) : Array(archive, key) {
    if (header().shape.size() != axes) {
      refuse({"the shape is ", shape_text(header().shape), ", but must have ", axes, axes == 1 ? " axis" : " axes"});
    }
  }

  const npy::Header& header() const { return reader_.header(); }
  std::int64_t count() const { return header().count; }
  std::int64_t extent(std::size_t axis) const { return header().shape[axis]; }

  /// The first axis must have one index for each of `wanted` things.
  void check_length(std::int64_t wanted, const char* things) const {
    if (extent(0) != wanted) refuse({"its length is ", extent(0), ", but there are ", wanted, " ", things});
  }

  template <Number Value>
  std::vector<Value> values(IndexRange positions) {
    return reader_.values<Value>(positions);
  }

  /// The same, after which nothing more is read, and all that was is known to be intact.
  template <Number Value>
  std::vector<Value> last_values(IndexRange positions) {
    std::vector<Value> last = values<Value>(positions);
    verify();
    return last;
  }

  /// Calls `f(position, value)` for each, in bounded memory. Nothing more is read after that.
  template <Number Value, class F>
  void for_each(IndexRange positions, const F& f) {
    constexpr std::int64_t block = 1 << 15;
    for (std::int64_t k = positions.first; k < positions.last;) {
      for (const Value& value : values<Value>({k, std::min(k + block, positions.last)})) f(k++, value);
    }
    verify();
  }

  /// A short word in ASCII, as bytes or as UTF-32.
  WEFT_COLD std::string word() {
    if (!header().dtype.is_text() || count() != 1 || header().dtype.bytes > 256)
      refuse({"it must be one short string"});
    std::string text(static_cast<std::size_t>(header().dtype.bytes), '\0');
    member_.read(header().data_offset, text.data(), header().dtype.bytes);
    verify();
    std::erase(text, '\0');
    return text;
  }

  void verify() { member_.verify(); }

  [[noreturn]] WEFT_COLD void refuse(std::initializer_list<Piece> cause) const {
    fail({member_.name(), ": ", join(cause)});
  }

 private:
  zip::Member member_;
  npy::Reader reader_;
};

struct Head {
  std::string format;  ///< csr, csc, coo, dia or bsr
  std::int64_t rows = 0, cols = 0;
};

WEFT_COLD inline Head read_head(const zip::Archive& archive) {
  if (!archive.has("format.npy")) {
    fail({archive.name(), ": the archive has no format.npy, so it is not from scipy.sparse.save_npz; for dense arrays ",
          "from numpy.savez, unzip it and use read_npy"});
  }
  const std::string format = Array(archive, "format").word();
  if (format != "csr" && format != "csc" && format != "coo" && format != "dia" && format != "bsr") {
    fail({archive.name(), ": the format ", quote(format), " is not csr, csc, coo, dia or bsr"});
  }
  Array shape(archive, "shape", 1);
  if (shape.count() != 2) {
    fail({archive.name(), ": the sparse array is ", shape.count(),
          "-dimensional; reshape it to a matrix before saving"});
  }
  const auto extents = shape.last_values<std::int64_t>({0, 2});
  if (extents[0] < 0 || extents[1] < 0) shape.refuse({"the shape ", shape_text(extents), " has a negative extent"});
  return {format, extents[0], extents[1]};
}

}  // namespace weft::detail::npz
