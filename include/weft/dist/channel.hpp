#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "weft/core/function_ref.hpp"
#include "weft/core/log.hpp"
#include "weft/dist/link.hpp"

namespace weft::detail {

/// All communication of a backend's memory goes through here, to be counted, logged or, for `explain`, only described.
template <Backend B>
class Channel {
 public:
  using Listener = FunctionRef<std::string_view>;

  /// With a listener, nothing travels.
  Channel(Team& team, const B& backend, const Listener* listener = nullptr)
      : team_(team), backend_(backend), listener_(listener) {
    team.posted.clear();
  }

  const B& backend() const { return backend_; }
  bool only_describes() const { return listener_ != nullptr; }

  void send(int peer, const void* data, std::int64_t bytes) {
    post({peer, false, const_cast<void*>(data), size(bytes)});
  }
  void receive(int peer, void* data, std::int64_t bytes) { post({peer, true, data, size(bytes)}); }

  /// Sets off the messages that have been posted. All ranks call this, also those that have none.
  WEFT_NOINLINE void start(const char* what) {
    std::int64_t messages[2]{}, bytes[2]{};
    for (const Message& message : team_.posted) {
      ++messages[message.is_incoming];
      bytes[message.is_incoming] += static_cast<std::int64_t>(message.bytes);
    }
    if (is_heard()) {
      tell(join({what, ", sends ", bytes[0], " bytes in ", messages[0], messages[0] == 1 ? " message" : " messages",
                 " and receives ", bytes[1], " in ", messages[1]}));
    }
    if (!only_describes()) {
      ++counters.exchanges;
      counters.messages += messages[1];
      counters.bytes_received += bytes[1];
      if constexpr (Engine<B>::is_device) {
        link_of(team_, backend_).start(backend_, team_.posted);
      } else {
        team_.start(team_.posted);
      }
      is_under_way_ = true;
    }
    team_.posted.clear();
  }

  /// Later work on the backend sees what has arrived. Does nothing if no exchange is under way.
  void finish() {
    if (!std::exchange(is_under_way_, false)) return;
    if constexpr (Engine<B>::is_device) {
      link_of(team_, backend_).finish(backend_);
    } else {
      team_.finish();
    }
  }

  void exchange(const char* what) {
    start(what);
    finish();
  }

  void sum(std::span<double> values) {
    if (is_heard()) tell(join({"all-reduce of ", values.size_bytes(), " bytes"}));
    if (only_describes()) return;
    if constexpr (Engine<B>::is_device) {
      link_of(team_, backend_).sum(backend_, values);
    } else {
      team_.sum(values);
    }
  }

  void all_gather(const void* mine, void* all, std::size_t bytes) {
    if (is_heard()) tell(join({"all-gather of ", bytes, " bytes from each rank"}));
    if (only_describes()) return;
    if constexpr (Engine<B>::is_device) {
      link_of(team_, backend_).all_gather(backend_, mine, all, bytes);
    } else {
      team_.all_gather(mine, all, bytes);
    }
  }

 private:
  static std::size_t size(std::int64_t bytes) { return static_cast<std::size_t>(bytes); }

  void post(const Message& message) {
    if (message.bytes > 0) team_.posted.push_back(message);
  }

  bool is_heard() const { return only_describes() || logs_exchanges().load(std::memory_order_relaxed); }

  WEFT_COLD void tell(std::string_view what) {
    std::string text(what);
    if constexpr (Engine<B>::is_device) {
      if (team_.link) text += join({", ", link_of(team_, backend_).name()});
    }
    if (only_describes()) return (*listener_)(text);
    log_note({"rank ", team_.rank(), ": ", text});
  }

  Team& team_;
  B backend_;
  const Listener* listener_;
  bool is_under_way_ = false;
};

}  // namespace weft::detail
