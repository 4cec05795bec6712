#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

#include "weft/core/function_ref.hpp"
#include "weft/core/math.hpp"
#include "weft/storage/source.hpp"

namespace weft::detail::streamed {

/// The entries of a matrix listed tile by tile, so that each tile is one transfer. Tiles and their entries are
/// row-major.
struct TileOrder {
  std::int64_t rows, cols, tile_rows, tile_cols;

  std::int64_t height(std::int64_t i) const { return std::min(tile_rows, rows - i * tile_rows); }
  std::int64_t width(std::int64_t j) const { return std::min(tile_cols, cols - j * tile_cols); }
  std::int64_t first(std::int64_t i, std::int64_t j) const { return i * tile_rows * cols + height(i) * j * tile_cols; }

  /// Calls `f(done, position, length)` for the runs of a part of the list that are consecutive in the matrix too.
  void for_each_run(std::int64_t from, std::int64_t count,
                    FunctionRef<std::int64_t, std::int64_t, std::int64_t> f) const {
    if (tile_cols == cols) return f(0, from, count);
    for (std::int64_t done = 0, length = 0; done < count; done += length) {
      const std::int64_t at = from + done, i = at / (tile_rows * cols),
                         j = (at - first(i, 0)) / (height(i) * tile_cols);
      const std::int64_t row = (at - first(i, j)) / width(j), col = (at - first(i, j)) % width(j);
      length = std::min(width(j) - col, count - done);
      f(done, (i * tile_rows + row) * cols + j * tile_cols + col, length);
    }
  }
};

template <class T>
struct TiledSource {
  using value_type = T;
  AnySource<T> matrix;
  TileOrder order;

  Extents<dynamic> extents() const { return matrix.extents().size(); }

  void read(std::int64_t first, std::span<T> out) const {
    order.for_each_run(first, std::ssize(out), [&](std::int64_t done, std::int64_t position, std::int64_t length) {
      matrix.read(position, out.subspan(static_cast<std::size_t>(done), static_cast<std::size_t>(length)));
    });
  }
};

}  // namespace weft::detail::streamed
