#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <mutex>
#include <vector>

namespace weft::detail {

/// The plans of an outside library that were used last. A `Plan` is made from its `Key`, and is not dropped while it
/// `is_pinned()`. One that is dropped lives on for the threads that still run it.
template <class Key, class Plan>
class PlanCache {
 public:
  static constexpr std::size_t most_kept = 32;

  /// Never destroyed, since the library may have shut down by then.
  static PlanCache& instance() {
    static PlanCache* const cache = new PlanCache;
    return *cache;
  }

  template <class... Arguments>
  std::shared_ptr<Plan> get(const Key& key, const Arguments&... arguments) {
    const std::lock_guard lock(mutex_);
    const auto found = std::find_if(kept_.begin(), kept_.end(), [&](const Kept& kept) { return kept.key == key; });
    if (found != kept_.end()) {
      std::rotate(found, found + 1, kept_.end());
      return kept_.back().plan;
    }
    const auto plan = std::make_shared<Plan>(key, arguments...);
    for (auto kept = kept_.begin(); kept != kept_.end() && kept_.size() >= most_kept;) {
      kept = kept->plan->is_pinned() ? kept + 1 : kept_.erase(kept);
    }
    kept_.push_back({key, plan});
    ++made_;
    return kept_.back().plan;
  }

  std::size_t made() {
    const std::lock_guard lock(mutex_);
    return made_;
  }

 private:
  struct Kept {
    Key key;
    std::shared_ptr<Plan> plan;
  };

  std::mutex mutex_;
  std::vector<Kept> kept_;  ///< most recently used last
  std::size_t made_ = 0;
};

}  // namespace weft::detail
