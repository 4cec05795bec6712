#pragma once

#include <cstdint>

#include "weft/backend/host/threads.hpp"
#include "weft/backend/host/tile_walk.hpp"
#include "weft/backend/tiled/short_sums.hpp"
#include "weft/backend/tiled/tile_shape.hpp"

namespace weft::detail::host {

/// Where it can, a row of c has only modes that b lacks. Its terms are then consecutive in the buffer and share an
/// entry of b, so that they are summed in SIMD registers.
struct SumTables {
  static constexpr int tile_bytes = 32768, lanes = 16;

  SideTables read, written;
  Origins origins;
  bool rows_share_b;
  int depth;
  Place terms[most_tiled_depth];

  static constexpr int entries(int entry_bytes) { return math::min(tile_bytes / entry_bytes, 4096); }

  WEFT_NOINLINE static SumTables of(const Modes& kept, const Modes& summed, int entry_bytes) {
    TileShape shape(kept, summed, {entries(entry_bytes), 4096, Digits::most, int{cache_line} / entry_bytes});
    const TileShape::Order plain = shape.written.where([](const Mode& mode) { return mode.a > 0 && mode.b == 0; });
    const TileShape::Order regrouped = plain.then(shape.written);
    const int columns = math::min(plain.volume(), Digits::most);
    const bool shares = summed.count > 0 && columns >= lanes / 2 && regrouped.split(columns) <= Digits::most;
    TileShape::lay_out(shares ? plain.then(shape.read) : shape.read, [](const Mode&, int least) { return least; });

    if (!shares) shape.split(shape.written);
    const TileSide written = shape.side(shares ? regrouped : shape.written, &Mode::c);
    shape.split(shape.read);
    const TileSide read = shape.side(shape.read, &Mode::a);
    const Digits terms = shape.terms();
    SumTables tables{SideTables(read), SideTables(written), shape.origins(), shares, terms.size, {}};
    for (int k = 0; k < terms.size; ++k) tables.terms[k] = terms(k);
    return tables;
  }
};

/// One thread's share of some `ShortSums`.
template <class T, class S, class SC>
class TileSummer {
  using Arithmetic = SumArithmetic<T, S, SC>;
  using Sum = typename Arithmetic::Sum;
  static constexpr int lanes = SumTables::lanes;

  /// Real and imaginary parts lie apart, as SIMD needs them.
  template <int Count>
  struct Planes {
    real_of<Sum> parts[Complex<Sum> ? 2 : 1][Count];

    WEFT_INLINE Sum get(int i) const {
      if constexpr (Complex<Sum>) {
        return {parts[0][i], parts[1][i]};
      } else {
        return parts[0][i];
      }
    }
    WEFT_INLINE void set(int i, Sum value) {
      parts[0][i] = math::real(value);
      if constexpr (Complex<Sum>) parts[1][i] = value.imag();
    }
  };

 public:
  static constexpr int entry_bytes = sizeof(Sum);

  TileSummer(const ShortSums<T, S, SC>& sums, const SumTables& tables) : sums_(sums), tables_(tables) {
    const int used = math::min(room, tables.read.rows * tables.read.columns + overrun);
    for (int i = 0; i < used; ++i) buffer_.set(i, Sum{});
  }

  void run(std::int64_t first, std::int64_t last) {
    for (std::int64_t tile = first; tile < last; ++tile) {
      const Origin origin = tables_.origins(tile);
      read_tile(origin);
      for (int r = 0; r < tables_.written.rows; ++r) {
        Place row = tables_.written.row[r];
        row.add({origin.c, origin.b, 0, origin.edge}, 1);
        if ((row.edge & tables_.origins.guards) != 0) continue;
        tables_.rows_share_b ? write_in_lanes(row) : write_one_by_one(row);
      }
    }
  }

 private:
  /// Lanes past an edge compute with whatever is in the buffer, and are then dropped.
  static constexpr int overrun = Digits::most + lanes, room = SumTables::entries(entry_bytes) + overrun;

  void read_tile(const Origin& origin) {
    const SideTables& side = tables_.read;
    const std::uint32_t guards = tables_.origins.guards;
    for (int r = 0; r < side.rows; ++r) {
      const Place row = side.row[r];
      const std::uint32_t edge = origin.edge + row.edge;
      if ((edge & guards) != 0) continue;
      const S* const in = sums_.a + origin.a + row.at;
      for (int j = 0, columns = side.columns; j < columns; ++j) {
        if (((edge + side.edge[j]) & guards) == 0)
          buffer_.set(row.slot + side.slot[j], Arithmetic::left(in[side.at[j]]));
      }
    }
  }

  void write_in_lanes(const Place& row) const {
    const SideTables& side = tables_.written;
    const Arithmetic arithmetic = Arithmetic::of(sums_).resolved();
    const std::uint32_t guards = tables_.origins.guards;
    const int depth = tables_.depth, columns = side.columns;
    const bool has_b = sums_.b != nullptr;
    Sum factors[most_tiled_depth];
    for (int k = 0; k < depth; ++k) factors[k] = has_b ? arithmetic.right(sums_.b[row.b + tables_.terms[k].b]) : Sum{};
    SC* const out = sums_.c + row.at;
    for (int first = 0; first < columns; first += lanes) {
      Planes<lanes> totals;
      for (int j = 0; j < lanes; ++j) totals.set(j, Arithmetic::empty());
      for (int k = 0; k < depth; ++k) {
        const int slot = row.slot + tables_.terms[k].slot + first;
        if (has_b) {
          for (int j = 0; j < lanes; ++j) {
            totals.set(j, Arithmetic::add_product(totals.get(j), buffer_.get(slot + j), factors[k]));
          }
        } else {
          for (int j = 0; j < lanes; ++j) totals.set(j, totals.get(j) + buffer_.get(slot + j));
        }
      }
      for (int j = first; j < math::min(first + lanes, columns); ++j) {
        SC* const entry = out + side.at[j];
        if (((row.edge + side.edge[j]) & guards) == 0) *entry = arithmetic.finish(totals.get(j - first), entry);
      }
    }
  }

  void write_one_by_one(const Place& row) const {
    const SideTables& side = tables_.written;
    const Arithmetic arithmetic = Arithmetic::of(sums_).resolved();
    const std::uint32_t guards = tables_.origins.guards;
    const int depth = tables_.depth, columns = side.columns;
    const S* const b = sums_.b;
    SC* const out = sums_.c + row.at;
    for (int j = 0; j < columns; ++j) {
      if (((row.edge + side.edge[j]) & guards) != 0) continue;
      Sum total = Arithmetic::empty();
      for (int k = 0; k < depth; ++k) {
        const Place& term = tables_.terms[k];
        const Sum x = buffer_.get(row.slot + side.slot[j] + term.slot);
        total = b != nullptr ? Arithmetic::add_product(total, x, arithmetic.right(b[row.b + side.b[j] + term.b]))
                             : total + x;
      }
      out[side.at[j]] = arithmetic.finish(total, out + side.at[j]);
    }
  }

  const ShortSums<T, S, SC>& sums_;
  const SumTables& tables_;
  alignas(cache_line) Planes<room> buffer_;
};

template <class Threads, class T, class S, class SC>
void sum_tiles(const ShortSums<T, S, SC>& sums) {
  const SumTables tables = SumTables::of(sums.kept, sums.summed, TileSummer<T, S, SC>::entry_bytes);
  for_each_range<Threads>(
      tables.origins.count, sums.kept.volume() * tables.depth,
      [&](int, std::int64_t first, std::int64_t last) { TileSummer(sums, tables).run(first, last); });
}

}  // namespace weft::detail::host
