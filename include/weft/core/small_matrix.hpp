#pragma once

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "weft/core/precision.hpp"

namespace weft::detail {

template <class W>
W conjugate(const W& value) {
  if constexpr (Complex<W>) {
    return std::conj(value);
  } else {
    return value;
  }
}

/// A projection of a large problem: column-major, on the host, and the same on every rank.
template <class W>
struct SmallMatrix {
  std::int64_t rows = 0, cols = 0;
  std::vector<W> values;

  SmallMatrix() = default;
  SmallMatrix(std::int64_t row_count, std::int64_t column_count)
      : rows(row_count), cols(column_count), values(static_cast<std::size_t>(rows * cols)) {}

  W& operator()(std::int64_t i, std::int64_t j = 0) { return values[static_cast<std::size_t>(i + j * rows)]; }
  const W& operator()(std::int64_t i, std::int64_t j = 0) const {
    return values[static_cast<std::size_t>(i + j * rows)];
  }

  /// Cut off, or padded with zeros.
  SmallMatrix resized(std::int64_t row_count, std::int64_t column_count) const {
    SmallMatrix result(row_count, column_count);
    for (std::int64_t j = 0; j < std::min(cols, column_count); ++j) {
      for (std::int64_t i = 0; i < std::min(rows, row_count); ++i) result(i, j) = (*this)(i, j);
    }
    return result;
  }

  SmallMatrix adjoint() const {
    SmallMatrix result(cols, rows);
    for (std::int64_t j = 0; j < cols; ++j) {
      for (std::int64_t i = 0; i < rows; ++i) result(j, i) = conjugate((*this)(i, j));
    }
    return result;
  }

  /// Frobenius's.
  double norm() const {
    double total = 0;
    for (const W& value : values) total = std::hypot(total, std::abs(value));
    return total;
  }

  void add(double factor, const SmallMatrix& other) {
    for (std::size_t k = 0; k < values.size(); ++k) values[k] += factor * other.values[k];
  }

  friend SmallMatrix operator*(double factor, SmallMatrix matrix) {
    for (W& value : matrix.values) value *= factor;
    return matrix;
  }

  friend SmallMatrix operator*(const SmallMatrix& left, const SmallMatrix& right) {
    SmallMatrix result(left.rows, right.cols);
    for (std::int64_t j = 0; j < right.cols; ++j) {
      for (std::int64_t k = 0; k < left.cols; ++k) {
        const W factor = right(k, j);
        for (std::int64_t i = 0; i < left.rows && factor != W(0); ++i) result(i, j) += left(i, k) * factor;
      }
    }
    return result;
  }
};

}  // namespace weft::detail
