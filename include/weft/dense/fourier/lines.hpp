#pragma once

#include <cstdint>

#include "weft/backend/engine.hpp"
#include "weft/core/math.hpp"

/// A loop over the entries of many lines that finds each line once, and not by a division for each entry.
namespace weft::detail {

/// Call k takes every `Lanes`-th entry of a piece of a line.
template <class Lines, int Lanes>
struct PieceOfLine {
  static constexpr int in_flight = 8, piece = 512;

  Lines lines;
  std::int64_t length, pieces;

  WEFT_FN void operator()(std::int64_t k) const {
    const std::int64_t index = k / Lanes / pieces, first = (k / Lanes - index * pieces) * piece;
    const std::int64_t last = math::min(first + piece, length);
    const auto line = lines(index);
    std::int64_t j = first + k % Lanes;
    if constexpr (Lanes > 1) {
      // A GPU reaches its bandwidth only if a thread starts several loads before its first store.
      for (; j + (in_flight - 1) * Lanes < last; j += in_flight * Lanes) {
        decltype(line.read(j)) values[in_flight];
        for (int i = 0; i < in_flight; ++i) values[i] = line.read(j + i * Lanes);
        for (int i = 0; i < in_flight; ++i) line.write(j + i * Lanes, values[i]);
      }
    }
    for (; j < last; j += Lanes) line.write(j, line.read(j));
  }
};

/// With `line = lines(i)` for each i below `count`: `line.write(j, line.read(j))` for each j below `length`.
template <Backend B, class Lines>
void for_each_in_lines(const B& backend, std::int64_t count, std::int64_t length, const Lines& lines) {
  constexpr int lanes = Engine<B>::is_device ? 32 : 1;
  using Piece = PieceOfLine<Lines, lanes>;
  const std::int64_t pieces = math::ceil_div(length, Piece::piece);
  Engine<B>::for_each(backend, count * pieces * lanes, math::min<std::int64_t>(length, Piece::piece),
                      Piece{lines, length, pieces});
}

}  // namespace weft::detail
