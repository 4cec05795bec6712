#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <type_traits>

#include "weft/backend/distances.hpp"
#include "weft/backend/host/pack.hpp"

namespace weft::detail {
namespace host {

/// A call computes a few rows of the result for one panel, which is as wide as a pack.
template <Packable T>
struct PackedDistances : Distances<T> {
  static constexpr int block_rows = 4, threads = 1, width = pack_lanes;

  void operator()(std::int64_t call) const {
    const Distances<T> d = *this;
    const std::int64_t panel_count = math::ceil_div(d.cols, width);
    const std::int64_t row = call / panel_count * block_rows, first = call % panel_count * width;
    const T* points[block_rows];
    Pack<T> sums[block_rows];
    WEFT_UNROLL
    for (int r = 0; r < block_rows; ++r) {
      points[r] = d.x + std::min(row + r, d.rows - 1) * d.dimensions;
      sums[r] = Pack<T>::all(0);
    }
    for (std::int64_t k = 0; k < d.dimensions; ++k) {
      const auto y = Pack<T>::load(d.panels + first * d.dimensions + k * width);
      WEFT_UNROLL
      for (int r = 0; r < block_rows; ++r) {
        const Pack<T> difference = Pack<T>::all(points[r][k]) - y;
        sums[r] = sums[r] + difference * difference;
      }
    }
    T squares[block_rows][width];
    WEFT_UNROLL
    for (int r = 0; r < block_rows; ++r) sums[r].store(squares[r]);
    for (std::int64_t r = 0; r < std::min<std::int64_t>(block_rows, d.rows - row); ++r) {
      for (std::int64_t c = 0; c < std::min<std::int64_t>(width, d.cols - first); ++c) {
        d.result[(row + r) * d.cols + first + c] = std::sqrt(squares[r][c]);
      }
    }
  }
};

}  // namespace host

template <class B, class T>
using DistancesOf = std::conditional_t<Engine<B>::is_device, DeviceDistances<T>, host::PackedDistances<T>>;

}  // namespace weft::detail
