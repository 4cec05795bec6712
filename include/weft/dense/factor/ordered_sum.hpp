#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "weft/backend/algorithms.hpp"
#include "weft/dist/agreement.hpp"
#include "weft/dist/channel.hpp"

namespace weft::detail::factor {

/// Sums the numbers of all ranks in place and in rank order, which no all-reduce promises. Each rank adds up one slice
/// and sends it to all, so memory and traffic do not grow with the number of ranks.
template <Backend B>
void sum_in_rank_order(Team& team, const B& backend, double* numbers, std::int64_t count) {
  constexpr std::int64_t width = sizeof(double);
  const int me = team.rank();
  const std::int64_t pitch = math::ceil_div(count, team.size());
  const auto first = [&](int rank) { return std::min(count, rank * pitch); };
  const auto length = [&](int rank) { return first(rank + 1) - first(rank); };
  abort_on_exception(team, [&] {
    const Buffer<double> shares(backend, pitch * team.size());
    Channel channel(team, backend);
    for (int peer = 0; peer < team.size(); ++peer) {
      if (peer == me) continue;
      channel.receive(peer, shares.data() + peer * pitch, length(me) * width);
      channel.send(peer, numbers + first(peer), length(peer) * width);
    }
    Engine<B>::copy(backend, shares.data() + me * pitch, numbers + first(me), bytes_for(length(me), width));
    channel.exchange("shares of a sum");
    Engine<B>::for_each(backend, length(me), team.size(),
                        AddRows{shares.data(), numbers + first(me), pitch, team.size()});
    for (int peer = 0; peer < team.size(); ++peer) {
      if (peer == me) continue;
      channel.receive(peer, numbers + first(peer), length(peer) * width);
      channel.send(peer, numbers + first(me), length(me) * width);
    }
    channel.exchange("slices of a sum");
  });
}

}  // namespace weft::detail::factor
