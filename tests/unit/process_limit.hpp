#pragma once

#include <doctest/doctest.h>
#include <sys/resource.h>

namespace test {

/// Lowers a limit of this process for a while.
class ProcessLimit {
 public:
  using Resource = decltype(RLIMIT_AS);

  ProcessLimit(Resource resource, rlim_t value) : resource_(resource) {
    getrlimit(resource, &before_);
    const rlimit lower{value, before_.rlim_max};
    REQUIRE(setrlimit(resource, &lower) == 0);
  }
  ProcessLimit(const ProcessLimit&) = delete;
  ProcessLimit& operator=(const ProcessLimit&) = delete;
  ~ProcessLimit() { setrlimit(resource_, &before_); }

 private:
  Resource resource_;
  rlimit before_{};
};

}  // namespace test
