#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <type_traits>
#include <vector>

#include "weft/dense/numbering.hpp"
#include "weft/dense/vector_lists.hpp"
#include "weft/expr/random.hpp"
#include "weft/sparse/traits.hpp"

namespace weft::detail {

/// The vector that an operator multiplies, unless one is `Chosen`: that of its matrices or its `apply`, or of doubles.
template <class Op, class Chosen = void>
struct VectorFor {
  static auto deduce() {
    if constexpr (SparseExpression<Op>) {
      return std::type_identity<array_for<TypedAs<Op, host_t<compute_of<values_of<Op>>>>>>{};
    } else if constexpr (std::is_void_v<typename NamedVector<Op>::type>) {
      return std::type_identity<array_for<TypedAs<Op, double>>>{};
    } else {
      return std::type_identity<typename NamedVector<Op>::type>{};
    }
  }
  using type = std::conditional_t<std::is_void_v<Chosen>, typename decltype(deduce())::type, Chosen>;
};

template <class Op, class Chosen = void>
using vector_for = typename VectorFor<Op, Chosen>::type;

/// `y = A * x`, so that a method is compiled once for all operators.
template <class Vec>
using Product = FunctionRef<const Vec&, Vec&>;

/// Vectors of one space, of which a method keeps the first ones orthonormal. They are made when they are first used.
template <Dense Vec>
class Basis {
 public:
  using Wide = typename Lists<Vec>::Wide;
  using Real = real_t<Vec>;
  static constexpr double epsilon = math::epsilon<real_of<value_t<Vec>>>;

  /// References to the first `most` vectors stay valid.
  Basis(const typename Vec::space_type& space, std::int64_t most) : space_(bare_space(space)) {
    vectors_.reserve(static_cast<std::size_t>(most));
  }

  Vec& operator[](std::int64_t j) { return part(j, j + 1)[0]; }

  std::span<Vec> part(std::int64_t first, std::int64_t last) {
    while (std::ssize(vectors_) < last) vectors_.emplace_back(Access{}, space_);
    return {vectors_.data() + first, static_cast<std::size_t>(last - first)};
  }

  /// Makes vector j orthonormal to those before, by classical Gram-Schmidt, which is repeated while it cancels. Returns
  /// its coefficients in all j + 1. The last is zero if nothing was left of it, and NaN if it was not finite.
  SmallMatrix<Wide> orthonormalise(std::int64_t j) {
    SmallMatrix<Wide> total(j, 1);
    double length = 0;
    for (int round = 0; round < 4; ++round) {
      const SmallMatrix<Wide> h = Lists<Vec>::inner_products(part(0, j), part(j, j + 1));
      if (j > 0) Lists<Vec>::combine(part(j, j + 1), part(0, j), -1 * h, true);
      total.add(1, h);
      const Real left = norm((*this)[j]);
      if (!math::is_finite(left)) length = std::numeric_limits<double>::quiet_NaN();
      if (!std::isnormal(left)) break;
      if (left < h.norm()) continue;
      (*this)[j] /= left;
      length = left;
      break;
    }
    total = total.resized(j + 1, 1);
    total(j) = length;
    return total;
  }

  /// Fills vector j with entries that depend on nothing but how many were drawn before.
  void draw(std::int64_t j) {
    (*this)[j] = uniform<Real>(space_.size(), 0x5eed + draws_++) - Real{0.5};
    if constexpr (Complex<Wide>) {
      (*this)[j] += host_t<compute_of<Vec>>(0, 1) * (uniform<Real>(space_.size(), 0x5eed + draws_++) - Real{0.5});
    }
  }

  /// A random vector j that is orthonormal to those before, which must not fill the space.
  void extend(std::int64_t j) {
    do {
      draw(j);
    } while (orthonormalise(j)(j) == Wide(0));
  }

 private:
  typename Vec::space_type space_;
  std::vector<Vec> vectors_;
  std::uint64_t draws_ = 0;
};

}  // namespace weft::detail
