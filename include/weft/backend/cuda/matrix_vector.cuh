#pragma once

#include <cstdint>
#include <type_traits>

#include "weft/backend/cuda/algorithms.cuh"
#include "weft/backend/cuda/groups.cuh"
#include "weft/backend/gemm/entries.hpp"

/// The product of a matrix and a vector without BLAS, for the types that it lacks.
namespace weft::detail::gpu {

/// Group g sums a piece of the depth for one row, so that few rows still make many groups.
template <class T, class SA, class SB>
struct RowPieces {
  /// Unsigned, since a signed sum must not overflow.
  using Sum = std::conditional_t<Integer<T> && sizeof(T) <= 4, std::uint32_t, total_t<T>>;
  static constexpr int width = 8;  ///< loads in flight

  Matrices<const SA> a;
  Matrices<const SB> x;
  std::int64_t rows, depth, piece;
  T* sums;

  template <class S>
  WEFT_FN WEFT_INLINE static Sum as_term(S entry, bool is_conjugated) {
    const T value = convert<T>(entry);
    return convert<Sum>(is_conjugated ? math::conj(value) : value);
  }

  WEFT_FN Sum share(std::int64_t group, int lane, int lanes) const {
    const std::int64_t first = group / rows * piece + lane, last = math::min(depth, first - lane + piece);
    const std::int64_t a_step = lanes * a.col_pitch, x_step = lanes * x.col_pitch;
    const SA* in_row = &a(0, group % rows, first);
    const SB* in_x = &x(0, 0, first);
    Sum total{};
    std::int64_t k = first;
    for (; k + (width - 1) * lanes < last; k += width * lanes, in_row += width * a_step, in_x += width * x_step) {
      SA entries[width];
      WEFT_UNROLL
      for (int u = 0; u < width; ++u) entries[u] = in_row[u * a_step];
      WEFT_UNROLL
      for (int u = 0; u < width; ++u) {
        total = total + as_term(entries[u], a.is_conjugated) * as_term(in_x[u * x_step], x.is_conjugated);
      }
    }
    for (; k < last; k += lanes, in_row += a_step, in_x += x_step) {
      total = total + as_term(*in_row, a.is_conjugated) * as_term(*in_x, x.is_conjugated);
    }
    return total;
  }
  WEFT_FN static Sum add(Sum first, Sum second) { return first + second; }
  WEFT_FN void store(std::int64_t group, Sum total) const { sums[group] = convert<T>(total); }
};

/// Rows of `sums` that add up to the product. Returns their number.
template <class T, class SA, class SB>
std::int64_t multiply_vector(const Cuda& backend, const Matrices<const SA>& a, const Matrices<const SB>& x,
                             std::int64_t rows, std::int64_t depth, Arena arena, Buffer<T>& sums) {
  // Lanes share a row if its entries are neighbours, and otherwise take neighbouring rows.
  const bool shares_rows = a.col_pitch == 1 || rows < 32;
  const std::int64_t wanted =
      math::min<std::int64_t>(math::ceil_div<std::int64_t>(shares_rows ? 1 << 13 : most_partial_sums, rows), 1024);
  const std::int64_t piece = math::ceil_div(depth, 256 * wanted) * 256, pieces = math::ceil_div(depth, piece);
  sums = arena.take<T>(backend, pieces * rows);
  fold_groups(backend, pieces * rows, shares_rows ? math::min(piece, depth) : 1,
              RowPieces<T, SA, SB>{a, x, rows, depth, piece, sums.data()});
  return pieces;
}

}  // namespace weft::detail::gpu
