#include <weft/cuda.cuh>

#include "solve.hpp"

bool weft_solve::solve_on_cuda(const Request& request) { return solve_on<weft::Cuda>(request); }
