#pragma once

#include <cmath>
#include <span>

#include "problems/case.hpp"
#include "problems/host_csr.hpp"
#include "problems/random.hpp"

namespace bench {

/// a = b + q * c, on vectors far larger than any cache.
struct TriadProblem {
  static constexpr Index size = 1 << 25;

  /// As in STREAM: two reads and a write, without the read that a CPU makes before it writes a cache line.
  static constexpr double bytes_moved = 3.0 * sizeof(double) * size;

  bool is_answer(std::span<const double> answer) const {
    const double* a = answer.data();
    bool right = true;
#pragma omp parallel for reduction(&& : right)
    for (Index i = 0; i < size; ++i) right = right && std::abs(a[i] - (b[i] + q * c[i])) < 1e-14;
    return right;
  }

  double q = 0.7;
  HostArray<double> b = random_vector(size, 1);
  HostArray<double> c = random_vector(size, 2);
};

inline Case<TriadProblem> triad_case() {
  return {"triad", [] { return TriadProblem{}; }};
}

}  // namespace bench
