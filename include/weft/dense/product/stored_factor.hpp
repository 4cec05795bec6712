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
  using stored = S;

  Steps steps;
  WholeArray array;
  Extents<Rank> extents;                               ///< in memory
  std::array<std::int64_t, room_for<Rank>> strides{};  ///< which hold on one rank
  bool is_transposed = false, is_conjugated = false;

  Extents<Rank> shape() const {
    if (!is_transposed) return extents;
    const int last = extents.order() - 1;
    return extents_from<Rank>(last + 1, [&](int a) { return extents[a < last - 1 ? a : 2 * last - 1 - a]; });
  }

  DenseFactor labelled(int outer_label) const {
    static_assert(Rank <= most_product_axes, "weft: a factor has at most 8 axes; reshape() its batch to fewer");
    ProductAxes axes;
    const int depth_axis = Rank == 1 || (outer_label == row_label) != is_transposed ? Rank - 1 : Rank - 2;
    for (int a = 0; a < Rank; ++a) {
      axes.add(a < Rank - 2 ? a : a == depth_axis ? int{depth_label} : outer_label, extents[a]);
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

/// Whether so many strides describe the entries of a term.
template <class Term, int Most>
inline constexpr bool has_few_strides = false;
template <class T, class S, int Rank, int Most>
inline constexpr bool has_few_strides<StridedLoad<T, S, Rank>, Most> = Rank <= Most;

/// A view with up to `MostStrides` axes is read in place.
template <class T, int MostStrides = 3, class E, class B>
auto lower_factor(const E& e, Evaluation<B>& evaluation) {
  constexpr int rank = rank_of<E>;
  const auto value =
      lower(with_real_type<real_of<std::conditional_t<typing_of<E> == Typing::array, compute_of<E>, T>>>(e),
            Context<B>{evaluation});
  using Term = decltype(value.term);
  using S = typename KeptAs<Term>::type;
  if constexpr (has_few_strides<Term, MostStrides> && !may_spread<E>) {
    StoredFactor<decltype(value.steps), S, rank> factor{
        value.steps, {Memory::at(value.term.data), Width::of<S>(), 1}, value.extents};
    for (int a = 0; a < value.extents.order(); ++a) {
      factor.strides.data()[a] = value.term.strides[a];
      factor.array.size += (value.extents[a] - 1) * value.term.strides[a];  // all that it might overlap
    }
    if (value.extents.size() == 0) factor.array.size = 0;
    return factor;
  } else {
    const Partition* home = nullptr;
    if constexpr (may_spread<E> && !is_load<Term>) home = home_of(value, evaluation);
    const auto kept = in_memory<S>(value, home != nullptr ? &home->bare() : nullptr, evaluation);
    StoredFactor<decltype(kept.steps), S, rank> factor{kept.steps, WholeArray::of(kept.term, value.extents.size()),
                                                       value.extents};
    std::int64_t stride = kept.term.stride;
    for (int a = value.extents.order(); a-- > 0; stride *= value.extents[a]) factor.strides.data()[a] = stride;
    return factor;
  }
}

template <class Op>
concept ReadsInPlace = std::is_same_v<Op, Transposition> || std::is_same_v<Op, BatchTransposition> ||
                       std::is_same_v<Op, EntryWise<Conjugate>>;

template <class T, int MostStrides = 3, ReadsInPlace Op, class E, class B>
auto lower_factor(const Node<Op, E>& e, Evaluation<B>& evaluation) {
  auto factor = lower_factor<T, MostStrides>(at<0>(e.args), evaluation);
  (std::is_same_v<Op, EntryWise<Conjugate>> ? factor.is_conjugated : factor.is_transposed) ^= true;
  return factor;
}

}  // namespace weft::detail
