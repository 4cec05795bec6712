#pragma once

/// All of weft that needs only the standard library. See also <weft/io.hpp> and <weft/cuda.cuh>.

#include <iostream>  // results, plans and arrays are made to be printed

#include "weft/backend/openmp/openmp.hpp"
#include "weft/backend/serial/serial.hpp"
#include "weft/dense/array.hpp"
#include "weft/dense/operator_algebra.hpp"
#include "weft/dense/values.hpp"
#include "weft/eval/explain.hpp"
#include "weft/eval/scalar.hpp"
#include "weft/solve/bicgstab.hpp"
#include "weft/solve/cg.hpp"
#include "weft/solve/gmres.hpp"
#include "weft/solve/jacobi.hpp"
#include "weft/sparse/assembler.hpp"
#include "weft/sparse/host_arrays.hpp"
#include "weft/sparse/laplacian.hpp"
#include "weft/sparse/print.hpp"
#include "weft/sparse/triplets.hpp"
#include "weft/sparse/view.hpp"
