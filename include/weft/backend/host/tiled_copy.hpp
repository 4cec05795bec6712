#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <utility>

#include "weft/backend/host/threads.hpp"
#include "weft/backend/host/tile_walk.hpp"
#include "weft/backend/tiled/tile_shape.hpp"
#include "weft/backend/tiled/width.hpp"

namespace weft::detail::host {

/// A square of narrow words in SIMD registers.
template <class W>
struct Square {
  static constexpr int side = 16 / sizeof(W);
  // NOLINTNEXTLINE(modernize-use-using): g++ ignores this attribute on a dependent alias
  typedef typename W::Part Line __attribute__((vector_size(16)));
  Line lines[side];

  /// Each round of interleaving moves one bit of an index from the line to the lane.
  template <std::size_t... Lane>
  WEFT_INLINE void transpose(std::index_sequence<Lane...>) {
    WEFT_UNROLL
    for (int done = 1; done < side; done *= 2) {
      const Square old = *this;
      WEFT_UNROLL
      for (int k = 0; k < side / 2; ++k) {
        const Line x = old.lines[k], y = old.lines[k + side / 2];
        lines[2 * k] = Line{(Lane % 2 == 0 ? x[Lane / 2] : y[Lane / 2])...};
        lines[2 * k + 1] = Line{(Lane % 2 == 0 ? x[(side + Lane) / 2] : y[(side + Lane) / 2])...};
      }
    }
  }
};

/// Each tile goes through a buffer, since its rows may all compete for one set of the cache where they lie.
class TiledCopy {
 public:
  WEFT_NOINLINE static TiledCopy of(const WordCopy& copy) {
    const int entries = math::min(tile_bytes / copy.word_bytes, 1 << 14), line = int{cache_line} / copy.word_bytes;
    TileShape shape(copy.modes, Modes(), {entries, entries, Digits::most, line, true});
    shape.split(shape.read);
    // An odd number of lines from row to row spreads a column over all sets.
    bool has_padded = false;
    TileShape::lay_out(shape.read, [&](const TileShape::Part& part, int least) {
      if (has_padded || part.lanes > 1 || least < 4 * line || least % (2 * line) != 0) return least;
      has_padded = true;
      return least + line;
    });
    const TileSide read = shape.side(shape.read, &Mode::a);
    shape.split(shape.written);
    const TileSide written = shape.side(shape.written, shape.read.then(shape.written), &Mode::c);
    return {read, written, shape.origins()};
  }

  std::int64_t count() const { return origins_.count; }

  template <class W>
  void run(const W* a, W* c, std::int64_t first, std::int64_t last) const {
    alignas(cache_line) W buffer[(tile_bytes + tile_bytes / 4) / sizeof(W)];
    Origin next = origins_(first);
    for (std::int64_t tile = first; tile < last; ++tile) {
      const Origin origin = std::exchange(next, origins_(math::min(tile + 1, last - 1)));
      const Rows rows(read_, a, origin.a, sizeof(W)), results(written_, c, origin.c, sizeof(W));
      const Rows following(read_, a, next.a, sizeof(W));
      for (int r = 0; r < read_.rows; ++r) {
        rows.prefetch_after(r, results);
        const int length = read_.length(r, origin.edge, origins_.guards);
        if (length > 0) read_row(a + origin.a + read_.row[r].at, buffer + read_.row[r].slot, length);
      }
      int in_squares = 0;
      for (int r = 0, squares_end = 0; r < written_.rows; ++r) {
        results.prefetch_after(r, following);
        if constexpr (sizeof(W) <= 4) {
          if (r >= squares_end) {
            in_squares = write_squares(buffer, c + origin.c, r, origin.edge);
            if (in_squares > 0) squares_end = r + Square<W>::side;
          }
        }
        const int length = written_.length(r, origin.edge, origins_.guards);
        if (length > in_squares)
          write_row(buffer + written_.row[r].slot, c + origin.c + written_.row[r].at, in_squares, length);
      }
    }
  }

 private:
  static constexpr int tile_bytes = 32768;

  TiledCopy(const TileSide& read, const TileSide& written, const Origins& origins)
      : read_(read), written_(written), origins_(origins) {}

  template <class W>
  void read_row(const W* in, W* out, int length) const {
    if (read_.is_consecutive) {
      std::memcpy(out, in, length * sizeof(W));
    } else {
      for (int j = 0; j < length; ++j) out[j] = in[read_.at[j]];
    }
  }

  template <class W>
  void write_row(const W* in, W* out, int first, int last) const {
    if (written_.is_consecutive) {
      for (int j = first; j < last; ++j) out[j] = in[written_.slot[j]];
    } else {
      for (int j = first; j < last; ++j) out[written_.at[j]] = in[written_.slot[j]];
    }
  }

  /// Writes the first columns of several rows from `first` on, if those are neighbours in the buffer. Returns how many.
  template <class W>
  int write_squares(const W* buffer, W* out, int first, std::uint32_t edge) const {
    constexpr int side = Square<W>::side;
    if (!written_.is_consecutive || first + side > written_.rows) return 0;
    const Place* const row = written_.row + first;
    int length = written_.columns;
    for (int k = 0; k < side; ++k) {
      if (row[k].slot != row[0].slot + k) return 0;
      length = math::min(length, written_.length(first + k, edge, origins_.guards));
    }
    length -= length % side;
    const W* const in = buffer + row[0].slot;
    if (length == 0) return 0;
    alignas(cache_line) W turned[side][Digits::most];  // the rows of c, too, may compete for one set
    for (int j = 0; j < length; j += side) {
      Square<W> square;
      WEFT_UNROLL
      for (int k = 0; k < side; ++k) std::memcpy(&square.lines[k], in + written_.slot[j + k], 16);
      square.transpose(std::make_index_sequence<side>());
      WEFT_UNROLL
      for (int k = 0; k < side; ++k) std::memcpy(turned[k] + j, &square.lines[k], 16);
    }
    for (int k = 0; k < side; ++k) std::memcpy(out + row[k].at, turned[k], length * sizeof(W));
    return length;
  }

  SideTables read_, written_;
  Origins origins_;
};

/// Runs that are consecutive in both arrays, and this long, need no tiles.
inline constexpr std::int64_t long_run_bytes = 1024;

/// Copies the words from `first` up to `last`, in the order of c.
WEFT_NOINLINE inline void copy_runs(const WordCopy& copy, std::int64_t first, std::int64_t last) {
  const int order = copy.modes.count - 1;
  std::int64_t extents[most_axes], in_a[most_axes], in_c[most_axes];
  for (int m = 0; m < order; ++m) {
    const Mode& mode = copy.modes.all[order - m];
    extents[m] = mode.extent;
    in_a[m] = mode.a;
    in_c[m] = mode.c;
  }
  const auto a = Offsets<dynamic>::of(order, extents, in_a), c = Offsets<dynamic>::of(order, extents, in_c);
  const std::int64_t length = copy.modes.all[0].extent, bytes = copy.word_bytes;
  for (std::int64_t run = first / length; run * length < last; ++run) {
    const std::int64_t begin = math::max<std::int64_t>(first - run * length, 0),
                       end = math::min(last - run * length, length);
    std::memcpy(copy.c + (c(run) + begin) * bytes, copy.a + (a(run) + begin) * bytes,
                static_cast<std::size_t>((end - begin) * bytes));
  }
}

template <class Threads>
void copy_tiles(const WordCopy& copy) {
  const std::int64_t words = copy.modes.volume();
  if (const Mode& run = copy.modes.all[0]; run.a == 1 && run.c == 1 && run.extent * copy.word_bytes >= long_run_bytes) {
    for_each_range<Threads>(words, words,
                            [&](int, std::int64_t first, std::int64_t last) { copy_runs(copy, first, last); });
    return;
  }
  const TiledCopy tiles = TiledCopy::of(copy);
  for_each_range<Threads>(tiles.count(), words, [&](int, std::int64_t first, std::int64_t last) {
    with_word(copy.word_bytes, [&]<class W>(W) {
      tiles.run(reinterpret_cast<const W*>(copy.a), reinterpret_cast<W*>(copy.c), first, last);
    });
  });
}

}  // namespace weft::detail::host
