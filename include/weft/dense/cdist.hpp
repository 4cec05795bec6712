#pragma once

#include <cstdint>
#include <type_traits>
#include <utility>

#include "weft/backend/host/distances.hpp"
#include "weft/eval/axis_fold.hpp"

namespace weft {
namespace detail {

struct RowDistances {
  template <class X, class Y>
  struct Result {
    using T = typename Promotion<X, Y>::type;
    static_assert(host::Packable<T> && !Complex<compute_of<X>> && !Complex<compute_of<Y>>,
                  "weft: cdist() needs real operands that compute in float or double; use cast<P>()");
    using type = typename DerivedTraits<T, 2, X, Y>::type;
  };
};

/// Each rank computes the rows of the result for its rows of X, from all of Y.
template <class T>
struct DistanceRoutine {
  WholeArray x, y;
  std::int64_t rows, cols, dimensions;
  Partition::Pointer x_home{}, y_home{}, range{};  ///< null on one rank

  WEFT_COLD void spread(const Partition& of_x, const Partition& of_y) {
    const std::int64_t extents[] = {rows};
    const bool has_whole_rows = of_x.axis(1).parts == 1;
    const Partition::Pointer owners =
        has_whole_rows ? of_x.shared_from_this() : even_partition(of_x.placing()->team, extents);
    const auto with_columns = [&](std::int64_t columns) {
      Regrid regrid(*owners);
      regrid.keep(0);
      regrid.add_whole(columns);
      return regrid.finish();
    };
    x_home = with_columns(dimensions);
    y_home = of_y.collected(-1);
    range = with_columns(cols);
  }

  template <class B>
  void operator()(Workshop<B>& workshop, const WholeArray& result) const {
    const auto* const own_x = reinterpret_cast<const T*>(workshop.brought(x, x_home.get()).data);
    const auto* const all_y = reinterpret_cast<const T*>(workshop.brought(y, y_home.get()).data);
    const std::int64_t own_rows = range ? range->share(0).owned : rows;
    const Region operands[] = {x.region(), y.region()};
    workshop.deliver(result, range_or_everywhere(workshop, range, result).get(), operands, nullptr, [&](void* memory) {
      const std::int64_t entries = (own_rows + cols) * dimensions + own_rows * cols;
      workshop.pass(", distances between rows", own_rows * cols, entries * result.width.bytes, [&] {
        find_distances<DistancesOf<B, T>>(workshop.backend(), own_x, own_rows, all_y, cols, dimensions,
                                          static_cast<T*>(memory));
      });
    });
  }
};

template <class T, class X, class Y, class B>
  requires std::is_same_v<T, compute_of<X>>
auto lower_call(std::type_identity<T>, const Node<RowDistances, X, Y>& node, Evaluation<B>& evaluation) {
  const auto left = lower(at<0>(node.args), Context<B>{evaluation});
  const auto right = lower(at<1>(node.args), Context<B>{evaluation});
  const auto x_extents = with_rank<2>(left.extents), y_extents = with_rank<2>(right.extents);
  if (x_extents[1] != y_extents[1]) fail_shapes("cdist", x_extents, y_extents);
  const Partition *const x_home = home_of(left, evaluation), *const y_home = home_of(right, evaluation);
  const auto x = in_memory<T>(left, x_home, evaluation);
  const auto y = in_memory<T>(right, y_home, evaluation);

  const Extents<2> extents(x_extents[0], y_extents[0]);
  DistanceRoutine<T> routine{WholeArray::of(x.term, x_extents.size()), WholeArray::of(y.term, y_extents.size()),
                             extents[0], extents[1], x_extents[1]};
  if (x_home != nullptr) routine.spread(*x_home, *y_home);
  return lowered(x.steps + y.steps, RoutineStep<T, DistanceRoutine<T>>{routine, extents.size(), routine.range.get()},
                 extents);
}

template <class X, class Y, class B, bool Transposed>
auto lower(const Node<RowDistances, X, Y>& node, Context<B, Transposed> context) {
  return as_operand<Node<RowDistances, X, Y>>(lower_call(std::type_identity<compute_of<X>>{}, node, context.evaluation),
                                              context);
}

}  // namespace detail

/// Lazily, the matrix whose entry (i, j) is the Euclidean distance between row i of X and row j of Y.
template <detail::Expression X, detail::Expression Y>
auto cdist(X&& x, Y&& y) {
  static_assert(detail::may_match(detail::rank_of<X>, 2) && detail::may_match(detail::rank_of<Y>, 2),
                "weft: cdist() needs two matrices, whose rows are the points");
  using T = typename detail::RowDistances::Result<X, Y>::T;
  return detail::make_node(detail::RowDistances{}, detail::converted<T>(detail::operand(std::forward<X>(x))),
                           detail::converted<T>(detail::operand(std::forward<Y>(y))));
}

}  // namespace weft
