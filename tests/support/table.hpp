#pragma once

#include <algorithm>
#include <complex>
#include <cstddef>
#include <functional>
#include <optional>
#include <sstream>
#include <string>
#include <vector>

#include "support/entries.hpp"

/// The reference for sparse algebra: dense tables on the host that know which of their cells are stored.
namespace test {

using Cell = std::optional<Complex>;

struct Table {
  int rows, cols;
  std::vector<Cell> cells;

  Table(int row_count, int column_count)
      : rows(row_count), cols(column_count), cells(static_cast<std::size_t>(rows) * cols) {}

  Table(int row_count, int column_count, const std::function<Cell(int, int)>& cell_at)
      : Table(row_count, column_count) {
    for (int i = 0; i < rows; ++i) {
      for (int j = 0; j < cols; ++j) cell(i, j) = cell_at(i, j);
    }
  }

  explicit Table(const Entries& entries) : Table(entries.rows, entries.cols) {
    for (std::size_t k = 0; k < entries.v.size(); ++k) add(entries.i[k], entries.j[k], entries.v[k]);
  }

  Cell& cell(int i, int j) { return cells[static_cast<std::size_t>(i) * cols + j]; }
  const Cell& cell(int i, int j) const { return cells[static_cast<std::size_t>(i) * cols + j]; }
  Complex operator()(int i, int j) const { return cell(i, j).value_or(0); }
  void add(int i, int j, Complex value) { cell(i, j) = (*this)(i, j) + value; }

  /// Row by row.
  Entries entries() const {
    Entries list{rows, cols};
    for (int i = 0; i < rows; ++i) {
      for (int j = 0; j < cols; ++j) {
        if (cell(i, j)) list.add(i, j, (*this)(i, j));
      }
    }
    return list;
  }

  /// Row by row, with zeros for the cells that are not stored.
  Numbers numbers() const {
    Numbers all(cells.size());
    for (std::size_t k = 0; k < all.size(); ++k) all[k] = cells[k].value_or(0);
    return all;
  }

  Table mapped(const std::function<Complex(Complex)>& f) const {
    return {rows, cols, [&](int i, int j) { return cell(i, j) ? Cell(f((*this)(i, j))) : Cell(); }};
  }

  Table where(const std::function<bool(int, int)>& keeps) const {
    return {rows, cols, [&](int i, int j) { return keeps(i, j) ? cell(i, j) : Cell(); }};
  }

  Table nonzeros() const {
    return where([&](int i, int j) { return (*this)(i, j) != 0.0; });
  }

  Table transposed() const {
    return {cols, rows, [&](int i, int j) { return cell(j, i); }};
  }

  Table adjoint() const {
    return transposed().mapped([](Complex z) { return std::conj(z); });
  }
};

/// `f` of both tables, where either has a cell.
inline Table merged(const Table& a, const Table& b, const std::function<Complex(Complex, Complex)>& f) {
  return {a.rows, a.cols,
          [&](int i, int j) { return a.cell(i, j) || b.cell(i, j) ? Cell(f(a(i, j), b(i, j))) : Cell(); }};
}

/// Products where both have a cell.
inline Table hadamard(const Table& a, const Table& b) {
  return {a.rows, a.cols,
          [&](int i, int j) { return a.cell(i, j) && b.cell(i, j) ? Cell(a(i, j) * b(i, j)) : Cell(); }};
}

inline Table operator+(const Table& a, const Table& b) { return merged(a, b, std::plus<>()); }
inline Table operator-(const Table& a, const Table& b) { return merged(a, b, std::minus<>()); }

inline Table operator*(Complex factor, const Table& a) {
  return a.mapped([&](Complex z) { return factor * z; });
}

inline Table operator*(const Table& a, const Table& b) {
  Table product(a.rows, b.cols);
  for (int i = 0; i < a.rows; ++i) {
    for (int k = 0; k < a.cols; ++k) {
      for (int j = 0; j < b.cols && a.cell(i, k); ++j) {
        if (b.cell(k, j)) product.add(i, j, a(i, k) * b(k, j));
      }
    }
  }
  return product;
}

/// Ones on the k-th diagonal above the main one.
inline Table band(int rows, int cols, int k = 0) {
  return {rows, cols, [&](int i, int j) { return j - i == k ? Cell(1) : Cell(); }};
}

inline Table filled(int rows, int cols, Complex value) {
  return {rows, cols, [&](int, int) { return value; }};
}

template <class... Parts>
std::string text_of(const Parts&... parts) {
  std::ostringstream text;
  text.precision(17);
  (text << ... << parts);
  return text.str();
}

// Each `difference` describes the first one, and is empty if there is none.

inline std::string difference(const Numbers& found, const Numbers& expected, double tolerance = 0) {
  if (found.size() != expected.size()) return text_of(found.size(), " values, not ", expected.size());
  for (std::size_t k = 0; k < found.size(); ++k) {
    if (found[k] != expected[k] && !(std::abs(found[k] - expected[k]) < tolerance * (1 + std::abs(expected[k]))))
      return text_of("value ", k, " is ", found[k], ", not ", expected[k]);
  }
  return "";
}

inline std::string difference(const Entries& found, const Entries& expected, double tolerance = 0) {
  if (found.rows != expected.rows || found.cols != expected.cols)
    return text_of("the shape is ", found.rows, " x ", found.cols, ", not ", expected.rows, " x ", expected.cols);
  for (std::size_t k = 0; k < std::min(found.v.size(), expected.v.size()); ++k) {
    if (found.i[k] != expected.i[k] || found.j[k] != expected.j[k])
      return text_of("entry ", k, " is at ", found.i[k], ", ", found.j[k], ", not ", expected.i[k], ", ",
                     expected.j[k]);
  }
  return difference(found.v, expected.v, tolerance);
}

}  // namespace test
