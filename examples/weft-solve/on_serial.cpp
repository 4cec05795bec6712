#include <complex>

#include "draw.hpp"
#include "solve.hpp"

bool weft_solve::solve_on_serial(const Request& request) { return solve_on<weft::Serial>(request); }

void weft_solve::draw_pattern(const Request& request) {
  request.is_complex ? draw_in<std::complex<double>>(request) : draw_in<double>(request);
}
