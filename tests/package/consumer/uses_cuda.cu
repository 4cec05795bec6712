#include <weft/cuda.cuh>
#include <weft/weft.hpp>

struct Square {
#ifndef WITHOUT_WEFT_FN
  WEFT_FN
#endif
  double
  operator()(double value) const {
    return value * value;
  }
};

int main() {
  // Compiling and linking are the test; the suite checks results where there is a GPU.
  int devices = 0;
  if (cudaGetDeviceCount(&devices) != cudaSuccess || devices == 0) return 0;

  const weft::Cuda gpu{.device = 0, .stream = nullptr};
  weft::Vector<double, weft::Cuda> x(3, gpu);
  x = {1.0, 2.0, 3.0};
  gpu.wait();
  gpu.release_cache();
  const auto twice = [] WEFT_FN(double value) { return 2 * value; };  // needs --extended-lambda
  const double total = sum(elementwise(Square{}, x) + elementwise(twice, x));
  return total == 26 ? 0 : 1;
}
