#pragma once

#include <cstdint>

#include "weft/core/error.hpp"

namespace weft {

enum class Smoother : std::uint8_t {
  chebyshev,  ///< a polynomial of the fourth kind in D⁻¹A, of which one sweep is weighted Jacobi
  jacobi,     ///< with the weight 4 / (3ρ), where ρ is the spectral radius of D⁻¹A
};

struct MultigridOptions {
  Smoother smoother = Smoother::chebyshev;
  int sweeps = 2;                  ///< before and after each coarse correction
  int radius_steps = 12;           ///< of the power method for ρ; with none, it is Gershgorin's bound
  std::int64_t direct_rows = 100;  ///< a last level with no more rows is solved exactly, and a larger one smoothed
};

struct AmgOptions {
  int block_size = 1;     ///< consecutive unknowns that belong to one node
  double strength = 0.1;  ///< a link counts if it is this strong, relative to the strongest of its nodes
  int max_levels = 25;
  std::int64_t rows_per_rank = 2000;  ///< a level with fewer moves onto fewer ranks
  double over_correction = 1.2;       ///< the weight of each coarse correction
  MultigridOptions cycle{};
};

namespace detail {

inline constexpr std::int64_t most_direct_rows = 2000;

inline void check_options(const MultigridOptions& options) {
  if (options.sweeps < 1) fail({"sweeps must be at least 1, but is ", options.sweeps});
  if (options.radius_steps < 0) fail({"radius_steps must not be negative, but is ", options.radius_steps});
  if (options.direct_rows < 0 || options.direct_rows > most_direct_rows) {
    fail({"direct_rows must be from 0 to ", most_direct_rows, ", but is ", options.direct_rows});
  }
}

inline void check_options(const AmgOptions& options, std::int64_t rows) {
  if (options.block_size < 1 || rows % options.block_size != 0) {
    fail({"block_size must divide the ", rows, " rows, but is ", options.block_size});
  }
  if (!(options.strength >= 0 && options.strength <= 1)) fail({"strength must be from 0 to 1"});
  if (!(options.over_correction > 0 && options.over_correction < 2)) fail({"over_correction must be between 0 and 2"});
  if (options.max_levels < 1) fail({"max_levels must be at least 1, but is ", options.max_levels});
  if (options.rows_per_rank < 1) fail({"rows_per_rank must be at least 1, but is ", options.rows_per_rank});
}

}  // namespace detail
}  // namespace weft
