#pragma once

#include <cstddef>
#include <cstdint>
#include <numeric>
#include <utility>
#include <vector>

#include "weft/backend/lists.hpp"
#include "weft/dist/channel.hpp"
#include "weft/dist/partition.hpp"

/// Lists in a backend's memory on their way between ranks. The host sees only their lengths. All of it is collective.
namespace weft::detail {

/// How many items this rank sends to each rank, and receives from each. Both lists are in the order of the ranks.
class Traffic {
 public:
  Traffic() = default;
  /// The items for rank r are those from `starts[r]` up to `starts[r + 1]`.
  Traffic(Team& team, const std::vector<std::int64_t>& starts)
      : team_(&team), outgoing_(starts.size() - 1), incoming_(outgoing_) {
    for (std::size_t rank = 0; rank < outgoing_.size(); ++rank) outgoing_[rank] = starts[rank + 1] - starts[rank];
    team.all_to_all(outgoing_.data(), incoming_.data());
  }

  std::int64_t leaving() const { return std::accumulate(outgoing_.begin(), outgoing_.end(), std::int64_t{0}); }
  std::int64_t arriving() const { return std::accumulate(incoming_.begin(), incoming_.end(), std::int64_t{0}); }

  /// Where the items from each rank begin among those that arrive, and where the last end.
  std::vector<std::int64_t> arrival_starts() const {
    std::vector<std::int64_t> starts(incoming_.size() + 1);
    std::partial_sum(incoming_.begin(), incoming_.end(), starts.begin() + 1);
    return starts;
  }

  /// For an answer to each item.
  Traffic reversed() const {
    Traffic back = *this;
    std::swap(back.outgoing_, back.incoming_);
    return back;
  }

  /// An item is `width` numbers.
  template <Backend B, class T>
  Buffer<T> carry(const B& backend, const char* what, const T* items, std::int64_t width = 1) const {
    Buffer<T> arrived;
    on_all_ranks(team_, [&] { arrived = Buffer<T>(backend, arriving() * width); });
    exchange(backend, what, reinterpret_cast<const std::byte*>(items), reinterpret_cast<std::byte*>(arrived.data()),
             width * std::int64_t{sizeof(T)});
    return arrived;
  }

 private:
  template <Backend B>
  WEFT_NOINLINE void exchange(const B& backend, const char* what, const std::byte* from, std::byte* to,
                              std::int64_t item_bytes) const {
    abort_on_exception(*team_, [&] {
      Channel channel(*team_, backend);
      for (int rank = 0; rank < team_->size(); ++rank) {
        const std::int64_t out = outgoing_.data()[rank] * item_bytes, in = incoming_.data()[rank] * item_bytes;
        if (rank == team_->rank()) {
          Engine<B>::copy(backend, to, from, static_cast<std::size_t>(out));
        } else {
          channel.receive(rank, to, in);
          channel.send(rank, from, out);
        }
        from += out;
        to += in;
      }
      channel.exchange(what);
    });
  }

  Team* team_ = nullptr;
  std::vector<std::int64_t> outgoing_, incoming_;
};

struct OwnerOf {
  const std::int64_t* indices;
  const std::int64_t* bounds;
  const int* ranks;
  std::int64_t parts;

  WEFT_FN std::int64_t operator()(std::int64_t k) const {
    return ranks[first_not_below(bounds, 1, parts, indices[k] + 1) - 1];
  }
};

/// Brings item k of each list to the rank that owns `indices[k]`. Items arrive by sender, each sender's in their order.
template <Backend B>
class Delivery {
 public:
  /// The first axis of `owners` has consecutive parts, and the others are whole. It is null if there are no indices.
  WEFT_NOINLINE Delivery(const B& backend, Team& team, const Partition* owners, const std::int64_t* indices,
                         std::int64_t count)
      : backend_(backend), team_(&team), count_(count) {
    std::vector<std::int64_t> starts(static_cast<std::size_t>(team.size()) + 1);
    on_all_ranks(&team, [&] {
      if (count == 0) return;
      const std::int64_t parts = owners->axis(0).parts;
      const Reachable bounds(backend, owners->axis(0).bounds.data(), parts);
      const Reachable ranks(backend, owners->grid().ranks.data(), parts);
      const auto to = tabulated<std::int64_t>(backend, count, 4, OwnerOf{indices, bounds.data(), ranks.data(), parts});
      SortedEntries<std::int64_t> sorted(backend, {team.size(), team.size(), count, to.data(), to.data()});
      download(backend, starts.data(), sorted.starts.data(), std::ssize(starts));
      order_ = std::move(sorted.order);
    });
    traffic_ = Traffic(team, starts);
  }

  const Traffic& traffic() const { return traffic_; }
  std::int64_t arriving() const { return traffic_.arriving(); }

  template <class T>
  Buffer<T> deliver(const char* what, const T* items) const {
    Buffer<T> sorted;
    on_all_ranks(team_, [&] { sorted = gathered(backend_, items, order_.data(), count_); });
    return traffic_.carry(backend_, what, sorted.data());
  }

  /// For each item, its place among the answers that `traffic().reversed()` brings.
  Buffer<std::int64_t> places_of_answers() const {
    Buffer<std::int64_t> places(backend_, count_);
    Engine<B>::for_each(backend_, count_, 4, Invert{order_.data(), places.data()});
    return places;
  }

 private:
  B backend_;
  Team* team_;
  std::int64_t count_;
  Buffer<std::int64_t> order_;
  Traffic traffic_;
};

}  // namespace weft::detail
