#pragma once

#include <cstdint>
#include <type_traits>

#include "weft/backend/arena.hpp"
#include "weft/core/math.hpp"

/// A product of dense matrices in the memory of one process, and what a backend's BLAS must offer for it.
namespace weft::detail {

struct GemmShape {
  std::int64_t batch = 1, rows = 1, cols = 1, depth = 1;
};

/// A batch of matrices with any strides.
template <class S>
struct Matrices {
  S* data = nullptr;
  std::int64_t batch_pitch = 0, row_pitch = 0, col_pitch = 0;
  bool is_conjugated = false;

  static Matrices packed(S* data, std::int64_t rows, std::int64_t cols) { return {data, rows * cols, cols, 1}; }

  WEFT_FN WEFT_INLINE S& operator()(std::int64_t b, std::int64_t i, std::int64_t j) const {
    return data[b * batch_pitch + i * row_pitch + j * col_pitch];
  }
  Matrices from(std::int64_t b, std::int64_t i, std::int64_t j) const {
    return {&(*this)(b, i, j), batch_pitch, row_pitch, col_pitch, is_conjugated};
  }
  Matrices transposed() const { return {data, batch_pitch, col_pitch, row_pitch, is_conjugated}; }

  /// Of bytes, whose pitches already count entries of that type.
  template <class Entry>
  Matrices<Entry> as() const {
    return {reinterpret_cast<Entry*>(data), batch_pitch, row_pitch, col_pitch, is_conjugated};
  }
};

/// A number that the host knows, or else one in the backend's memory.
template <class T>
struct Weight {
  T value;
  const T* cell = nullptr;

  /// Only where the backend computes.
  WEFT_FN T get() const { return cell != nullptr ? *cell : value; }
  bool is(int number) const { return cell == nullptr && value == convert<T>(number); }
};

/// c = alpha a bᵀ + beta c, computed in `T`. So both factors have the depth as their columns. A beta of zero ignores c.
/// Both weights have cells, or neither has.
template <class T, class SA, class SB, class SC>
struct Gemm {
  GemmShape shape;
  Matrices<const SA> a;
  Matrices<const SB> b;
  Matrices<SC> c;
  Weight<T> alpha, beta;
  bool allows_tf32 = false;
  Arena arena{};  ///< limited only if the parts of complex factors are not narrow
};

/// A factor as BLAS takes it: in lines of consecutive entries, which run either along the depth or across it.
template <class S>
struct BlasFactor {
  const S* data;
  std::int64_t batch_pitch, pitch;
  bool by_depth, is_conjugated;
};

/// Only a that is not `by_depth`, and b that is, may be conjugated. The rows of c are consecutive.
template <class T, class SA, class SB, class SC>
struct BlasCall {
  GemmShape shape;
  BlasFactor<SA> a;
  BlasFactor<SB> b;
  Matrices<SC> c;
  Weight<T> alpha, beta;
  bool allows_tf32;
  Arena arena{};
};

/// What a BLAS needs of a product, or needs in order to be fast.
struct BlasRules {
  GemmShape most;         ///< in one call
  GemmShape most_staged;  ///< if anything has to be copied
  std::int64_t most_pitch;
  std::int64_t granule = 1;    ///< of extents and pitches
  std::int64_t alignment = 1;  ///< in bytes
  bool only_by_depth = false;
  bool takes_vector = false;  ///< the one column of the product needs no padding
};

/// That `multiply_vector` keeps, besides one for each row.
inline constexpr std::int64_t most_partial_sums = 1 << 18;

/// Integers are multiplied exactly as floating-point numbers: bytes in `float`, and others in 16-bit limbs in `double`.
template <class T, class SA, class SB>
using exact_float = complex_if<std::conditional_t<sizeof(real_of<SA>) + sizeof(real_of<SB>) == 2, float, double>, T>;

/// A specialisation has these members:
///
///   Types<T, SA, SB>             `Left` and `Right`, in which it takes those factors, and `Sum`, in which it adds
///   writes<Left, SC>             whether it can store the result as `SC`
///   rules<Left>(shape, tf32)     its `BlasRules`
///   multiply(b, call)            a `BlasCall`
///   workspace_bytes              that such a call can make use of
///   has_vector_kernel<T, SM, SX>, multiply_vector(b, matrix, x, rows, depth, arena, sums)
///                                for the matrix-vector products that the library does not do well
///   fill(b, batch, rows, cols, out, f, reads_down)
///                                out(b, i, j) = f(b, i, j), where `out` is best consecutive in j; if it `reads_down`,
///                                f reads memory that is consecutive in i
template <class B>
struct Blas {
  static_assert(never<B>,
                "weft: a product of dense arrays needs BLAS; include <weft/lapack.hpp> and link weft::lapack");
};

}  // namespace weft::detail
