// The streamed sparse product against a copy from pinned memory to the GPU, and the streamed dense product against the
// resident one. Every result is compared with that of the resident product.
//
//   --rows=16000000 --sparse-gpu=2GB    of the sparse matrix, which has 27 entries in a row, and its budget
//   --side=24576 --dense-gpu=2GB,8GB    of the dense matrices, and their budgets

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <exception>
#include <iostream>
#include <limits>
#include <optional>
#include <span>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>
#include <weft/cuda.cuh>
#include <weft/out_of_core.hpp>

#include "harness/options.hpp"
#include "harness/stopwatch.hpp"
#include "problems/random.hpp"

namespace bench {
namespace {

using Vec = weft::Vector<double, weft::Cuda>;
using Mat = weft::Matrix<double, weft::Cuda>;
using weft::detail::gpu::check;

template <class Work>
double median_seconds(int repeats, const Work& work) {
  std::vector<double> times;
  for (int k = 0; k < repeats; ++k) {
    weft::Cuda{}.wait();
    times.push_back(seconds_of([&] {
      work();
      weft::Cuda{}.wait();
    }));
  }
  std::sort(times.begin(), times.end());
  return times[times.size() / 2];
}

void require_close(double difference, double scale) {
  if (!(difference <= 1e-12 * scale)) throw std::runtime_error("the streamed result differs from the resident one");
}

/// In bytes a second.
double pinned_copy_rate() {
  constexpr std::size_t bytes = std::size_t{1} << 30;
  void* host = nullptr;
  check(cudaMallocHost(&host, bytes), "pinning memory");
  std::fill_n(static_cast<char*>(host), bytes, 1);
  Vec device(bytes / sizeof(double));
  const double seconds = median_seconds(
      7, [&] { check(cudaMemcpyAsync(device.local().data(), host, bytes, cudaMemcpyHostToDevice), "copying"); });
  cudaFreeHost(host);
  return bytes / seconds;
}

void sparse(Index rows, const weft::Bytes& budget, double copy_rate) {
  constexpr Index length = 27, spread = 100'000;
  if (rows < 1 || rows > std::numeric_limits<Index>::max() / length) throw std::runtime_error("--rows is out of range");
  const Index nnz = rows * length;
  HostArray<Index> offsets(rows + 1), columns(nnz);
  const HostArray<double> values = random_vector(nnz, 1);
#pragma omp parallel for
  for (Index row = 0; row <= rows; ++row) offsets[row] = row * length;
#pragma omp parallel for
  for (Index k = 0; k < nnz; ++k) columns[k] = (k / length + static_cast<Index>(spread * hashed_uniform(0, k))) % rows;
  const auto source = [](const auto& list) { return weft::MemorySource(list.span(), list.size()); };

  const Vec x = weft::uniform(rows);
  Vec y(rows), expected(rows);
  {
    const weft::Vector<Index, weft::Cuda> o(offsets.span()), c(columns.span());
    const Vec v(values.span());
    const auto whole =
        weft::view<weft::Csr<double, weft::Cuda>>(rows, rows, o.local().data(), c.local().data(), v.local().data());
    std::printf("sparse, a view of resident rows: %.2f ms\n", 1e3 * median_seconds(9, [&] { expected = whole * x; }));
  }

  for (const std::optional<weft::Bytes>& gpu_memory : {std::optional<weft::Bytes>(), std::optional(budget)}) {
    const weft::StreamedCsr<double, weft::Cuda> A(rows, source(offsets), source(columns), source(values),
                                                  {{gpu_memory}});
    std::cout << '\n' << A.plan() << "\nfirst products:";
    for (int k = 0; k < 4; ++k) std::printf(" %.1f ms", 1e3 * median_seconds(1, [&] { y = A * x; }));
    // Several at a time, so that the blocks which one fetches for the next are paid for.
    constexpr int products = 5;
    const double seconds = median_seconds(5,
                                          [&] {
                                            for (int k = 0; k < products; ++k) y = A * x;
                                          }) /
                           products;
    require_close(norm(y - expected), norm(expected));
    std::cout << '\n' << A.report() << '\n';

    // The bytes of the matrix itself, without the padding of its blocks.
    const std::vector<weft::Tier>& tiers = A.plan().tiers;
    const double share = 1 - double(std::count(tiers.begin(), tiers.end(), weft::Tier::device)) / double(tiers.size());
    std::printf("sparse, %.0f%% streamed: %.2f ms\n", 100 * share, 1e3 * seconds);
    const double rate = share * (12.0 * nnz + 4.0 * rows) / seconds;
    if (share > 0) std::printf("streamed at %.1f GB/s, %.1f%% of the copy\n", rate / 1e9, 100 * rate / copy_rate);
  }
}

void dense(Index side, const std::string& budgets) {
  if (side < 1 || side > 46'340) throw std::runtime_error("--side is out of range");
  const HostArray<double> a = random_vector(side * side, 2), b = random_vector(side * side, 3);
  HostArray<double> c = random_vector(side * side, 4);
  const double flops = 2.0 * side * side * side;
  const auto upload = [&](Mat& to, const HostArray<double>& from) {
    check(cudaMemcpy(to.local().data(), from.data(), from.bytes(), cudaMemcpyHostToDevice), "copying");
  };

  Mat A(side, side), B(side, side), expected(side, side);
  upload(A, a), upload(B, b);
  const double resident = median_seconds(3, [&] { expected = A * B; });
  std::printf("\ndense, resident: %.3f s, %.1f Tflop/s\n", resident, flops / resident / 1e12);

  const weft::MemorySource<double> left(a.span(), {side, side}), right(b.span(), {side, side});
  std::istringstream list(budgets);
  for (std::string budget; std::getline(list, budget, ',');) {
    const weft::StreamedProductOptions options{{budget}};
    std::cout << '\n' << weft::plan_streamed_product<double>(side, side, side, options, weft::Cuda{}) << '\n';
    std::fill_n(c.data(), c.size(), 0.0);
    weft::RunReport report;
    const double seconds = median_seconds(3, [&] {
      report = weft::streamed_product(left, right, std::span(c.data(), c.span().size()), options, weft::Cuda{});
    });
    upload(A, c);
    require_close(norm(A - expected), norm(expected));
    std::cout << report << '\n';
    std::printf("dense, in %s: %.3f s, %.1f Tflop/s, %.1f%% of the resident rate\n", budget.c_str(), seconds,
                flops / seconds / 1e12, 100 * resident / seconds);
  }
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) try {
  const auto option = [&](const char* prefix, const char* usual) {
    return bench::take_option(argc, argv, prefix).value_or(usual);
  };
  const int rows = std::stoi(option("--rows=", "16000000")), side = std::stoi(option("--side=", "24576"));
  const std::string sparse_gpu = option("--sparse-gpu=", "2GB"), dense_gpu = option("--dense-gpu=", "2GB,8GB");
  if (argc > 1) throw std::runtime_error(std::string("unexpected argument ") + argv[1]);

  const double copy_rate = bench::pinned_copy_rate();
  std::printf("copy from pinned memory: %.1f GB/s\n", copy_rate / 1e9);
  bench::sparse(rows, sparse_gpu, copy_rate);
  bench::dense(side, dense_gpu);
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
