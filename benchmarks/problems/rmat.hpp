#pragma once

#include "problems/host_csr.hpp"

namespace bench {

/// A directed R-MAT graph on 2^scale vertices, with a, b, c = 0.57, 0.19, 0.19 and values in [-1, -0.9]: most rows are
/// nearly empty, and a few are very long. An edge that is drawn twice is stored once. Vertices are not renumbered.
HostCsr rmat_matrix(int scale, Index edges);

}  // namespace bench
