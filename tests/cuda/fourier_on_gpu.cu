#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <tuple>
#include <vector>
#include <weft/fft.hpp>

#include "cuda/stream.cuh"

namespace {

using Image = weft::Matrix<double, weft::Cuda>;

constexpr weft::ConvolveOptions by_fft{weft::ConvolveMode::valid, weft::ConvolveMethod::fft};

bool are_all_near(const Image& matrix, double expected) {
  const std::vector<double> values = to_host(matrix);
  return !values.empty() && std::all_of(values.begin(), values.end(),
                                        [&](double value) { return std::abs(value - expected) < 1e-12 * expected; });
}

}  // namespace

TEST_CASE("a convolution runs on the image's stream, in order with the kernel's") {
  const test::Stream first, second;
  Image image(1500, 1500, first.backend), kernel(1000, 1000, second.backend);
  image = 1.0;
  for (int round = 1; round <= 3; ++round) {
    kernel = round;
    const Image result = convolve(image, kernel, by_fft);
    kernel = -1.0;
    CHECK(result.space().backend() == first.backend);
    CHECK(are_all_near(result, round * 1e6));
  }
}

TEST_CASE("a graph keeps the plans that it has captured, but cannot make one") {
  const test::Stream own;
  const cudaStream_t stream = own.backend.stream;
  Image image(90, 70, own.backend), other(37, 41, own.backend);
  Image result = convolve(image, weft::ones(20, 10), by_fft);

  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  REQUIRE(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal) == cudaSuccess);
  CHECK_THROWS_WITH_AS(std::ignore = rfft(other), doctest::Contains("make the same call once before"), weft::Error);
  result = convolve(image, weft::ones(20, 10), by_fft);
  REQUIRE(cudaStreamEndCapture(stream, &graph) == cudaSuccess);
  REQUIRE(cudaGraphInstantiate(&executable, graph) == cudaSuccess);
  cudaGraphDestroy(graph);

  for (int n = 2; n < 40; ++n) std::ignore = rfft(Image(1, 2 * n, own.backend));
  image = 3.0;
  REQUIRE(cudaGraphLaunch(executable, stream) == cudaSuccess);
  CHECK(are_all_near(result, 600));
  cudaGraphExecDestroy(executable);
}

TEST_CASE("transforms and convolutions reach past 2^31 entries") {
  constexpr std::int64_t rows = 65625, cols = 32768;
  std::size_t free = 0, total = 0;
  REQUIRE(cudaMemGetInfo(&free, &total) == cudaSuccess);
  if (free < 6 * rows * cols * sizeof(float)) {
    MESSAGE("skipped: the GPU has too little free memory");
    return;
  }
  {
    weft::Matrix<float, weft::Cuda> X(rows, cols);
    const weft::Vector<float, weft::Cuda> ramp = weft::cast<float>(weft::iota(cols));
    X.row(rows - 1) = ramp;
    const auto last_row_error = [&](const weft::Matrix<float, weft::Cuda>& result) {
      return (norm(result.row(rows - 1) - ramp) / norm(ramp)).value();
    };
    for (const weft::ConvolveMethod method : {weft::ConvolveMethod::direct, weft::ConvolveMethod::fft}) {
      CHECK(last_row_error(convolve(X, weft::ones(3, 1), {weft::ConvolveMode::same, method})) < 1e-5);
    }
    CHECK(last_row_error(irfft(rfft(X, {1}), {1})) < 1e-5);
    CHECK(last_row_error(irfft(rfft(X))) < 1e-5);
  }
  weft::Cuda{}.release_cache();
}
