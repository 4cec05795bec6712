#pragma once

#include <cstdint>

#include "weft/dist/halo.hpp"
#include "weft/sparse/storage.hpp"

namespace weft::detail {

enum class Format : std::uint8_t { csr, csc, coo, dia };

template <class Index>
struct WriteFormatKey {
  RowIndices<Index> at;
  ColumnNames names;
  Format format;
  std::int64_t* keys;

  WEFT_FN void operator()(std::int64_t row, std::int64_t k) const {
    keys[k] = names(at.columns[k]) + (format == Format::dia ? at.rows - row : 0);
  }
};

/// For each stored entry, the place of its value in a list by column or by diagonal. A view has the order of its
/// arrays.
template <class S, class Index, class B>
WEFT_NOINLINE Buffer<std::int64_t> places_in_format(const SparseStorage<S, Index, B>& storage, const Halo* halo,
                                                    Format format) {
  const B& backend = storage.backend();
  const RowIndices<Index>& at = storage.indices();
  const std::int64_t* keys = storage.users_order();
  std::int64_t extent = (halo != nullptr ? halo->frame.cols : at.cols) + at.rows;
  Buffer<std::int64_t> places(backend, at.entries);
  if (keys == nullptr) {
    for_each_entry(backend, at, WriteFormatKey<Index>{at, column_names(halo, at.cols), format, places.data()});
    keys = places.data();
  } else {
    extent = 1 + reduce_indices<Max>(backend, at.entries, Shifted<std::int64_t>{keys, 0});
  }
  const Buffer<std::int64_t> order = sorted_keys(backend, keys, at.entries, extent).order;
  Engine<B>::for_each(backend, at.entries, 4, Invert{order.data(), places.data()});
  return places;
}

}  // namespace weft::detail
