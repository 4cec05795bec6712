#pragma once

#include <cmath>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "weft/solve/multigrid/coarsening.hpp"
#include "weft/solve/multigrid/multigrid.hpp"

namespace weft {

/// Algebraic multigrid by smoothed aggregation. Write `Amg(A)`, or `Amg<M>(A)` to keep the hierarchy as another matrix.
template <detail::SparseMatrix M>
class Amg : public Multigrid<M> {
  using Vec = typename Multigrid<M>::Vec;

 public:
  /// For an A that nearly annihilates a constant in each unknown of a node.
  template <detail::SparseMatrix Given>
  explicit Amg(const Given& A, const AmgOptions& options = {}) : Multigrid<M>(detail::Access{}, A, options.cycle) {
    detail::check_options(options, A.rows());
    detail::without_bad_alloc([&] {
      std::vector<Vec> candidates;
      const std::int64_t n = A.rows(), size = options.block_size;
      for (std::int64_t unknown = 0; unknown < size && n > 0; ++unknown) {
        candidates.emplace_back(this->domain()) = iota(n) - iota(n) / size * size == unknown;
      }
      coarsen(std::move(candidates), options);
    });
  }

  /// For an A that nearly annihilates the columns of a dense matrix, such as the rigid motions of an elastic body.
  template <detail::SparseMatrix Given, detail::Dense Columns>
    requires(Columns::rank == 2)
  Amg(const Given& A, const Columns& near_null_space, const AmgOptions& options = {})
      : Multigrid<M>(detail::Access{}, A, options.cycle) {
    detail::check_options(options, A.rows());
    detail::without_bad_alloc([&] {
      if (near_null_space.rows() != A.rows() || near_null_space.cols() == 0) {
        detail::fail_shapes("the near null space of Amg", detail::shape_of(A), near_null_space.space().extents());
      }
      std::vector<Vec> candidates;
      for (std::int64_t j = 0; j < near_null_space.cols(); ++j) {
        Vec& candidate = candidates.emplace_back(this->domain()) = cast<value_t<Vec>>(near_null_space.col(j));
        const real_t<Vec> size = norm(candidate);
        if (!std::isfinite(size)) detail::fail({"column ", j, " of the near null space is not finite"});
        if (size > 0) candidate /= size;
      }
      coarsen(std::move(candidates), options);
    });
  }

 private:
  void coarsen(std::vector<Vec> candidates, const AmgOptions& options) {
    detail::Coarsening<M> coarsening(std::move(candidates), options);
    while (this->levels() < options.max_levels && this->last_level().A.rows() > options.cycle.direct_rows) {
      std::optional<M> P = coarsening.prolongation(this->last_level());
      if (!P) break;
      this->add_level(std::move(*P), options.over_correction);
    }
    this->finish();
  }
};

namespace detail {

/// The levels under a narrow matrix have the precision in which it computes.
template <class M, class P = not_narrow_t<typename M::precision_type>>
using levels_for =
    std::conditional_t<std::is_same_v<P, typename M::precision_type>, M,
                       Csr<P, typename M::backend_type, typename M::distribution_type, typename M::index_type>>;

}  // namespace detail

template <detail::SparseMatrix M, class... More>
Amg(const M&, const More&...) -> Amg<detail::levels_for<M>>;
template <detail::SparseMatrix M>
Amg(const M&, const AmgOptions&) -> Amg<detail::levels_for<M>>;
template <detail::SparseMatrix M, detail::Dense Columns>
Amg(const M&, const Columns&, const AmgOptions&) -> Amg<detail::levels_for<M>>;

}  // namespace weft
