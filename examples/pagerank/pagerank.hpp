// PageRank: how often a random surfer is at each node of a graph.
#pragma once

#include <stdexcept>

#include "../common/platform.hpp"

namespace example {

/// With probability `damping` the surfer follows a link, chosen by its weight in A. Otherwise, and from a node
/// that has no links, it jumps to any node.
inline Vec pagerank(const Csr& A, double damping) {
  const auto n = static_cast<double>(A.rows());
  const Vec out_weight = sum(A, 1);
  const Vec share = where(out_weight > 0, divide(damping, out_weight), 0.0);
  const Csr follow = transpose(scale_rows(A, share));

  Vec rank(A.domain()), arrived(A.domain());
  rank = 1 / n;
  Scalar followed, change;
  for (int iteration = 0; iteration < 100'000; ++iteration) {
    // Whoever has not followed a link has jumped, which covers the dangling nodes and keeps the sum at 1.
    const auto next = arrived + (1 - followed) / n;
    weft::fuse(into(arrived) = follow * rank, into(followed) = sum(arrived),  //
               into(change) = sum(abs(next - rank)), into(rank) = next);
    if (change.value() < 1e-12) return rank;
  }
  throw std::runtime_error("PageRank has not converged; lower --damping");
}

}  // namespace example
