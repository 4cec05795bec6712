#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <utility>

#include "weft/dense/own_entries.hpp"
#include "weft/sparse/filter.hpp"
#include "weft/sparse/select.hpp"

namespace weft {

/// Says that the diagonal of a triangle is all ones, whatever is stored there.
struct UnitDiagonal {};

namespace detail {

template <class T, class Index>
struct LacksPivot {
  RowIndices<Index> at;
  const T* values;

  WEFT_FN bool operator()(std::int64_t row) const {
    const std::int64_t k = at.find(row, row);
    return k < 0 || values[k] == T(0) || !math::is_finite(values[k]);
  }
};

/// A triangle in one rank's memory, ready to be solved with. It holds no diagonal if that is a unit one.
template <class T, class B, class Index>
class Triangle {
  using Solver = typename Engine<B>::template TriangularSolver<T, Index>;

 public:
  Triangle(const B& backend, typename Structure<Index>::Pointer structure, Held<T> values, bool is_lower,
           bool has_unit_diagonal)
      : structure_(std::move(structure)),
        values_(std::move(values)),
        is_lower_(is_lower),
        has_unit_diagonal_(has_unit_diagonal),
        solver_(backend, structure_->at, values_.data, is_lower, has_unit_diagonal) {}

  void solve(const B& backend, const T* b, T* x) const { solver_.solve(backend, b, x); }

  Triangle adjoint(const B& backend) const {
    const auto& transpose = structure_->transpose(backend);
    Buffer<T> values(backend, structure_->at.entries);
    Engine<B>::for_each(backend, structure_->at.entries, 2,
                        RenewCopy<T, Index, true>{values_.data, transpose.order.data(), values.data(), false});
    return {backend, transpose.structure, std::move(values), !is_lower_, has_unit_diagonal_};
  }

 private:
  typename Structure<Index>::Pointer structure_;
  Held<T> values_;
  bool is_lower_, has_unit_diagonal_;
  Solver solver_;
};

/// Solves with a triangle of a matrix. A rank solves with the block of its own rows and columns, when the ranks that
/// the rest of its rows refer to have had their turn.
template <class T, class B, class D, class Index>
class TriangularInverse {
  using Where = Site<B, D, Index>;
  using Global = typename Where::Global;
  using Vec = Vector<host_t<T>, B, D>;

 public:
  /// `triangle` holds no diagonal if that is a unit one.
  TriangularInverse(Where site, OwnRows<T, Where> triangle, bool is_lower, bool has_unit_diagonal)
      : space_(triangle.frame.template range_space<D>(site.backend())), is_lower_(is_lower) {
    const IndexRange mine = triangle.frame.my_rows();
    const auto state = std::make_shared<State>();
    if constexpr (Spread<D>) {
      triangle = {{Frame::between(space_, space_), triangle.structure}, std::move(triangle.values)};
      const IsOutside<Global> is_outside{triangle.at().columns, mine.first, mine.last};
      state->rest = matrix_from<Csr<host_t<T>, B, D, Index>>(site, filtered(site, triangle, is_outside));
      triangle = filtered(site, triangle, IsInColumns<Global>{triangle.at().columns, mine}, triangle.frame, mine);
    }
    on_all_ranks(triangle.frame.ranks(), [&] {
      if (!has_unit_diagonal) check_pivots(triangle);
      state->solver.emplace(site.backend(), triangle.structure, std::move(triangle.values), is_lower,
                            has_unit_diagonal);
    });
    state_ = state;
  }

  const Space<1, B, D>& domain() const { return space_; }
  const Space<1, B, D>& range() const { return space_; }

  void apply(View<const Vec> b, View<Vec> x) const {
    const B& backend = x.space().backend();
    // The user's complex numbers may be less aligned than a library expects.
    if (!is_several(team_of(space_)) && !(Complex<T> && Engine<B>::is_device)) {
      return apply_to_own_entries(*this, b, x, [&](const T* from, T* to) { state_->solver->solve(backend, from, to); });
    }
    const Space<1, B, D> space(space_.extents(), backend, space_.distribution());
    Vec rest(Access{}, space), solved(space);
    rest = b;
    const Partition* const partition = partition_of(space_);
    const int parts = partition != nullptr ? partition->axis(0).parts : 1;
    for (int turn = 0; turn < parts; ++turn) {
      if constexpr (Spread<D>) {
        if (turn > 0) rest = b - state_->rest * solved;
      }
      if (partition == nullptr || partition->place() == (is_lower_ ? turn : parts - 1 - turn)) {
        state_->solver->solve(backend, first_own(rest), first_own(solved));
      }
    }
    x = solved;
  }

 private:
  struct State {
    std::optional<Triangle<T, B, Global>> solver;
    Csr<host_t<T>, B, D, Index> rest;  ///< the entries in other ranks' columns
  };

  void check_pivots(const OwnRows<T, Where>& block) const {
    const std::int64_t rows = block.at().rows;
    const std::int64_t row = first_where(space_.backend(), rows, LacksPivot<T, Global>{block.at(), block.values.data});
    if (row == rows) return;
    fail({"a triangular solve cannot divide by the diagonal entry of row ", block.first_row() + row,
          ": it is missing, zero or not finite (rows count from 0)"});
  }

  Space<1, B, D> space_;
  bool is_lower_;
  std::shared_ptr<const State> state_;
};

template <SparseExpression E>
auto triangular_inverse(const E& e, bool is_lower, bool has_unit_diagonal) {
  using M = first_of<E>;
  using T = compute_of<values_of<E>>;
  static_assert(Floating<T>, "weft: a triangular solve needs a floating-point matrix");
  const OperatorShape shape = shape_of(e);
  check_square("a triangular solve", shape);
  return at_site_of(first_matrix(e), [&](site_for<M> site) {
    const std::int64_t nearest = has_unit_diagonal ? 1 : 0;
    return TriangularInverse<T, typename M::backend_type, typename M::distribution_type, typename M::index_type>(
        site,
        between_diagonals(site, rows_of<T>(site, e), is_lower ? -shape[0] : nearest, is_lower ? -nearest : shape[0]),
        is_lower, has_unit_diagonal);
  });
}

}  // namespace detail

/// The operator that solves with the lower triangle of A, as it is now.
template <detail::SparseExpression E>
auto inverse_of_lower(const E& A) {
  return detail::triangular_inverse(A, true, false);
}

template <detail::SparseExpression E>
auto inverse_of_lower(const E& A, UnitDiagonal) {
  return detail::triangular_inverse(A, true, true);
}

/// The same with the upper triangle.
template <detail::SparseExpression E>
auto inverse_of_upper(const E& A) {
  return detail::triangular_inverse(A, false, false);
}

template <detail::SparseExpression E>
auto inverse_of_upper(const E& A, UnitDiagonal) {
  return detail::triangular_inverse(A, false, true);
}

}  // namespace weft
