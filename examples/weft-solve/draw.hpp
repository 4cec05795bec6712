#pragma once

// The picture of --spy.

#include <iostream>

#include "solve.hpp"

namespace weft_solve {

template <class Value>
void draw_in(const Request& request) {
  const auto A = matrix_for<weft::Csr<Value, weft::OpenMP, Policy>>(request);
  weft::spy(request.spy, A, {.title = title_for(request)});
  std::cout << "spy:    " << A.rows() << " x " << A.cols() << ", " << A.nnz() << " entries, drawn in " << request.spy
            << '\n';
}

}  // namespace weft_solve
