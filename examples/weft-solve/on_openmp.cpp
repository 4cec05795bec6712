#include "solve.hpp"

bool weft_solve::solve_on_openmp(const Request& request) { return solve_on<weft::OpenMP>(request); }
