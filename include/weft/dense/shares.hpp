#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "weft/backend/algorithms.hpp"
#include "weft/dist/agreement.hpp"
#include "weft/dist/move.hpp"
#include "weft/dist/route.hpp"
#include "weft/dist/space.hpp"

/// Between all values of an array and the share of them that a rank holds.
namespace weft::detail {

/// Gives `to`, and its overlap, the entries of `from`. Collective.
template <Backend B>
void move_entries(const B& backend, const char* what, const Partition& from, Memory source, const Partition& to,
                  Memory target, Width width) {
  abort_on_exception(from.team(), [&] {
    Channel channel(from.team(), backend);
    Move<B>::between(backend, from, to, Wanted::both).run(channel, what, source, target, width);
  });
}

/// This rank's memory of an array, from all its values, row by row, on the host. Does not communicate.
template <class To, int Rank, class B, class D, class From>
Buffer<To> share_of(const Space<Rank, B, D>& space, const From* all) {
  if constexpr (Spread<D>) {
    if (const Partition* const partition = partition_of(space); partition != nullptr && is_several(team_of(space))) {
      const Buffer<From> share(Serial{}, partition->held());
      Channel channel(partition->team(), Serial{});
      Move(Serial{}, *partition->collected(-1), *partition, Wanted::both)
          .run(channel, "", Memory::at(all), Memory::at(share.data()), Width::of<From>());
      return transferred<To>(space.backend(), share.data(), partition->held(), Serial{});
    }
  }
  return transferred<To>(space.backend(), all, space.size(), Serial{});
}

/// All values, on the host of `root` or, if that is negative, of every rank. `allocate(count)` says where they go.
template <int Rank, class B, class D, class S, class Allocate>
void collect(const Space<Rank, B, D>& space, const S* share, [[maybe_unused]] int root, const Allocate& allocate) {
  if constexpr (Spread<D>) {
    if (const Partition* const partition = partition_of(space); partition != nullptr && is_several(team_of(space))) {
      const Partition::Pointer whole = partition->collected(root);
      Buffer<S> copy;
      void* all = nullptr;
      set_up(
          space,
          [&] {
            if constexpr (Engine<B>::is_device)
              copy = transferred<S>(Serial{}, share, partition->held(), space.backend());
            all = allocate(whole->held());
          },
          Fingerprint{"the array or the root of to_host"}.add(root));
      return abort_on_exception(partition->team(), [&] {
        Channel channel(partition->team(), Serial{});
        Move(Serial{}, *partition, *whole, Wanted::owned)
            .run(channel, "gather", Memory::at(Engine<B>::is_device ? copy.data() : share), Memory::at(all),
                 Width::of<S>());
      });
    }
  }
  download(space.backend(), allocate(space.size()), share, space.size());
}

/// Copies each entry of the overlap from its owner.
template <int Rank, class B, class D>
void sync_overlap([[maybe_unused]] const Space<Rank, B, D>& space, [[maybe_unused]] Memory memory,
                  [[maybe_unused]] Width width) {
  if constexpr (Spread<D>) {
    const Partition* const partition = partition_of(space);
    if (partition == nullptr || !partition->has_overlap()) return;
    partition->team().check_open();
    abort_on_exception(partition->team(), [&] {
      Channel channel(partition->team(), space.backend());
      Move<B>::between(space.backend(), *partition, *partition, Wanted::overlap)
          .run(channel, "overlap", memory, memory, width);
    });
  }
}

template <class S>
struct ClearEntry {
  S* data;
  WEFT_FN void operator()(std::int64_t i) const { data[i] = S{}; }
};

/// Formulas write no overlap, so an array that has one begins as zeros.
template <class S, int Rank, class B, class D>
Buffer<S> memory_for(const Space<Rank, B, D>& space) {
  Buffer<S> memory(space.backend(), space.local_size());
  if constexpr (Spread<D>) {
    if (const Partition* const partition = partition_of(space); partition != nullptr && partition->has_overlap()) {
      Engine<B>::for_each(space.backend(), partition->held(), 1, ClearEntry<S>{memory.data()});
    }
  }
  return memory;
}

/// Some entries of an array: their space, and where they lie in this rank's memory of it, counted in its entries.
template <class Space>
struct Part {
  Space space;
  std::int64_t first, stride;
};

/// The indices from `first` up to `last` of the first axis.
template <int Rank, class B, class D>
Part<Space<Rank, B, D>> slice_of(const Space<Rank, B, D>& space, std::int64_t first, std::int64_t last) {
  const int order = space.extents().order();
  const auto extents = extents_from<Rank>(order, [&](int a) { return a == 0 ? last - first : space.extents()[a]; });
  std::int64_t pitch = 1;
  for (int a = 1; a < order; ++a) pitch *= extents[a];
  if constexpr (Spread<D>) {
    if (const Partition* const whole = partition_of(space)) {
      const Partition::Share& share = whole->share(0);
      return {{extents, space.backend(), distribution_with<D>(*whole->sliced(first, last))},
              (share.before + whole->axis(0).owned_below(share.part, first)) * share.pitch,
              1};
    }
  }
  return {space.with(extents), first * pitch, 1};
}

/// The row or the column of a matrix whose index on the axis `fixed` is i.
template <class B, class D>
Part<Space<1, B, D>> line_of(const Space<2, B, D>& space, int fixed, std::int64_t i) {
  const Extents<1> extents(space.extents()[1 - fixed]);
  const std::int64_t width = std::max<std::int64_t>(1, space.local_extents()[1]);
  D distribution = space.distribution();
  if constexpr (Spread<D>) {
    distribution = distribution_with<D>(*partition_of(space)->fixed_at(static_cast<std::size_t>(fixed), i));
  }
  const std::int64_t local = space.local_index(i, fixed).value_or(0);
  return {{extents, space.backend(), distribution}, fixed == 0 ? local * width : local, fixed == 0 ? 1 : width};
}

}  // namespace weft::detail
