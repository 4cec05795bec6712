#pragma once

#include <cstdint>

#include "weft/backend/pool.hpp"

namespace weft::detail {

/// Copies that run beside a device's computation: its own queue of work, one for each direction, and events to order
/// them. Only the thread that made it may name `Queue::compute`.
class CopyQueues {
 public:
  enum class Queue : std::uint8_t { in, out, compute };
  struct Marker;
  using Event = Marker*;

  CopyQueues() = default;
  CopyQueues(const CopyQueues&) = delete;
  CopyQueues& operator=(const CopyQueues&) = delete;
  virtual ~CopyQueues() = default;

  /// The first call of any other thread.
  virtual void adopt_thread() noexcept = 0;
  /// For a thread that waits by other means to call now and then, since a collective on the device may have failed.
  virtual void look_for_failures() = 0;

  virtual void copy(Queue queue, void* to, const void* from, std::int64_t bytes) = 0;
  /// Locks the pages of a block of `host::acquire_mapped`, unless the system refuses, and changes how it is freed.
  virtual void pin(Block& block) noexcept = 0;

  /// It lives as long as the queues, and counts as passed until it is recorded.
  virtual Event make_event(bool is_timed) = 0;
  virtual void record(Event event, Queue queue) = 0;
  /// Later work on the queue waits for the event, as it was last recorded.
  virtual void order(Event event, Queue queue) = 0;
  virtual bool has_passed(Event event) = 0;
  virtual void wait_for(Event event) = 0;
  virtual double seconds_between(Event first, Event second) = 0;
};

struct DeviceMemory {
  std::int64_t free, total;
};

/// The `CopyQueues` of a device backend. It is made from the backend, and also has the static members `pool(b)`
/// and `memory(b)`.
template <class B>
class DeviceQueues;

}  // namespace weft::detail
