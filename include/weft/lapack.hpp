#pragma once

/// What needs BLAS or LAPACK on the host: dense products, `einsum`, factorisations and eigensolvers. Link
/// `weft::lapack`.

#include "weft/backend/lapack/factorisations.hpp"
#include "weft/backend/lapack/gemm.hpp"
#include "weft/dense/factorisations.hpp"
#include "weft/solve/eigen/eigsh.hpp"
#include "weft/solve/eigen/lobpcg.hpp"
#include "weft/solve/eigen/svds.hpp"
#include "weft/tensor/einsum.hpp"
#include "weft/weft.hpp"
