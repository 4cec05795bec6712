// weft's side of `benchmarks/run einsum-gpu`.
#include <cstddef>
#include <cstdint>
#include <exception>
#include <iostream>
#include <stdexcept>
#include <string>
#include <weft/cuda.cuh>

#include "trial.hpp"

namespace bench {
namespace {

using weft::Cuda;

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

std::string device_name() {
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, Cuda{}.device));
  return properties.name;
}

double free_bytes() {
  Cuda{}.wait();
  std::size_t unused = 0, total = 0;
  check(cudaMemGetInfo(&unused, &total));
  return static_cast<double>(unused);
}

template <class P>
void measure(Trial<P, Cuda>& trial, int repetitions, Row& row) {
  trial.describe(trial.plan(), row);
  row.add("seconds", seconds_per_call<Cuda>({[&] { trial.run(); }}, repetitions)[0]);
  trial.add_fingerprint(row);
}

/// weft's pool keeps what a run has used, so what the driver lacks afterwards is the peak.
template <class P>
void measure_within(Trial<P, Cuda>& trial, std::int64_t budget, int repetitions, Row& row) {
  const weft::EinsumOptions options{.workspace = budget};
  const auto run = [&](const auto& plan) { trial.result = plan(trial.operands[0], trial.operands[1]); };
  run(trial.plan(options));  // loads the kernels, which take memory too
  trial.result = 0;
  Cuda{}.wait();
  Cuda{}.release_cache();

  const double before = free_bytes();
  const auto plan = trial.plan(options);
  run(plan);
  row.add("budget", static_cast<double>(budget)).add("peak", before - free_bytes());
  trial.describe(plan, row);
  row.add("spot_error", trial.spot_error(64));
  trial.add_fingerprint(row);
  row.add("seconds", seconds_per_call<Cuda>({[&] { run(plan); }}, repetitions)[0]);
}

void print_within(const Contraction& contraction, std::int64_t budget, const Options& options) {
  if (!options.selects(contraction.name)) return;
  print_row(contraction.name, [&](Row& row) {
    row.add("table", "memory");
    with_trial<Cuda>(contraction, [&](auto& trial) { measure_within(trial, budget, options.repetitions, row); });
  });
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) try {
  using namespace bench;
  const Options options = Options::of(argc, argv);
  Row().add("device", device_name()).print();
  const auto contractions = read_contractions(options.file, Sizes::gpu);
  for (const Contraction& contraction : contractions) {
    if (!options.selects(contraction.name)) continue;
    print_row(contraction.name, [&](Row& row) {
      with_trial<Cuda>(contraction, [&](auto& trial) { measure(trial, options.repetitions, row); });
    });
  }

  // These would need copies of 200 MiB or more if they permuted whole arrays.
  for (const Contraction& contraction : contractions) {
    for (const char* name : {"/ring", "/triples", "/two tensors"}) {
      if (contraction.name.ends_with(name)) print_within(contraction, 128 << 20, options);
    }
  }
  const Contraction whole_sample{"sample/whole",
                                 "complex-fp32",
                                 "abcdefghijEFGHIJKLMNOPQRSTUVWXYZ,abcdefghijABCD->EFGHIJKLMNOPQRSTUVWAXBYCZD",
                                 {{'*', 2}}};
  print_within(whole_sample, std::int64_t{2} << 30, options);
  return 0;
} catch (const std::exception& error) {
  std::cerr << "bench_einsum_gpu: " << error.what() << '\n';
  return 1;
}
