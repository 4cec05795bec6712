#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include "support/exchanges.hpp"

/// Dense matrices on the host, and their product by plain loops.
namespace test {

struct Plain {
  int rows, cols;
  Numbers values = Numbers(static_cast<std::size_t>(rows) * static_cast<std::size_t>(cols));

  Complex& operator()(int i, int j) { return values[i * cols + j]; }
  Complex operator()(int i, int j) const { return values[i * cols + j]; }

  Plain transposed(bool conjugates = false) const {
    Plain result{cols, rows};
    for (int i = 0; i < rows; ++i) {
      for (int j = 0; j < cols; ++j) result(j, i) = conjugates ? std::conj((*this)(i, j)) : (*this)(i, j);
    }
    return result;
  }

  friend Plain operator*(const Plain& a, const Plain& b) {
    Plain c{a.rows, b.cols};
    for (int i = 0; i < c.rows; ++i) {
      for (int j = 0; j < c.cols; ++j) {
        Wide sum = 0;
        for (int k = 0; k < a.cols; ++k) sum += Wide(a(i, k)) * Wide(b(k, j));
        c(i, j) = Complex(sum);
      }
    }
    return c;
  }
  friend Plain operator*(Complex factor, Plain a) {
    for (Complex& value : a.values) value *= factor;
    return a;
  }
  friend Plain operator+(Plain a, const Plain& b) {
    for (std::size_t k = 0; k < a.values.size(); ++k) a.values[k] += b.values[k];
    return a;
  }
};

inline Plain real_plain(Draw& draw, int rows, int cols) {
  Plain drawn{rows, cols};
  for (Complex& value : drawn.values) value = draw.real();
  return drawn;
}

/// The largest difference over the largest expected size, or over 1 if that is less. NaN if one is.
inline double distance(const Numbers& values, const Plain& expected) {
  REQUIRE(values.size() == expected.values.size());
  double error = 0, size = 1;
  for (std::size_t k = 0; k < values.size(); ++k) {
    const double difference = std::abs(values[k] - expected.values[k]);
    if (std::isnan(difference)) return difference;
    error = std::max(error, difference);
    size = std::max(size, std::abs(expected.values[k]));
  }
  return error / size;
}

}  // namespace test
