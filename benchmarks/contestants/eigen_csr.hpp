#pragma once

#include <Eigen/SparseCore>

#include "problems/host_csr.hpp"

namespace bench {

/// Row-major, since Eigen multiplies only those on several threads.
using EigenCsr = Eigen::SparseMatrix<double, Eigen::RowMajor, Index>;

inline Eigen::Map<const EigenCsr> eigen_map(const HostCsr& host) {
  return {host.rows(), host.rows(), host.nnz(), host.offsets.data(), host.columns.data(), host.values.data()};
}

}  // namespace bench
