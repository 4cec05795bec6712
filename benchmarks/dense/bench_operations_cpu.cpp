#include <exception>
#include <iostream>

#include "dense/operations.hpp"

int main() try { bench::print_operations<weft::OpenMP>(1024, 2048); } catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
