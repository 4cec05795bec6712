// The four STREAM kernels as formulas, in each precision, against cudaMemcpy from device to device in the same run.
// Prints a Markdown table. With --shrink=N the vectors are N times shorter.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <exception>
#include <functional>
#include <iostream>
#include <limits>
#include <stdexcept>
#include <string>
#include <vector>

#include <weft/cuda.cuh>
#include <weft/weft.hpp>

#include "contestants/device_array.hpp"
#include "harness/options.hpp"
#include "harness/stopwatch.hpp"

namespace bench {
namespace {

constexpr double q = 0.4375;  // exact in every type

struct Contestant {
  int vectors;  ///< that it reads or writes
  std::function<void()> launch;
  double of_b = 0, of_c = 0;  ///< the result should be this combination of the inputs
  std::vector<double> seconds{};

  void sample() {
    constexpr int batch = 5;  // hides the latency of the first launch and of the wait
    seconds.push_back(seconds_of([&] {
                        for (int k = 0; k < batch; ++k) launch();
                        check(cudaDeviceSynchronize());
                      }) /
                      batch);
  }

  double gigabytes_per_second(double vector_bytes) {
    std::sort(seconds.begin(), seconds.end());
    return vectors * vector_bytes / seconds[seconds.size() / 2] / 1e9;
  }
};

/// Looks at every entry, in a kernel that shares nothing with weft's but the conversion to float.
template <class P>
__global__ void find_wrong_entry(const P* a, const P* b, const P* c, std::int64_t size, double of_b, double of_c,
                                 double epsilon, double least, int* found) {
  for (std::int64_t i = blockIdx.x * blockDim.x + threadIdx.x; i < size; i += gridDim.x * blockDim.x) {
    const double expected = of_b * b[i] + of_c * c[i];
    if (!(fabs(a[i] - expected) <= epsilon * expected + least)) *found = 1;
  }
}

template <class P>
void print_row(const std::string& name, std::int64_t size) {
  using Limits = std::numeric_limits<P>;
  const weft::Vector<P, weft::Cuda> b = weft::uniform<P>(size, 1), c = weft::uniform<P>(size, 2);
  weft::Vector<P, weft::Cuda> a(size);
  const std::size_t bytes = a.local().size_bytes();
  Contestant contestants[] = {
      {2, [&] { check(cudaMemcpyAsync(a.local().data(), b.local().data(), bytes, cudaMemcpyDeviceToDevice)); }, 1, 0},
      {2, [&] { fuse(into(a) = c); }, 0, 1},
      {2, [&] { a = q * c; }, 0, q},
      {3, [&] { a = b + c; }, 1, 1},
      {3, [&] { a = b + q * c; }, 1, q}};

  DeviceArray<int> found(1);
  for (const Contestant& contestant : contestants) {
    contestant.launch();
    check(cudaDeviceSynchronize());
    find_wrong_entry<P><<<4096, 256>>>(a.local().data(), b.local().data(), c.local().data(), size, contestant.of_b,
                                       contestant.of_c, Limits::epsilon(), Limits::denorm_min(), found.data());
    check(cudaGetLastError());
    if (found.to_host()[0] != 0) throw std::runtime_error("wrong answer in " + name);
  }
  // They take turns, so that a drift in the machine's speed reaches all alike.
  for (int round = 0; round < 9; ++round) {
    for (Contestant& contestant : contestants) contestant.sample();
  }

  const double peer = contestants[0].gigabytes_per_second(static_cast<double>(bytes));
  std::printf("| %s | %lld | %.0f |", name.c_str(), static_cast<long long>(size), peer);
  for (int k = 1; k < 5; ++k) {
    const double rate = contestants[k].gigabytes_per_second(static_cast<double>(bytes));
    std::printf(" %.0f (%.0f%%) |", rate, 100 * rate / peer);
  }
  std::printf("\n");
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) try {
  const std::int64_t bytes = (std::int64_t{1} << 31) / std::max(bench::take_shrink(argc, argv), 1);
  std::printf("GB/s on %s, and the share of cudaMemcpy's.\n\n", bench::device_name().c_str());
  std::printf("| Type | Entries | cudaMemcpy | Copy | Scale | Add | Triad |\n|---|--:|--:|--:|--:|--:|--:|\n");
  bench::print_row<double>("fp64", bytes / 8);
  bench::print_row<float>("fp32", bytes / 4);
  bench::print_row<weft::float16>("fp16", bytes / 2);
  bench::print_row<weft::float16>("fp16", bytes + 1001);
  bench::print_row<weft::bfloat16>("bf16", bytes / 2);
  bench::print_row<weft::float8_e4m3>("fp8 E4M3", bytes);
  bench::print_row<weft::float8_e5m2>("fp8 E5M2", bytes);
  return 0;
} catch (const std::exception& error) {
  std::cerr << "bench_stream_gpu: " << error.what() << '\n';
  return 1;
}
