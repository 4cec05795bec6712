#pragma once

#include <array>
#include <string>
#include <vector>

#include "problems/case.hpp"
#include "problems/cg_problem.hpp"

namespace bench {

inline constexpr std::array tiled_names = {"bodyy4", "Dubcova1", "s3rmt3m3", "bcsstk13", "add32", "ca-GrQc"};

/// Enough to fill a GPU.
inline constexpr Index tiled_entries = 40'000'000;

/// The pattern of A + transpose(A) + I, for A in $WEFT_TEST_DATA/matrices/<name>.mtx.gz, repeated along the diagonal up
/// to `most_entries`. It has the row length on the diagonal, and elsewhere symmetric pseudo-random values in [-1, -0.9]
/// that differ from tile to tile: real structure at any size, with no values to share.
HostCsr tiled_matrix(const std::string& name, Index most_entries);

std::vector<Case<CgProblem>> tiled_cases();

/// The real symmetric positive definite matrices of that folder, at their own size and with their own values.
std::vector<Case<CgProblem>> public_spd_cases();

}  // namespace bench
