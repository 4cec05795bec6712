#pragma once

#include <cmath>
#include <complex>
#include <cstddef>
#include <vector>

namespace weft::detail {

/// An X with A X A = A for a small row-major matrix, by Gauss-Jordan elimination with complete pivoting. It inverts
/// the block of the pivots and is zero elsewhere, so it is Hermitian if A is Hermitian and semidefinite. Entry (i, j)
/// counts as zero unless it exceeds the geometric mean of `noise[i]` and `noise[j]`.
template <class T, class Real>
std::vector<T> generalised_inverse(std::vector<T> a, const std::vector<Real>& noise) {
  const std::size_t n = noise.size(), none = n;
  std::vector<Real> weight(n);
  for (std::size_t i = 0; i < n; ++i) weight[i] = noise[i] > 0 ? 1 / std::sqrt(noise[i]) : 0;
  std::vector<std::size_t> column_of(n, none), row_of(n, none);
  while (true) {
    std::size_t p = none, q = none;
    Real largest = 1;
    for (std::size_t i = 0; i < n; ++i) {
      for (std::size_t j = 0; j < n && column_of[i] == none; ++j) {
        const Real size = row_of[j] == none ? std::abs(a[i * n + j]) * weight[i] * weight[j] : 0;
        if (size <= largest || std::isnan(size)) continue;
        largest = size;
        p = i;
        q = j;
      }
    }
    if (p == none) break;
    column_of[p] = q;
    row_of[q] = p;
    // Equation p is solved for unknown q, whose column then belongs to that equation's right-hand side.
    T* const pivot_row = &a[p * n];
    const T inverse = T(1) / pivot_row[q];
    for (std::size_t j = 0; j < n; ++j) pivot_row[j] *= -inverse;
    pivot_row[q] = inverse;
    for (std::size_t i = 0; i < n; ++i) {
      const T factor = a[i * n + q];
      if (i == p || factor == T(0)) continue;
      a[i * n + q] = 0;
      for (std::size_t j = 0; j < n; ++j) a[i * n + j] += factor * pivot_row[j];
    }
  }
  std::vector<T> x(n * n);
  for (std::size_t i = 0; i < n; ++i) {
    for (std::size_t j = 0; j < n && column_of[i] != none; ++j) {
      if (row_of[j] != none) x[column_of[i] * n + row_of[j]] = a[i * n + j];
    }
  }
  return x;
}

}  // namespace weft::detail
