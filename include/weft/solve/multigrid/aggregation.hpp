#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "weft/dense/numbering.hpp"
#include "weft/sparse/pattern.hpp"
#include "weft/sparse/reductions.hpp"
#include "weft/sparse/sampled.hpp"
#include "weft/sparse/semiring.hpp"

/// Groups the nodes of a graph into aggregates, around roots that are at least three links apart. Every step is a
/// product over a semiring, so the aggregates are the same on any backend and ranks.
namespace weft::detail {

/// The links of a matrix of magnitudes that are strong, in both directions, and a loop at each node.
template <SparseMatrix Magnitudes>
auto strong_links(const Magnitudes& magnitudes, double strength) {
  using Real = real_t<Magnitudes>;
  const auto normalised = [](const Magnitudes& links, const auto& sizes) {
    const auto weights = eval(where(sizes > 0, divide(1, sqrt(sizes)), 0));
    return scale_columns(scale_rows(links, weights), weights);
  };
  Magnitudes links = normalised(magnitudes, diagonal(magnitudes));
  set_diagonal(links, 0);
  // The geometric mean of two nodes' strongest links can exceed all links of one, which is then left to the smoother.
  const auto strong = prune(normalised(links, max(links, 1)) > static_cast<Real>(strength));
  using Graph = typename WithPrecision<Magnitudes, std::uint8_t>::type;
  Graph graph(strong);
  set_diagonal(graph, 1);
  return Graph(graph + transpose(graph));
}

struct GreatestNeighbour {
  WEFT_FN std::int64_t zero() const { return 0; }
  WEFT_FN std::int64_t add(std::int64_t a, std::int64_t b) const { return math::max(a, b); }
  WEFT_FN std::int64_t multiply(std::int64_t /*entry*/, std::int64_t x) const { return x; }
};

/// A node's key is `dismissed`, `root`, or while that is undecided its priority, which no other node has.
struct NodeKey {
  static constexpr std::int64_t dismissed = 0, root = std::int64_t{1} << 62;

  /// Each step is a bijection of 61 bits.
  WEFT_FN static std::int64_t priority(std::int64_t node) {
    constexpr std::uint64_t mask = (std::uint64_t{1} << 61) - 1;
    auto bits = static_cast<std::uint64_t>(node) * 0x9e3779b97f4a7c15 & mask;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9 & mask;
    return static_cast<std::int64_t>(bits ^ bits >> 29) + 1;
  }

  struct First {
    WEFT_FN std::int64_t operator()(std::int64_t node, bool takes_part) const {
      return takes_part ? priority(node) : dismissed;
    }
  };

  /// From the greatest key within two links.
  struct Next {
    WEFT_FN std::int64_t operator()(std::int64_t key, std::int64_t greatest) const {
      if (key == dismissed || key == greatest) return key == dismissed ? dismissed : root;
      return greatest == root ? dismissed : key;
    }
  };

  struct IsUndecided {
    WEFT_FN bool operator()(std::int64_t key) const { return key != dismissed && key != root; }
  };
};

/// The aggregate of each node, counted from 1. A node without links has none, and 0.
template <class B, class D>
struct Aggregates {
  Vector<std::int64_t, B, D> of_node;
  Numbering<B, D> roots;
};

template <SparseMatrix Graph>
auto aggregates_of(const Graph& graph) {
  using B = typename Graph::backend_type;
  using D = typename Graph::distribution_type;
  const auto space = bare_space(graph.range());
  const auto greatest = over(GreatestNeighbour{}, graph);
  Vector<std::int64_t, B, D> key(space), near(space), far(space);
  Vector<bool, B, D> chosen(space);

  chosen = sum(graph != 0, 1) > 1;
  key = elementwise(NodeKey::First{}, iota(space.size()), chosen);
  for (Scalar<std::int64_t, B> undecided = 1; undecided.value() > 0;) {
    fuse(into(near) = greatest * key, into(far) = greatest * near, into(key) = elementwise(NodeKey::Next{}, key, far),
         into(undecided) = sum(elementwise(NodeKey::IsUndecided{}, key)));
  }
  chosen = key == NodeKey::root;
  Numbering<B, D> roots(chosen);
  fuse(into(key) = where(chosen, roots.before + 1, 0), into(near) = greatest * key, into(far) = greatest * near,
       into(key) = where(near > 0, near, far));
  return Aggregates<B, D>{std::move(key), std::move(roots)};
}

/// The space with `width` entries for each root: where the roots are or, if that is too few for a rank, on fewer ranks.
template <class B, class D>
Space<1, B, D> space_of_aggregates(const Numbering<B, D>& roots, std::int64_t width, std::int64_t least_per_rank) {
  const std::int64_t size = roots.total() * width, ranks = std::ssize(roots.ranks);
  const std::int64_t parts = std::clamp<std::int64_t>(size / least_per_rank, 1, ranks);
  std::vector<std::int64_t> sizes(static_cast<std::size_t>(parts));
  std::vector<int> owners(sizes.size());
  // Neighbouring parts are joined, on the rank of their first.
  for (std::int64_t part = ranks - 1; part >= 0; --part) {
    sizes.data()[part * parts / ranks] += roots.counts.data()[part] * width;
    owners.data()[part * parts / ranks] = roots.ranks.data()[part];
  }
  const auto& space = roots.before.space();
  return {size, space.backend(), space.distribution().with(Map::sizes(sizes).on(owners))};
}

/// The matrix from `domain` to the space of `columns` that has a one in each row's column, unless that is negative.
template <SparseMatrix M, class B, class D>
M selection_matrix(const Vector<std::int64_t, B, D>& columns, const Space<1, B, D>& domain) {
  Vector<std::int64_t, B, D> i(columns.space()), j(columns.space());
  Vector<real_t<M>, B, D> values(columns.space());
  fuse(into(i) = iota(i.size()), into(j) = maximum(columns, 0), into(values) = columns >= 0);
  return prune(Pattern<M>(Access{}, Frame::between(domain, i.space()), i, j, domain.backend()).assemble(values));
}

}  // namespace weft::detail
