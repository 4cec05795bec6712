#pragma once

#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <mutex>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "weft/dist/agreement.hpp"

namespace weft::detail {

/// Where the threads of a team wait for each other, and learn that one has failed.
///
/// A thread's memory is touched by others only while it is itself within `meet`. So a thread that unwinds anywhere
/// else, even between the start and the finish of an exchange, may free whatever it has.
class Meeting {
 public:
  enum class Call : std::uint8_t { sum, max, all_gather, all_to_all, exchange };

  struct Offer {
    Call call;
    std::size_t bytes;  ///< the same on all ranks
    const void* data;
  };

  using Offers = std::span<const Offer>;

  explicit Meeting(int size) : offers_(static_cast<std::size_t>(size)) {}

  /// Runs `visit` once all have come, and returns once all have run it. Throws if one of them never will come.
  void meet(int rank, const Offer& offer, FunctionRef<Offers> visit) {
    std::unique_lock lock(mutex_);
    const std::int64_t round = round_;
    if (!failure_) {
      offers_[static_cast<std::size_t>(rank)] = offer;
      arrive();
    }
    changed_.wait(lock, [&] { return round_ != round || failure_ || has_left_ >= 0; });
    if (round_ == round) {
      const std::string cause = join({"rank ", has_left_, " has left without making a collective call that rank ", rank,
                                      " has made, perhaps after an exception"});
      note(std::make_exception_ptr(Error(cause)), cause);
      throw_failure();
    }
    lock.unlock();

    bool has_failed = true;
    try {
      for (const Offer& other : offers_) {
        if (other.call != offer.call || other.bytes != offer.bytes) fail({"the ranks are not making the same call"});
      }
      visit(offers_);
      has_failed = false;
    } catch (...) {
      fail_with(std::current_exception());
    }

    // No failure ends this wait, since the others may still be reading.
    lock.lock();
    if (has_failed) is_spoilt_ = true;
    arrive();
    changed_.wait(lock, [&] { return round_ != round + 1; });
    if (is_spoilt_) throw_failure();
  }

  /// Only the first failure is kept.
  void fail_with(const std::exception_ptr& failure) {
    std::string cause = "an exception was thrown";
    try {
      std::rethrow_exception(failure);
    } catch (const std::exception& error) {
      cause = error.what();
    } catch (...) {
      cause += " that is not a std::exception";
    }
    const std::lock_guard lock(mutex_);
    note(failure, cause);
  }

  /// This rank will make no more calls.
  void leave(int rank) {
    const std::lock_guard lock(mutex_);
    if (has_left_ < 0) has_left_ = rank;
    changed_.notify_all();
  }

  void check() {
    const std::lock_guard lock(mutex_);
    if (failure_) throw_failure();
  }

  std::exception_ptr first_failure() {
    const std::lock_guard lock(mutex_);
    return failure_;
  }

 private:
  void arrive() {
    if (++arrived_ < offers_.size()) return;
    arrived_ = 0;
    ++round_;
    changed_.notify_all();
  }

  void note(const std::exception_ptr& failure, std::string_view cause) {
    if (failure_) return;
    failure_ = failure;
    cause_ = cause;
    changed_.notify_all();
  }

  [[noreturn]] void throw_failure() const { fail<Agreed<Error>>({"a rank has failed: ", cause_}); }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<Offer> offers_;
  std::size_t arrived_ = 0;
  std::int64_t round_ = 0;  ///< two for each call
  int has_left_ = -1;
  bool is_spoilt_ = false;  ///< a visit has failed, so the results of that call are incomplete
  std::exception_ptr failure_;
  std::string cause_;
};

}  // namespace weft::detail
