#pragma once

/// The dense factorisations, on each backend whose `Lapack` has been included.

#include "weft/dense/factor/cholesky.hpp"
#include "weft/dense/factor/eigh.hpp"
#include "weft/dense/factor/qr.hpp"
#include "weft/dense/factor/solve.hpp"
#include "weft/dense/factor/svd.hpp"
