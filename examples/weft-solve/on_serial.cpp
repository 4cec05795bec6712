#include "solve.hpp"

bool weft_solve::solve_on_serial(const Request& request) { return solve_on<weft::Serial>(request); }
