#pragma once

#include <cstdint>
#include <numeric>
#include <vector>

#include "weft/backend/lists.hpp"
#include "weft/dense/own_entries.hpp"

namespace weft::detail {

/// The same owners, without an overlap.
template <class B, class D>
Space<1, B, D> bare_space(const Space<1, B, D>& space) {
  if constexpr (Spread<D>) {
    if (const Partition* const partition = partition_of(space)) {
      return {space.extents(), space.backend(), distribution_with<D>(partition->bare())};
    }
  }
  return space;
}

/// A vector's chosen entries, numbered from 0 in their order.
template <class B, class D>
struct Numbering {
  Vector<std::int64_t, B, D> before;  ///< for each entry, how many chosen ones precede it
  std::vector<std::int64_t> counts;   ///< of each part
  std::vector<int> ranks{0};          ///< of the parts

  /// The parts of `is_chosen` are consecutive. Collective, and waits for the backend.
  explicit Numbering(const Vector<bool, B, D>& is_chosen) : before(Access{}, is_chosen.space()) {
    const auto& space = is_chosen.space();
    const std::int64_t own = space.owned().size();
    Buffer<std::int64_t> sums;
    std::int64_t first = 0;
    set_up(space, [&] {
      sums = running_sums(space.backend(), own, 1, Shifted<bool>{first_own(is_chosen), 0});
      counts = {downloaded(space.backend(), sums.data() + own)};
    });
    if (const Partition* const partition = partition_of(space)) {
      const std::vector<std::int64_t> by_rank = partition->team().gathered(counts[0]);
      ranks = partition->grid().ranks;
      counts.clear();
      for (const int rank : ranks) counts.push_back(by_rank.data()[rank]);
      first = std::accumulate(counts.begin(), counts.begin() + std::max(partition->place(), 0), first);
    }
    Engine<B>::for_each(space.backend(), own, 1,
                        WriteItem<std::int64_t, Shifted<std::int64_t>>{first_own(before), {sums.data(), first}});
  }

  std::int64_t total() const { return std::accumulate(counts.begin(), counts.end(), std::int64_t{0}); }
};

}  // namespace weft::detail
