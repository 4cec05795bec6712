#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "weft/backend/algorithms.hpp"
#include "weft/backend/devices.hpp"
#include "weft/dist/link.hpp"
#include "weft/dist/threads/team.hpp"

namespace weft::detail {

/// Each rank queues copies from the device memory of the others on its own backend. The threads meet to tell each other
/// addresses, but none waits for a device. All links of a team live until all its threads have ended.
template <class B>
class ThreadLink final : public Link<B> {
 public:
  ThreadLink(ThreadTeam& team, const B& backend) : team_(team), is_written_(backend), has_read_(backend) {}

  const char* name() const override { return "directly between devices"; }
  bool is_idle() override { return true; }

  /// Each rank adds up a share of the positions, in rank order, and then all fetch the totals.
  void sum(const B& backend, std::span<double> values) override {
    const int me = team_.rank(), ranks = team_.size();
    if (ranks == 1) return;
    ++counters.collectives;
    const auto share = [&](int rank) {
      const std::int64_t first = std::ssize(values) * rank / ranks;
      return values.subspan(first, std::ssize(values) * (rank + 1) / ranks - first);
    };
    const std::span<double> mine = share(me);
    const Buffer<double> terms(backend, std::ssize(mine) * ranks);
    with_each_rank(backend, [&](int peer) {
      post(peer, share(peer).data(), share(peer).size_bytes(), terms.data() + peer * mine.size(), mine.size_bytes());
    });
    Engine<B>::for_each(backend, std::ssize(mine), ranks, AddRows{terms.data(), mine.data(), std::ssize(mine), ranks});
    with_each_rank(backend, [&](int peer) {
      if (peer != me) post(peer, mine.data(), mine.size_bytes(), share(peer).data(), share(peer).size_bytes());
    });
  }

  void all_gather(const B& backend, const void* mine, void* all, std::size_t bytes) override {
    if (team_.size() > 1) ++counters.collectives;
    with_each_rank(backend,
                   [&](int peer) { post(peer, mine, bytes, static_cast<std::byte*>(all) + peer * bytes, bytes); });
  }

  void start(const B& backend, std::span<const Message> messages) override {
    is_written_.give(backend);
    started_.insert(started_.end(), messages.begin(), messages.end());
  }

  void finish(const B& backend) override {
    messages_.clear();
    messages_.swap(started_);
    exchange(backend);
  }

 private:
  using Signal = typename Devices<B>::Signal;

  void post(int peer, const void* outgoing, std::size_t outgoing_bytes, void* incoming, std::size_t incoming_bytes) {
    messages_.push_back({peer, false, const_cast<void*>(outgoing), outgoing_bytes});
    messages_.push_back({peer, true, incoming, incoming_bytes});
  }

  void with_each_rank(const B& backend, FunctionRef<int> post_for) {
    messages_.clear();
    for (int peer = 0; peer < team_.size(); ++peer) post_for(peer);
    is_written_.give(backend);
    exchange(backend);
  }

  void exchange(const B& backend) {
    team_.meet({Meeting::Call::exchange, sizeof *this, this}, [&](Meeting::Offers offers) {
      for (int peer = 0; peer < team_.size(); ++peer) {
        const ThreadLink& other = *(peers_[peer] = static_cast<const ThreadLink*>(offers[peer].data));
        receive_from(peer, other.messages_, team_.rank(), messages_,
                     [&](void* to, const void* from, std::size_t bytes) {
                       other.is_written_.pass_to(backend);
                       if (to != from) Engine<B>::copy(backend, to, from, bytes);
                     });
      }
      has_read_.give(backend);
    });
    // Later work may overwrite what was sent. No peer gives this signal again before the next meeting.
    for (const Message& message : messages_) {
      if (!message.is_incoming && message.bytes > 0) peers_[message.peer]->has_read_.pass_to(backend);
    }
  }

  ThreadTeam& team_;
  Signal is_written_, has_read_;
  std::vector<Message> started_, messages_;
  std::vector<const ThreadLink*> peers_ = std::vector<const ThreadLink*>(static_cast<std::size_t>(team_.size()));
};

}  // namespace weft::detail
