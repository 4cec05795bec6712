#pragma once

/// The `Cuda` backend. A file that includes this is compiled as CUDA.

#ifndef __CUDACC__
#error "weft: <weft/cuda.cuh> must be compiled as CUDA; name the file .cu and use nvcc"
#endif
#ifdef __CUDACC_RELAXED_CONSTEXPR__
#warning "weft: with --expt-relaxed-constexpr, nvcc silently miscompiles a functor that uses std::complex"
#endif

#include "weft/backend/cuda/copy_queues.cuh"
#include "weft/backend/cuda/engine.cuh"
#include "weft/backend/cuda/factorisations.cuh"
#include "weft/backend/cuda/fourier.cuh"
#include "weft/backend/cuda/gemm.cuh"
#include "weft/dense/factorisations.hpp"
#include "weft/tensor/einsum.hpp"
#include "weft/weft.hpp"
