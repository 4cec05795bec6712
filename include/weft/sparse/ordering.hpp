#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "weft/sparse/formula.hpp"

namespace weft {
namespace detail {

/// The breadth-first search of Cuthill and McKee. A rank holds the edges of its own rows, and all ranks number the
/// vertices alike. It runs on the host: a mesh has thousands of levels, each far too small for a kernel.
class CuthillMcKee {
 public:
  template <Backend B, class Index>
  CuthillMcKee(const B& backend, const Frame& frame, const RowIndices<Index>& at) : frame_(frame) {
    on_all_ranks(frame.ranks(), [&] {
      offsets_ = transferred<std::int64_t>(Serial{}, at.offsets, at.rows + 1, backend);
      neighbours_ = transferred<std::int64_t>(Serial{}, at.columns, at.entries, backend);
    });
  }

  WEFT_NOINLINE std::vector<std::int64_t> order() {
    const IndexRange mine = frame_.my_rows();
    for (const std::int64_t v : mine) {
      const auto list = neighbours_of(v);
      degrees_.push_back(std::ssize(list) - std::binary_search(list.begin(), list.end(), v));
    }
    degrees_ = from_all_ranks(degrees_);
    const auto n = static_cast<std::size_t>(frame_.rows);
    is_numbered_.resize(n);
    is_proposed_.resize(n);
    std::vector<std::int64_t> by_degree(n);
    std::iota(by_degree.begin(), by_degree.end(), 0);
    std::sort(by_degree.begin(), by_degree.end(),
              [&](auto a, auto b) { return std::pair(degree(a), a) < std::pair(degree(b), b); });
    for (const std::int64_t start : by_degree) {
      std::size_t level = order_.size();
      if (!number(start) || degree(start) == 0) continue;
      while (level < order_.size()) number_neighbours(std::exchange(level, order_.size()));
    }
    return std::move(order_);
  }

 private:
  struct Proposal {
    std::int64_t parent, degree, vertex;  ///< the parent by its number
    auto operator<=>(const Proposal&) const = default;
  };

  std::int64_t degree(std::int64_t v) const { return degrees_[static_cast<std::size_t>(v)]; }

  std::span<const std::int64_t> neighbours_of(std::int64_t v) const {
    const std::int64_t* const offsets = offsets_.data() + (v - frame_.my_rows().first);
    return {neighbours_.data() + offsets[0], neighbours_.data() + offsets[1]};
  }

  template <class T>
  std::vector<T> from_all_ranks(const std::vector<T>& mine) const {
    if (!is_several(frame_.ranks()) || !frame_.range) return mine;
    return concatenated(frame_.team(), frame_.range->grid().ranks, mine, -1);
  }

  /// False if the vertex has a number already.
  bool number(std::int64_t v) {
    if (is_numbered_[static_cast<std::size_t>(v)]) return false;
    is_numbered_[static_cast<std::size_t>(v)] = is_proposed_[static_cast<std::size_t>(v)] = true;
    order_.push_back(v);
    return true;
  }

  /// Of the vertices from the number `first` on.
  void number_neighbours(std::size_t first) {
    const IndexRange mine = frame_.my_rows();
    std::vector<Proposal> proposals;
    for (std::size_t parent = first; parent < order_.size(); ++parent) {
      if (order_[parent] < mine.first || order_[parent] >= mine.last) continue;
      for (const std::int64_t v : neighbours_of(order_[parent])) {
        if (is_proposed_[static_cast<std::size_t>(v)]) continue;
        is_proposed_[static_cast<std::size_t>(v)] = true;
        proposals.push_back({static_cast<std::int64_t>(parent), degree(v), v});
      }
    }
    proposals = from_all_ranks(proposals);
    std::sort(proposals.begin(), proposals.end());
    for (const Proposal& proposal : proposals) number(proposal.vertex);
  }

  Frame frame_;
  Buffer<std::int64_t> offsets_, neighbours_;
  std::vector<std::int64_t> degrees_, order_;
  std::vector<bool> is_numbered_, is_proposed_;
};

}  // namespace detail

/// A permutation that narrows the band of the pattern of A + Aᵀ, for `permute`. It is the same on any ranks.
template <detail::SparseExpression E>
[[nodiscard]] auto reverse_cuthill_mckee(const E& A) {
  using M = detail::first_of<E>;
  using D = typename M::distribution_type;
  const detail::OperatorShape shape = detail::shape_of(A);
  detail::check_square("reverse_cuthill_mckee", shape);
  return detail::at_site_of(detail::first_matrix(A), [&](auto site) {
    const auto rows = detail::rows_of<detail::entry_t<E>>(site, A);
    const auto graph = detail::overlaid<detail::Plus>(site, rows, detail::transposed(site, rows));
    std::vector<std::int64_t> order = detail::CuthillMcKee(site.backend(), graph.frame, graph.at()).order();
    std::reverse(order.begin(), order.end());
    return Vector<std::int64_t, typename M::backend_type, D>(graph.frame.template range_space<D>(site.backend()),
                                                             order);
  });
}

}  // namespace weft
