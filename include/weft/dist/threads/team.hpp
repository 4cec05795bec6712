#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <exception>
#include <memory>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "weft/core/counters.hpp"
#include "weft/dist/threads/meeting.hpp"

namespace weft::detail {

/// Calls `copy(to, from, bytes)` for each of the messages `mine` that comes from `peer`, who has posted `theirs`.
inline void receive_from(int peer, std::span<const Message> theirs, int rank, std::span<const Message> mine,
                         FunctionRef<void*, const void*, std::size_t> copy) {
  const auto next = [](std::span<const Message>& rest, int other, bool is_incoming) -> const Message* {
    while (!rest.empty()) {
      const Message& message = rest.front();
      rest = rest.subspan(1);
      if (message.peer == other && message.is_incoming == is_incoming && message.bytes > 0) return &message;
    }
    return nullptr;
  };
  while (true) {
    const Message *const sent = next(theirs, rank, false), *const wanted = next(mine, peer, true);
    if (sent == nullptr && wanted == nullptr) return;
    if (sent == nullptr || wanted == nullptr || sent->bytes != wanted->bytes) {
      fail({"rank ", peer, " sends ", sent != nullptr ? sent->bytes : 0, " bytes where rank ", rank, " expects ",
            wanted != nullptr ? wanted->bytes : 0});
    }
    copy(wanted->data, sent->data, sent->bytes);
  }
}

/// One thread's part in a team of threads, which read each other's memory. A failure ends the team, not the process.
class ThreadTeam final : public Team {
 public:
  ThreadTeam(int rank, int size, std::shared_ptr<Meeting> meeting) : Team(rank, size), meeting_(std::move(meeting)) {}

  void sum(std::span<double> values) override {
    reduce(Call::sum, values, [](double a, double b) { return a + b; });
  }

  void max(std::span<std::int64_t> values) override {
    reduce(Call::max, values, [](std::int64_t a, std::int64_t b) { return std::max(a, b); });
  }

  void all_gather(const void* mine, void* all, std::size_t bytes) override {
    collective({Call::all_gather, bytes, mine}, [&](Meeting::Offers offers) {
      for (std::size_t peer = 0; peer < offers.size() && bytes > 0; ++peer) {
        std::byte* const to = static_cast<std::byte*>(all) + peer * bytes;
        if (to != offers[peer].data) std::memcpy(to, offers[peer].data, bytes);
      }
    });
  }

  void all_to_all(const std::int64_t* outgoing, std::int64_t* incoming) override {
    collective({Call::all_to_all, 0, outgoing}, [&](Meeting::Offers offers) {
      for (const Meeting::Offer& offer : offers) *incoming++ = static_cast<const std::int64_t*>(offer.data)[rank()];
    });
  }

  /// The ranks copy in `finish`: they have no one else to do it meanwhile.
  void start(std::span<const Message> messages) override {
    started_.insert(started_.end(), messages.begin(), messages.end());
  }

  void finish() override {
    finishing_.clear();
    finishing_.swap(started_);
    meet({Call::exchange, 0, &finishing_}, [&](Meeting::Offers offers) {
      for (int peer = 0; peer < size(); ++peer) {
        receive_from(peer, *static_cast<const std::vector<Message>*>(offers[peer].data), rank(), finishing_,
                     [](void* to, const void* from, std::size_t bytes) { std::memcpy(to, from, bytes); });
      }
    });
  }

  void check_open() const override {}
  void count_call() override {}
  void watch() override { meeting_->check(); }

  /// Throws the exception that is being handled, if there is one. A rank that is alone may then carry on.
  [[noreturn]] void abort(std::string_view cause) override {
    std::exception_ptr failure = std::current_exception();
    if (!failure) failure = std::make_exception_ptr(Error(std::string(cause)));
    if (size() > 1) meeting_->fail_with(failure);
    std::rethrow_exception(failure);
  }

  void meet(const Meeting::Offer& offer, FunctionRef<Meeting::Offers> visit) { meeting_->meet(rank(), offer, visit); }

 private:
  using Call = Meeting::Call;

  void collective(const Meeting::Offer& offer, FunctionRef<Meeting::Offers> visit) {
    if (size() > 1) ++counters.collectives;
    meet(offer, visit);
  }

  /// Each rank combines a share of the positions, in rank order, and writes the results for all.
  template <class T, class Combine>
  void reduce(Call call, std::span<T> values, const Combine& combine) {
    collective({call, values.size_bytes(), values.data()}, [&](Meeting::Offers offers) {
      const auto of = [&](int peer) { return static_cast<T*>(const_cast<void*>(offers[peer].data)); };
      const std::int64_t first = std::ssize(values) * rank() / size(),
                         last = std::ssize(values) * (rank() + 1) / size();
      T* const totals = of(0);
      for (int peer = 1; peer < size(); ++peer) {
        std::transform(totals + first, totals + last, of(peer) + first, totals + first, combine);
      }
      for (int peer = 1; peer < size(); ++peer) std::copy(totals + first, totals + last, of(peer) + first);
    });
  }

  std::shared_ptr<Meeting> meeting_;
  std::vector<Message> started_, finishing_;
};

}  // namespace weft::detail
