#pragma once

#include <algorithm>
#include <cstdint>
#include <type_traits>

#include "weft/backend/host/pass.hpp"
#include "weft/backend/host/tile.hpp"
#include "weft/backend/sweeps.hpp"

/// `DeviceSweeps` for a CPU, whose threads each take long runs of entries, in packs.
namespace weft::detail::host {

struct Sweeps {
  /// The running totals of this many columns stay in the first cache.
  template <class T>
  static constexpr std::int64_t most_columns = sizeof(T) <= 4   ? 4096
                                               : sizeof(T) <= 8 ? 2048
                                                                : 1024;

  template <class T>
  static std::int64_t pieces_of(const FoldShape& shape) {
    const std::int64_t columns = std::min(shape.inner, most_columns<T>);
    const std::int64_t length = columns == 1 ? 2048 : std::max<std::int64_t>(64, 65536 / columns);
    return std::max<std::int64_t>(1, math::ceil_div(shape.length, length));
  }

  /// Folds `rows` runs of `width` entries, which are `pitch` apart, into the first `width` totals.
  template <class Fold, class Term, class T>
  WEFT_INLINE static void fold_columns(const Term& term, std::int64_t first, std::int64_t rows, std::int64_t width,
                                       std::int64_t pitch, T* totals) {
    // Many short rows are taken several at a time, as one long one.
    const std::int64_t together = width == pitch && rows >= 16 ? std::clamp<std::int64_t>(512 / width, 1, rows / 8) : 1;
    const std::int64_t span = together * width;
    const T identity = Fold::template identity<T>();
    std::fill_n(totals, span, identity);

    // Packs of these are not laid out like an array of them.
    constexpr bool packs_apart = std::is_same_v<T, ScaledSquares>;
    [[maybe_unused]] std::conditional_t<packs_apart, Pack<T>[most_columns<T> / pack_lanes], int> packs;
    if constexpr (packs_apart) std::fill_n(packs, span / pack_lanes, Pack<T>::all(identity));

    const auto add = [&]<class Plain>(const Plain plain, std::int64_t i, std::int64_t last) {
      const std::int64_t start = first;
      T* const sums = totals;
      if constexpr (fits_packs<Plain>) {
        for (auto left = static_cast<int>(is_contiguous(plain) ? last - i : 0); left >= pack_lanes;
             left -= pack_lanes, i += pack_lanes) {
          const auto values = evaluate<AtPack>(plain, i);
          if constexpr (packs_apart) {
            packs[(i - start) / pack_lanes] = on_packs(Fold{}, packs[(i - start) / pack_lanes], values);
          } else {
            on_packs(Fold{}, Pack<typename Plain::type>::load(sums + (i - start)), values).store(sums + (i - start));
          }
        }
      }
      for (; i < last; ++i) sums[i - start] = Fold{}(sums[i - start], evaluate<AtEntry>(plain, i));
    };
    for (std::int64_t row = 0; row < rows; row += together, first += together * pitch) {
      for_each_gathered(term, first, first + std::min(together, rows - row) * width, add);
    }
    if constexpr (packs_apart) {
      for (std::int64_t j = 0; j < span - span % pack_lanes; ++j) {
        totals[j] = Fold{}(totals[j], packs[j / pack_lanes][static_cast<int>(j % pack_lanes)]);
      }
    }
    for (std::int64_t start = width; start < span; start += width) {
      for (std::int64_t j = 0; j < width; ++j) totals[j] = Fold{}(totals[j], totals[start + j]);
    }
  }

  template <class Fold, class Term>
  WEFT_INLINE static auto fold_row(const Term& term, std::int64_t first, std::int64_t last) {
    auto total = Fold::template identity<typename Term::type>();
    if (last - first < pack_lanes) {
      for (; first < last; ++first) total = Fold{}(total, evaluate<AtEntry>(term, first));
      return total;
    }
    for_each_gathered(term, first, last, [&](const auto& plain, std::int64_t from, std::int64_t to) {
      total = Fold{}(total, reduce_tile<Fold>(plain, from, to));
    });
    return total;
  }

  template <class T, class Finish, class S>
  static void store_totals(const FoldOutput<T, Finish, S>& output, std::int64_t first, const T* totals,
                           std::int64_t count) {
    if (output.partial != nullptr) {
      std::copy_n(totals, count, output.partial + first);
    } else {
      store_tile<S>(Apply<Finish, Load<T, T>>{{}, {{{totals, 1}}}}, {output.result + first, 1}, 0, count);
    }
  }

  template <class Fold, class B, class Term, class Output>
  static void fold_pieces(const B& backend, const Term& whole, const FoldShape& shape, std::int64_t pieces,
                          const Output& output) {
    using T = typename Term::type;
    // A few rows are as many streams, which keep memory busy only if they take turns often.
    const std::int64_t columns = std::min(shape.inner, shape.length <= 16 ? most_columns<T> / 16 : most_columns<T>);
    const std::int64_t tiles = math::ceil_div(shape.inner, columns);
    const std::int64_t piece_length = math::ceil_div(shape.length, pieces);
    const std::int64_t cost = std::max<std::int64_t>(1, piece_length) * columns;
    const std::int64_t slabs = tiles > 1 ? 1 : math::ceil_div<std::int64_t>(4096, cost);
    const auto run = [=, term = hoist<Side>(whole)](std::int64_t k) {
      const std::int64_t column = k % tiles * columns, piece = k / tiles % pieces, group = k / tiles / pieces;
      const std::int64_t width = std::min(columns, shape.inner - column);
      const std::int64_t row = std::min(piece * piece_length, shape.length);
      const std::int64_t rows = std::min(piece_length, shape.length - row);
      const std::int64_t last_slab = std::min(shape.outer, (group + 1) * slabs);
      const std::int64_t slab_size = shape.length * shape.inner;
      std::int64_t slab = group * slabs, first = slab * slab_size + row * shape.inner + column;
      if (shape.inner == 1) {
        for (; slab < last_slab; ++slab, first += slab_size) {
          output.store(slab * pieces + piece, fold_row<Fold>(term, first, first + rows));
        }
        return;
      }
      alignas(64) std::byte memory[most_columns<T> * sizeof(T)];
      T* const totals = reinterpret_cast<T*>(memory);
      for (; slab < last_slab; ++slab, first += slab_size) {
        fold_columns<Fold>(term, first, rows, width, shape.inner, totals);
        store_totals(output, (slab * pieces + piece) * shape.inner + column, totals, width);
      }
    };
    Engine<B>::for_each(backend, math::ceil_div(shape.outer, slabs) * pieces * tiles,
                        cost * std::min(slabs, shape.outer), run);
  }

  template <class B, class Term, class S, int Rank>
  static void scatter(const B& backend, const Term& whole, std::int64_t count, S* data, const Offsets<Rank>& offsets) {
    constexpr std::int64_t tile = 4096;
    const auto run = [=, term = hoist<Side>(whole)](std::int64_t k) {
      const auto store = [&](const auto& plain, std::int64_t i, std::int64_t last) {
        for (std::int64_t end = offsets.end_of_run(i); i < last; i = end, end += offsets.run) {
          // Where entry 0 would be if all were spaced like this run.
          S* const origin = data + (offsets(i) - i * offsets.step);
          store_tile<S>(plain, {origin, offsets.step}, i, std::min(end, last));
        }
      };
      for_each_gathered(term, k * tile, std::min(count, (k + 1) * tile), store);
    };
    Engine<B>::for_each(backend, math::ceil_div(count, tile), tile, run);
  }
};

}  // namespace weft::detail::host

namespace weft::detail {

template <class B>
using SweepsOf = std::conditional_t<Engine<B>::is_device, DeviceSweeps, host::Sweeps>;

}  // namespace weft::detail
