// Timing on all ranks together.
#pragma once

#include <chrono>

#include "platform.hpp"

namespace example {

inline double on_slowest_rank(double seconds) {
  weft::Vector<double, weft::OpenMP, D> all(D{}.size());
  all.local()[0] = seconds;
  return max(all);
}

/// The seconds that `work` takes on this rank, with all that it has queued on the backend.
template <class Backend, class Work>
double seconds_of(const Backend& backend, const Work& work) {
  backend.wait();
  const auto start = std::chrono::steady_clock::now();
  work();
  backend.wait();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace example
