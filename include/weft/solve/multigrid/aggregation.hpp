#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "weft/dense/numbering.hpp"
#include "weft/sparse/reductions.hpp"
#include "weft/sparse/sampled.hpp"
#include "weft/sparse/semiring.hpp"

/// Groups the nodes of a graph into aggregates, around roots that are at least three links apart. Every step is a
/// product over a semiring, so the aggregates are the same on any backend and ranks.
namespace weft::detail {

/// For each link in a matrix of magnitudes, whether it is strong. None on the diagonal is.
template <SparseMatrix Magnitudes>
auto strong_links(Magnitudes links, double strength) {
  const auto weights_for = [](const auto& sizes) { return eval(where(sizes > 0, divide(1, sqrt(sizes)), 0)); };
  auto of_rows = weights_for(diagonal(links));
  set_diagonal(links, 0);
  links = scale_columns(links, of_rows);
  // The geometric mean of two nodes' strongest links can exceed all links of one, which is then left to the smoother.
  const auto of_columns = weights_for(eval(multiply(of_rows, max(links, 1))));
  of_rows = multiply(of_rows, of_columns);
  links = scale_columns(links, of_columns);
  links = scale_rows(links, of_rows);
  return cast<std::uint8_t>(links > static_cast<real_t<Magnitudes>>(strength));
}

struct GreatestNeighbour {
  WEFT_FN std::int64_t zero() const { return 0; }
  WEFT_FN std::int64_t add(std::int64_t a, std::int64_t b) const { return math::max(a, b); }
  WEFT_FN std::int64_t multiply(std::int64_t is_link, std::int64_t x) const { return is_link * x; }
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

/// Leaves a loop at each node of the graph.
template <SparseMatrix Graph>
auto aggregates_of(Graph& graph) {
  using B = typename Graph::backend_type;
  using D = typename Graph::distribution_type;
  using Keys = Vector<std::int64_t, B, D>;
  using Flags = Vector<bool, B, D>;
  const auto space = bare_space(graph.range());
  Keys key(space), near(space), far(space);
  Flags is_open(space), sees_open(space);
  const auto greatest = [&](const Keys& of, const Flags& is_wanted, Keys& result) {
    multiply_wanted_rows(GreatestNeighbour{}, graph, of, is_wanted, result);
  };

  fuse(into(key) = 1, into(sees_open) = true);
  greatest(key, sees_open, near);
  fuse(into(is_open) = near > 0, into(key) = elementwise(NodeKey::First{}, iota(space.size()), is_open));
  set_diagonal(graph, 1);
  // A greatest key that is decided stays as it is, so each round visits fewer rows.
  for (Scalar<std::int64_t, B> undecided = 1; undecided.value() > 0;) {
    greatest(key, sees_open, near);
    greatest(near, is_open, far);
    fuse(into(key) = elementwise(NodeKey::Next{}, key, far), into(is_open) = elementwise(NodeKey::IsUndecided{}, key),
         into(sees_open) = elementwise(NodeKey::IsUndecided{}, near), into(undecided) = sum(is_open));
  }
  is_open = key == NodeKey::root;
  Numbering<B, D> roots(is_open);
  key = where(is_open, roots.before + 1, 0);
  // The neighbours of a root join it, and then theirs.
  for (int distance = 1; distance <= 2; ++distance) {
    is_open = key == 0;
    greatest(key, is_open, near);
    key = where(is_open, near, key);
  }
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

}  // namespace weft::detail
