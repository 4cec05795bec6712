#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "weft/dense/product/factor.hpp"

/// Which rank does which part of a dense product: one of its three arrays stays where it is, and the others come to
/// it. All ranks decide alike, from partitions alone.
namespace weft::detail {

struct Division {
  Partition::Pointer left, right;  ///< in which the factors are needed
  /// Of the result as it is computed. If the depth is cut, it has a first axis with an index for each part of that.
  Partition::Pointer home;
  Partition::Pointer shares;  ///< if so, where those parts go in order to be summed
  double bytes = 0;           ///< that move between ranks
};

/// A factor without a partition is whole on every rank. This says so for as long as the result lives.
WEFT_COLD inline Partition::Pointer place(DenseFactor& factor, const Partition& on_same_ranks) {
  if (factor.array.partition != nullptr) return nullptr;
  const LabelledGrid everywhere(grid_everywhere({}, on_same_ranks.team().size()), {});
  Partition::Pointer partition = everywhere.carried_to(factor.axes.list()).on(on_same_ranks.placing()->team);
  factor.array.partition = partition.get();
  return partition;
}

/// `width` is that of the result's entries, and `sum_width` that of a partial sum.
WEFT_COLD inline Division divided_like(const LabelledGrid& staying, const ProductOperands& operands,
                                       const Partition& result, std::int64_t width, std::int64_t sum_width) {
  const auto& team = result.placing()->team;
  const auto bytes = [](const Partition* from, const Partition& to, std::int64_t each) {
    return from == nullptr ? 0 : from->entries_to_reach(to) * static_cast<double>(each);
  };
  std::vector<LabelledAxis> axes{{depth_label, operands.depth()}};
  axes.insert(axes.end(), operands.result.list().begin(), operands.result.list().end());
  LabelledGrid work = staying.carried_to(axes);

  Division division;
  const auto bring = [&](const DenseFactor& factor, Partition::Pointer& needed) {
    needed = work.carried_to(factor.axes.list()).on(team);
    division.bytes += bytes(factor.array.partition, *needed, factor.array.width.bytes);
  };
  bring(operands.left, division.left);
  bring(operands.right, division.right);

  const int parts = work.grid.axes[0].parts;
  if (parts == 1) {
    division.home = work.carried_to(operands.result.list()).on(team);
    division.bytes += bytes(division.home.get(), result, width);
  } else {
    work.grid.axes[0] = Axis::even(axes[0].extent = parts, parts);
    division.home = work.on(team);
    division.shares = LabelledGrid(result, operands.result.list()).carried_to(axes).on(team);
    division.bytes += bytes(division.home.get(), *division.shares, sum_width);
  }
  return division;
}

/// The one that moves the fewest bytes. Of equals, the result stays.
WEFT_COLD inline Division cheapest_division(const ProductOperands& operands, const Partition& result,
                                            std::int64_t width, std::int64_t sum_width) {
  Division best = divided_like({result, operands.result.list()}, operands, result, width, sum_width);
  for (const DenseFactor* const factor : {&operands.left, &operands.right}) {
    if (best.bytes == 0 || factor->array.partition == nullptr) continue;
    Division other = divided_like({*factor->array.partition, factor->axes.list()}, operands, result, width, sum_width);
    if (other.bytes < best.bytes) best = std::move(other);
  }
  return best;
}

/// For a result that has no map yet: that of the factor for which it moves the fewest bytes. Null if neither has one.
WEFT_COLD inline Partition::Pointer natural_result(const ProductOperands& operands, std::int64_t width) {
  Partition::Pointer best;
  double least = 0;
  for (const DenseFactor* const factor : {&operands.right, &operands.left}) {
    if (factor->array.partition == nullptr) continue;
    LabelledGrid grid(*factor->array.partition, factor->axes.list());
    const int lacking = factor == &operands.left ? col_label : row_label;
    grid.replace(depth_label, {lacking, operands.result.extent(lacking)});
    Partition::Pointer result = grid.carried_to(operands.result.list()).on(factor->array.partition->placing()->team);
    const double bytes = cheapest_division(operands, *result, width, width).bytes;
    if (best && std::pair(bytes, result->grid().copies) >= std::pair(least, best->grid().copies)) continue;
    best = std::move(result);
    least = bytes;
  }
  return best;
}

/// Choosing takes many small allocations, so the left factor's partition remembers its last few choices.
class ChosenDivision final : public Partition::Cached {
 public:
  WEFT_COLD ChosenDivision(const ProductOperands& operands, const Partition* target, std::int64_t width,
                           std::int64_t sum_width)
      : operands_(operands),
        widths_{width, sum_width},
        right_(grid_of(operands.right.array.partition)),
        target_(grid_of(target)) {
    if (target == nullptr) {
      result = natural_result(operands, width);
    } else {
      division = cheapest_division(operands, *target, width, sum_width);
    }
  }

  bool serves(const ProductOperands& operands, const Partition* target, std::int64_t width,
              std::int64_t sum_width) const {
    const auto is_like = [](const DenseFactor& a, const DenseFactor& b) {
      return a.array.width.bytes == b.array.width.bytes && std::ranges::equal(a.axes.list(), b.axes.list());
    };
    const auto has = [](const Partition* partition, const std::optional<RankGrid>& grid) {
      return partition != nullptr ? partition->grid() == grid : !grid;
    };
    return widths_ == std::pair(width, sum_width) && is_like(operands.left, operands_.left) &&
           is_like(operands.right, operands_.right) && has(operands.right.array.partition, right_) &&
           has(target, target_);
  }

  Division division;          ///< for a target
  Partition::Pointer result;  ///< without one, the `natural_result`

 private:
  static std::optional<RankGrid> grid_of(const Partition* partition) {
    return partition != nullptr ? std::optional(partition->grid()) : std::nullopt;
  }

  ProductOperands operands_;  ///< for their axes and widths alone
  std::pair<std::int64_t, std::int64_t> widths_;
  std::optional<RankGrid> right_, target_;
};

WEFT_NOINLINE inline std::shared_ptr<const ChosenDivision> division_for(const ProductOperands& operands,
                                                                        const Partition* target, std::int64_t width,
                                                                        std::int64_t sum_width) {
  constexpr std::size_t most_kept = 8;
  std::vector<std::shared_ptr<Partition::Cached>> unkept;
  auto& kept = operands.left.array.partition != nullptr ? operands.left.array.partition->divisions : unkept;
  for (const auto& each : kept) {
    auto known = std::static_pointer_cast<const ChosenDivision>(each);
    if (known->serves(operands, target, width, sum_width)) return known;
  }
  auto chosen = std::make_shared<ChosenDivision>(operands, target, width, sum_width);
  if (kept.size() == most_kept) kept.erase(kept.begin());
  kept.push_back(chosen);
  return chosen;
}

}  // namespace weft::detail
