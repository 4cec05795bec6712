#pragma once

#include <algorithm>
#include <cstdint>
#include <type_traits>

#include "weft/backend/buffer.hpp"
#include "weft/backend/gemm/entries.hpp"
#include "weft/backend/host/pack_functions.hpp"

/// The product of a matrix and a vector without BLAS. A complex matrix is read as a real one with lines of twice the
/// length, and multiplied with two real vectors at once.
namespace weft::detail::host {

/// As much of a `Pack` as this file needs, in loops that the compiler vectorises.
template <class R>
struct IntegerPack {
  R lanes[pack_lanes];

  WEFT_INLINE static IntegerPack all(R value) { return {{value, value, value, value, value, value, value, value}}; }
  template <class S>
  WEFT_INLINE static IntegerPack load(const S* data) {
    IntegerPack pack;
    for (int l = 0; l < pack_lanes; ++l) pack.lanes[l] = static_cast<R>(+data[l]);
    return pack;
  }
  WEFT_INLINE void store(R* data) const { std::copy_n(lanes, pack_lanes, data); }
  WEFT_INLINE R operator[](int lane) const { return lanes[lane]; }
  friend WEFT_INLINE IntegerPack operator+(IntegerPack a, const IntegerPack& b) {
    for (int l = 0; l < pack_lanes; ++l) a.lanes[l] += b.lanes[l];
    return a;
  }
  friend WEFT_INLINE IntegerPack operator*(IntegerPack a, const IntegerPack& b) {
    for (int l = 0; l < pack_lanes; ++l) a.lanes[l] *= b.lanes[l];
    return a;
  }
};

template <class B, class T, class SA>
class MatrixVector {
  using R = std::conditional_t<Floating<T>, real_of<T>,
                               std::conditional_t<sizeof(real_of<T>) <= 4, std::uint32_t, std::uint64_t>>;
  using Lanes = std::conditional_t<Floating<T>, Pack<std::conditional_t<Floating<T>, R, float>>, IntegerPack<R>>;
  using Part = real_of<SA>;
  using Number = complex_if<R, T>;
  static constexpr int parts = Complex<T> ? 2 : 1;

 public:
  /// The entries of `a` are consecutive along one of its axes.
  MatrixVector(const B& backend, const Matrices<const SA>& a, std::int64_t rows, std::int64_t depth)
      : backend_(backend), a_(a), rows_(rows), depth_(depth) {}

  /// Rows of `sums` that add up to the product. Returns their number.
  template <class SB>
  std::int64_t times(const Matrices<const SB>& x, Arena arena, Buffer<T>& sums) const {
    // The product with the conjugate of a is the conjugate of that with the conjugate of x.
    const Buffer<Number> wide = arena.take<Number>(backend_, parts * depth_);
    for (std::int64_t k = 0; k < depth_; ++k) {
      const auto value = convert<Number>(convert<T>(x(0, 0, k)));
      wide.data()[k] = x.is_conjugated != a_.is_conjugated ? math::conj(value) : value;
    }
    if (a_.col_pitch == 1) return along_lines(wide.data(), arena, sums);
    return across_lines(wide.data(), arena, sums);
  }

 private:
  T result(const Number& sum) const { return convert<T>(a_.is_conjugated ? math::conj(sum) : sum); }
  static R widened(Part entry) { return static_cast<R>(+entry); }

  std::int64_t along_lines(Number* x, Arena arena, Buffer<T>& sums) const {
    if constexpr (Complex<T>) {
      for (std::int64_t k = 0; k < depth_; ++k) {
        x[depth_ + k] = {x[k].imag(), x[k].real()};
        x[k] = math::conj(x[k]);
      }
    }
    sums = arena.take<T>(backend_, rows_);
    const R* const weights = reinterpret_cast<const R*>(x);
    Engine<B>::for_each(backend_, rows_, depth_, [&](std::int64_t i) {
      constexpr int ways = 4;
      const Part* const line = reinterpret_cast<const Part*>(&a_(0, i, 0));
      const std::int64_t length = parts * depth_, whole = length - length % (ways * pack_lanes);
      Lanes totals[parts][ways]{};
      for (std::int64_t k = 0; k < whole; k += ways * pack_lanes) {
        WEFT_UNROLL
        for (std::int64_t w = 0; w < ways; ++w) {
          const Lanes entries = Lanes::load(line + k + w * pack_lanes);
          WEFT_UNROLL
          for (int p = 0; p < parts; ++p) {
            totals[p][w] = totals[p][w] + entries * Lanes::load(weights + p * length + k + w * pack_lanes);
          }
        }
      }
      R total[parts]{};
      for (int p = 0; p < parts; ++p) {
        const Lanes all = (totals[p][0] + totals[p][1]) + (totals[p][2] + totals[p][3]);
        for (int l = 0; l < pack_lanes; ++l) total[p] += all[l];
        for (std::int64_t k = whole; k < length; ++k) total[p] += widened(line[k]) * weights[p * length + k];
      }
      if constexpr (Complex<T>) {
        sums.data()[i] = result({total[0], total[1]});
      } else {
        sums.data()[i] = result(total[0]);
      }
    });
    return 1;
  }

  /// A task is a band of rows, whose sums stay in the first cache, and a piece of the depth.
  std::int64_t across_lines(const Number* x, Arena arena, Buffer<T>& sums) const {
    static constexpr std::int64_t band = 1024;
    const std::int64_t bands = math::ceil_div(rows_, band),
                       piece = math::ceil_div(depth_, math::ceil_div(std::int64_t{64}, bands));
    const std::int64_t pieces = math::ceil_div(depth_, piece);
    sums = arena.take<T>(backend_, pieces * rows_);
    Engine<B>::for_each(backend_, bands * pieces, std::min(band, rows_) * piece, [&](std::int64_t task) {
      const std::int64_t top = task % bands * band, first = task / bands * piece, count = std::min(band, rows_ - top);
      const std::int64_t length = parts * count, whole = length - length % pack_lanes;
      R totals[parts][parts * band];
      for (R* each : totals) std::fill_n(each, length, R{});
      for (std::int64_t k = first; k < std::min(depth_, first + piece); ++k) {
        const Part* const line = reinterpret_cast<const Part*>(&a_(0, top, k));
        for (int p = 0; p < parts; ++p) {
          const R weight = p == 0 ? math::real(x[k]) : math::imag(x[k]);
          for (std::int64_t i = 0; i < whole; i += pack_lanes) {
            (Lanes::load(totals[p] + i) + Lanes::load(line + i) * Lanes::all(weight)).store(totals[p] + i);
          }
          for (std::int64_t i = whole; i < length; ++i) totals[p][i] += widened(line[i]) * weight;
        }
      }
      T* const out = sums.data() + task / bands * rows_ + top;
      for (std::int64_t i = 0; i < count; ++i) {
        if constexpr (Complex<T>) {
          out[i] = result({totals[0][2 * i] - totals[1][2 * i + 1], totals[0][2 * i + 1] + totals[1][2 * i]});
        } else {
          out[i] = result(totals[0][i]);
        }
      }
    });
    return pieces;
  }

  const B& backend_;
  Matrices<const SA> a_;
  std::int64_t rows_, depth_;
};

}  // namespace weft::detail::host
