// Where the examples run: on the GPU if they are compiled as CUDA, and on all ranks if they are built with MPI.
#pragma once

#include <weft/weft.hpp>

#ifdef __CUDACC__
#include <weft/cuda.cuh>
#endif
#ifdef WEFT_EXAMPLE_MPI
#include <weft/mpi.hpp>
#endif
#ifdef WEFT_EXAMPLE_NCCL
#include <weft/nccl.cuh>
#endif

namespace example {

#ifdef __CUDACC__
using B = weft::Cuda;
#else
using B = weft::OpenMP;
#endif

#ifdef WEFT_EXAMPLE_MPI
using D = weft::Distributed;
#else
using D = weft::Local;
#endif

using Scalar = weft::Scalar<double, B>;
using Vec = weft::Vector<double, B, D>;
using Mat = weft::Matrix<double, B, D>;
using Csr = weft::Csr<double, B, D>;

}  // namespace example
