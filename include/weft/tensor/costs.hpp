#pragma once

#include <algorithm>

#include "weft/tensor/problem.hpp"

namespace weft::detail::tensor {

/// Rough seconds, for choosing between ways to do the same work. The rates are those of an H100 and of one CPU core.
/// They are fixed, so that all ranks and all runs choose alike.
class Costs {
 public:
  explicit Costs(const Arithmetic& arithmetic) : arithmetic_(arithmetic) {}

  double stream(double bytes) const { return call() + bytes / bandwidth(); }
  double exchange(double bytes) const { return 4 * call() + 8 * bytes / bandwidth(); }

  double tiles(double bytes, double multiply_adds) const {
    const double each =
        either(5e-14, 1e-10) * static_cast<double>(std::max<std::int64_t>(arithmetic_.wide.width.bytes, 8));
    return std::max(stream(1.1 * bytes), multiply_adds * each);
  }

  /// Of one call of BLAS, whose kernels waste work on the edges of a small matrix, and leave a GPU half idle at the
  /// end.
  double product(double batch, double rows, double cols, double depth, Format in, Format out) const {
    const auto width = [](Format format) { return static_cast<double>(format.width.bytes); };
    const double edge = either(16, 8), bytes = (rows + cols) * depth * width(in) + rows * cols * width(out);
    const double flops = flops_of_multiply_add() * (rows + edge) * (cols + edge) * (depth + 8);
    return either(15e-6, 2e-7) + batch * (either(1.5e-9, 6e-8) + std::max(flops / flop_rate(in), bytes / bandwidth()));
  }

  double flops_of_multiply_add() const { return arithmetic_.is_complex ? 8 : 2; }
  double flops_of_add() const { return arithmetic_.is_complex ? 2 : 1; }

 private:
  double either(double on_device, double on_host) const { return arithmetic_.is_on_device ? on_device : on_host; }
  double call() const { return either(6e-6, 2e-7); }
  double bandwidth() const { return either(2.8e12, 1e10); }

  double flop_rate(Format in) const {
    const bool is_single = arithmetic_.wide.width.bytes == (arithmetic_.is_complex ? 8 : 4);
    const bool has_tensor_cores = arithmetic_.allows_tf32 || (is_single && in.width.bytes < 4);
    return either(has_tensor_cores ? 5e14 : 5e13, is_single ? 8e10 : 4e10);
  }

  const Arithmetic& arithmetic_;
};

}  // namespace weft::detail::tensor
