#pragma once

#include <cstddef>
#include <cstdint>
#include <future>
#include <memory>
#include <utility>

#include "weft/storage/carrier.hpp"
#include "weft/storage/stall_clock.hpp"
#include "weft/storage/streamed/room.hpp"
#include "weft/storage/streamed/tile_order.hpp"

namespace weft::detail::streamed {

/// Takes one tile at a time from a backend's memory to its places in a matrix, in the background. The host never holds
/// the whole tile.
class TileWriter {
  using Queue = CopyQueues::Queue;

 public:
  /// `write(position, entries, count)`, from several threads at once.
  using Write = FunctionRef<std::int64_t, const std::byte*, std::int64_t>;

  /// There are no `queues` on a CPU. Of `staging_bytes`, this takes the share that a `Storage` has for saves.
  TileWriter(std::unique_ptr<CopyQueues> queues, std::int64_t staging_bytes, const TileOrder& order, std::int64_t width,
             Write write)
      : queues_(std::move(queues)),
        carrier_(queues_.get(), Queue::out, staging_bytes),
        computed_(queues_ ? queues_->make_event(false) : nullptr),
        order_(order),
        width_(width),
        write_(write) {
    carrier_.reserve(order.tile_rows * order.tile_cols * width);
  }

  /// After all work that is queued on the backend, and after the tile before.
  void start(std::byte* tile, std::int64_t i, std::int64_t j) {
    finish();
    if (queues_) queues_->record(computed_, Queue::compute);
    writing_ = std::async(std::launch::async,
                          [=, this] { carry(tile, order_.first(i, j), order_.height(i) * order_.width(j)); });
  }

  /// Rethrows.
  void finish() {
    if (!writing_.valid()) return;
    const Stopwatch stopwatch;
    if (queues_) stalls_.start(*queues_);
    writing_.wait();
    if (queues_) stalls_.stop(*queues_);
    host_waited_ += stopwatch.seconds();
    writing_.get();
  }

  double stalled() { return queues_ ? stalls_.seconds(*queues_) : host_waited_; }

 private:
  void carry(std::byte* tile, std::int64_t first, std::int64_t count) {
    if (queues_) {
      queues_->adopt_thread();
      queues_->order(computed_, Queue::out);
    }
    carrier_.carry(tile, count * width_, width_, [&](std::int64_t at, std::int64_t bytes, std::byte* chunk) {
      order_.for_each_run(first + at / width_, bytes / width_,
                          [&](std::int64_t done, std::int64_t position, std::int64_t length) {
                            write_(position, chunk + done * width_, length);
                          });
    });
  }

  std::unique_ptr<CopyQueues> queues_;
  storage::Carrier carrier_;
  CopyQueues::Event computed_;
  TileOrder order_;
  std::int64_t width_;
  Write write_;
  storage::StallClock stalls_;
  double host_waited_ = 0;
  std::future<void> writing_;  ///< last, since its destructor waits for the thread
};

}  // namespace weft::detail::streamed
