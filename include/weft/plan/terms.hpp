#pragma once

#include <cstdint>
#include <type_traits>

#include "weft/core/offsets.hpp"
#include "weft/core/precision.hpp"
#include "weft/core/sparse_rows.hpp"
#include "weft/core/tuple.hpp"
#include "weft/expr/traversal.hpp"

/// Lowered expressions: pointers, numbers and functors only, so that a whole pass is one kernel argument.
namespace weft::detail {

/// Which ranks hold the entries of an array. Kernels never look at it, and it is null if there is only this process.
class Partition;
struct Lattice;

/// How a term touches memory, summed over its leaves.
struct Usage {
  int regions = 0;   ///< of arrays read
  int products = 0;  ///< with sparse matrices
  int positions = 0;
  bool gathers = false;
  bool reads_scalar = false;

  friend constexpr Usage operator+(Usage a, Usage b) {
    return {a.regions + b.regions, a.products + b.products, a.positions + b.positions, a.gathers || b.gathers,
            a.reads_scalar || b.reads_scalar};
  }
};

template <class T>
struct Constant {
  using type = T;
  static constexpr Usage usage{};
  T value;
};

template <class T>
struct ScalarLoad {
  using type = T;
  static constexpr Usage usage{.reads_scalar = true};
  const T* data;
};

/// The index of entry i in the whole array, of which the loop may cover only runs that are `gap` apart.
struct Position {
  using type = std::int64_t;
  static constexpr Usage usage{.positions = 1};

  std::int64_t first = 0;
  std::int64_t run = 1, gap = 0;
  std::int64_t phase = 0;  ///< what is missing from the first run

  WEFT_FN WEFT_INLINE std::int64_t operator[](std::int64_t i) const {
    return first + i + (gap == 0 ? 0 : (i + phase) / run * gap);
  }
};

/// The same for an array with several axes, of each of which the loop covers `count` indices.
template <int Rank>
struct GridPosition {
  using type = std::int64_t;
  static constexpr Usage usage{.positions = 1};
  struct {
    Position index;
    std::int64_t count, pitch;
  } axes[room_for<Rank>];
  int order;

  WEFT_FN WEFT_INLINE std::int64_t operator[](std::int64_t i) const {
    std::int64_t position = 0;
    for (int a = (Rank == dynamic ? order : Rank) - 1; a > 0; i /= axes[a--].count) {
      position += axes[a].index[i % axes[a].count] * axes[a].pitch;
    }
    return position + axes[0].index[i] * axes[0].pitch;
  }
};

/// One that is known to count row by row, so that another shape needs only other axes.
template <int Rank>
struct RowMajorPosition : GridPosition<Rank> {
  static RowMajorPosition of(const Extents<Rank>& extents) {
    RowMajorPosition position{};
    position.order = extents.order();
    std::int64_t pitch = 1;
    for (int a = position.order - 1; a >= 0; pitch *= extents[a--]) position.axes[a] = {{}, extents[a], pitch};
    return position;
  }
};

/// Entry i of an array stored as `S`.
template <class T, class S>
struct Load {
  using type = T;
  static constexpr Usage usage{.regions = 1};
  const S* data;
  std::int64_t stride;
  const Partition* partition = nullptr;

  WEFT_FN WEFT_INLINE const S& operator[](std::int64_t i) const { return data[i * stride]; }
};

/// Entry i of the transpose of a `rows` x `cols` matrix.
template <class T, class S>
struct TransposedLoad {
  using type = T;
  static constexpr Usage usage{.regions = 1, .gathers = true};
  const S* data;
  std::int64_t rows, cols;
  const Partition* partition = nullptr;

  WEFT_FN WEFT_INLINE const S& operator[](std::int64_t i) const { return data[i % rows * cols + i / rows]; }
};

/// Entry i, counted row by row, of entries that lie `strides` apart along each axis. A stride of 0 repeats them.
/// If `IsReshaped`, the formula has other extents than these, with as many entries.
template <class T, class S, int Rank, bool IsReshaped = false>
struct StridedLoad {
  using type = T;
  static constexpr Usage usage{.regions = 1, .gathers = true};
  const S* data;
  int order;
  std::int64_t extents[room_for<Rank>], strides[room_for<Rank>];
  Offsets<Rank> offsets;  ///< the same, as kernels need it

  // Null on one rank. On several, the members above mean nothing until `align_leaf` has brought the entries.
  const Partition* partition = nullptr;
  const Lattice* lattice = nullptr;

  WEFT_FN WEFT_INLINE const S& operator[](std::int64_t i) const { return data[offsets(i)]; }
};

/// Row i of a sparse matrix with values `S` times a vector stored as `X`.
template <class T, class S, class Index, class X>
struct RowProduct {
  using type = T;
  using value_type = S;
  using index_type = Index;
  static constexpr Usage usage{.regions = 2, .products = 1, .gathers = true};
  SparseRows<S, Index> matrix;
  Load<T, X> x;
  T* chunk_sums;  ///< of chunks, or the heads of runs; null unless a row is long enough to hold a chunk
  SparseSummary summary;
  const T* ready = nullptr;  ///< unless null, the whole product, computed ahead of the pass
};

template <class F, class... Args>
struct Apply {
  using type =
      kernel_t<std::remove_cvref_t<decltype(std::declval<const F&>()(std::declval<typename Args::type>()...))>>;
  static constexpr Usage usage = (Args::usage + ...);
  F op;
  Tuple<Args...> args;
};

template <class T>
inline constexpr bool is_constant = false;
template <class T>
inline constexpr bool is_constant<Constant<T>> = true;

template <class T>
inline constexpr bool is_load = false;
template <class T, class S>
inline constexpr bool is_load<Load<T, S>> = true;

template <class T>
inline constexpr bool is_strided = false;
template <class T, class S, int Rank, bool IsReshaped>
inline constexpr bool is_strided<StridedLoad<T, S, Rank, IsReshaped>> = true;

template <class Term>
concept ProductTerm = !Branch<Term> && (Term::usage.products == 1);

/// Reads the `Scalar`s of a term and computes all that does not depend on the entry, so that loops do not repeat it.
/// `Side::call` runs a functor on the host or on the device, and `Side::cell` finds a scalar there.
template <class Side>
struct Hoist {
  WEFT_CALLS_EITHER_SIDE
  template <class Term>
  WEFT_FN WEFT_INLINE auto leaf(const Term& term) const {
    if constexpr (Term::usage.reads_scalar) {
      return Constant<typename Term::type>{*Side::cell(term.data)};
    } else {
      return term;
    }
  }

  WEFT_CALLS_EITHER_SIDE
  template <class F, class... Args>
  WEFT_FN WEFT_INLINE auto branch(const F& op, const Args&... args) const {
    if constexpr ((is_constant<Args> && ...)) {
      return Constant<typename Apply<F, Args...>::type>{Side::call(op, args.value...)};
    } else {
      return Apply<F, Args...>{op, {{args}...}};
    }
  }
};

WEFT_CALLS_EITHER_SIDE
template <class Side, class Term>
WEFT_FN WEFT_INLINE auto hoist(const Term& term) {
  const Hoist<Side> visitor;
  return fold(term, visitor);
}

}  // namespace weft::detail
