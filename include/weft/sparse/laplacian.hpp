#pragma once

#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <span>
#include <vector>

#include "weft/sparse/triplets.hpp"

namespace weft {
namespace detail {

/// Lets one pair of braces hold integers of different types.
struct AnyExtent {
  std::int64_t value;
  template <Integer I>
  AnyExtent(I extent) : value(static_cast<std::int64_t>(extent)) {}
  operator std::int64_t() const { return value; }
};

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
  Index* counts;

  WEFT_FN void operator()(std::int64_t point) const {
    int count = point < grid.points ? 1 : 0;
    for (int axis = 0; axis < grid.axes && point < grid.points; ++axis) {
      count += int{grid.has_previous(point, axis)} + int{grid.has_next(point, axis)};
    }
    counts[point] = count;
  }
};

template <class S, class Index>
struct WriteLaplacianRow {
  Grid grid;
  const Index* offsets;
  Index* columns;
  S* values;

  WEFT_FN void write(std::int64_t k, std::int64_t column, int value) const {
    columns[k] = static_cast<Index>(column);
    values[k] = convert<S>(value);
  }

  WEFT_FN void operator()(std::int64_t point) const {
    std::int64_t k = offsets[point];
    for (int axis = 0; axis < grid.axes; ++axis) {
      if (grid.has_previous(point, axis)) write(k++, point - grid.stride[axis], -1);
    }
    write(k++, point, 2 * grid.axes);
    for (int axis = grid.axes - 1; axis >= 0; --axis) {
      if (grid.has_next(point, axis)) write(k++, point + grid.stride[axis], -1);
    }
  }
};

}  // namespace detail

/// The Dirichlet Laplacian of a grid with one, two or three axes, the last of which runs fastest: twice the number of
/// axes on the diagonal, and -1 for each neighbour.
template <detail::SparseMatrix M, class List = std::initializer_list<detail::AnyExtent>>
  requires detail::IntegerList<List> || std::is_same_v<detail::element_of<List>, detail::AnyExtent>
M laplacian(const List& extents, const typename M::backend_type& backend = {},
            const typename M::distribution_type& distribution = {}) {
  using Index = typename M::index_type;
  using S = detail::storage_t<typename M::precision_type>;
  using Engine = detail::Engine<typename M::backend_type>;
  const detail::Grid grid = detail::grid_of(std::vector<std::int64_t>(std::begin(extents), std::end(extents)));
  const std::int64_t n = grid.points;
  detail::check_sparse_shape<Index>(n, n);
  std::int64_t entries = n;
  for (int axis = 0; axis < grid.axes; ++axis) entries += 2 * (n - n / grid.extent[axis]);
  detail::check_fits_index<Index>(entries, "entries");

  auto arrays = detail::RowArrays<S, Index>::uninitialised(backend, n, n, entries);
  Index* const offsets = arrays.offsets.data();
  Engine::for_each(backend, n + 1, 8, detail::CountNeighbours<Index>{grid, offsets});
  Engine::exclusive_scan(backend, offsets, n + 1);
  Engine::for_each(backend, n, 8,
                   detail::WriteLaplacianRow<S, Index>{grid, offsets, arrays.columns.data(), arrays.values.data()});
  return detail::matrix_owning<M>(std::move(arrays), backend, distribution);
}

}  // namespace weft
