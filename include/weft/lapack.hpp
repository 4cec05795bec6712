#pragma once

/// What needs LAPACK on the host: eigenvalues and singular values. Link `weft::lapack`.

#include "weft/solve/eigen/eigsh.hpp"
#include "weft/solve/eigen/lobpcg.hpp"
#include "weft/solve/eigen/svds.hpp"
#include "weft/weft.hpp"
