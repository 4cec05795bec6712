// weft on CUDA against the cuSPARSE + cuBLAS loop and a plain triad kernel; with --one-rank, `Distributed` against
// `Local`.
#include <exception>
#include <iostream>
#include <vector>

#include <weft/cuda.cuh>
#include <weft/weft.hpp>

#include "contestants/device_array.hpp"
#include "contestants/peers.hpp"
#include "contestants/weft_cg.hpp"
#include "contestants/weft_triad.hpp"
#include "harness/cg_trial.hpp"
#include "harness/one_rank.hpp"
#include "harness/options.hpp"
#include "harness/triad_trial.hpp"
#include "problems/stencil.hpp"
#include "problems/tiled.hpp"

namespace bench {
namespace {

std::vector<Case<CgProblem>> gpu_cases() {
  std::vector<Case<CgProblem>> cases = gpu_stencil_cases();
  for (const auto& more : {public_spd_cases(), tiled_cases()}) cases.insert(cases.end(), more.begin(), more.end());
  return cases;
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) try {
  using namespace bench;
  benchmark::AddCustomContext("device", device_name());
  if (take_option(argc, argv, "--one-rank")) return run_one_rank<weft::Cuda>(gpu_stencil_cases(), argc, argv);
  benchmark::AddCustomContext("peer", cusparse_version() + " with " + cublas_version());

  Suite suite;
  suite.add<TriadTrial<WeftTriad<weft::Cuda>>>(triad_case(), "weft");
  add_cuda_triad(suite, triad_case());
  for (const auto& row : gpu_cases()) {
    suite.add<CgTrial<WeftCg<weft::Cuda>>>(row, "weft");
    add_cusparse_cg(suite, row);
  }
  return suite.run(argc, argv);
} catch (const std::exception& error) {
  std::cerr << "bench_gpu: " << error.what() << '\n';
  return 1;
}
