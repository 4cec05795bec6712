#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>

#include "weft/backend/buffer.hpp"
#include "weft/backend/fourier.hpp"
#include "weft/dense/fourier/lines.hpp"
#include "weft/dense/fourier/window.hpp"

/// Convolution by FFT. The image is cut into overlapping tiles, and of each tile's cyclic convolution the part that has
/// not wrapped around is kept. So the workspace is a few tiles, whose sides suit the FFT whatever the image's are.
namespace weft::detail {

/// The tiles along one axis: each has `length` entries, and gives `step` entries of the result.
struct Tiling {
  std::int64_t length, step, tiles;

  /// The cheapest with a length of 2^n times 1, 3, 5 or 7, which is at least `shortest`. It exceeds `longest` only for
  /// the sake of a long kernel.
  static Tiling along(const Reach& axis, std::int64_t shortest, std::int64_t longest) {
    // In a single tile, the zeros after the image may wrap around onto those before it.
    const std::int64_t zeros = std::min(axis.kernel - 1 - axis.first, axis.first + axis.count - axis.image);
    const std::int64_t single = axis.count + axis.kernel - 1 - std::max<std::int64_t>(zeros, 0);
    Tiling best{};
    double least_cost = std::numeric_limits<double>::infinity();
    for (const std::int64_t start : {1, 6, 10, 14}) {
      for (std::int64_t length = start; length <= std::max(longest, 6 * axis.kernel); length *= 2) {
        if (length < std::max(shortest, axis.kernel)) continue;
        const std::int64_t step = length >= single ? axis.count : length - axis.kernel + 1;
        const std::int64_t tiles = math::ceil_div(axis.count, step);
        // The kernel's transform costs half a tile, the copying does not grow with the logarithm, and powers of two
        // are fastest.
        const auto points = static_cast<double>(length);
        const double cost =
            (static_cast<double>(tiles) + 0.5) * points * (24 + std::log2(points)) * (start == 1 ? 1 : 1.2);
        if (cost >= least_cost) continue;
        least_cost = cost;
        best = {length, step, tiles};
      }
    }
    return best;
  }
};

struct Tiles {
  Tiling rows, cols;

  template <Backend B>
  static Tiles suiting(const Reach& rows, const Reach& cols) {
    return {Tiling::along(rows, 1, Fourier<B>::longest_tile), Tiling::along(cols, 2, Fourier<B>::longest_tile)};
  }

  std::int64_t count() const { return rows.tiles * cols.tiles; }
  std::int64_t entries_of_one() const { return rows.length * cols.length; }
};

/// Copies tiles, from the one numbered `first_tile` on, out of a matrix that zeros surround.
template <class T>
struct CutTiles {
  const T* matrix;
  std::int64_t rows, cols, top, left;  ///< the shape of the matrix, and where in it tile 0 begins
  Tiles tiling;
  std::int64_t first_tile;
  T* tiles;

  struct Line {
    const T* from;
    std::int64_t left, cols;
    T* to;

    WEFT_FN T read(std::int64_t j) const { return left + j >= 0 && left + j < cols ? from[left + j] : T{}; }
    WEFT_FN void write(std::int64_t j, T value) const { to[j] = value; }
  };

  WEFT_FN Line operator()(std::int64_t line) const {
    const std::int64_t tile = first_tile + line / tiling.rows.length;
    const std::int64_t i = top + tile / tiling.cols.tiles * tiling.rows.step + line % tiling.rows.length;
    const bool is_inside = i >= 0 && i < rows;
    return {matrix + (is_inside ? i * cols : 0), left + tile % tiling.cols.tiles * tiling.cols.step,
            is_inside ? cols : 0, tiles + line * tiling.cols.length};
  }
};

/// Copies the part of each tile that is right into the result.
template <class T>
struct JoinTiles {
  Window<T> window;
  Tiles tiling;
  std::int64_t first_tile;
  const T* tiles;

  struct Line {
    const T* from;
    std::int64_t first, length;
    T* to;
    std::int64_t count;

    WEFT_FN T read(std::int64_t j) const { return from[wrapped(first + j, length)]; }
    WEFT_FN void write(std::int64_t j, T value) const {
      if (j < count) to[j] = value;
    }
  };

  static WEFT_FN std::int64_t wrapped(std::int64_t i, std::int64_t length) { return i < length ? i : i - length; }

  WEFT_FN Line operator()(std::int64_t line) const {
    const std::int64_t k = line / tiling.rows.step, r = line % tiling.rows.step, tile = first_tile + k;
    const std::int64_t i = tile / tiling.cols.tiles * tiling.rows.step + r;
    const std::int64_t left = tile % tiling.cols.tiles * tiling.cols.step;
    const std::int64_t row = k * tiling.rows.length + wrapped(window.rows.kernel - 1 + r, tiling.rows.length);
    const bool is_inside = i < window.rows.count;
    return {tiles + row * tiling.cols.length, window.cols.kernel - 1, tiling.cols.length,
            window.result + (is_inside ? i * window.cols.count + left : 0), is_inside ? window.cols.count - left : 0};
  }
};

/// Multiplies each spectrum by the kernel's, and by the factor that the inverse transform lacks.
template <class Real>
struct FilterSpectra {
  /// Aligned, so that it is one load.
  struct alignas(2 * sizeof(Real)) Pair {
    Real real, imag;
  };

  Pair* spectra;
  const Pair* filter;
  std::int64_t length;
  Real factor;

  WEFT_FN FilterSpectra operator()(std::int64_t tile) const {
    return {spectra + tile * length, filter, length, factor};
  }
  WEFT_FN Pair read(std::int64_t j) const {
    const Pair a = spectra[j], b = filter[j];
    const complex<Real> product = complex<Real>(a.real, a.imag) * factor * complex<Real>(b.real, b.imag);
    return {product.real(), product.imag()};
  }
  WEFT_FN void write(std::int64_t j, Pair value) const { spectra[j] = value; }
};

/// Transforms about `batch_entries` entries of tiles at a time.
template <class T, Backend B>
WEFT_NOINLINE void convolve_in_tiles(const B& backend, const Window<T>& window, const Tiles& tiling,
                                     std::int64_t batch_entries) {
  using Real = real_of<T>;
  using Kind = Transform::Kind;
  using Filter = FilterSpectra<Real>;
  const std::int64_t height = tiling.rows.length, breadth = tiling.cols.length;
  const auto transform = [&](Kind kind, std::int64_t count, const void* in, void* out) {
    const Transform of_tiles{kind, count, 1, 2, {height, breadth}}, of_rows{kind, count, 1, 1, {breadth}};
    Fourier<B>::template run<Real>(backend, height > 1 ? of_tiles : of_rows, in, out);
  };
  constexpr Kind forward = Complex<T> ? Kind::forward : Kind::from_real;
  constexpr Kind inverse = Complex<T> ? Kind::inverse : Kind::to_real;

  const std::int64_t entries = tiling.entries_of_one(), frequencies = Complex<T> ? entries : height * (breadth / 2 + 1);
  const std::int64_t batches = math::ceil_div(tiling.count(), std::max<std::int64_t>(batch_entries / entries, 1));
  const std::int64_t batch = math::ceil_div(tiling.count(), batches);
  const Buffer<T> tiles(backend, batch * entries);
  const Buffer<typename Filter::Pair> filter(backend, frequencies),
      halves(backend, Complex<T> ? 0 : batch * frequencies);
  auto* const spectra = Complex<T> ? reinterpret_cast<typename Filter::Pair*>(tiles.data()) : halves.data();

  const Reach rows = window.rows, cols = window.cols;
  for_each_in_lines(backend, height, breadth,
                    CutTiles<T>{window.kernel, rows.kernel, cols.kernel, 0, 0, tiling, 0, tiles.data()});
  transform(forward, 1, tiles.data(), filter.data());

  for (std::int64_t first = 0; first < tiling.count(); first += batch) {
    const std::int64_t count = std::min(batch, tiling.count() - first);
    for_each_in_lines(backend, count * height, breadth,
                      CutTiles<T>{window.image, rows.image, cols.image, rows.first - rows.kernel + 1,
                                  cols.first - cols.kernel + 1, tiling, first, tiles.data()});
    transform(forward, count, tiles.data(), spectra);
    for_each_in_lines(backend, count, frequencies,
                      Filter{spectra, filter.data(), frequencies, 1 / static_cast<Real>(entries)});
    transform(inverse, count, spectra, tiles.data());
    for_each_in_lines(backend, count * tiling.rows.step, tiling.cols.step,
                      JoinTiles<T>{window, tiling, first, tiles.data()});
  }
}

}  // namespace weft::detail
