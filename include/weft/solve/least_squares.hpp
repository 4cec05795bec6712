#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "weft/eval/scalar.hpp"

namespace weft::detail {

/// The small problem of GMRES, in the backend's memory: the QR factorisation of a Hessenberg matrix by Givens
/// rotations. It grows with the columns that are used, so a generous `restart` costs nothing.
template <class T, class B>
class RotatedHessenberg {
 public:
  explicit RotatedHessenberg(const B& backend) : backend_(backend) {}

  void reserve_column(std::int64_t j) {
    if (j < columns_) return;
    const std::int64_t columns = std::max<std::int64_t>(32, 2 * columns_);
    Buffer<T> grown(backend_, start_of(columns));
    Engine<B>::copy(backend_, grown.data(), numbers_.data(), bytes_for(start_of(columns_), sizeof(T)));
    numbers_ = std::move(grown);
    columns_ = columns;
  }

  ScalarView<T, B> cosine(std::int64_t j) const { return at(start_of(j)); }
  ScalarView<T, B> sine(std::int64_t j) const { return at(start_of(j) + 1); }
  /// Entry j of the rotated right-hand side.
  ScalarView<T, B> rhs(std::int64_t j) const { return at(start_of(j) + 2); }
  ScalarView<T, B> triangle(std::int64_t i, std::int64_t j) const { return at(start_of(j) + header + i); }

  /// The coefficients that minimise the residual over the first columns. Waits for the backend.
  std::vector<T> solve(std::int64_t columns) const {
    std::vector<T> copy(static_cast<std::size_t>(start_of(columns))), solution(static_cast<std::size_t>(columns));
    download(backend_, copy.data(), numbers_.data(), start_of(columns));
    T* const y = solution.data();
    for (std::int64_t j = 0; j < columns; ++j) y[j] = copy.data()[start_of(j) + 2];
    for (std::int64_t j = columns - 1; j >= 0; --j) {
      const T* const column = copy.data() + start_of(j) + header;
      y[j] = y[j] / column[j];
      for (std::int64_t i = 0; i < j; ++i) y[i] = y[i] - column[i] * y[j];
    }
    return solution;
  }

 private:
  static constexpr std::int64_t header = 3;

  static std::int64_t start_of(std::int64_t j) { return j * (j + 1) / 2 + header * j; }
  ScalarView<T, B> at(std::int64_t position) const { return {numbers_.data() + position, backend_}; }

  B backend_;
  Buffer<T> numbers_;
  std::int64_t columns_ = 0;
};

}  // namespace weft::detail
