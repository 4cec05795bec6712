#pragma once

#include <cmath>
#include <cstdint>
#include <memory>
#include <mutex>
#include <utility>

#include "weft/dense/numbering.hpp"
#include "weft/sparse/triangular.hpp"

namespace weft {

struct IncompleteOptions {
  double shift = 0;  ///< the diagonal is multiplied by 1 + shift first, which keeps the pivots away from zero
};

namespace detail {

/// Gaussian elimination within the pattern, one row for each call. L has a unit diagonal, which is not stored.
template <class T, class Index>
struct EliminateRow {
  RowIndices<Index> at;
  T* values;
  real_of<T> diagonal_factor;

  WEFT_CALLS_EITHER_SIDE
  template <class Wait>
  WEFT_FN void operator()(std::int64_t row, const Wait& wait_for) const {
    const std::int64_t diagonal = at.find(row, row), end = at.end(row);
    if (diagonal < 0) return;
    values[diagonal] = values[diagonal] * diagonal_factor;
    for (std::int64_t k = at.begin(row); k < diagonal; ++k) {
      const std::int64_t above = at.columns[k], pivot = at.find(above, above), above_end = at.end(above);
      if (pivot < 0) return;
      wait_for(above);
      const T factor = values[k] = values[k] / values[pivot];
      // Each side skips ahead by a search, so that a long row costs a short one little.
      for (std::int64_t mine = k + 1, theirs = pivot + 1; mine < end && theirs < above_end;) {
        if (at.columns[mine] == at.columns[theirs]) {
          values[mine] = values[mine] - factor * values[theirs++];
          ++mine;
        } else if (at.columns[mine] < at.columns[theirs]) {
          mine = first_not_below(at.columns, mine + 1, end, at.columns[theirs]);
        } else {
          theirs = first_not_below(at.columns, theirs + 1, above_end, at.columns[mine]);
        }
      }
    }
  }
};

template <class T, class Index>
struct HasBadFactors {
  RowIndices<Index> at;
  const T* values;
  bool needs_positive;

  WEFT_FN bool operator()(std::int64_t row) const {
    for (std::int64_t k = at.begin(row); k < at.end(row); ++k) {
      if (!math::is_finite(values[k])) return true;
    }
    const std::int64_t k = at.find(row, row);
    return k < 0 || !math::is_finite(T(1) / values[k]) || (needs_positive && !(math::real(values[k]) > 0));
  }
};

/// L U on the pattern of the block of a rank's own rows and columns.
template <SparseMatrix M>
class IncompleteFactors {
  using T = compute_t<typename M::precision_type>;
  using B = typename M::backend_type;
  using Vec = Vector<host_t<T>, B, typename M::distribution_type>;
  using Global = typename site_for<M>::Global;
  static_assert(Floating<T>, "weft: this preconditioner needs a floating-point matrix");

 public:
  const typename Vec::space_type& domain() const { return space_; }
  const typename Vec::space_type& range() const { return space_; }

  template <Dense X, Dense Y>
  void apply(const X& b, Y&& x) const {
    solve(*factors_, b, x);
  }

  template <Dense X, Dense Y>
  void apply_adjoint(const X& b, Y&& x) const {
    std::call_once(factors_->has_adjoint, [&] {
      factors_->adjoint = std::make_unique<Factors>(factors_->upper.adjoint(space_.backend()),
                                                    factors_->lower.adjoint(space_.backend()));
    });
    solve(*factors_->adjoint, b, x);
  }

 protected:
  IncompleteFactors(const char* name, const IncompleteOptions& options) : name_(name), shift_(options.shift) {
    if (!(shift_ >= 0 && std::isfinite(shift_))) fail({"shift must be a number that is not negative"});
  }

  void factorise(const M& A, bool needs_positive) {
    check_square(name_, shape_of(A));
    factors_ = at_site_of(A, [&](site_for<M> site) {
      const B& backend = site.backend();
      const auto rows = rows_of<T>(site, A);
      const IndexRange mine = rows.frame.my_rows();
      const auto block = filtered(site, rows, IsInColumns<Global>{rows.at().columns, mine}, rows.frame, mine);
      std::shared_ptr<Factors> factors;
      on_all_ranks(rows.frame.ranks(), [&] {
        const RowIndices<Global>& at = block.at();
        T* const values = block.values.owned.data();
        Engine<B>::for_each_in_order(backend, at.rows,
                                     EliminateRow<T, Global>{at, values, static_cast<real_of<T>>(1 + shift_)});
        const std::int64_t row = first_where(backend, at.rows, HasBadFactors<T, Global>{at, values, needs_positive});
        if (row < at.rows) refuse(mine.first + row, needs_positive);
        factors =
            std::make_shared<Factors>(triangle_of(backend, at, values, true), triangle_of(backend, at, values, false));
      });
      return factors;
    });
    space_ = bare_space(A.range());
  }

 private:
  struct Factors {
    Triangle<T, B, Global> lower, upper;
    std::once_flag has_adjoint;
    std::unique_ptr<Factors> adjoint;

    Factors(Triangle<T, B, Global> first, Triangle<T, B, Global> second)
        : lower(std::move(first)), upper(std::move(second)) {}
  };

  static Triangle<T, B, Global> triangle_of(const B& backend, const RowIndices<Global>& at, const T* values,
                                            bool is_lower) {
    const Buffer<Global> rows = rows_of_entries<Global>(backend, at);
    const IsBetweenDiagonals<Global> keeps{rows.data(), at.columns, is_lower ? -at.rows : 0, is_lower ? -1 : at.rows};
    const auto kept = picked_entries(backend, at, indices_where(backend, at.entries, keeps), {0, at.cols});
    return {backend, kept.structure, kept.values(backend, values), is_lower, is_lower};
  }

  [[noreturn]] void refuse(std::int64_t row, bool needs_positive) const {
    const char* const fault = needs_positive ? "not positive" : "zero";
    fail({name_, " cannot divide by the pivot of row ", row, ": it is missing or ", fault,
          ", or the row is not finite (rows count from 0)"});
  }

  template <class X, class Y>
  void solve(const Factors& factors, const X& b, Y& x) const {
    using Compute = host_t<compute_of<Y>>;
    const typename Vec::space_type space(space_.extents(), x.space().backend(), space_.distribution());
    // Vectors of its own, which are consecutive, and aligned as a library expects.
    Vec outer(Access{}, space), inner(Access{}, space);
    const auto solved = [&](const auto& rhs) {
      outer = cast<host_t<T>>(rhs);
      factors.lower.solve(space.backend(), first_own(outer), first_own(inner));
      factors.upper.solve(space.backend(), first_own(inner), first_own(outer));
      return cast<Compute>(outer);
    };
    if constexpr (Complex<Compute> && !Complex<T>) {
      const array_for<Y> first = solved(real(b));
      x = first + Compute(0, 1) * solved(imag(b));
    } else {
      x = solved(b);
    }
  }

  const char* name_;
  double shift_;
  typename Vec::space_type space_;
  std::shared_ptr<Factors> factors_;
};

}  // namespace detail

/// The preconditioner of an LU factorisation without fill, of each rank's own block. Write `Ilu0(A)`: `M` is deduced.
template <detail::SparseMatrix M>
class Ilu0 : public detail::IncompleteFactors<M> {
 public:
  explicit Ilu0(const M& A, const IncompleteOptions& options = {}) : detail::IncompleteFactors<M>("Ilu0", options) {
    update(A);
  }

  /// Factorises again. If this throws, the preconditioner is as it was.
  void update(const M& A) { this->factorise(A, false); }
};

/// The same for Cholesky's, which is Hermitian and positive definite. It reads only the lower triangle.
template <detail::SparseMatrix M>
class Ic0 : public detail::IncompleteFactors<M> {
 public:
  explicit Ic0(const M& A, const IncompleteOptions& options = {}) : detail::IncompleteFactors<M>("Ic0", options) {
    update(A);
  }

  /// On a Hermitian matrix U is D Lᴴ, so the elimination is Cholesky's without its square roots.
  void update(const M& A) {
    detail::check_square("Ic0", detail::shape_of(A));
    this->factorise(M(tril(A) + adjoint(tril(A, -1))), true);
  }
};

}  // namespace weft
