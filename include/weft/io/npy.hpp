#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "weft/dense/values.hpp"
#include "weft/io/npy_reader.hpp"
#include "weft/io/npy_writer.hpp"
#include "weft/io/path.hpp"

namespace weft {
namespace detail::npy {

template <class M>
concept OwningArray = Dense<M> && (M::role == Role::container);

/// A vector may also come from a row, a column or a single number, and a tensor from a single number.
template <int Rank>
Extents<Rank> extents_for(const Header& header, const std::string& name) {
  const auto& shape = header.shape;
  if constexpr (Rank == 1) {
    if (std::ssize(shape) - std::count(shape.begin(), shape.end(), 1) > 1) {
      fail({name, ": an array of shape ", shape_text(shape), " is not a vector"});
    }
    return {header.count};
  } else {
    if (Rank != dynamic && std::ssize(shape) != Rank) {
      fail({name, ": an array of shape ", shape_text(shape), " does not have ", Rank, " axes"});
    }
    if (shape.empty()) return Extents<Rank>::of(std::array{header.count});
    return Extents<Rank>::of(shape);
  }
}

/// Fills this rank's memory, its overlap included. Does not communicate.
template <OwningArray M>
void read_share(Reader& reader, M& array) {
  using Value = typename M::value_type;
  using B = typename M::backend_type;
  const std::span<Value> memory = array.local();
  const ShareWalk runs(array.space().extents(), partition_of(array.space()), reader.header().fortran_order,
                       /*with_overlap=*/true);
  if constexpr (Engine<B>::is_device) {
    const auto staged = std::make_unique<Value[]>(memory.size());
    reader.read(runs, staged.get());
    Engine<B>::upload(array.space().backend(), memory.data(), staged.get(), memory.size_bytes());
  } else {
    reader.read(runs, memory.data());
  }
}

template <Dense X>
void write_consecutive(const std::string& name, const X& array) {
  using Value = typename X::value_type;
  const auto& space = array.space();
  const std::string head = header_bytes(dtype_of<Value>, space.extents());
  if constexpr (Spread<typename X::distribution_type>) {
    if (array.size() > 0) {
      return write_shares<sizeof(Value)>(name, head, space.extents(), array.size(), *partition_of(space),
                                         space.backend(), Access::data(array));
    }
  }
  write_on_first_rank(team_for(space.distribution()).get(), name, Gzip::never, [&](OutputFile& file) {
    file.write(head);
    send_bytes(space.backend(), Access::data(array), array.size() * std::int64_t{sizeof(Value)},
               [&](std::string_view bytes) { file.write(bytes); });
  });
}

}  // namespace detail::npy

/// Reads what `numpy.save` writes, of any numeric dtype, as an `Array` with as many axes. Each rank reads its share.
template <detail::npy::OwningArray M>
M read_npy(const detail::Path& path, const typename M::backend_type& backend = {},
           const typename M::distribution_type& distribution = {}) {
  const std::string& name = path.name();
  const auto team = detail::team_for(distribution);
  std::optional<detail::FileSource> file;
  std::optional<detail::npy::Reader> reader;
  Extents<M::rank> extents;
  detail::with_file(team.get(), name, "reading", [&] {
    const detail::npy::Header& header = reader.emplace(file.emplace(name)).header();
    detail::npy::check_dtype<typename M::value_type>(header.dtype, name);
    extents = detail::npy::extents_for<M::rank>(header, name);
  });
  if (detail::is_several(team.get())) detail::size_of_same_file(*team, name);
  // Zeros first, so that each page is placed with the thread that will compute on it.
  M array(typename M::space_type(extents, backend, distribution));
  detail::with_file(team.get(), name, "reading", [&] { detail::npy::read_share(*reader, array); });
  return array;
}

/// Writes an array or a view for `numpy.load`, with its shape and the dtype that it stores. If this throws, an existing
/// file is as it was. Rank 0 writes what the others send it.
template <detail::Dense X>
  requires detail::npy::Portable<typename X::value_type>
void write_npy(const detail::Path& path, const X& array) try {
  static_assert(detail::npy::is_numpy_type<typename X::value_type>,
                "weft: NumPy has no dtype for these values; convert the array to float or std::complex<float> first");
  if constexpr (X::role == detail::Role::view) {
    // Strides differ between ranks, which must all decide alike.
    if (detail::Spread<typename X::distribution_type> || detail::Access::stride(array) != 1) {
      return detail::npy::write_consecutive(path.name(), eval(array));
    }
  }
  detail::npy::write_consecutive(path.name(), array);
} catch (const std::bad_alloc&) {
  detail::fail_out_of_memory(path.name(), "writing");
}

}  // namespace weft
