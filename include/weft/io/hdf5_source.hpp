#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "weft/io/hdf5_library.hpp"
#include "weft/io/input_file.hpp"
#include "weft/io/npy_values.hpp"
#include "weft/io/path.hpp"
#include "weft/storage/source.hpp"

namespace weft {
namespace detail::hdf5 {

/// Of all data sets, only the one that was read last is open. That bounds descriptors and caches of chunks.
class DataSet {
 public:
  WEFT_COLD DataSet(const std::string& file, std::string name)
      : input_(file), name_(std::move(name)), subject_(join({file, ", data set \"", name_, "\""})) {
    const Turn turn;
    const Open open = opened();
    dtype_ = open.dtype;
    const Handle space(checked(H5Dget_space(open.set), "read its shape"));
    if (H5Sget_simple_extent_type(space) == H5S_NULL) fail({subject_, ": it has no shape"});
    Sizes sizes{};
    rank_ = checked(H5Sget_simple_extent_dims(space, sizes.data(), nullptr), "read its shape");
    extents_ = rank_ == 0 ? Extents<dynamic>(1) : Extents<dynamic>(std::span(sizes).first(rank_));
  }
  DataSet(const DataSet&) = delete;
  DataSet& operator=(const DataSet&) = delete;
  ~DataSet() {
    const Turn turn;
    if (current().owner == this) current() = {};
  }

  /// For messages.
  const std::string& subject() const { return subject_; }
  /// Of what `read` gives, which is in this machine's byte order.
  const npy::Dtype& dtype() const { return dtype_; }
  const Extents<dynamic>& extents() const { return extents_; }

  WEFT_NOINLINE void read(std::int64_t first, std::int64_t count, void* out) const {
    const std::int64_t most = bytes_at_once / dtype_.bytes;
    for (std::int64_t done = 0; done < count;) {
      const Turn turn;
      input_.check_unchanged();
      if (current().owner != this) {
        current() = {};
        current() = opened();
      }
      done += read_box(first + done, std::min(most, count - done), static_cast<char*>(out) + done * dtype_.bytes);
      input_.check_unchanged();  // beyond the end of a file, the library reads zeros
      input_.done_with(storage::Descriptor(input_.path(), O_RDONLY), 0, input_.size());
    }
  }

 private:
  static constexpr std::int64_t bytes_at_once = 32 << 20;
  /// Consecutive ranges cut through the same chunks, which would otherwise be unpacked for each.
  static constexpr std::size_t cache_bytes = 32 << 20, cache_slots = 10007;

  using Sizes = std::array<hsize_t, H5S_MAX_RANK>;

  struct Open {
    const DataSet* owner = nullptr;
    Handle file{}, set{}, memory_type{};
    npy::Dtype dtype{};
  };

  /// Never destroyed, since static sources may outlive it.
  static Open& current() {
    static Open* const instance = new Open;
    return *instance;
  }

  template <class Result>
  Result checked(Result result, const char* activity) const {
    if (result < 0) fail_call(subject_, activity);
    return result;
  }

  WEFT_COLD Open opened() const {
    Open open{.owner = this};
    open.file = Handle(checked(H5Fopen(input_.path().c_str(), H5F_ACC_RDONLY, H5P_DEFAULT), "open the file"));
    const Handle access(checked(H5Pcreate(H5P_DATASET_ACCESS), "open it"));
    checked(H5Pset_chunk_cache(access, cache_slots, cache_bytes, 1), "open it");
    open.set = Handle(checked(H5Dopen2(open.file, name_.c_str(), access), "open it"));
    const Handle stored(checked(H5Dget_type(open.set), "read its type"));
    const H5T_class_t kind = H5Tget_class(stored);
    if (kind == H5T_INTEGER) {
      open.memory_type = Handle(checked(H5Tget_native_type(stored, H5T_DIR_ASCEND), "read its type"));
      open.dtype.kind = H5Tget_sign(stored) == H5T_SGN_NONE ? 'u' : 'i';
    } else if (kind == H5T_FLOAT) {
      open.memory_type = Handle(checked(H5Tcopy(real_type_for(stored)), "read its type"));
    } else {
      open.memory_type = complex_type_for(stored);
      open.dtype.kind = 'c';
    }
    open.dtype.bytes = static_cast<std::int64_t>(H5Tget_size(open.memory_type));
    return open;
  }

  static hid_t real_type_for(hid_t stored) { return H5Tget_size(stored) <= 4 ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE; }

  /// HDF5 has no complex numbers, so programs write a compound of two reals: h5py calls them r and i.
  WEFT_COLD Handle complex_type_for(hid_t stored) const {
    constexpr std::pair<const char*, const char*> conventions[] = {{"r", "i"}, {"real", "imag"}, {"re", "im"}};
    const bool is_two_reals = H5Tget_class(stored) == H5T_COMPOUND && H5Tget_nmembers(stored) == 2 &&
                              H5Tget_member_class(stored, 0) == H5T_FLOAT &&
                              H5Tget_member_class(stored, 1) == H5T_FLOAT;
    for (const auto& [real, imaginary] : conventions) {
      if (!is_two_reals || H5Tget_member_index(stored, real) < 0 || H5Tget_member_index(stored, imaginary) < 0)
        continue;
      const hid_t part = H5Tget_size(stored) <= 8 ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE;
      Handle pair(checked(H5Tcreate(H5T_COMPOUND, 2 * H5Tget_size(part)), "read its type"));
      checked(H5Tinsert(pair, real, 0, part), "read its type");
      checked(H5Tinsert(pair, imaginary, H5Tget_size(part), part), "read its type");
      return pair;
    }
    fail({subject_, ": its values are neither integers, nor reals, nor pairs of reals named r and i"});
  }

  /// Reads the largest box that begins a flat range, and returns its entries.
  std::int64_t read_box(std::int64_t first, std::int64_t count, void* out) const {
    Sizes start{}, sizes{};
    std::int64_t entries = 1, pitch = 1;
    for (int axis = rank_; axis-- > 0; pitch *= extents_[axis]) {
      const std::int64_t index = first / pitch % extents_[axis];
      const bool faster_are_whole = entries == pitch;
      const std::int64_t size =
          faster_are_whole ? std::clamp<std::int64_t>(count / pitch, 1, extents_[axis] - index) : 1;
      start[axis] = static_cast<hsize_t>(index);
      sizes[axis] = static_cast<hsize_t>(size);
      entries *= size;
    }
    const Open& open = current();
    const Handle in_file(checked(H5Dget_space(open.set), "read it"));
    if (rank_ > 0) {
      checked(H5Sselect_hyperslab(in_file, H5S_SELECT_SET, start.data(), nullptr, sizes.data(), nullptr), "read it");
    }
    // With the same shape on both sides, the library copies rows and not single entries.
    const Handle in_memory(checked(H5Screate_simple(rank_, sizes.data(), nullptr), "read it"));
    checked(H5Dread(open.set, open.memory_type, in_memory, in_file, H5P_DEFAULT, out), "read it");
    return entries;
  }

  InputFile input_;
  std::string name_, subject_;
  npy::Dtype dtype_;
  int rank_ = 0;
  Extents<dynamic> extents_;
};

}  // namespace detail::hdf5

/// A `Source` over a data set of an HDF5 file, chunked and compressed or not. Its numbers are converted as by
/// `read_npy`. It reads no values when it is made, and is cheap to copy.
template <detail::Number T>
class Hdf5Source {
 public:
  using value_type = T;

  Hdf5Source(const detail::Path& path, std::string_view name)
      : set_(std::make_shared<const detail::hdf5::DataSet>(path.name(), std::string(name))) {
    detail::npy::check_dtype<T>(set_->dtype(), set_->subject());
  }

  const Extents<dynamic>& extents() const { return set_->extents(); }

  void read(std::int64_t first, std::span<T> out) const {
    namespace npy = detail::npy;
    const std::int64_t count = std::ssize(out);
    detail::check_piece(first, count, extents().size());
    const npy::Dtype& dtype = set_->dtype();
    if (npy::is_numpy_type<T> && dtype == npy::dtype_of<T>) return set_->read(first, count, out.data());
    // The library's own conversions would clip what does not fit.
    const std::int64_t most = std::min(count, (1 << 20) / dtype.bytes);
    std::vector<char> bytes(static_cast<std::size_t>(most * dtype.bytes));
    for (std::int64_t done = 0; done < count; done += most) {
      const npy::Run run{first + done, std::min(most, count - done), done, 1};
      set_->read(run.position, run.count, bytes.data());
      npy::decode(dtype, bytes.data(), run, out.data(), set_->subject());
    }
  }

 private:
  std::shared_ptr<const detail::hdf5::DataSet> set_;
};

}  // namespace weft
