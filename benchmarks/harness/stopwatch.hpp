#pragma once

#include <chrono>

namespace bench {

/// Wall time of `work`, which must itself wait for its device. Host time counts: it is what small systems pay for.
template <class Work>
double seconds_of(Work&& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace bench
