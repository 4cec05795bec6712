#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <span>
#include <vector>

#include "weft/core/extents.hpp"
#include "weft/dist/agreement.hpp"
#include "weft/dist/axis.hpp"
#include "weft/dist/channel.hpp"

/// Lists in host memory on their way between ranks, for set-up code. Everything here is collective.
namespace weft::detail {

/// Brings each item of this rank's lists to a rank of its own. Items arrive by sender, each sender's in their order.
class Route {
 public:
  /// Item k goes to rank `destination(k)`.
  template <class Destination>
  Route(Team& team, std::int64_t count, const Destination& destination)
      : team_(team), outgoing_(static_cast<std::size_t>(team.size())), incoming_(outgoing_) {
    on_all_ranks(&team, [&] {
      destinations_.resize(static_cast<std::size_t>(count));
      for (std::int64_t k = 0; k < count; ++k) ++outgoing_.data()[destinations_.data()[k] = destination(k)];
    });
    team.all_to_all(outgoing_.data(), incoming_.data());
  }

  std::int64_t from(int rank) const { return incoming_.data()[rank]; }
  std::int64_t to(int rank) const { return outgoing_.data()[rank]; }
  std::int64_t arriving() const { return std::accumulate(incoming_.begin(), incoming_.end(), std::int64_t{0}); }

  /// Whether this rank neither sends nor receives anything.
  bool stays_here() const { return to(team_.rank()) == std::ssize(destinations_) && arriving() == to(team_.rank()); }

  /// Unless it `copies` them anyway, the result is empty for items that stay here.
  template <class T>
  WEFT_NOINLINE Buffer<T> deliver(const char* what, const T* items, bool copies = true) const {
    constexpr std::int64_t width = sizeof(T);
    const int me = team_.rank();
    copies = copies || !stays_here();
    Buffer<T> sorted, arrived;
    std::vector<T*> next;
    on_all_ranks(&team_, [&] {
      sorted = Buffer<T>(Serial{}, std::ssize(destinations_) - to(me));
      arrived = Buffer<T>(Serial{}, copies ? arriving() : 0);
      next.reserve(outgoing_.size());
    });
    Channel channel(team_, Serial{});
    T *out = sorted.data(), *in = arrived.data();
    for (int rank = 0; rank < team_.size() && copies; in += from(rank++)) {
      next.push_back(rank == me ? in : out);
      if (rank == me) continue;
      channel.receive(rank, in, from(rank) * width);
      channel.send(rank, out, to(rank) * width);
      out += to(rank);
    }
    if (copies) {
      for (const int rank : destinations_) *next.data()[rank]++ = *items++;
    }
    if (is_several(&team_)) channel.exchange(what);
    return arrived;
  }

 private:
  Team& team_;
  std::vector<int> destinations_;
  std::vector<std::int64_t> outgoing_, incoming_;
};

/// The lists of `ranks`, one after another, on `root` or, if that is negative, on every rank.
template <class T>
WEFT_NOINLINE std::vector<T> concatenated(Team& team, std::span<const int> ranks, const std::vector<T>& mine,
                                          int root) {
  constexpr std::int64_t width = sizeof(T);
  const std::vector<std::int64_t> counts = team.gathered(std::int64_t{std::ssize(mine)});
  const bool is_root = root < 0 || root == team.rank();
  std::vector<T> all;
  on_all_ranks(&team, [&] {
    if (is_root) all.resize(static_cast<std::size_t>(std::accumulate(counts.begin(), counts.end(), std::int64_t{0})));
  });
  Channel channel(team, Serial{});
  for (int rank = 0; rank < team.size(); ++rank) {
    if (rank != team.rank() && (root < 0 || rank == root)) channel.send(rank, mine.data(), std::ssize(mine) * width);
  }
  T* next = all.data();
  for (const int rank : is_root ? ranks : std::span<const int>()) {
    if (rank == team.rank()) {
      std::copy(mine.begin(), mine.end(), next);
    } else {
      channel.receive(rank, next, counts.data()[rank] * width);
    }
    next += counts.data()[rank];
  }
  if (is_several(&team)) channel.exchange("gather");
  return all;
}

/// The k-th of `parts` even shares of `count` items.
inline IndexRange even_share(std::int64_t count, int k, int parts) {
  const Axis axis = Axis::even(count, parts);
  return {axis.bound(k), axis.bound(k + 1)};
}

inline void check_root(int root, int ranks) {
  if (root < 0 || root >= ranks) fail({"there is no rank ", root, " among ", ranks});
}

}  // namespace weft::detail
