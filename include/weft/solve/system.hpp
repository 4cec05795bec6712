#pragma once

#include <cstdint>
#include <type_traits>

#include "weft/dense/operator.hpp"
#include "weft/expr/reductions.hpp"
#include "weft/sparse/compressed.hpp"

namespace weft::detail {

struct NoPreconditioner {};

/// A x = b with the preconditioner M, as a method sees it.
template <class Op, class Vec, class Preconditioner>
struct System {
  using Vector = Vec;
  using Backend = typename Vec::backend_type;
  using T = compute_of<Vec>;
  using Real = real_of<T>;
  /// The precision of the work vectors, not of the arithmetic, limits what a solve can reach.
  static constexpr Real epsilon = math::epsilon<real_of<value_t<Vec>>>;

  static constexpr bool is_preconditioned = !std::is_same_v<Preconditioner, NoPreconditioner>;
  /// Whether `M * v` is worth recomputing wherever it is needed.
  static constexpr bool preconditioner_fuses = !is_preconditioned || Multiplier<Preconditioner>::is_entrywise;

  /// Whether `A * v` and `M * v` are computed inside passes.
  static constexpr bool is_all_formulas = SparseMatrix<Op> && preconditioner_fuses;

  const Op& A;
  View<Vec> x;
  const Preconditioner& M;

  Vec work_vector() const { return Vec(Access{}, x.space()); }

  /// Whether an iteration is a few short passes on one stream of one rank. A user's operator is never recorded.
  bool suits_recording() const {
    const Backend& home = x.space().backend();
    if (is_several(team_of(x.space()))) return false;
    if constexpr (is_preconditioned) {
      if (!preconditioner_fuses || !(M.range().backend() == home)) return false;
    }
    return SparseMatrix<Op> && A.range().backend() == home && x.size() <= std::int64_t{1} << 18;
  }

  /// `M * v`, as a formula.
  template <class V>
  auto preconditioned(const V& v) const {
    if constexpr (is_preconditioned) {
      return M * v;
    } else {
      return operand(v);
    }
  }

  /// `adjoint(A * M) * v`, as a formula.
  auto adjoint_product(const Vec& v) const {
    if constexpr (is_preconditioned) {
      return adjoint(M) * (adjoint(A) * v);
    } else {
      return adjoint(A) * v;
    }
  }

  /// The statement `z = M * v`, if `Stores`.
  template <bool Stores>
  auto precondition([[maybe_unused]] Vec& z, [[maybe_unused]] const Vec& v) const {
    if constexpr (Stores) {
      return into(z) = M * v;
    } else {
      return NoStatement{};
    }
  }

  /// `M * v`, after `precondition<Stores>(z, v)`.
  template <bool Stores>
  auto preconditioned([[maybe_unused]] const Vec& z, [[maybe_unused]] const Vec& v) const {
    if constexpr (Stores) {
      return operand(z);
    } else {
      return preconditioned(v);
    }
  }
};

/// The real part of `dot`, for products that are real but for rounding.
template <class L, class R>
auto real_dot(const L& left, const R& right) {
  return sum(real(multiply(conj(left), right)));
}

}  // namespace weft::detail
