#pragma once

#include <algorithm>
#include <array>
#include <string>

#include <benchmark/benchmark.h>
#include <weft/weft.hpp>

#include "harness/stopwatch.hpp"

namespace bench {

/// Adds the bytes per second of each pass of a CG iteration, run by itself on vectors like `b`.
template <class Matrix, class Vector>
void describe_passes(const Matrix& A, const Vector& b, benchmark::UserCounters& counters) {
  using Backend = typename Vector::backend_type;
  Vector x = b, r = b, p = b, q = b;
  weft::Scalar<double, Backend> alpha, beta, total;
  alpha = 1e-3;
  beta = 0.5;
  const auto measure = [&](const std::string& name, const auto&... statements) {
    constexpr int calls = weft::detail::Engine<Backend>::is_device ? 20 : 2;
    std::array<double, 5> seconds{};
    for (double& sample : seconds) {
      Backend{}.wait();
      sample = seconds_of([&] {
        for (int k = 0; k < calls; ++k) weft::fuse(statements...);
        Backend{}.wait();
      });
    }
    std::sort(seconds.begin(), seconds.end());
    counters[name + "_bandwidth"] = calls * static_cast<double>(weft::explain(statements...).bytes) / seconds[2];
  };
  measure("product", into(q) = A * p, into(total) = dot(p, q));
  measure("residual", into(r) -= alpha * q, into(total) = dot(r, r));
  measure("direction", into(x) += alpha * p, into(p) = r + beta * p);
}

}  // namespace bench
