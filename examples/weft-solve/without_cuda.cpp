#include <stdexcept>

#include "request.hpp"

bool weft_solve::solve_on_cuda(const Request&) {
  throw std::runtime_error("this weft-solve was built without CUDA; configure it with -DWEFT_CUDA=ON");
}
