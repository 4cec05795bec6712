#pragma once

#include "options.hpp"

namespace weft_solve {

/// The command line, with what the heads of its files decide.
struct Request : Options {
  Solver method = Solver::cg;
  bool is_complex = false;
};

// Each backend has a source file of its own, because Cuda needs another compiler. They return whether x converged.
bool solve_on_serial(const Request& request);
bool solve_on_openmp(const Request& request);
bool solve_on_cuda(const Request& request);

/// Writes the picture of --spy. Defined with `solve_on_serial`, whose file has compiled the readers already.
void draw_pattern(const Request& request);

}  // namespace weft_solve
