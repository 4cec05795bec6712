#pragma once

#include <cstdint>
#include <type_traits>

#include "weft/backend/algorithms.hpp"
#include "weft/backend/factorisations.hpp"

/// Loops over the entries of a matrix in a backend's memory, whichever way it lies.
namespace weft::detail::factor {

template <class T>
struct Entries {
  T* data = nullptr;
  std::int64_t rows = 0, cols = 0;
  std::int64_t row_step = 0, column_step = 0;

  WEFT_FN T& operator()(std::int64_t i, std::int64_t j) const { return data[i * row_step + j * column_step]; }

  Entries transposed() const { return {data, cols, rows, column_step, row_step}; }
  Entries<const T> constant() const { return {data, rows, cols, row_step, column_step}; }
};

template <class T>
Entries<T> entries_of(const Panel<T>& panel) {
  return {panel.data(), panel.rows, panel.cols, 1, panel.rows};
}

/// A call takes a share of one square tile, so that a transposition uses the whole of each cache line.
template <class F, int Side, int RowLanes, int ColumnLanes>
struct TileShare {
  static constexpr int side = Side, lanes = RowLanes * ColumnLanes;
  F f;
  std::int64_t rows, cols, tiles_across;

  WEFT_FN void operator()(std::int64_t k) const {
    const std::int64_t tile = k / lanes, top = tile / tiles_across * Side, left = tile % tiles_across * Side;
    const std::int64_t bottom = math::min(rows, top + Side), right = math::min(cols, left + Side);
    for (std::int64_t i = top + k % lanes / ColumnLanes; i < bottom; i += RowLanes) {
      for (std::int64_t j = left + k % ColumnLanes; j < right; j += ColumnLanes) f(i, j);
    }
  }
};

/// f(i, j) in any order. Neighbouring calls differ in j.
template <Backend B, class F>
void for_each_entry(const B& backend, std::int64_t rows, std::int64_t cols, const F& f) {
  using Share = std::conditional_t<Engine<B>::is_device, TileShare<F, 32, 8, 32>, TileShare<F, 16, 1, 1>>;
  const std::int64_t across = math::ceil_div(cols, Share::side), tiles = math::ceil_div(rows, Share::side) * across;
  Engine<B>::for_each(backend, tiles * Share::lanes, Share::side * Share::side, Share{f, rows, cols, across});
}

template <class Fold, class Term, class Sink>
struct LineFold {
  using Total = decltype(std::declval<Term>()(0, 0));
  Term term;
  Sink sink;
  std::int64_t length;

  WEFT_FN Total share(std::int64_t line, int lane, int lanes) const {
    Total total = Fold::template identity<Total>();
    for (std::int64_t k = lane; k < length; k += lanes) total = add(total, term(line, k));
    return total;
  }
  WEFT_FN Total add(Total a, Total b) const { return Fold{}(a, b); }
  WEFT_FN void store(std::int64_t line, Total total) const { sink(line, total); }
};

/// For each line, sink(line, `Fold` over term(line, 0), ..., term(line, length - 1)).
template <class Fold, Backend B, class Term, class Sink>
void fold_lines(const B& backend, std::int64_t lines, std::int64_t length, const Term& term, const Sink& sink) {
  Engine<B>::fold_groups(backend, lines, length, LineFold<Fold, Term, Sink>{term, sink, length});
}

/// `Fold` over term(0), ..., term(count - 1), into the backend's memory and without waiting.
template <class Fold, Backend B, class F>
void queue_reduction(const B& backend, std::int64_t count, const F& term, std::int64_t* result) {
  const ReduceStep<Fold, Apply<F, Position>> step{{term, {}}, count, result};
  Engine<B>::run(backend, tuple_of(step), Launch{0, 1, count, count, nullptr});
}

}  // namespace weft::detail::factor
