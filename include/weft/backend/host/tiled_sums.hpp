#pragma once

#include <cstdint>
#include <utility>

#include "weft/backend/host/pack.hpp"
#include "weft/backend/host/threads.hpp"
#include "weft/backend/host/tile_walk.hpp"
#include "weft/backend/tiled/short_sums.hpp"
#include "weft/backend/tiled/tile_shape.hpp"

namespace weft::detail::host {

/// Where it can, a row of c has only modes that b lacks. Its terms are then consecutive in the buffer and share an
/// entry of b, so that they are summed in SIMD registers.
struct SumTables {
  static constexpr int tile_bytes = 32768;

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
    const bool shares = summed.count > 0 && columns >= pack_lanes && regrouped.split(columns) <= Digits::most;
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
  using Lanes = Pack<real_of<Sum>>;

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
    const SideTables &read = tables_.read, &written = tables_.written;
    Origin next = tables_.origins(first);
    for (std::int64_t tile = first; tile < last; ++tile) {
      const Origin origin = std::exchange(next, tables_.origins(math::min(tile + 1, last - 1)));
      const Rows rows(read, sums_.a, origin.a, sizeof(S)), results(written, sums_.c, origin.c, sizeof(SC));
      const Rows following(read, sums_.a, next.a, sizeof(S));
      for (int r = 0; r < read.rows; ++r) {
        rows.prefetch_after(r, results);
        const Place row = read.row[r];
        const S* const in = sums_.a;
        for_each_column(read, origin.edge + row.edge, [&](int j, std::int64_t at) {
          buffer_.set(row.slot + read.slot[j], Arithmetic::left(in[origin.a + row.at + at]));
        });
      }
      for (int r = 0; r < written.rows; ++r) {
        results.prefetch_after(r, following);
        Place row = written.row[r];
        row.add({origin.c, origin.b, 0, origin.edge}, 1);
        if ((row.edge & tables_.origins.guards) != 0) continue;
        tables_.rows_share_b ? sum_in_lanes(row) : sum_one_by_one(row);
        write_row(row);
      }
    }
  }

 private:
  /// Lanes past an edge compute with whatever is in the buffer, and are then dropped.
  static constexpr int overrun = Digits::most + pack_lanes, room = SumTables::entries(entry_bytes) + overrun;

  /// Calls `f(column, offset)` for those that the row has.
  template <class F>
  WEFT_INLINE void for_each_column(const SideTables& side, std::uint32_t edge, const F& f) const {
    const std::uint32_t guards = tables_.origins.guards;
    const int columns = side.columns;
    if ((edge & guards) != 0) return;
    if (side.is_consecutive && ((edge + side.edge[columns - 1]) & guards) == 0) {
      for (int j = 0; j < columns; ++j) f(j, j);
    } else {
      for (int j = 0; j < columns; ++j) {
        if (((edge + side.edge[j]) & guards) == 0) f(j, side.at[j]);
      }
    }
  }

  void sum_in_lanes(const Place& row) {
    const int depth = tables_.depth, columns = tables_.written.columns;
    const bool has_b = sums_.b != nullptr;
    Sum factors[most_tiled_depth];
    for (int k = 0; k < depth; ++k) factors[k] = has_b ? arithmetic_.right(sums_.b[row.b + tables_.terms[k].b]) : Sum{};
    for (int first = 0; first < columns; first += pack_lanes) {
      // Four sums for a complex number, so that none waits for another.
      const Lanes empty = Lanes::all(math::real(Arithmetic::empty()));
      [[maybe_unused]] Lanes real = empty, imag = empty, crossed_real = Lanes::all(0), crossed_imag = empty;
      for (int k = 0; k < depth; ++k) {
        const int slot = row.slot + tables_.terms[k].slot + first;
        const Lanes x = Lanes::load(buffer_.parts[0] + slot), u = Lanes::all(math::real(factors[k]));
        real = has_b ? real + x * u : real + x;
        if constexpr (Complex<Sum>) {
          const Lanes y = Lanes::load(buffer_.parts[1] + slot), v = Lanes::all(factors[k].imag());
          imag = has_b ? imag + y * u : imag + y;
          if (!has_b) continue;
          crossed_real = crossed_real + y * v;
          crossed_imag = crossed_imag + x * v;
        }
      }
      (real - crossed_real).store(totals_.parts[0] + first);
      if constexpr (Complex<Sum>) (imag + crossed_imag).store(totals_.parts[1] + first);
    }
  }

  void sum_one_by_one(const Place& row) {
    const SideTables& side = tables_.written;
    const Arithmetic arithmetic = arithmetic_;
    const S* const b = sums_.b;
    for (int j = 0; j < side.columns; ++j) totals_.set(j, Arithmetic::empty());
    for (int k = 0; k < tables_.depth; ++k) {
      const int slot = row.slot + tables_.terms[k].slot;
      const std::int64_t term = row.b + tables_.terms[k].b;
      for_each_column(side, row.edge, [&](int j, std::int64_t) {
        const Sum sum = totals_.get(j), x = buffer_.get(slot + side.slot[j]);
        totals_.set(j, b != nullptr ? Arithmetic::add_product(sum, x, arithmetic.right(b[term + side.b[j]])) : sum + x);
      });
    }
  }

  void write_row(const Place& row) const {
    SC* const out = sums_.c + row.at;
    const Arithmetic arithmetic = arithmetic_;
    if (arithmetic.is_unweighted()) {
      for_each_column(tables_.written, row.edge,
                      [&](int j, std::int64_t at) { out[at] = arithmetic.rounded(totals_.get(j)); });
    } else {
      for_each_column(tables_.written, row.edge,
                      [&](int j, std::int64_t at) { out[at] = arithmetic.finish(totals_.get(j), out + at); });
    }
  }

  const ShortSums<T, S, SC>& sums_;
  const SumTables& tables_;
  const Arithmetic arithmetic_ = Arithmetic::of(sums_).resolved();
  alignas(cache_line) Planes<Digits::most> totals_;  ///< of one row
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
