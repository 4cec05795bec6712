// weft's side of benchmarks/convolve/run: bench_convolve_gpu fp32|fp64 full|same|valid SIDE KERNEL REPETITIONS
//
// Prints the median seconds of a convolution and the bytes of GPU memory that the process took for it, on one line,
// and then the result as raw values.

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <exception>
#include <map>
#include <stdexcept>
#include <string>
#include <vector>
#include <weft/cuda.cuh>
#include <weft/fft.hpp>

#include "../../examples/common/portable_random.hpp"

namespace {

/// As the driver sees it, so that cuFFT's tables and kernels count, and all that the pool keeps.
std::int64_t used_bytes() {
  std::size_t free = 0, total = 0;
  if (cudaMemGetInfo(&free, &total) != cudaSuccess) throw std::runtime_error("there is no GPU");
  return static_cast<std::int64_t>(total - free);
}

template <class Real>
weft::Matrix<Real, weft::Cuda> random_matrix(std::uint64_t stream, std::int64_t side) {
  weft::Matrix<Real, weft::Cuda> matrix(side, side);
  weft::view<weft::Vector<Real, weft::Cuda>>(matrix.local().data(), side * side) =
      weft::cast<Real>(example::portable_uniform(stream, side * side) - 0.5);
  return matrix;
}

template <class Real>
void measure(weft::ConvolveMode mode, std::int64_t side, std::int64_t kernel_side, int repetitions) {
  const std::int64_t before = used_bytes();
  const auto image = random_matrix<Real>(1, side), kernel = random_matrix<Real>(2, kernel_side);
  const auto convolution = [&] { return convolve(image, kernel, {mode, weft::ConvolveMethod::fft}); };
  std::vector<double> seconds;
  for (int k = 0; k <= repetitions; ++k) {
    const auto start = std::chrono::steady_clock::now();
    convolution().space().backend().wait();
    const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
    if (k > 0) seconds.push_back(time.count());  // the first call plans
  }
  std::sort(seconds.begin(), seconds.end());
  std::printf("%.9f %lld\n", seconds.at(seconds.size() / 2), static_cast<long long>(used_bytes() - before));
  const std::vector<Real> result = to_host(convolution());
  if (std::fwrite(result.data(), sizeof(Real), result.size(), stdout) != result.size()) {
    throw std::runtime_error("cannot write the result");
  }
}

}  // namespace

int main(int argc, char** argv) try {
  using enum weft::ConvolveMode;
  const std::map<std::string, decltype(&measure<float>)> precisions{{"fp32", measure<float>},
                                                                    {"fp64", measure<double>}};
  const std::map<std::string, weft::ConvolveMode> modes{{"full", full}, {"same", same}, {"valid", valid}};
  if (argc != 6 || !precisions.contains(argv[1]) || !modes.contains(argv[2])) {
    std::fputs("Usage: bench_convolve_gpu fp32|fp64 full|same|valid SIDE KERNEL REPETITIONS\n", stderr);
    return 2;
  }
  precisions.at(argv[1])(modes.at(argv[2]), std::stoll(argv[3]), std::stoll(argv[4]), std::stoi(argv[5]));
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
