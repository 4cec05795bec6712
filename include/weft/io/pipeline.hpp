#pragma once

#include <array>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <mutex>
#include <thread>

#include "weft/core/config.hpp"
#include "weft/core/log.hpp"

namespace weft::detail {

/// Takes a stream of blocks through three stages, of which the middle one runs in parallel. Each thread carries one
/// block at a time, so memory is bounded. The result, and the exception if any, is that of a sequential run.
class Pipeline {
 public:
  /// More would only wait for the sequential stages.
  static constexpr std::size_t max_threads = 16;

  /// No more threads than cores, and none whose start would cost more than its share of `entries` lines. The `ranks`
  /// may all be on this machine, so they share its cores.
  static std::size_t threads_for(std::int64_t entries, int ranks = 1) {
    const std::size_t useful = static_cast<std::size_t>(entries) / 16384 + 1;
    const std::size_t cores = std::thread::hardware_concurrency() / static_cast<unsigned>(ranks);
    return cores == 0 ? 1 : useful < cores ? useful : cores;
  }

  WEFT_COLD void run(std::size_t threads) {
    std::array<std::thread, max_threads> helpers;
    for (std::size_t thread = 1; thread < threads && thread < max_threads; ++thread) {
      try {
        helpers[thread] = std::thread([this, thread] { carry_blocks(thread); });
      } catch (const std::exception& error) {
        log_note({"a file is handled by only ", thread, " of ", threads, " threads, which is slower: ", error.what()});
        break;
      }
    }
    carry_blocks(0);
    for (std::thread& helper : helpers) {
      if (helper.joinable()) helper.join();
    }
    if (first_error_) std::rethrow_exception(first_error_);
  }

 protected:
  ~Pipeline() = default;

  /// Gives `thread` the next block, or returns false. One call at a time.
  virtual bool take(std::size_t thread) = 0;
  virtual void process(std::size_t thread) = 0;
  /// One call at a time, in the order of `take`.
  virtual void deliver(std::size_t thread) = 0;

 private:
  WEFT_COLD void carry_blocks(std::size_t thread) {
    while (carry_one_block(thread)) {
    }
  }

  WEFT_COLD bool carry_one_block(std::size_t thread) {
    std::size_t turn = 0;
    std::exception_ptr error;
    try {
      {
        const std::lock_guard<std::mutex> lock(take_mutex_);
        turn = taken_;
        ++taken_;
        if (!take(thread)) {
          --taken_;
          return false;
        }
      }
      process(thread);
    } catch (...) {
      error = std::current_exception();  // an earlier block may yet fail
    }

    std::unique_lock<std::mutex> lock(deliver_mutex_);
    while (delivered_ != turn) turn_changed_.wait(lock);
    if (!first_error_) first_error_ = error;
    try {
      if (!first_error_) deliver(thread);
    } catch (...) {
      first_error_ = std::current_exception();
    }
    ++delivered_;
    turn_changed_.notify_all();
    return !first_error_;
  }

  std::mutex take_mutex_, deliver_mutex_;
  std::condition_variable turn_changed_;
  std::size_t taken_ = 0, delivered_ = 0;
  std::exception_ptr first_error_;
};

}  // namespace weft::detail
