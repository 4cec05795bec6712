#pragma once

#include <cmath>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <numbers>
#include <utility>
#include <vector>
#include "weft/lapack.hpp"
#include "weft/out_of_core.hpp"

#include "../../examples/common/portable_random.hpp"
#include "support/entries.hpp"

/// Tensor trains as plain lists on the host, and the loops that weft's results are compared with.
namespace test {

template <class P = Complex>
using Train = weft::TensorTrain<P, B, D>;

struct PlainCore {
  int left, right, up, down;  ///< `down` is 0 in an MPS
  Numbers values{};

  int columns() const { return down > 0 ? down : 1; }
  int size() const { return left * right * up * columns(); }
  int position(int l, int r, int u, int d) const { return ((l * right + r) * up + u) * columns() + d; }
  Complex operator()(int l, int r, int u, int d) const { return values[position(l, r, u, d)]; }
  weft::Extents<weft::dynamic> extents() const {
    if (down > 0) return {left, right, up, down};
    return {left, right, up};
  }
};
using PlainTrain = std::vector<PlainCore>;

/// Complex normal numbers of variance 1, which a few lines of NumPy reproduce.
inline Complex portable_normal(int stream, std::int64_t position) {
  const example::PortableUniform uniform{static_cast<std::uint64_t>(stream)};
  return std::polar(std::sqrt(-std::log(1 - uniform(2 * position))), 2 * std::numbers::pi * uniform(2 * position + 1));
}

/// Site j is drawn from the stream `first_stream + j`. Without lower legs it is an MPS.
inline PlainTrain random_train(int first_stream, int bond, const std::vector<int>& up,
                               const std::vector<int>& down = {}) {
  PlainTrain train;
  for (std::size_t j = 0; j < up.size(); ++j) {
    PlainCore core{j > 0 ? bond : 1, j + 1 < up.size() ? bond : 1, up[j], down.empty() ? 0 : down[j]};
    for (int k = 0; k < core.size(); ++k) core.values.push_back(portable_normal(first_stream + static_cast<int>(j), k));
    train.push_back(std::move(core));
  }
  return train;
}

inline std::vector<int> qubits(int sites) { return std::vector<int>(sites, 2); }

inline void scale(PlainCore& core, Complex factor) {
  for (Complex& value : core.values) value *= factor;
}

inline PlainTrain real_part(PlainTrain train) {
  for (PlainCore& core : train) {
    for (Complex& value : core.values) value = value.real();
  }
  return train;
}

template <class P = Complex>
std::vector<weft::AnySource<P>> sources_of(const PlainTrain& plain) {
  std::vector<weft::AnySource<P>> sources;
  for (const PlainCore& core : plain)
    sources.emplace_back(weft::MemorySource<P>(narrowed<P>(core.values), core.extents()));
  return sources;
}

template <class P = Complex>
Train<P> train_of(const PlainTrain& plain) {
  return Train<P>(sources_of<P>(plain));
}

template <class P>
PlainTrain plain_of(const Train<P>& train) {
  PlainTrain plain;
  for (int site = 0; site < train.sites(); ++site) {
    const auto extent = [&](int axis) { return static_cast<int>(train.shape(site)[axis]); };
    PlainCore core{extent(0), extent(1), extent(2), train.is_mps() ? 0 : extent(3)};
    std::vector<P> values(core.size());
    train.source(site).read(0, values);
    core.values = widened(values);
    plain.push_back(std::move(core));
  }
  return plain;
}

/// The matrix product, whose bonds are the products of theirs.
inline PlainTrain plain_product(const PlainTrain& above, const PlainTrain& below) {
  PlainTrain product;
  for (std::size_t j = 0; j < above.size(); ++j) {
    const PlainCore &a = above[j], &b = below[j];
    PlainCore core{a.left * b.left, a.right * b.right, a.up, b.down};
    for (int k = 0; k < core.size(); ++k) {
      const int d = k % core.columns(), u = k / core.columns() % core.up;
      const int r = k / core.columns() / core.up % core.right, l = k / core.columns() / core.up / core.right;
      Complex total = 0;
      for (int m = 0; m < b.up; ++m) total += a(l / b.left, r / b.right, u, m) * b(l % b.left, r % b.right, m, d);
      core.values.push_back(total);
    }
    product.push_back(std::move(core));
  }
  return product;
}

/// The matrix, row by row.
inline Numbers plain_dense(const PlainTrain& train) {
  Numbers whole{1};
  int rows = 1, cols = 1;
  for (const PlainCore& core : train) {
    const int next_rows = rows * core.up, next_cols = cols * core.columns();
    Numbers next(static_cast<std::size_t>(next_rows) * next_cols * core.right);
    const std::ptrdiff_t legs = std::ptrdiff_t{core.up} * core.columns();
    for (int k = 0; k < next_rows * next_cols; ++k) {
      const int row = k / next_cols, col = k % next_cols;
      Complex* const to = &next[static_cast<std::size_t>(k) * core.right];
      for (int l = 0; l < core.left; ++l) {
        const Complex before = whole[(row / core.up * cols + col / core.columns()) * core.left + l];
        const Complex* const from = &core.values[core.position(l, 0, row % core.up, col % core.columns())];
        for (int r = 0; r < core.right; ++r) to[r] += before * from[r * legs];
      }
    }
    whole = std::move(next), rows = next_rows, cols = next_cols;
  }
  return whole;
}

inline Complex plain_dot(const Numbers& a, const Numbers& b) {
  Complex total = 0;
  for (std::size_t k = 0; k < a.size(); ++k) total += std::conj(a[k]) * b[k];
  return total;
}

inline double plain_norm(const Numbers& a) { return std::sqrt(plain_dot(a, a).real()); }

inline double relative_error(Numbers found, const Numbers& exact) {
  REQUIRE(found.size() == exact.size());
  for (std::size_t k = 0; k < found.size(); ++k) found[k] -= exact[k];
  return plain_norm(found) / plain_norm(exact);
}

inline bool same_cores(const PlainTrain& a, const PlainTrain& b) {
  bool same = a.size() == b.size();
  for (std::size_t j = 0; same && j < a.size(); ++j)
    same = a[j].extents() == b[j].extents() && a[j].values == b[j].values;
  return same;
}

}  // namespace test
