#pragma once

#include <doctest/doctest.h>

#include <cmath>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <random>
#include <span>
#include <vector>

#include "support/backend.hpp"

/// Sparse matrices as plain lists on the host, and the loops that weft's results are compared with.
namespace test {

using Complex = std::complex<double>;
using Numbers = std::vector<Complex>;

struct Entries {
  int rows = 0, cols = 0;
  std::vector<int> i{}, j{};
  Numbers v{};

  void add(int row, int col, Complex value) {
    i.push_back(row);
    j.push_back(col);
    v.push_back(value);
  }

  friend bool operator==(const Entries&, const Entries&) = default;
};

/// The same numbers with every standard library.
class Draw {
 public:
  explicit Draw(unsigned seed) : bits_(seed) {}

  int below(int limit) { return static_cast<int>(bits_() % static_cast<std::uint64_t>(limit)); }
  double real() { return static_cast<double>(bits_() >> 11) * 0x1p-52 - 1; }
  Complex number() { return {real(), real()}; }

  Numbers numbers(int count) {
    Numbers drawn(count);
    for (Complex& value : drawn) value = number();
    return drawn;
  }

 private:
  std::mt19937_64 bits_;
};

/// A real `Value` takes the real parts.
template <class Value>
std::vector<Value> narrowed(const Numbers& numbers) {
  std::vector<Value> values(numbers.size());
  for (std::size_t k = 0; k < numbers.size(); ++k) {
    if constexpr (weft::detail::Complex<Value>) {
      values[k] = Value(numbers[k]);
    } else {
      values[k] = static_cast<Value>(numbers[k].real());
    }
  }
  return values;
}

template <class Value>
Numbers widened(const std::vector<Value>& values) {
  Numbers numbers;
  for (const Value& value : values) {
    if constexpr (requires { value.imag(); }) {
      numbers.emplace_back(value.real(), value.imag());
    } else {
      numbers.emplace_back(value);
    }
  }
  return numbers;
}

template <class P = double>
Vec<P> vector_from(const Numbers& numbers) {
  const auto values = narrowed<weft::value_t<Vec<P>>>(numbers);
  return Vec<P>(std::span(values));
}

template <class M = Csr<>>
M matrix_from(const Entries& entries) {
  return weft::from_triplets<M>(entries.rows, entries.cols, entries.i, entries.j,
                                narrowed<weft::value_t<M>>(entries.v));
}

template <class M>
Entries entries_of(const M& matrix) {
  const auto host = to_host(matrix);
  return {static_cast<int>(host.rows),
          static_cast<int>(host.cols),
          {host.i.begin(), host.i.end()},
          {host.j.begin(), host.j.end()},
          widened(host.v)};
}

inline Entries dense_entries(const std::vector<Numbers>& rows) {
  Entries entries{static_cast<int>(rows.size()), static_cast<int>(rows.front().size())};
  for (int i = 0; i < entries.rows; ++i) {
    for (int j = 0; j < entries.cols; ++j) {
      if (rows[i][j] != 0.0) entries.add(i, j, rows[i][j]);
    }
  }
  return entries;
}

inline Entries tridiagonal(int n, Complex below = -1, Complex diagonal = 2, Complex above = -1) {
  Entries entries{n, n};
  for (int i = 0; i < n; ++i) {
    if (i > 0) entries.add(i, i - 1, below);
    entries.add(i, i, diagonal);
    if (i + 1 < n) entries.add(i, i + 1, above);
  }
  return entries;
}

inline Entries transposed(const Entries& entries) {
  return {entries.cols, entries.rows, entries.j, entries.i, entries.v};
}

inline Numbers plain_product(const Entries& A, const Numbers& x) {
  Numbers y(A.rows);
  for (std::size_t k = 0; k < A.v.size(); ++k) y[A.i[k]] += A.v[k] * x[A.j[k]];
  return y;
}

/// The first row of y that is further from A x than rounding to `epsilon` explains, or -1.
inline int first_wrong_row(const Numbers& y, const Entries& A, const Numbers& x, double epsilon) {
  REQUIRE(std::ssize(y) == A.rows);
  const auto size = [](Complex z) { return std::abs(z.real()) + std::abs(z.imag()); };
  const Numbers expected = plain_product(A, x);
  std::vector<double> magnitude(A.rows), length(A.rows);
  for (std::size_t k = 0; k < A.v.size(); ++k) {
    magnitude[A.i[k]] += size(A.v[k]) * size(x[A.j[k]]);
    ++length[A.i[k]];
  }
  for (int row = 0; row < A.rows; ++row) {
    if (!(size(y[row] - expected[row]) <= (4 + std::sqrt(length[row])) * epsilon * magnitude[row])) return row;
  }
  return -1;
}

template <class Value>
bool same_bits(const std::vector<Value>& a, const std::vector<Value>& b) {
  const void *first = a.data(), *second = b.data();
  return a.size() == b.size() && (a.empty() || std::memcmp(first, second, a.size() * sizeof(Value)) == 0);
}

/// What this thread has asked of the backends since `before`.
inline weft::detail::Counters counted_since(const weft::detail::Counters& before) {
  const weft::detail::Counters& now = weft::detail::counters;
  return {now.passes - before.passes,
          now.allocations - before.allocations,
          now.waits - before.waits,
          now.inspections - before.inspections,
          now.collectives - before.collectives,
          now.exchanges - before.exchanges,
          now.messages - before.messages,
          now.bytes_received - before.bytes_received,
          now.sorts - before.sorts};
}

}  // namespace test
