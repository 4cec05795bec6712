#pragma once

#include <concepts>
#include <exception>

#ifdef _OPENMP
#include <omp.h>
#endif

#include "weft/backend/host/engine.hpp"
#include "weft/backend/openmp/devices.hpp"

namespace weft {

/// All CPU cores, or as many threads as OpenMP is told to use.
struct OpenMP {
  /// Returns when all work has finished, which on a CPU is at once.
  void wait() const {}
  /// Gives the memory that weft keeps for reuse back to the system.
  void release_cache() const { detail::host::pool().trim(); }

  friend bool operator==(OpenMP, OpenMP) = default;
};

namespace detail {

// Templates, so that only a file that uses this backend needs OpenMP.
#ifdef _OPENMP

template <class B>
struct OpenMPThreads {
  static constexpr int most = 256;
  static int count() { return omp_get_max_threads(); }

  static void run(int parts, FunctionRef<int> task) {
    std::exception_ptr error;
#pragma omp parallel for schedule(static, 1)
    for (int part = 0; part < parts; ++part) {
      try {
        task(part);
      } catch (...) {
#pragma omp critical(weft_error)
        error = std::current_exception();
      }
    }
    if (error) std::rethrow_exception(error);
  }
};

template <std::same_as<OpenMP> B>
struct Engine<B> : host::SharedMemoryEngine<B, OpenMPThreads<B>> {};

#else

template <std::same_as<OpenMP> B>
struct Engine<B> {
  static_assert(never<B>, "weft: the OpenMP backend needs OpenMP; compile with -fopenmp or link weft::openmp");
};

#endif

}  // namespace detail
}  // namespace weft
