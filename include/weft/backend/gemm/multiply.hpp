#pragma once

#include <algorithm>
#include <cstdint>

#include "weft/backend/gemm/blocks.hpp"

namespace weft::detail {

template <class B, class T, class SA, class SB, class SC>
WEFT_NOINLINE void multiply_dense(const B& backend, Gemm<T, SA, SB, SC> gemm);

template <class S>
auto as_parts(const Matrices<S>& m) {
  using Part = std::conditional_t<std::is_const_v<S>, const real_of<std::remove_const_t<S>>, real_of<S>>;
  return Matrices<Part>{reinterpret_cast<Part*>(m.data), 2 * m.batch_pitch, 2 * m.row_pitch, 1};
}

/// A complex product as one real product of twice the depth and twice the columns, which has no more flops.
template <class B, class T, class SA, class SB, class SC>
void multiply_parts(const B& backend, const Gemm<T, SA, SB, SC>& gemm) {
  using Real = real_of<T>;
  const auto [batch, rows, cols, depth] = gemm.shape;
  Matrices<const SA> a = gemm.a;
  Buffer<SA> a_copy;
  if (a.is_conjugated || (a.col_pitch != 1 && depth > 1)) {
    a_copy = {backend, batch * rows * depth};
    Blas<B>::fill(backend, batch, rows, depth, Matrices<SA>::packed(a_copy.data(), rows, depth),
                  FactorEntry<SA, T, SA>{a, rows, depth}, a.row_pitch == 1);
    a = Matrices<const SA>::packed(a_copy.data(), rows, depth);
  }

  const std::int64_t distinct = gemm.b.batch_pitch == 0 ? 1 : batch;
  const Buffer<real_of<SB>> blocks(backend, distinct * 4 * cols * depth);
  Blas<B>::fill(backend, distinct, 2 * cols, 2 * depth,
                Matrices<real_of<SB>>::packed(blocks.data(), 2 * cols, 2 * depth), RealBlockEntry<SB>{gemm.b},
                gemm.b.col_pitch != 1);
  const Matrices<const real_of<SB>> b{blocks.data(), distinct > 1 ? 4 * cols * depth : 0, 2 * depth, 1};

  const auto multiply_into = [&]<class S>(const Matrices<S>& c, Real alpha, Real beta) {
    multiply_dense(backend, Gemm<Real, real_of<SA>, real_of<SB>, real_of<S>>{
                                {batch, rows, 2 * cols, 2 * depth}, as_parts(a), b, as_parts(c), {alpha}, {beta}});
  };
  const T alpha = gemm.alpha.value, beta = gemm.beta.value;
  if (gemm.alpha.cell == nullptr && alpha.imag() == 0 && beta.imag() == 0 && (gemm.c.col_pitch == 1 || cols == 1)) {
    return multiply_into(gemm.c, alpha.real(), beta.real());
  }
  const Buffer<T> sums(backend, batch * rows * cols);
  multiply_into(Matrices<T>::packed(sums.data(), rows, cols), 1, 0);
  const RunningTotal<T, T> total{{}, Matrices<const T>::packed(sums.data(), rows, cols)};
  Blas<B>::fill(backend, batch, rows, cols, gemm.c,
                ResultEntry<T, SC, RunningTotal<T, T>>{total, gemm.c, gemm.alpha, gemm.beta}, false);
}

/// The row y from a matrix and a vector, if the backend does that without its BLAS: widening a matrix would take far
/// longer than the product.
template <class B, class T, class SA, class SB, class SC, class SM, class SX>
bool multiply_vector([[maybe_unused]] const B& backend, [[maybe_unused]] const Gemm<T, SA, SB, SC>& gemm,
                     [[maybe_unused]] const Matrices<const SM>& matrix, [[maybe_unused]] const Matrices<const SX>& x,
                     [[maybe_unused]] const Matrices<SC>& y, [[maybe_unused]] std::int64_t length) {
  if constexpr (Blas<B>::template has_vector_kernel<T, SM, SX>) {
    if (matrix.col_pitch != 1 && matrix.row_pitch != 1) return false;
    const std::int64_t depth = gemm.shape.depth,
                       most_entries = 2 * depth + length + std::min(length * depth, most_partial_sums);
    if (most_entries * std::max<std::int64_t>(sizeof(T), sizeof(int)) + 2 * Arena::alignment > gemm.arena.left())
      return false;
    Buffer<T> sums;
    const std::int64_t count = Blas<B>::multiply_vector(backend, matrix, x, length, depth, gemm.arena, sums);
    const ResultEntry<T, SC, SumOfParts<T>> entry{{sums.data(), count, length}, y, gemm.alpha, gemm.beta};
    Blas<B>::fill(backend, 1, 1, length, y, entry, false);
  }
  return Blas<B>::template has_vector_kernel<T, SM, SX>;
}

/// c must not overlap a or b.
template <class B, class T, class SA, class SB, class SC>
WEFT_NOINLINE void multiply_dense(const B& backend, Gemm<T, SA, SB, SC> gemm) {
  using Types = typename Blas<B>::template Types<T, SA, SB>;
  GemmShape& shape = gemm.shape;
  if (shape.batch * shape.rows * shape.cols == 0) return;
  if (shape.depth == 0) {
    const ResultEntry<T, SC, RunningTotal<T, typename Types::Sum>> entry{{}, gemm.c, gemm.alpha, gemm.beta};
    return Blas<B>::fill(backend, shape.batch, shape.rows, shape.cols, gemm.c, entry, false);
  }
  if (gemm.b.batch_pitch == 0 && gemm.a.batch_pitch == shape.rows * gemm.a.row_pitch &&
      gemm.c.batch_pitch == shape.rows * gemm.c.row_pitch) {
    shape = {1, shape.batch * shape.rows, shape.cols, shape.depth};
  }
  if (shape.batch == 1 && shape.cols == 1 &&
      multiply_vector(backend, gemm, gemm.a, gemm.b, gemm.c.transposed(), shape.rows))
    return;
  if (shape.batch == 1 && shape.rows == 1 && multiply_vector(backend, gemm, gemm.b, gemm.a, gemm.c, shape.cols)) return;
  if constexpr (Complex<typename Types::Left> && Narrow<real_of<typename Types::Left>>) {
    multiply_parts(backend, gemm);
  } else {
    BlockedGemm<B, T, SA, SB, SC>(backend, gemm).run();
  }
}

}  // namespace weft::detail
