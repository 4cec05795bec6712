#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>

#include "weft/dist/halo.hpp"
#include "weft/dist/partition.hpp"
#include "weft/plan/terms.hpp"

/// Where a step runs if its operands have different partitions: where the fewest bytes have to move.
namespace weft::detail {

/// The entries that a leaf gives its loop.
struct Supply {
  const Partition* partition = nullptr;  ///< null if any rank can make them up, or there are none
  std::int64_t width = 0;
  bool is_consecutive = true;

  bool is_usable_in(const Partition& home) const {
    return partition == nullptr || (is_consecutive && partition->is_aligned_with(home));
  }
};

template <class Leaf>
concept Supplies = Leaf::usage.regions + Leaf::usage.positions > 0;

/// At most how many of its leaves do.
template <class Term>
inline constexpr std::size_t most_supplies = Term::usage.regions + Term::usage.positions;

inline Supply supply_in(const Partition* partition, std::int64_t width) {
  return {partition, width, partition == nullptr || partition->is_consecutive()};
}

inline Supply supply_of(const Position&) { return {}; }

template <int Rank>
Supply supply_of(const GridPosition<Rank>&) {
  return {};
}

template <class T, class S>
Supply supply_of(const Load<T, S>& load) {
  return supply_in(load.partition, sizeof(S));
}

template <class T, class S>
Supply supply_of(const TransposedLoad<T, S>& load) {
  if (load.partition == nullptr) return {};
  return {&load.partition->transposed(), sizeof(S), load.partition->is_consecutive()};
}

template <ProductTerm Product>
Supply supply_of(const Product& product) {
  const Halo* const halo = product.summary.halo;
  if (halo == nullptr) return {};
  return {(product.summary.is_adjoint ? halo->frame.domain : halo->frame.range).get(), sizeof(typename Product::type)};
}

inline Position position_along(const Partition& home, std::size_t a) {
  const Axis& axis = home.axis(a);
  const std::int64_t first = axis.index_of(home.share(a).part, 0);
  if (!axis.is_cyclic()) return {first};
  return {first, axis.block, axis.block * (axis.parts - 1), (first + axis.shift) % axis.block};
}

/// Makes entry i the position of this rank's i-th own entry of `home`.
inline void count_within(Position& position, const Partition& home) { position = position_along(home, 0); }

template <int Rank>
void count_within(GridPosition<Rank>& position, const Partition& home) {
  for (std::size_t a = 0; a < home.axes(); ++a) {
    position.axes[a].index = position_along(home, a);
    position.axes[a].count = home.share(a).owned;
  }
}

/// The partition, of those of the result and the operands, in which to compute. The earliest of equals; null if they
/// have none.
WEFT_NOINLINE inline const Partition* cheapest_home(std::span<const Supply> operands, const Supply& result) {
  const Partition* best = nullptr;
  double least = 0;
  const auto consider = [&](const Partition* home) {
    if (home == nullptr || (best != nullptr && least == 0)) return;
    const auto bytes = [](const Partition& from, const Partition& to, std::int64_t width) {
      return from.entries_to_reach(to) * static_cast<double>(width);
    };
    double cost = result.partition != nullptr ? bytes(*home, *result.partition, result.width) : 0;
    for (const Supply& operand : operands) {
      if (operand.partition != nullptr) cost += bytes(*operand.partition, *home, operand.width);
    }
    if (best != nullptr && cost >= least) return;
    best = home;
    least = cost;
  };
  consider(result.partition);
  for (const Supply& operand : operands) consider(operand.partition);
  return best;
}

/// The partition that a new array for these entries should have.
template <class Term>
const Partition* natural_partition(const Term& term) {
  Supply operands[1 + most_supplies<Term>];
  Supply* next = operands;
  for_each_leaf(term, [&]<class Leaf>([[maybe_unused]] const Leaf& leaf) {
    if constexpr (Supplies<Leaf>) *next++ = supply_of(leaf);
  });
  return cheapest_home({operands, next}, {});
}

}  // namespace weft::detail
