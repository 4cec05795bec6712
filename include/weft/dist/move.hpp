#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "weft/backend/arena.hpp"
#include "weft/dist/box.hpp"
#include "weft/dist/channel.hpp"
#include "weft/dist/partition.hpp"

/// Redistribution: each pair of ranks exchanges the entries that one owns and the other wants. Both sides list them in
/// the order of their global indices, so planning needs no communication.
namespace weft::detail {

enum class Wanted : std::uint8_t {
  owned,
  overlap,  ///< from and to are one array
  both,
};

/// For each part of `theirs`, where this rank keeps the indices that it has in common with it.
inline std::vector<Selection> selections(const Axis& mine, const Partition::Share& share, bool my_overlap,
                                         const Axis& theirs, bool their_overlap) {
  std::vector<Selection> by_part(static_cast<std::size_t>(theirs.parts));
  const auto add = [&](IndexRange run, std::int64_t k) {
    const std::int64_t to_local = share.before + k - run.first;
    if (their_overlap && theirs.has_overlap()) {
      for (int part = 0; part < theirs.parts; ++part) {
        const std::int64_t first = std::max(run.first, theirs.bound(part) - theirs.held_before(part));
        const std::int64_t last = std::min(run.last, theirs.bound(part + 1) + theirs.held_after(part));
        by_part[static_cast<std::size_t>(part)].add(first + to_local, last - first);
      }
      return;
    }
    for (std::int64_t first = run.first, last = 0; first < run.last; first = last) {
      last = std::min(run.last, theirs.end_of_run(first));
      by_part[static_cast<std::size_t>(theirs.part_of(first))].add(first + to_local, last - first);
    }
  };
  if (my_overlap && mine.has_overlap()) {
    const std::int64_t first = mine.bound(share.part) - share.before;
    add({first, first + share.held}, -share.before);
  } else if (mine.is_cyclic() && mine.is_cut_like(theirs)) {
    by_part[static_cast<std::size_t>(share.part)].add(0, share.owned);
  } else {
    mine.for_each_run(share.part, mine.extent, add);
  }
  return by_part;
}

template <Backend B>
class Move final : public Partition::Cached {
 public:
  /// With `pitches`, the entries of `from` are part of a larger array, or in another order, and have no overlap.
  WEFT_COLD Move(const B& backend, const Partition& from, const Partition& to, Wanted wanted,
                 std::span<const std::int64_t> pitches = {})
      : backend_(backend), to_(to.grid()), wanted_(wanted) {
    const int me = from.team().rank();
    const std::vector<int> sources = from.grid().places_by_rank(from.team().size());
    // A rank reads the copy that it is part of, if there is one.
    const auto copy_read_by = [&](int rank) {
      const int place = sources[static_cast<std::size_t>(rank)];
      return place >= 0 ? from.grid().copy_at(place) : rank % from.grid().copies;
    };
    const bool with_overlap = wanted != Wanted::owned;
    for (const Transfer& transfer : transfers(from, false, to, with_overlap, pitches)) {
      if (copy_read_by(transfer.peer) != from.grid().copy_at(from.place())) continue;
      if (transfer.peer == me) {
        kept_from_ = transfer.box;
      } else {
        sends_.push_back(transfer);
      }
    }
    for (const Transfer& transfer : transfers(to, with_overlap, from, false, {})) {
      if (copy_read_by(me) != from.grid().copy_at(sources[static_cast<std::size_t>(transfer.peer)])) continue;
      if (transfer.peer == me) {
        kept_to_ = transfer.box;
        keeps_any_ = wanted != Wanted::overlap;
      } else {
        receives_.push_back(transfer);
      }
    }
    const bool is_everywhere = from.grid().copies == from.team().size();
    communicates_ = (with_overlap && to.has_overlap() && !is_everywhere) || from.entries_to_reach(to) > 0;
  }

  /// The plan, from among the last few that `from` has needed.
  static const Move& between(const B& backend, const Partition& from, const Partition& to, Wanted wanted) {
    constexpr std::size_t most_kept = 4;
    auto& cache = from.cache;
    const auto found = std::find_if(cache.begin(), cache.end(), [&](const auto& cached) {
      const auto* const move = dynamic_cast<const Move*>(cached.get());
      return move != nullptr && move->wanted_ == wanted && move->backend_ == backend && move->to_ == to.grid();
    });
    if (found != cache.end()) {
      std::rotate(found, found + 1, cache.end());
    } else {
      if (cache.size() == most_kept) cache.erase(cache.begin());
      cache.push_back(std::make_shared<Move>(backend, from, to, wanted));
    }
    return static_cast<const Move&>(*cache.back());
  }

  const B& backend() const { return backend_; }

  /// `to` is not written once `*stop` is not zero.
  WEFT_NOINLINE void run(Channel<B>& channel, const char* what, Memory from, Memory to, Width width,
                         const std::int32_t* stop = nullptr, Arena arena = {}) const {
    const auto is_direct = [&](const Transfer& transfer, bool is_incoming) {
      return channel.only_describes() ||
             (transfer.box.is_consecutive_in(is_incoming ? to : from) && (!is_incoming || stop == nullptr));
    };
    std::int64_t staged = 0;
    for (const Transfer& send : sends_) staged += is_direct(send, false) ? 0 : send.box.count;
    for (const Transfer& receive : receives_) staged += is_direct(receive, true) ? 0 : receive.box.count;
    const Buffer<std::byte> buffer = arena.take<std::byte>(backend_, staged * width.bytes);
    std::byte* next = buffer.data();
    const auto take = [&](const Box& box) { return std::exchange(next, next + box.count * width.bytes); };

    for (const Transfer& receive : receives_) {
      std::byte* const data = is_direct(receive, true) ? to.from(receive.box.first, width).data : take(receive.box);
      channel.receive(receive.peer, data, receive.box.count * width.bytes);
    }
    for (const Transfer& send : sends_) {
      std::byte* data = from.from(send.box.first, width).data;
      if (!is_direct(send, false))
        copy_box(backend_, from, send.box, {data = take(send.box), 1}, send.box.packed(), width);
      channel.send(send.peer, data, send.box.count * width.bytes);
    }
    if (communicates_) channel.start(what);
    if (keeps_any_ && !channel.only_describes()) copy_box(backend_, from, kept_from_, to, kept_to_, width, stop);
    channel.finish();

    next = buffer.data();
    for (const Transfer& receive : receives_) {
      if (is_direct(receive, true)) continue;
      copy_box(backend_, {take(receive.box), 1}, receive.box.packed(), to, receive.box, width, stop);
    }
  }

 private:
  struct Transfer {
    int peer;
    Box box;
  };

  /// What this rank has in common with each place of the other grid.
  std::vector<Transfer> transfers(const Partition& mine, bool my_overlap, const Partition& theirs, bool their_overlap,
                                  std::span<const std::int64_t> pitches) {
    std::vector<Transfer> found;
    if (mine.owned() == 0) return found;
    const std::size_t first_axis = selections_.size();
    for (std::size_t a = 0; a < mine.axes(); ++a) {
      selections_.push_back(selections(mine.axis(a), mine.share(a), my_overlap, theirs.axis(a), their_overlap));
      for (Selection& selection : selections_.back()) selection.move_to(backend_);
    }
    for (int place = 0; place < theirs.grid().places(); ++place) {
      Box box;
      for (std::size_t a = 0; a < mine.axes(); ++a) {
        const auto part = static_cast<std::size_t>(theirs.grid().part_at(place, a));
        box.add_axis(selections_[first_axis + a][part], pitches.empty() ? mine.share(a).pitch : pitches[a]);
      }
      if (box.count > 0) found.push_back({theirs.grid().rank_at(place), box});
    }
    return found;
  }

  B backend_;
  RankGrid to_;
  Wanted wanted_;
  std::vector<std::vector<Selection>> selections_;  ///< which the boxes refer to
  std::vector<Transfer> sends_, receives_;
  Box kept_from_, kept_to_;
  bool keeps_any_ = false;
  bool communicates_ = false;  ///< on any rank
};

}  // namespace weft::detail
