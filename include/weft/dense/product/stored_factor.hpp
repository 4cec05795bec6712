#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "weft/dense/product/batch_transpose.hpp"
#include "weft/dense/product/factor.hpp"

/// From one side of a product to an array in memory.
namespace weft::detail {

template <class Steps, class S, int Rank>
struct StoredFactor {
  static_assert(Rank <= most_product_axes, "weft: a factor has at most 8 axes; reshape() its batch to fewer");
  using stored = S;
  using Axes = std::array<std::int64_t, static_cast<std::size_t>(Rank)>;

  Steps steps;
  WholeArray array;
  Axes extents{}, strides{};  ///< in memory; the strides hold on one rank
  bool is_transposed = false, is_conjugated = false;

  Axes shape() const {
    Axes seen = extents;
    if constexpr (Rank > 1) {
      if (is_transposed) std::swap(seen[Rank - 2], seen[Rank - 1]);
    }
    return seen;
  }

  DenseFactor labelled(int outer_label) const {
    ProductAxes axes;
    const int depth_axis = Rank == 1 || (outer_label == row_label) != is_transposed ? Rank - 1 : Rank - 2;
    for (int a = 0; a < Rank; ++a) {
      axes.add(a < Rank - 2 ? a : a == depth_axis ? int{depth_label} : outer_label, extents.data()[a]);
    }
    DenseFactor factor{array, axes, outer_label, axes.matrices(array.memory, strides.data(), outer_label)};
    factor.whole.is_conjugated = is_conjugated;
    return factor;
  }
};

/// The type in which a factor is kept: its own if it is in memory or rounded already, or else that of its formula.
template <class Term>
struct KeptAs {
  using type = typename Term::type;
};
template <class Term>
  requires(Term::usage.regions == 1 && !Branch<Term>)
struct KeptAs<Term> {
  using type = std::remove_cvref_t<decltype(*Term::data)>;
};
template <class S, class T, class Arg>
struct KeptAs<Apply<Convert<S, T>, Arg>> {
  using type = S;
};

/// Whether three strides describe the entries of a term.
template <class Term>
inline constexpr bool has_matrix_strides = false;
template <class T, class S, int Rank>
inline constexpr bool has_matrix_strides<StridedLoad<T, S, Rank>> = Rank <= 3;

template <class T, class E, class B>
auto lower_factor(const E& e, Evaluation<B>& evaluation) {
  constexpr int rank = rank_of<E>;
  const auto value =
      lower(with_real_type<real_of<std::conditional_t<typing_of<E> == Typing::array, compute_of<E>, T>>>(e),
            Context<B>{evaluation});
  using Term = decltype(value.term);
  using S = typename KeptAs<Term>::type;
  if constexpr (has_matrix_strides<Term> && !may_spread<E>) {
    StoredFactor<decltype(value.steps), S, rank> factor{value.steps, {Memory::at(value.term.data), Width::of<S>(), 1}};
    for (int a = 0; a < rank; ++a) {
      factor.extents.data()[a] = value.extents[a];
      factor.strides.data()[a] = value.term.strides[a];
      factor.array.size += (value.extents[a] - 1) * value.term.strides[a];  // all that it might overlap
    }
    if (value.extents.size() == 0) factor.array.size = 0;
    return factor;
  } else {
    const Partition* home = nullptr;
    if constexpr (may_spread<E> && !is_load<Term>) home = home_of(value, evaluation);
    const auto kept = in_memory<S>(value, home != nullptr ? &home->bare() : nullptr, evaluation);
    StoredFactor<decltype(kept.steps), S, rank> factor{kept.steps, WholeArray::of(kept.term, value.extents.size())};
    std::int64_t stride = kept.term.stride;
    for (int a = rank; a-- > 0; stride *= value.extents[a]) {
      factor.extents.data()[a] = value.extents[a];
      factor.strides.data()[a] = stride;
    }
    return factor;
  }
}

template <class Op>
concept ReadsInPlace = std::is_same_v<Op, Transposition> || std::is_same_v<Op, BatchTransposition> ||
                       std::is_same_v<Op, EntryWise<Conjugate>>;

template <class T, ReadsInPlace Op, class E, class B>
auto lower_factor(const Node<Op, E>& e, Evaluation<B>& evaluation) {
  auto factor = lower_factor<T>(at<0>(e.args), evaluation);
  (std::is_same_v<Op, EntryWise<Conjugate>> ? factor.is_conjugated : factor.is_transposed) ^= true;
  return factor;
}

}  // namespace weft::detail
