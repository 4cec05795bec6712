#pragma once

#include <string>

#include "problems/case.hpp"
#include "problems/cg_problem.hpp"

namespace bench {

/// The pattern of A + transpose(A) + I, for A in $WEFT_TEST_DATA/matrices/<name>.mtx.gz, repeated along the diagonal up
/// to 40 million entries. It has the row length on the diagonal, and elsewhere symmetric pseudo-random values in
/// [-1, -0.9] that differ from tile to tile: real structure at a size that fills a GPU, with no values to share.
Case<CgProblem> tiled_case(const std::string& name);

}  // namespace bench
