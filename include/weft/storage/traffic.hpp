#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <exception>
#include <memory>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>

#include "weft/storage/stall_clock.hpp"
#include "weft/storage/transfer.hpp"

namespace weft::detail::storage {

/// Runs transfers in the background, in one lane for each direction. A lane's thread *issues* them in order: it does
/// the host's part, and queues the device's. On a CPU, which has no `queues`, an issued transfer has ended.
class Traffic {
 public:
  Traffic(std::unique_ptr<CopyQueues> queues, std::int64_t staging_bytes)
      : queues_(std::move(queues)),
        in_(queues_.get(), Queue::in, staging_bytes),
        out_(queues_.get(), Queue::out, staging_bytes) {}
  Traffic(const Traffic&) = delete;
  Traffic& operator=(const Traffic&) = delete;
  ~Traffic() { close(); }

  WEFT_NOINLINE Ticket start(Queue direction, Transfer transfer) {
    Lane& lane = lane_of(direction);
    // Whoever awaits an empty transfer may count on the earlier ones too.
    if (transfer.bytes == 0) return {direction, lane.asked};
    const std::int64_t number = lane.asked + 1;
    wait_until_ended(lane, number - capacity);
    Job& job = lane.job(number);
    if (queues_) {
      if (job.ready == nullptr) job.ready = queues_->make_event(false);
      if (job.done == nullptr) job.done = queues_->make_event(false);
      queues_->record(job.ready, Queue::compute);
    }
    const bool is_direct = transfer.is_direct();
    if (!is_direct) lane.carrier.reserve(transfer.bytes);
    job.after = last_overlap(opposite(lane), transfer);

    std::unique_lock lock(mutex_);
    const bool needs_no_thread = is_direct && lane.issued == lane.asked && opposite(lane).issued >= job.after;
    if (!needs_no_thread && !lane.thread.joinable()) start_thread(lane);
    if (transfer.record != nullptr) transfer.record->last[static_cast<int>(direction)] = number;
    job.transfer = std::move(transfer);
    if (needs_no_thread) issue(lane, lock);
    lane.asked = number;
    if (!needs_no_thread) changed_.notify_all();
    return {direction, number};
  }

  /// Also rethrows the error of an earlier transfer in that direction, and then leaves none under way.
  WEFT_NOINLINE void await(Ticket ticket) {
    Lane& lane = lane_of(ticket.direction);
    if (ticket.number > lane.asked) fail({"the ticket belongs to another storage"});
    hold_backend(lane, ticket.number);
    std::unique_lock lock(mutex_);
    if (!lane.error || ticket.number < lane.failed) return;
    const std::exception_ptr error = lane.error;
    lock.unlock();
    settle({in_.asked, out_.asked});
    std::rethrow_exception(error);
  }

  /// A lane skips all transfers after one that failed, until this has reported it.
  WEFT_NOINLINE void finish() {
    for (Lane* const lane : {&in_, &out_}) hold_backend(*lane, lane->asked);
    for (Lane* const lane : {&in_, &out_}) wait_until_ended(*lane, lane->asked);
    const std::lock_guard lock(mutex_);
    const std::exception_ptr of_save = std::exchange(out_.error, nullptr), of_load = std::exchange(in_.error, nullptr);
    if (of_save || of_load) std::rethrow_exception(of_save ? of_save : of_load);
  }

  /// Returns once the transfers up to these numbers have ended, well or not.
  WEFT_NOINLINE void settle(const std::array<std::int64_t, 2>& numbers) noexcept {
    for (Lane* const lane : {&in_, &out_}) {
      try {
        wait_until_ended(*lane, numbers[static_cast<int>(lane->direction)]);
      } catch (...) {
        // A device that has failed copies no more, but the lane's thread may.
        std::unique_lock lock(mutex_);
        changed_.wait(lock, [&] { return lane->issued == lane->asked; });
      }
    }
  }

  WEFT_NOINLINE void close() noexcept {
    settle({in_.asked, out_.asked});
    {
      const std::lock_guard lock(mutex_);
      is_closed_ = true;
    }
    changed_.notify_all();
    for (Lane* const lane : {&in_, &out_}) {
      if (lane->thread.joinable()) lane->thread.join();
      lane->carrier.release();
    }
  }

  double stalled() { return queues_ ? stalls_.seconds(*queues_) : host_waited_; }

 private:
  /// The host waits rather than run further ahead than this many transfers.
  static constexpr std::int64_t capacity = 256;

  struct Job {
    Transfer transfer;
    std::int64_t after = 0;                 ///< a transfer of the opposite lane
    Event ready = nullptr, done = nullptr;  ///< the work that was queued before it, and itself
  };

  struct Lane {
    Lane(CopyQueues* queues, Queue way, std::int64_t staging_bytes)
        : direction(way), carrier(queues, way, staging_bytes) {}

    Job& job(std::int64_t number) { return jobs[number % capacity]; }

    const Queue direction;
    Carrier carrier;
    std::array<Job, capacity> jobs{};
    std::int64_t asked = 0, issued = 0, failed = 0;  ///< under the mutex, like `error`
    std::int64_t awaited = 0, ended = 0;             ///< as far as the caller knows
    std::exception_ptr error;
    std::thread thread;
  };

  Lane& lane_of(Queue direction) { return direction == Queue::in ? in_ : out_; }
  Lane& opposite(const Lane& lane) { return &lane == &in_ ? out_ : in_; }

  static std::int64_t last_overlap(Lane& lane, const Transfer& transfer) {
    if (transfer.record == nullptr) return 0;
    for (std::int64_t number = transfer.record->last[static_cast<int>(lane.direction)]; number > lane.ended; --number) {
      if (lane.job(number).transfer.overlaps(transfer)) return number;
    }
    return 0;
  }

  bool is_issued(const Lane& lane, std::int64_t number) {
    const std::lock_guard lock(mutex_);
    return lane.issued >= number;
  }

  void wait_until_issued(const Lane& lane, std::int64_t number) {
    using Clock = std::chrono::steady_clock;
    std::unique_lock lock(mutex_);
    if (lane.issued >= number) return;
    const Clock::time_point start = Clock::now();
    while (!changed_.wait_for(lock, std::chrono::milliseconds(10), [&] { return lane.issued >= number; })) {
      if (queues_) queues_->look_for_failures();
    }
    host_waited_ += std::chrono::duration<double>(Clock::now() - start).count();
  }

  void wait_until_ended(Lane& lane, std::int64_t number) {
    if (number <= lane.ended) return;
    wait_until_issued(lane, number);
    if (queues_) queues_->wait_for(lane.job(number).done);
    lane.ended = number;
  }

  /// Later work on the backend comes after the transfer.
  void hold_backend(Lane& lane, std::int64_t number) {
    if (!queues_) return wait_until_ended(lane, number);
    if (number <= std::max(lane.awaited, lane.ended)) return;
    if (!is_issued(lane, number) || !queues_->has_passed(lane.job(number).done)) {
      stalls_.start(*queues_);
      wait_until_issued(lane, number);
      queues_->order(lane.job(number).done, Queue::compute);
      stalls_.stop(*queues_);
    }
    lane.awaited = number;
  }

  WEFT_COLD void start_thread(Lane& lane) {
    try {
      lane.thread = std::thread([this, &lane] { serve(lane); });
    } catch (const std::system_error& error) {
      fail({"cannot start a thread for transfers: ", error.what()});
    }
  }

  void serve(Lane& lane) {
    if (queues_) queues_->adopt_thread();
    std::unique_lock lock(mutex_);
    for (;;) {
      changed_.wait(lock, [&] {
        return is_closed_ || (lane.issued < lane.asked && opposite(lane).issued >= lane.job(lane.issued + 1).after);
      });
      if (is_closed_) return;
      issue(lane, lock);
      changed_.notify_all();
    }
  }

  /// The next transfer of the lane.
  void issue(Lane& lane, std::unique_lock<std::mutex>& lock) {
    Job& job = lane.job(lane.issued + 1);
    Stored* const record = job.transfer.record;
    std::exception_ptr error = lane.error || record == nullptr ? lane.error : record->damage;
    lock.unlock();
    const auto attempt = [&](FunctionRef<> step) {
      try {
        step();
      } catch (...) {
        if (!error) error = std::current_exception();
      }
    };
    if (!error) attempt([&] { carry_out(lane, job); });
    if (queues_) attempt([&] { queues_->record(job.done, lane.direction); });
    job.transfer.source.reset();
    lock.lock();
    ++lane.issued;
    if (!error) return;
    if (record != nullptr && lane.direction == Queue::out) record->damage = error;
    if (!lane.error) lane.failed = lane.issued;
    lane.error = std::exchange(error, nullptr);
  }

  void carry_out(Lane& lane, const Job& job) {
    const Transfer& transfer = job.transfer;
    const bool is_load = lane.direction == Queue::in;
    if (queues_) {
      if (is_load) pin_if_reread(transfer);
      queues_->order(job.ready, lane.direction);
      if (transfer.is_direct()) {
        // A staged transfer needs no such order: those before it were staged too, and left the record when issued.
        if (job.after > 0) queues_->order(opposite(lane).job(job.after).done, lane.direction);
        std::byte* const stored = transfer.record->data() + transfer.offset;
        return queues_->copy(lane.direction, is_load ? transfer.memory : stored, is_load ? stored : transfer.memory,
                             transfer.bytes);
      }
    }
    lane.carrier.carry(transfer.memory, transfer.bytes, transfer.source ? transfer.source->width : 1,
                       [&](std::int64_t at, std::int64_t bytes, std::byte* chunk) {
                         is_load ? transfer.read(at, bytes, chunk) : transfer.write(at, bytes, chunk);
                       });
  }

  /// Pinning and unpinning hold up the driver for as long as two copies take, so they pay only from the third load on.
  void pin_if_reread(const Transfer& transfer) {
    Stored* const record = transfer.record;
    if (record == nullptr || record->tier != Tier::host || record->is_direct) return;
    const std::int64_t before = std::exchange(record->staged_in, record->staged_in + transfer.bytes);
    if (before > 2 * record->bytes || record->staged_in <= 2 * record->bytes) return;
    queues_->pin(record->block);
    record->is_direct = host::is_pinned(record->block);
  }

  std::unique_ptr<CopyQueues> queues_;
  std::mutex mutex_;
  std::condition_variable changed_;
  Lane in_, out_;
  StallClock stalls_;
  double host_waited_ = 0;
  bool is_closed_ = false;
};

}  // namespace weft::detail::storage
