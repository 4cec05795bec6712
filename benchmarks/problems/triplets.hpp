#pragma once

#include <bit>
#include <cstdint>

#include "problems/host_csr.hpp"

namespace bench {

/// Where k goes in a pseudo-random permutation of [0, size). Each step is one-to-one on numbers of `bits` bits, so
/// repeating them until the result is in range is one-to-one as well, and any thread can place any entry.
inline Index shuffled_position(Index k, Index size) {
  const int bits = static_cast<int>(std::bit_width(static_cast<std::uint32_t>(size)));
  const std::uint64_t mask = (std::uint64_t{1} << bits) - 1;
  auto position = static_cast<std::uint64_t>(k);
  do {
    for (int round = 0; round < 3; ++round) {
      position = (position + 1) * 0x9e3779b97f4a7c15 & mask;
      position ^= position >> (bits + 1) / 2;
    }
  } while (position >= static_cast<std::uint64_t>(size));
  return static_cast<Index>(position);
}

/// The entries of a matrix, each once, in random order.
struct ShuffledTriplets {
  explicit ShuffledTriplets(const HostCsr& matrix) : ShuffledTriplets(matrix, matrix.values) {}

  /// With other values, which are listed like the matrix's own.
  ShuffledTriplets(const HostCsr& matrix, const HostArray<double>& values)
      : i(matrix.nnz()), j(matrix.nnz()), v(matrix.nnz()) {
#pragma omp parallel for
    for (Index row = 0; row < matrix.rows(); ++row) {
      for (Index k = matrix.offsets[row]; k < matrix.offsets[row + 1]; ++k) {
        const Index position = shuffled_position(k, matrix.nnz());
        i[position] = row;
        j[position] = matrix.columns[k];
        v[position] = values[k];
      }
    }
  }

  HostArray<Index> i, j;
  HostArray<double> v;
};

}  // namespace bench
