#pragma once

#ifdef _OPENMP

#include <omp.h>

#include <algorithm>
#include <concepts>

#include "weft/backend/devices.hpp"

namespace weft {
struct OpenMP;
}

namespace weft::detail {

/// The ranks share out the threads that the caller would have had alone.
template <std::same_as<OpenMP> B>
class Devices<B> : public OneDevice<B> {
 public:
  Devices(const B& /*first*/, int count) : count_(count) {}

  /// That compute, for all ranks together.
  static int threads() { return omp_get_max_threads(); }

  class Seat {
   public:
    Seat(const Devices& devices, int rank) {
      omp_set_num_threads(std::max(1, (devices.threads_ + devices.count_ - 1 - rank) / devices.count_));
    }
    Seat(const Seat&) = delete;
    Seat& operator=(const Seat&) = delete;
    ~Seat() { omp_set_num_threads(previous_); }

    B backend() const { return {}; }

   private:
    int previous_ = omp_get_max_threads();
  };

 private:
  int count_, threads_ = threads();
};

}  // namespace weft::detail

#endif
