#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>

#include "weft/dense/product/division.hpp"

/// SUMMA: factors that are elsewhere arrive in panels of the depth, so that no rank holds much more than its share.
namespace weft::detail {

/// The depth of a panel.
template <class B>
std::int64_t panel_depth(const Workshop<B>& workshop, const ProductOperands& operands, const Division& division) {
  constexpr double least_bytes = 1 << 20;
  double share = 0, arriving = 0;
  const auto add = [&](const WholeArray& array, const Partition& needed) {
    const double bytes = static_cast<double>(array.size * array.width.bytes) / needed.grid().places();
    share += bytes;
    if (!workshop.is_at(array, &needed)) arriving += bytes * needed.grid().copies;
  };
  add(operands.left.array, *division.left);
  add(operands.right.array, *division.right);
  const auto panels = std::lround(arriving / std::max(share, least_bytes));
  // A multiple of 16 keeps the panels aligned for tensor cores.
  return panels < 2 || division.shares ? operands.depth() : 16 * math::ceil_div(operands.depth(), 16 * panels);
}

/// The part of a factor that this rank needs, one panel after another.
template <class B>
class Panels {
 public:
  /// A panel is all that this rank needs, or else the depth is whole in `needed`.
  Panels(Workshop<B>& workshop, const DenseFactor& factor, const Partition& needed)
      : workshop_(workshop), factor_(factor), needed_(needed), held_(factor.axes.owned_in(needed)) {
    while (held_.all[depth_axis_].label != depth_label) ++depth_axis_;
  }

  std::int64_t own_depth() const { return held_.all[depth_axis_].extent; }

  Matrices<std::byte> all() { return factor_.matrices(held_, workshop_.brought(factor_.array, &needed_)); }

  /// The first is the deepest, and each is valid until the next.
  WEFT_NOINLINE Matrices<std::byte> between(std::int64_t first, std::int64_t last) {
    const WholeArray& array = factor_.array;
    if (workshop_.is_at(array, &needed_)) {
      Matrices<std::byte> panel = all();
      if (needed_.owned() > 0) panel.data += first * panel.col_pitch * array.width.bytes;
      return panel;
    }
    const Partition source = sliced(*array.partition, first, last), target = sliced(needed_, first, last);
    const Box box = own_panel(first, source);
    const Buffer<std::byte> outgoing(workshop_.backend(), source.owned() * array.width.bytes);
    if (source.owned() > 0 && !workshop_.only_describes()) {
      copy_box(workshop_.backend(), array.memory, box, Memory::at(outgoing.data()), box.packed(), array.width);
    }
    if (first == 0) arrived_ = workshop_.temporary(target.owned(), array.width);
    workshop_.move("moves a panel", Memory::at(outgoing.data()), source, arrived_, target, array.width);
    return factor_.matrices(factor_.axes.owned_in(target), arrived_);
  }

 private:
  Partition sliced(const Partition& whole, std::int64_t first, std::int64_t last) const {
    RankGrid grid = whole.bare().grid();
    grid.axes[depth_axis_] = grid.axes[depth_axis_].sliced(first, last);
    return {whole.placing(), std::move(grid)};
  }

  /// Where this rank keeps its entries of a panel.
  Box own_panel(std::int64_t first, const Partition& panel) const {
    const Partition& whole = *factor_.array.partition;
    Box box;
    for (std::size_t a = 0; a < whole.axes(); ++a) {
      const Partition::Share& share = whole.share(a);
      Selection indices;
      indices.add(share.before + (a == depth_axis_ ? whole.axis(a).owned_below(share.part, first) : 0),
                  panel.share(a).owned);
      box.add_axis(indices, share.pitch);
    }
    return box;
  }

  Workshop<B>& workshop_;
  const DenseFactor& factor_;
  const Partition& needed_;
  ProductAxes held_;
  std::size_t depth_axis_ = 0;
  Memory arrived_{};
};

/// Calls `multiply(product, is_first)` for each panel of this rank's part of the work.
template <class B>
WEFT_NOINLINE void for_each_panel(Workshop<B>& workshop, const ProductOperands& operands, const Division& division,
                                  std::int64_t step, FunctionRef<const LocalProduct&, bool> multiply) {
  const ProductAxes own = operands.result.owned_in(*division.home, division.shares ? 1 : 0);
  Panels<B> left(workshop, operands.left, *division.left), right(workshop, operands.right, *division.right);
  const std::int64_t depth = operands.depth();
  if (step >= depth) return multiply({LocalProduct::shape_of(own, left.own_depth()), left.all(), right.all()}, true);
  for (std::int64_t first = 0; first < depth; first += step) {
    const std::int64_t last = std::min(depth, first + step);
    multiply({LocalProduct::shape_of(own, last - first), left.between(first, last), right.between(first, last)},
             first == 0);
  }
}

}  // namespace weft::detail
