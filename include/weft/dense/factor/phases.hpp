#pragma once

#include <cstdint>

#include "weft/dense/factor/entries.hpp"

/// A vector of a factorisation is fixed only up to a factor of magnitude 1, which each library chooses in its own way.
namespace weft::detail::factor {

template <class T>
WEFT_FN T phase_of(T value) {
  const real_of<T> magnitude = math::abs(value);
  return magnitude > 0 ? value / magnitude : T(1);
}

template <class T>
struct DiagonalPhase {
  Entries<const T> matrix;

  WEFT_FN T operator()(std::int64_t k) const { return phase_of(matrix(k, k)); }
};

/// A unit vector of n entries has one of magnitude 1 / sqrt(n) or more. The first that comes near that stands for it:
/// unlike the largest, it does not depend on how equal entries were rounded.
template <class T>
struct PlaceIfLeading {
  Entries<const T> vectors;
  real_of<T> least_square;

  WEFT_FN std::int64_t operator()(std::int64_t vector, std::int64_t k) const {
    const T value = vectors(vector, k);
    return math::real(value * math::conj(value)) >= least_square ? k : vectors.cols - 1;
  }
};

template <class T>
struct StorePhase {
  Entries<const T> vectors;
  T* phases;

  WEFT_FN void operator()(std::int64_t vector, std::int64_t k) const { phases[vector] = phase_of(vectors(vector, k)); }
};

/// The phase of the leading entry of each row, which is a unit vector.
template <Backend B, class T>
Buffer<T> leading_phases(const B& backend, Entries<T> vectors) {
  Buffer<T> phases(backend, vectors.rows);
  const auto least_square = static_cast<real_of<T>>(0.81 / static_cast<double>(vectors.cols));
  fold_lines<Min>(backend, vectors.rows, vectors.cols, PlaceIfLeading<T>{vectors.constant(), least_square},
                  StorePhase<T>{vectors.constant(), phases.data()});
  return phases;
}

}  // namespace weft::detail::factor
