#pragma once

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <new>
#include <span>
#include <vector>

#include "weft/sparse/triplets.hpp"

namespace weft {
namespace detail {

struct Grid {
  static constexpr int most_axes = 3;
  int axes;
  std::int64_t points;
  std::int64_t extent[most_axes], stride[most_axes];

  WEFT_FN bool has_previous(std::int64_t point, int axis) const { return point / stride[axis] % extent[axis] > 0; }
  WEFT_FN bool has_next(std::int64_t point, int axis) const {
    return point / stride[axis] % extent[axis] < extent[axis] - 1;
  }
};

inline Grid grid_of(std::span<const std::int64_t> extents) {
  if (extents.empty() || extents.size() > Grid::most_axes) {
    fail({"laplacian needs one, two or three extents, but has ", extents.size()});
  }
  check_extents(extents);
  Grid grid{static_cast<int>(extents.size()), 1, {}, {}};
  for (const std::int64_t extent : extents) {
    if (extent == 0) return {0, 0, {}, {}};
  }
  for (int axis = grid.axes - 1; axis >= 0; --axis) {
    grid.extent[axis] = extents[static_cast<std::size_t>(axis)];
    grid.stride[axis] = grid.points;
    grid.points *= grid.extent[axis];
  }
  return grid;
}

template <class Index>
struct CountNeighbours {
  Grid grid;
  IndexRange rows;
  Index* counts;

  WEFT_FN void operator()(std::int64_t row) const {
    const std::int64_t point = rows.first + row;
    int count = point < rows.last ? 1 : 0;
    for (int axis = 0; axis < grid.axes && point < rows.last; ++axis) {
      count += int{grid.has_previous(point, axis)} + int{grid.has_next(point, axis)};
    }
    counts[row] = count;
  }
};

template <class S, class Index>
struct WriteLaplacianRow {
  Grid grid;
  std::int64_t first_row;
  const Index* offsets;
  Index* columns;
  S* values;

  WEFT_FN void write(std::int64_t k, std::int64_t column, int value) const {
    columns[k] = static_cast<Index>(column);
    values[k] = convert<S>(value);
  }

  WEFT_FN void operator()(std::int64_t row) const {
    const std::int64_t point = first_row + row;
    std::int64_t k = offsets[row];
    for (int axis = 0; axis < grid.axes; ++axis) {
      if (grid.has_previous(point, axis)) write(k++, point - grid.stride[axis], -1);
    }
    write(k++, point, 2 * grid.axes);
    for (int axis = grid.axes - 1; axis >= 0; --axis) {
      if (grid.has_next(point, axis)) write(k++, point + grid.stride[axis], -1);
    }
  }
};

/// The entries of the rows before `point`.
inline std::int64_t entries_before(const Grid& grid, std::int64_t point) {
  std::int64_t entries = point;
  for (int axis = 0; axis < grid.axes; ++axis) {
    const std::int64_t stride = grid.stride[axis], period = stride * grid.extent[axis];
    const std::int64_t rest = point % period, on_a_face = point / period * stride;
    entries += 2 * (point - on_a_face) - std::min(rest, stride) - std::max<std::int64_t>(0, rest - (period - stride));
  }
  return entries;
}

/// The structure and the values of some rows, with global columns.
template <class S, class Index, Backend B>
auto laplacian_rows(const B& backend, const Grid& grid, IndexRange rows) {
  const std::int64_t n = rows.size(), entries = entries_before(grid, rows.last) - entries_before(grid, rows.first);
  check_fits_index<Index>(entries, "entries");
  Buffer<Index> offsets(backend, n + 1), columns(backend, entries);
  Buffer<S> values(backend, entries);
  Engine<B>::for_each(backend, n + 1, 8, CountNeighbours<Index>{grid, rows, offsets.data()});
  Engine<B>::exclusive_scan(backend, offsets.data(), n + 1);
  Engine<B>::for_each(backend, n, 8,
                      WriteLaplacianRow<S, Index>{grid, rows.first, offsets.data(), columns.data(), values.data()});
  return std::pair(Structure<Index>::make(n, grid.points, entries, std::move(offsets), std::move(columns)),
                   std::move(values));
}

}  // namespace detail

/// The Dirichlet Laplacian of a grid with one, two or three axes, the last of which runs fastest: twice the number of
/// axes on the diagonal, and -1 for each neighbour.
template <detail::SparseMatrix M, class List = std::initializer_list<detail::AnyExtent>>
  requires detail::IntegerList<List> || std::is_same_v<detail::element_of<List>, detail::AnyExtent>
M laplacian(const List& extents, const typename M::backend_type& backend = {},
            [[maybe_unused]] const typename M::distribution_type& distribution = {}) try {
  using Index = typename M::index_type;
  using S = detail::storage_t<typename M::precision_type>;
  const detail::Grid grid = detail::grid_of(std::vector<std::int64_t>(std::begin(extents), std::end(extents)));
  const std::int64_t n = grid.points;
  if constexpr (detail::Spread<typename M::distribution_type>) {
    const detail::Frame frame(n, n, distribution);
    const IndexRange mine = frame.my_rows();
    decltype(detail::laplacian_rows<S, std::int64_t>(backend, grid, mine)) rows;
    detail::check_frame<Index>(frame, [&] {
      const std::int64_t entries = detail::entries_before(grid, mine.last) - detail::entries_before(grid, mine.first);
      detail::check_fits_index<Index>(entries, "entries on one rank");
      rows = detail::laplacian_rows<S, std::int64_t>(backend, grid, mine);
    });
    return M(detail::Access{}, detail::share_of_rows<Index>(backend, frame, rows.first->at, std::move(rows.second)));
  } else {
    detail::check_sparse_shape<Index>(n, n);
    auto [structure, values] = detail::laplacian_rows<S, Index>(backend, grid, {0, n});
    return M(detail::Access{}, {detail::storage_for<M>::owning(backend, structure, std::move(values))});
  }
} catch (const std::bad_alloc&) {
  detail::fail_heap_exhausted();
}

}  // namespace weft
