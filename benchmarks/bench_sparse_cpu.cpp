// weft's sparse operations on OpenMP against Eigen's.
#include <weft/weft.hpp>

#include "contestants/peers.hpp"
#include "contestants/weft_sparse.hpp"
#include "harness/options.hpp"
#include "problems/sparse_cases.hpp"

int main(int argc, char** argv) {
  using namespace bench;
  const Index shrink = take_shrink(argc, argv);
  benchmark::AddCustomContext("peer", eigen_version());

  Suite suite([] { weft::OpenMP{}.release_cache(); });
  for (const SparseCase& sparse_case : cpu_sparse_cases(shrink)) {
    for (const Operation operation : sparse_case.operations) {
      const OperationRow row{suite, sparse_case.matrix, operation};
      WeftSparse<weft::OpenMP>::add(row);
      add_eigen_sparse(row);
    }
  }
  return suite.run(argc, argv);
}
