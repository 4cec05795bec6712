// weft on CUDA against the cuSPARSE + cuBLAS loop and a plain triad kernel.
#include <exception>
#include <iostream>
#include <string>
#include <vector>

#include <weft/cuda.cuh>
#include <weft/weft.hpp>

#include "contestants/device_array.hpp"
#include "contestants/peers.hpp"
#include "contestants/weft_cg.hpp"
#include "contestants/weft_triad.hpp"
#include "harness/cg_trial.hpp"
#include "harness/triad_trial.hpp"
#include "problems/stencil.hpp"
#include "problems/tiled.hpp"

namespace bench {
namespace {

std::vector<Case<CgProblem>> gpu_cases() {
  std::vector<Case<CgProblem>> cases = {
      stencil_case(Stencil::five_point, 4096, Coefficients::constant),
      stencil_case(Stencil::seven_point, 256, Coefficients::varying),
      stencil_case(Stencil::twenty_seven_point, 128, Coefficients::varying),
      // Iterations of microseconds need longer solves to stand out from the jitter of the fixed cost.
      stencil_case(Stencil::five_point, 128, Coefficients::constant, {50, 250}),
  };
  for (const char* name : {"bodyy4", "Dubcova1", "s3rmt3m3", "bcsstk13", "add32", "ca-GrQc"}) {
    cases.push_back(tiled_case(name));
  }
  return cases;
}

std::string device_name() {
  int device = 0;
  check(cudaGetDevice(&device));
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, device));
  return properties.name;
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) try {
  using namespace bench;
  benchmark::AddCustomContext("device", device_name());
  benchmark::AddCustomContext("peer", cusparse_version());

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
