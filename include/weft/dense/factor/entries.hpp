#pragma once

#include <cstdint>
#include <utility>

#include "weft/backend/algorithms.hpp"
#include "weft/backend/factorisations.hpp"

/// Loops over the entries of a matrix in a backend's memory, whichever way it lies.
namespace weft::detail::factor {

template <class T>
struct Entries {
  T* data = nullptr;
  std::int64_t rows = 0, cols = 0;
  std::int64_t row_step = 0, column_step = 0;

  WEFT_FN WEFT_INLINE T& operator()(std::int64_t i, std::int64_t j) const {
    return data[i * row_step + j * column_step];
  }

  Entries transposed() const { return {data, cols, rows, column_step, row_step}; }
  Entries<const T> constant() const { return {data, rows, cols, row_step, column_step}; }
};

template <class T>
Entries<T> entries_of(const Panel<T>& panel) {
  return {panel.data(), panel.rows, panel.cols, 1, panel.rows};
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

}  // namespace weft::detail::factor
