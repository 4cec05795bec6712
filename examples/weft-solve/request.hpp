#pragma once

#include <cstdint>
#include <string>

#include "options.hpp"

namespace weft_solve {

/// The command line, with what the heads of its files decide.
struct Request : Options {
  Solver method = Solver::cg;
  bool is_complex = false;
};

inline std::string title_for(const Request& request) {
  if (!request.matrix.empty()) return request.matrix.substr(request.matrix.rfind('/') + 1);
  std::string grid;
  for (const std::int64_t extent : request.grid) grid.append(grid.empty() ? "" : "x").append(std::to_string(extent));
  return "Laplacian " + grid;
}

// Each backend has a source file of its own, because Cuda needs another compiler. They return whether x converged.
bool solve_on_openmp(const Request& request);
bool solve_on_cuda(const Request& request);

/// Writes the picture of --spy. Defined with `solve_on_openmp`, whose file has compiled the readers already.
void draw_pattern(const Request& request);

}  // namespace weft_solve
