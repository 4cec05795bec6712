#pragma once

#include <condition_variable>
#include <cstdint>
#include <exception>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

#include "weft/backend/copy_queues.hpp"
#include "weft/core/function_ref.hpp"

namespace weft::detail::storage {

/// Threads that share the copying of one transfer. They start when they are first needed, and then sleep between tasks.
class Crew {
 public:
  explicit Crew(CopyQueues* queues) : queues_(queues) {}
  Crew(const Crew&) = delete;
  Crew& operator=(const Crew&) = delete;
  ~Crew() {
    {
      const std::lock_guard lock(mutex_);
      is_closed_ = true;
    }
    has_task_.notify_all();
    for (std::thread& thread : threads_) thread.join();
  }

  /// Calls `task(member)` for up to `members` members at once, of which the caller is 0. Rethrows the first exception.
  void run(int members, FunctionRef<int> task) {
    if (members <= 1) return task(0);
    std::unique_lock lock(mutex_);
    members_ = hire(members);
    busy_ = members_;
    task_ = &task;
    ++round_;
    has_task_.notify_all();
    perform(0, lock);
    is_done_.wait(lock, [&] { return busy_ == 0; });
    if (error_) std::rethrow_exception(std::exchange(error_, nullptr));
  }

 private:
  /// Makes do with fewer if the system has no more threads.
  int hire(int members) {
    for (int member = static_cast<int>(threads_.size()) + 1; member < members; ++member) {
      try {
        threads_.emplace_back([this, member, round = round_] { serve(member, round); });
      } catch (const std::system_error&) {
        return member;
      }
    }
    return members;
  }

  void serve(int member, std::int64_t round) {
    if (queues_ != nullptr) queues_->adopt_thread();
    std::unique_lock lock(mutex_);
    for (;;) {
      has_task_.wait(lock, [&] { return is_closed_ || round_ != round; });
      if (is_closed_) return;
      round = round_;
      if (member < members_) perform(member, lock);
    }
  }

  void perform(int member, std::unique_lock<std::mutex>& lock) {
    std::exception_ptr error;
    lock.unlock();
    try {
      (*task_)(member);
    } catch (...) {
      error = std::current_exception();
    }
    lock.lock();
    if (!error_) error_ = std::move(error);
    if (--busy_ == 0) is_done_.notify_one();
  }

  CopyQueues* queues_;
  std::mutex mutex_;
  std::condition_variable has_task_, is_done_;
  const FunctionRef<int>* task_ = nullptr;
  std::int64_t round_ = 0;
  int members_ = 0, busy_ = 0;
  bool is_closed_ = false;
  std::exception_ptr error_;
  std::vector<std::thread> threads_;
};

}  // namespace weft::detail::storage
