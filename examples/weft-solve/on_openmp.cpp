#include <omp.h>

#include <complex>

#include "draw.hpp"
#include "solve.hpp"

bool weft_solve::solve_on_openmp(const Request& request) {
  if (request.backend == Backend::serial) omp_set_num_threads(1);
  return solve_on<weft::OpenMP>(request);
}

void weft_solve::draw_pattern(const Request& request) {
  request.is_complex ? draw_in<std::complex<double>>(request) : draw_in<double>(request);
}
