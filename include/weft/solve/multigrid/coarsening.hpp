#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "weft/solve/multigrid/aggregation.hpp"
#include "weft/solve/multigrid/level.hpp"

namespace weft::detail {

/// Makes the prolongations of smoothed aggregation (Vaněk, Mandel and Brezina, 1996), one level after another.
template <SparseMatrix M>
class Coarsening {
  using B = typename M::backend_type;
  using D = typename M::distribution_type;
  using Vec = typename Level<M>::Vec;
  using Real = typename Level<M>::Real;
  using Indices = Vector<std::int64_t, B, D>;

 public:
  /// `candidates` are the vectors that A nearly annihilates, and that every level is to represent.
  Coarsening(std::vector<Vec> candidates, const AmgOptions& options)
      : candidates_(std::move(candidates)), options_(options), block_size_(options.block_size) {}

  /// Nothing if the level cannot be made smaller.
  std::optional<M> prolongation(const Level<M>& level) {
    const auto space = level.x.space();
    const std::int64_t width = std::ssize(candidates_);
    auto magnitudes = abs(level.A);
    std::optional<decltype(magnitudes)> nodes;
    if (block_size_ > 1) {
      Indices node(space);
      node = iota(space.size()) / block_size_;
      nodes = selection_matrix<decltype(magnitudes)>(node, ones(node.size()), node_space(space));
      magnitudes = eval(transpose(*nodes) * (magnitudes * *nodes));
    }
    auto graph = strong_links(std::move(magnitudes), options_.strength);
    const Aggregates<B, D> aggregates = aggregates_of(graph);
    const std::int64_t count = aggregates.roots.total();
    if (count == 0 || count * width >= space.size()) return std::nullopt;

    Indices member_of(space);
    if (nodes) {
      member_of = take(aggregates.of_node, iota(space.size()) / block_size_) - 1;
    } else {
      member_of = aggregates.of_node - 1;
    }
    const std::int64_t least = math::ceil_div(options_.rows_per_rank, width);
    const M tentative = fitted(member_of, space_of_aggregates(aggregates.roots, 1, least),
                               space_of_aggregates(aggregates.roots, width, least * width));
    block_size_ = width;

    // A step of weighted Jacobi, as a matrix.
    Vec weights = -4 / (3 * level.radius / Real{1.05F}) * level.inverse_diagonal;
    const bool has_hubs = exempt_hubs(level.A, weights);
    M step = scale_rows(level.A, weights);
    Vec main = diagonal(step) + 1;
    // Weak links would widen P for nothing. Added to the diagonal, they leave the product with a constant as it is.
    const bool filters = !nodes && width == 1 && sum(graph != 0).value() < level.A.nnz();
    if (filters) {
      main += sum(step, 1);
      step = multiply(step, M(graph));
      main -= sum(step, 1);
    }
    set_diagonal(step, main);
    if (filters || has_hubs) step = prune(step);
    return M(step * tentative);
  }

  struct One {
    WEFT_FN Real operator()(kernel_t<value_t<Vec>> /*entry*/) const { return 1; }
  };

 private:
  /// Gives no weight to rows that are far longer than the mean, and says whether there are any. Smoothed, such a row
  /// would link each pair of its aggregates, and the next level would have the square of its entries.
  static bool exempt_hubs(const M& A, Vec& weights) {
    const std::int64_t limit = std::max<std::int64_t>(64, 8 * A.nnz() / A.rows());
    std::int64_t longest[] = {Access::storage(A).longest_row()};
    if (Team* const team = team_of(weights.space()); is_several(team)) team->max(longest);
    if (longest[0] <= limit) return false;
    weights = where(elementwise(One{}, A) * ones(A.cols()) > static_cast<Real>(limit), 0, weights);
    return true;
  }

  /// A node belongs to the rank of its first unknown.
  Space<1, B, D> node_space(const Space<1, B, D>& space) const {
    Vector<bool, B, D> is_first(space);
    is_first = iota(space.size()) / block_size_ * block_size_ == iota(space.size());
    return space_of_aggregates(Numbering<B, D>(is_first), 1, 1);
  }

  /// Gram-Schmidt within each aggregate: its orthonormal vectors are the columns of the result, and the coefficients
  /// become the candidates of the next level. A vector that depends on the earlier ones leaves a column of zeros.
  M fitted(const Indices& member_of, const Space<1, B, D>& aggregates, const Space<1, B, D>& coarse) {
    const std::size_t width = candidates_.size();
    const M members = selection_matrix<M>(member_of, ones(member_of.size()), aggregates), sums = transpose(members);
    std::vector<Vec> next(width, Vec(coarse));
    std::vector<M> places;  // from the coarse space, the entry of each aggregate that belongs to one candidate
    Vec coefficient(aggregates), before(aggregates);
    Indices place(aggregates), column(member_of.space());
    M tentative;
    for (std::size_t j = 0; j < width; ++j) {
      // Negative for a row without an aggregate.
      column = member_of * std::ssize(candidates_) + static_cast<std::int64_t>(j);
      place = iota(place.size()) * std::ssize(candidates_) + static_cast<std::int64_t>(j);
      places.push_back(selection_matrix<M>(place, ones(place.size()), coarse));
      Vec& v = candidates_[j];
      const auto products_with = [&](const Vec& q) { coefficient = sums * multiply(conj(q), v); };
      const auto keep_as = [&](std::size_t i) { next[j] += transpose(places[i]) * coefficient; };
      products_with(v);
      before = coefficient;
      for (std::size_t i = 0; i < j; ++i) {
        products_with(candidates_[i]);
        keep_as(i);
        v -= multiply(candidates_[i], members * coefficient);
      }
      if (j > 0) products_with(v);
      coefficient = where(real(coefficient) > 16 * math::epsilon<Real> * real(before), sqrt(real(coefficient)), 0);
      keep_as(j);
      v = multiply(v, members * where(real(coefficient) > 0, divide(1, coefficient), 0));
      M columns = selection_matrix<M>(column, v, coarse);
      tentative = j == 0 ? std::move(columns) : M(tentative + columns);
    }
    candidates_ = std::move(next);
    return tentative;
  }

  std::vector<Vec> candidates_;
  AmgOptions options_;
  std::int64_t block_size_;
};

}  // namespace weft::detail
