// weft's sparse operations on CUDA against cuSPARSE's. --cupy-inputs=FOLDER also saves the matrices for CuPy.
#include <exception>
#include <iostream>
#include <string>

#include <weft/cuda.cuh>
#include <weft/weft.hpp>

#include "contestants/cupy_inputs.hpp"
#include "contestants/device_array.hpp"
#include "contestants/peers.hpp"
#include "contestants/weft_sparse.hpp"
#include "harness/options.hpp"
#include "problems/sparse_cases.hpp"

int main(int argc, char** argv) try {
  using namespace bench;
  const Index shrink = take_shrink(argc, argv);
  const auto cupy_folder = take_option(argc, argv, "--cupy-inputs=");
  benchmark::AddCustomContext("device", device_name());
  benchmark::AddCustomContext("peer", cusparse_version());

  Suite suite([] { weft::Cuda{}.release_cache(); });  // cuSPARSE may need what weft's pool holds
  for (const SparseCase& sparse_case : gpu_sparse_cases(shrink)) {
    for (const Operation operation : sparse_case.operations) {
      const OperationRow row{suite, sparse_case.matrix, operation};
      WeftSparse<weft::Cuda>::add(row);
      add_cusparse_sparse(row);
      if (cupy_folder) add_cupy_inputs(row, *cupy_folder);
    }
  }
  return suite.run(argc, argv);
} catch (const std::exception& error) {
  std::cerr << "bench_sparse_gpu: " << error.what() << '\n';
  return 1;
}
