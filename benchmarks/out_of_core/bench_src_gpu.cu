// Compresses a stack of four MPOs, one of them thick, within several budgets, and compares the counted flops with
// cuBLAS's rate for complex double.
//
//   --thick=1000 --bond=500 --sites=50   the bond of the third layer, that of the result, and the length
//   --runs=detected,small,tiers          which budgets, in that order
//   --small-gpu=4GB                      the budget of `small`
//   --tiers-gpu=24GB --tiers-host=14GB   those of `tiers`, which should leave some environments for each tier
//   --scratch=DIRECTORY --devices=1 --path=cheapest|by_layer --plan-only

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cmath>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <exception>
#include <iostream>
#include <numbers>
#include <optional>
#include <sstream>
#include <stdexcept>
#include <stop_token>
#include <string>
#include <thread>
#include <utility>
#include <vector>
#include <weft/cuda.cuh>
#include <weft/out_of_core.hpp>

#include "contestants/cuda_libraries.hpp"
#include "harness/options.hpp"
#include "harness/stopwatch.hpp"
#include "problems/random.hpp"

namespace bench {
namespace {

using Complex = std::complex<double>;
using Train = weft::TensorTrain<Complex, weft::Cuda>;

constexpr int leg = 4, legs = leg * leg;

std::vector<Complex> normal_numbers(Index stream, std::int64_t count, double variance) {
  if (count >= 1 << 30) throw std::runtime_error("a core may have up to 2^30 entries");
  std::vector<Complex> values;
  values.reserve(count);
  for (Index k = 0; k < count; ++k) {
    const float radius = std::sqrt(-std::log(static_cast<float>(1 - hashed_uniform(stream, 2 * k))));
    const auto angle = static_cast<float>(2 * std::numbers::pi * hashed_uniform(stream, 2 * k + 1));
    values.push_back(std::sqrt(variance) * Complex(radius * std::cos(angle), radius * std::sin(angle)));
  }
  return values;
}

std::vector<Train> large_stack(int sites, std::int64_t thick) {
  std::vector<Train> stack;
  for (const std::int64_t bond : {std::int64_t{4}, std::int64_t{4}, thick, std::int64_t{4}}) {
    std::vector<weft::AnySource<Complex>> cores(sites);
    const auto first_stream = static_cast<Index>(stack.size()) * sites;
#pragma omp parallel for schedule(dynamic)
    for (int site = 0; site < sites; ++site) {
      const weft::Extents<4> extents(site > 0 ? bond : 1, site + 1 < sites ? bond : 1, leg, leg);
      cores[site] = weft::MemorySource<Complex>(
          normal_numbers(first_stream + site, extents.size(), 1 / static_cast<double>(leg * bond)), extents);
    }
    stack.emplace_back(std::move(cores));
  }
  return stack;
}

/// Flops a second of large square products of random numbers.
struct GemmRate {
  double best = 0;
  double sustained = 0;  ///< after two seconds, when the card is at its limit of power
};

GemmRate gemm_rate() {
  const Owned<cublasHandle_t, cublasDestroy> handle(cublasCreate);
  const cuDoubleComplex one{1, 0}, zero{0, 0};
  GemmRate rate;
  for (const int n : {4096, 8192}) {
    using Matrix = weft::Matrix<Complex, weft::Cuda>;
    Matrix A = weft::normal<Complex>({n, n}, 1), B = weft::normal<Complex>({n, n}, 2), C(n, n);
    const auto entries = [](Matrix& M) { return reinterpret_cast<cuDoubleComplex*>(M.local().data()); };
    check(cudaDeviceSynchronize());
    const auto multiply = [&](int times) {
      return times * 8.0 * n * n * n / seconds_of([&] {
               for (int k = 0; k < times; ++k) {
                 check(cublasZgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, entries(A), n, entries(B), n, &zero,
                                   entries(C), n));
               }
               check(cudaDeviceSynchronize());
             });
    };
    for (int trial = 0; trial < 4; ++trial) rate.best = std::max(rate.best, multiply(1));
    if (n < 8192) continue;
    multiply(24);
    rate.sustained = multiply(12);
  }
  return rate;
}

/// The driver's account of the memory of GPU 0, which owes nothing to weft's.
class DriverWatch {
 public:
  double peak_bytes() const { return static_cast<double>(at_start_ - least_); }

 private:
  static std::size_t free_bytes() {
    std::size_t free = 0, total = 0;
    check(cudaMemGetInfo(&free, &total));
    return free;
  }

  std::size_t at_start_ = free_bytes();
  std::atomic<std::size_t> least_{at_start_};
  std::jthread poller_{[this](const std::stop_token& stop) {
    for (; !stop.stop_requested(); std::this_thread::sleep_for(std::chrono::milliseconds(20))) {
      least_ = std::min(least_.load(), free_bytes());
    }
  }};
};

/// A few entries of the operator. Each depends on every site, and none on the gauge.
std::vector<Complex> sampled_entries(const Train& train) {
  std::vector<Complex> entries(8);
#pragma omp parallel for
  for (int sample = 0; sample < 8; ++sample) {
    std::vector<Complex> before{1}, row;
    for (int site = 0; site < train.sites(); ++site) {
      const auto chosen = static_cast<int>(legs * hashed_uniform(-1 - sample, site));
      std::vector<Complex> after(train.shape(site)[1]);
      row.resize(after.size() * legs);
      for (std::size_t l = 0; l < before.size(); ++l) {
        train.source(site).read(l * row.size(), row);
        for (std::size_t r = 0; r < after.size(); ++r) after[r] += before[l] * row[r * legs + chosen];
      }
      before = std::move(after);
    }
    entries[sample] = before[0];
  }
  return entries;
}

double relative_difference(const std::vector<Complex>& a, const std::vector<Complex>& b) {
  double difference = 0, length = 0;
  for (std::size_t k = 0; k < a.size(); ++k) {
    difference = std::hypot(difference, std::abs(a[k] - b[k]));
    length = std::hypot(length, std::abs(b[k]));
  }
  return difference / length;
}

struct Outcome {
  double seconds;
  std::vector<Complex> entries;
};

Outcome measure(const std::string& name, const std::vector<Train>& stack, const weft::SrcOptions& options,
                double rate) {
  // So that each run pays for its own allocations, and the driver sees them.
  weft::detail::Engine<weft::Cuda>::pool().trim();
  weft::detail::host::pool().trim();
  const DriverWatch driver;
  std::optional<weft::SrcResult<Train>> result;
  const double seconds = seconds_of([&] { result.emplace(weft::src(stack, options)); });
  const auto on = [&](weft::Tier tier) { return std::ranges::count(result->plan.tiers, tier); };
  const double flops = result->plan.flops / seconds;
  std::cout << "\n== " << name << '\n' << result->plan << '\n' << result->report << '\n';
  std::printf("%s: %.2f s, %.1f Tflop/s, %.1f%% of GEMM, stalled %.1f%%, device peak %.2f GB by the driver\n",
              name.c_str(), seconds, flops / 1e12, 100 * flops / rate, 100 * result->report.stalled / seconds,
              driver.peak_bytes() / 1e9);
  std::printf("%s: environments: %td on the device, %td on the host, %td on disk\n", name.c_str(),
              on(weft::Tier::device), on(weft::Tier::host), on(weft::Tier::disk));
  return {seconds, sampled_entries(result->train)};
}

int run(int argc, char** argv) {
  const auto option = [&](const char* prefix, const char* usual) {
    return take_option(argc, argv, prefix).value_or(usual);
  };
  const int thick = std::stoi(option("--thick=", "1000")), sites = std::stoi(option("--sites=", "50"));
  const weft::Bytes small_gpu(option("--small-gpu=", "4GB")), tiers_gpu(option("--tiers-gpu=", "24GB")),
      tiers_host(option("--tiers-host=", "14GB"));
  const bool only_plans = take_option(argc, argv, "--plan-only").has_value();
  const std::string path = option("--path=", "cheapest");
  if (path != "cheapest" && path != "by_layer") throw std::runtime_error("there is no path '" + path + "'");
  weft::SrcOptions detected{.bond = std::stoi(option("--bond=", "500"))};
  if (path == "by_layer") detected.path = weft::SrcPath::by_layer;
  detected.resources.scratch_dir = option("--scratch=", "");
  detected.resources.devices = std::stoi(option("--devices=", "1"));

  std::vector<std::pair<std::string, weft::SrcOptions>> runs;
  std::istringstream names(option("--runs=", "detected,small,tiers"));
  for (std::string name; std::getline(names, name, ',');) {
    weft::Resources& resources = runs.emplace_back(name, detected).second.resources;
    if (name == "small") {
      resources.gpu_memory = small_gpu;
    } else if (name == "tiers") {
      resources.gpu_memory = tiers_gpu;
      resources.host_memory = tiers_host;
    } else if (name != "detected") {
      throw std::runtime_error("there is no run '" + name + "'");
    }
  }
  if (argc > 1) throw std::runtime_error(std::string("unexpected argument '") + argv[1] + "'");

  std::vector<Train> stack;
  const double drawing = seconds_of([&] { stack = large_stack(sites, thick); });
  std::printf("%s; %d sites, bonds 4, 4, %d, 4 to %jd; drawn in %.1f s\n", device_name().c_str(), sites, thick,
              std::intmax_t{detected.bond}, drawing);
  if (only_plans) {
    for (const auto& [name, options] : runs) std::cout << "\n== " << name << '\n' << plan_src(stack, options) << '\n';
    return 0;
  }
  const auto [rate, sustained] = gemm_rate();
  std::printf("cuBLAS, complex double GEMM: %.1f Tflop/s, and %.1f sustained\n", rate / 1e12, sustained / 1e12);
  const std::vector<Train> short_stack = large_stack(std::min(sites, 6), thick);
  std::printf("warm-up: %.2f s\n", seconds_of([&] { (void)weft::src(short_stack, detected); }));

  std::optional<Outcome> first;
  bool all_agree = true;
  for (const auto& [name, options] : runs) {
    const Outcome outcome = measure(name, stack, options, rate * std::max(1, options.resources.devices));
    if (!first) {
      first = outcome;
      continue;
    }
    const double difference = relative_difference(outcome.entries, first->entries);
    all_agree = all_agree && difference < 1e-10;
    std::printf("%s: %+.1f%% time against %s, from which sampled entries differ by %.1e\n", name.c_str(),
                100 * (outcome.seconds / first->seconds - 1), runs[0].first.c_str(), difference);
  }
  if (!all_agree) std::puts("The runs disagree.");
  return all_agree ? 0 : 1;
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) try {
  std::setvbuf(stdout, nullptr, _IOLBF, BUFSIZ);
  return bench::run(argc, argv);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
