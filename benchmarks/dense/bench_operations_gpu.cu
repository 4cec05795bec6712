#include <exception>
#include <iostream>
#include <weft/cuda.cuh>

#include "dense/operations.hpp"

int main() try {
  bench::print_operations<weft::Cuda>(2048, 8192);
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
