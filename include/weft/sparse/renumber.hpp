#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <type_traits>
#include <vector>

#include "weft/dist/halo.hpp"
#include "weft/sparse/structure.hpp"

/// From a rank's rows with global columns to the local columns that `Halo` describes.
namespace weft::detail {

/// This rank's rows, in the backend's memory.
template <class Index, class Global>
struct GlobalRows {
  std::int64_t rows, entries;
  const Index* offsets;
  const Global* columns;
};

template <class Index, class Global>
struct MarkBorderSlice {
  GlobalRows<Index, Global> matrix;
  IndexRange own;
  std::uint8_t* is_border;

  WEFT_FN void operator()(std::int64_t slice) const {
    bool found = false;
    const std::int64_t end = matrix.offsets[math::min((slice + 1) * slice_rows, matrix.rows)];
    for (std::int64_t k = matrix.offsets[slice * slice_rows]; k < end && !found; ++k) {
      found = matrix.columns[k] < own.first || matrix.columns[k] >= own.last;
    }
    is_border[slice] = found;
  }
};

/// The longest run of slices that refer to this rank's columns alone.
template <Backend B, class Index, class Global>
IndexRange interior_of(const B& backend, const GlobalRows<Index, Global>& matrix, IndexRange own) {
  const std::int64_t slices = math::ceil_div(matrix.rows, slice_rows);
  const Buffer<std::uint8_t> marks(backend, slices);
  Engine<B>::for_each(backend, slices, 1 + matrix.entries / (slices + 1),
                      MarkBorderSlice<Index, Global>{matrix, own, marks.data()});
  std::vector<std::uint8_t> is_border(static_cast<std::size_t>(slices));
  download(backend, is_border.data(), marks.data(), slices);
  IndexRange longest{0, 0};
  for (std::int64_t first = 0, slice = 0; slice < slices; ++slice) {
    if (is_border.data()[slice] != 0) first = slice + 1;
    if (slice + 1 - first > longest.size()) longest = {first, slice + 1};
  }
  return {longest.first * slice_rows, std::min(longest.last * slice_rows, matrix.rows)};
}

/// The columns of the entries before and after the interior.
template <class Global>
struct BorderColumn {
  const Global* columns;
  IndexRange inner;

  WEFT_FN Global operator()(std::int64_t k) const { return columns[k < inner.first ? k : k + inner.size()]; }
};

/// The columns of the gathered vector, in order, for border rows with the entries outside `inner`.
template <Backend B, class Index, class Global>
std::vector<std::int64_t> image_of(const B& backend, const GlobalRows<Index, Global>& matrix, IndexRange inner,
                                   const Frame& frame) {
  const std::int64_t count = matrix.entries - inner.size();
  const auto border = tabulated<Global>(backend, count, 1, BorderColumn<Global>{matrix.columns, inner});
  const List<std::int64_t> distinct = distinct_outside(backend, border.data(), count, {0, 0}, frame.cols);
  std::vector<std::int64_t> image(static_cast<std::size_t>(distinct.count));
  download(backend, image.data(), distinct.data(), distinct.count);
  const auto first = std::lower_bound(image.begin(), image.end(), frame.my_columns().first);
  const auto last = std::lower_bound(first, image.end(), frame.my_columns().last);
  const IndexRange span = first < last ? IndexRange{*first, last[-1] + 1} : IndexRange{0, 0};
  // Copying a whole range of this rank's x is quicker than picking most of it.
  if (2 * (last - first) > span.size()) {
    const auto place = image.insert(first, static_cast<std::size_t>(span.size() - (last - first)), 0);
    std::iota(place, place + span.size(), span.first);
  }
  return image;
}

template <class Index, class Global>
struct RenumberColumn {
  const Global* global;
  IndexRange interior;  ///< its entries
  ColumnNames names;
  std::int64_t gathered;
  Index* local;

  WEFT_FN void operator()(std::int64_t k) const {
    const bool is_interior = interior.first <= k && k < interior.last;
    local[k] = static_cast<Index>(is_interior ? global[k] - names.first
                                              : names.own + first_not_below(names.gathered, 0, gathered, global[k]));
  }
};

/// Plans the halo, and returns the local columns: nothing if they are the global ones. Collective.
template <Backend B, class Index, class Global>
WEFT_NOINLINE Buffer<Index> renumbered(const B& backend, const GlobalRows<Index, Global>& matrix, Halo& halo) {
  const IndexRange own = halo.frame.my_columns();
  Buffer<Index> local;
  std::vector<std::int64_t> image;
  on_all_ranks(&halo.frame.team(), [&] {
    halo.interior = own.size() == halo.frame.cols ? IndexRange{0, matrix.rows} : interior_of(backend, matrix, own);
    const IndexRange inner{downloaded(backend, matrix.offsets + halo.interior.first),
                           downloaded(backend, matrix.offsets + halo.interior.last)};
    if (inner.size() < matrix.entries) image = image_of(backend, matrix, inner, halo.frame);
    check_fits_index<Index>(own.size() + std::ssize(image), "columns on one rank");
    halo.set_columns(backend, image);
    if (std::is_same_v<Index, Global> && own.first == 0 && image.empty()) return;
    local = Buffer<Index>(backend, matrix.entries);
    Engine<B>::for_each(
        backend, matrix.entries, 2,
        RenumberColumn<Index, Global>{matrix.columns, inner, halo.names(), halo.gathered(), local.data()});
  });
  halo.connect(backend, image, matrix.entries);
  return local;
}

}  // namespace weft::detail
