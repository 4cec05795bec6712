#pragma once

#include <cmath>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "weft/solve/basis.hpp"

namespace weft {
namespace detail {

/// An operator with an orthonormal basis of what it and its adjoint annihilate.
template <class Op, class Vec>
struct WithNullspace : AppliedAsFormula<WithNullspace<Op, Vec>> {
  static constexpr Role role = Role::node;
  Op op;
  std::shared_ptr<const std::vector<Vec>> basis;

  auto domain() const { return held(op).domain(); }
  auto range() const { return held(op).range(); }

  template <bool Adjoint, class X>
  auto times(const X& x) const {
    return detail::times<Adjoint>(op, x);
  }

  /// Removes the part of a vector that lies in the null space.
  template <Dense X>
  void project(X&& x) const {
    for (const Vec& direction : *basis) x -= dot(direction, x) * direction;
  }
};

/// A preconditioner that neither sees nor adds anything in the null space, which it might magnify.
template <class Singular, class M>
struct Projected {
  const Singular& singular;
  const M& preconditioner;

  auto domain() const { return preconditioner.domain(); }
  auto range() const { return preconditioner.range(); }

  template <Dense X, Dense Y>
  void apply(const X& x, Y&& y) const {
    between_projections(preconditioner, x, y);
  }
  template <Dense X, Dense Y>
  void apply_adjoint(const X& x, Y&& y) const {
    between_projections(adjoint(preconditioner), x, y);
  }

  template <class Op, class X, class Y>
  void between_projections(const Op& op, const X& x, Y& y) const {
    array_for<X> projected = x;
    singular.project(projected);
    y = op * projected;
    singular.project(y);
  }
};

/// `fill(j, vector)` writes the j-th of `count` vectors that span the null space.
template <class Vec, class Op, class Fill>
WithNullspace<Op, Vec> with_spanning_vectors(const Op& op, std::int64_t count, const Fill& fill) {
  const auto& A = held(op);
  const OperatorShape shape = shape_of(A);
  check_square("with_nullspace", shape);
  Basis<Vec> basis(A.domain(), count + 1);
  const auto gain = [&](std::int64_t j) -> double { return norm(A * basis[j]).value() / norm(basis[j]).value(); };
  const double noise = std::sqrt(Basis<Vec>::epsilon);
  basis.draw(0);
  const double usual = gain(0);
  // What the adjoint annihilates is orthogonal to all products. The entries of this one's operand are about 1.
  const Vec product = A * basis[0] * std::sqrt(real_t<Vec>{12});
  auto kept = std::make_shared<std::vector<Vec>>();
  for (std::int64_t j = 0; j < count && shape[0] > 0; ++j) {
    const std::int64_t next = std::ssize(*kept);
    fill(j, basis[next]);
    if (gain(next) > noise * usual) fail({"vector ", j, " of the null space is not one that A annihilates"});
    if (abs(dot(basis[next], product)).value() > noise * usual * norm(basis[next]).value()) {
      fail({"vector ", j, " of the null space is not one that the adjoint of A annihilates"});
    }
    const auto coefficients = basis.orthonormalise(next);
    if (std::isnan(coefficients.norm())) fail({"vector ", j, " of the null space is not finite"});
    if (std::abs(coefficients(next)) > noise * coefficients.norm()) kept->push_back(basis[next]);
  }
  return {{}, op, std::move(kept)};
}

}  // namespace detail

/// A, for solvers that are to know that it and its adjoint annihilate constants.
template <detail::Operator Op>
auto with_nullspace(Op&& A) {
  using Vec = detail::vector_for<std::remove_cvref_t<Op>>;
  return detail::with_spanning_vectors<Vec>(detail::operand(std::forward<Op>(A)), 1,
                                            [](std::int64_t, Vec& vector) { vector = value_t<Vec>{1}; });
}

/// The same for a vector, or for the columns of a dense matrix.
template <detail::Operator Op, detail::Dense Null>
  requires(Null::rank <= 2)
auto with_nullspace(Op&& A, const Null& null_space) {
  using Vec = Array<detail::precision_of<Null>, 1, typename Null::backend_type, typename Null::distribution_type>;
  if (null_space.rows() != A.domain().size()) {
    detail::fail_shapes("with_nullspace", detail::shape_of(A), null_space.space().extents());
  }
  const auto fill = [&]([[maybe_unused]] std::int64_t j, Vec& vector) {
    if constexpr (Null::rank == 1) {
      fuse(into(vector) = null_space);
    } else {
      vector = null_space.col(j);
    }
  };
  return detail::with_spanning_vectors<Vec>(detail::operand(std::forward<Op>(A)), null_space.cols(), fill);
}

}  // namespace weft
