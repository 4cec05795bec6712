#pragma once

#include <array>
#include <cstdint>

#include "weft/backend/copy_queues.hpp"

namespace weft::detail::storage {

/// Sums the times for which a device stood waiting, by a pair of events around each wait, which are read much later.
class StallClock {
 public:
  void start(CopyQueues& queues) {
    if (stopped_ - read_ == capacity) read_oldest(queues);
    Pair& pair = pairs_[stopped_ % capacity];
    if (pair.stop == nullptr) pair = {queues.make_event(true), queues.make_event(true)};
    queues.record(pair.start, CopyQueues::Queue::compute);
  }

  void stop(CopyQueues& queues) {
    queues.record(pairs_[stopped_ % capacity].stop, CopyQueues::Queue::compute);
    ++stopped_;
  }

  /// Waits until the device is past the last of them.
  double seconds(CopyQueues& queues) {
    while (read_ < stopped_) read_oldest(queues);
    return seconds_;
  }

 private:
  static constexpr std::int64_t capacity = 256;

  struct Pair {
    CopyQueues::Event start, stop;
  };

  void read_oldest(CopyQueues& queues) {
    const Pair& pair = pairs_[read_++ % capacity];
    queues.wait_for(pair.stop);
    seconds_ += queues.seconds_between(pair.start, pair.stop);
  }

  std::array<Pair, capacity> pairs_{};
  std::int64_t stopped_ = 0, read_ = 0;
  double seconds_ = 0;
};

}  // namespace weft::detail::storage
