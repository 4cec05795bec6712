#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <utility>

#include "weft/dense/numbering.hpp"
#include "weft/expr/random.hpp"
#include "weft/solve/multigrid/options.hpp"
#include "weft/sparse/plan.hpp"
#include "weft/sparse/reductions.hpp"

namespace weft::detail {

/// One level of a multigrid hierarchy: its matrix, its smoother, and the way to the next level.
template <SparseMatrix M>
struct Level {
  using T = host_t<compute_t<typename M::precision_type>>;
  using Real = real_of<T>;
  using Vec = Vector<T, typename M::backend_type, typename M::distribution_type>;
  using RealVec = Vector<Real, typename M::backend_type, typename M::distribution_type>;

  M A, P, R;
  SparsePlan plan;  ///< of A
  Vec inverse_diagonal;
  /// How far rounding on the finer levels may have moved each diagonal entry. A null vector leaves no more than that.
  RealVec noise;
  Real radius = 0;  ///< of D⁻¹A, rather too large than too small
  Real correction_weight = 1;
  mutable Vec b, x, other;

  /// For the values that A has now. `finer` is null on the first level.
  void prepare(const Level* finer, const MultigridOptions& options) {
    if (x.size() != A.rows()) {
      const auto space = bare_space(A.range());
      for (Vec* vector : {&inverse_diagonal, &b, &x, &other}) *vector = Vec(space);
      noise = RealVec(space);
    }
    b = diagonal(A);
    if (finer == nullptr) {
      noise = 64 * Real{math::epsilon<real_of<value_t<M>>>} * abs(b);
    } else {
      noise = elementwise(SquaredMagnitude{}, finer->R) * finer->noise;
    }
    inverse_diagonal = where(abs(b) > noise, divide(1, b), 0);
    radius = A.rows() > 0 ? estimated_radius(options.radius_steps) : 0;
  }

  /// Improves x, which is taken for zero unless it `continues`.
  template <class Rhs>
  void smooth(const Rhs& rhs, bool continues, const MultigridOptions& options) const {
    const Real step = radius > 0 ? 1 / radius : 0, weight = Real{4} / 3 * step;
    if (continues) {
      relax(rhs, weight);
    } else {
      x = weight * multiply(inverse_diagonal, rhs);
    }
    for (int k = 1; k < options.sweeps; ++k) {
      if (options.smoother == Smoother::jacobi) {
        relax(rhs, weight);
        continue;
      }
      const auto i = static_cast<Real>(k);
      const Real push = (8 * i + 4) / (2 * i + 3) * step, momentum = (2 * i - 1) / (2 * i + 3);
      if (k == 1 && !continues) {
        other = (1 + momentum) * x + push * multiply(inverse_diagonal, rhs - A * x);
      } else {
        other = x + momentum * (x - other) + push * multiply(inverse_diagonal, rhs - A * x);
      }
      std::swap(x, other);
    }
  }

  struct SquaredMagnitude {
    WEFT_FN Real operator()(kernel_t<T> value) const { return math::real(math::conj(value) * value); }
  };

 private:
  /// Leaves the last x in `other`.
  template <class Rhs>
  void relax(const Rhs& rhs, Real weight) const {
    other = x + weight * multiply(inverse_diagonal, rhs - A * x);
    std::swap(x, other);
  }

  Real estimated_radius(int steps) {
    const Real bound = max(multiply(abs(inverse_diagonal), abs(A) * ones(A.cols())));
    if (steps == 0 || !(bound > 0)) return bound;
    // Divided by the bound, the iterates cannot overflow; they are normalised only at the end.
    x = uniform<Real>(A.rows()) - Real{0.5};
    for (int k = 0; k < steps; ++k) {
      other = multiply(inverse_diagonal, A * x) / bound;
      std::swap(x, other);
    }
    const Real estimate = norm(x) / norm(other) * bound;
    return estimate > 0 ? std::min(bound, Real{1.1F} * estimate) : bound;
  }
};

}  // namespace weft::detail
