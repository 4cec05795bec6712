#pragma once

// The picture of --spy.

#include <cstdint>
#include <iostream>
#include <string>

#include "solve.hpp"

namespace weft_solve {

inline std::string title_for(const Request& request) {
  if (!request.matrix.empty()) return request.matrix.substr(request.matrix.rfind('/') + 1);
  std::string grid;
  for (const std::int64_t extent : request.grid) grid.append(grid.empty() ? "" : "x").append(std::to_string(extent));
  return "Laplacian " + grid;
}

template <class Value>
void draw_in(const Request& request) {
  const auto A = matrix_for<weft::Csr<Value, weft::Serial, Policy>>(request);
  weft::spy(request.spy, A, {.title = title_for(request)});
  std::cout << "spy:    " << A.rows() << " x " << A.cols() << ", " << A.nnz() << " entries, drawn in " << request.spy
            << '\n';
}

}  // namespace weft_solve
