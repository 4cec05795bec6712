#pragma once

#include <algorithm>
#include <iosfwd>
#include <type_traits>
#include <utility>

#include "weft/core/extents.hpp"
#include "weft/core/tuple.hpp"
#include "weft/expr/operand.hpp"

namespace weft::detail {

/// The hook through which a tree becomes a number; eval/ defines it.
template <class E>
host_t<compute_of<E>> evaluate_number(const E& expression);

template <class E>
concept ScalarExpression = Expression<E> && (rank_of<E> == 0);

/// A node only describes: `Op` says what it computes from `args`, and eval/ decides how.
template <class Op, class... Args>
struct Node {
  static constexpr Role role = Role::node;
  using traits = typename Op::template Result<Args...>::type;
  using number_type = host_t<typename traits::compute>;

  const Op op;  // constant, or `transpose(M) = transpose(N)` would compile and do nothing
  Tuple<Args...> args;

  // clang-format off
  /// Evaluates a scalar expression and waits for it.
  number_type value() && requires(traits::rank == 0) { return evaluate_number(*this); }
  operator number_type() && requires(traits::rank == 0) { return evaluate_number(*this); }
  // With a name, it goes through `operand`, which refuses to repeat a reduction.
  number_type value() const& requires(traits::rank == 0) { return evaluate_number(operand(*this)); }
  operator number_type() const& requires(traits::rank == 0) { return value(); }
  // As on the std::complex that it stands for.
  auto real() && requires(traits::rank == 0) { return std::real(evaluate_number(*this)); }
  auto imag() && requires(traits::rank == 0) { return std::imag(evaluate_number(*this)); }
  // clang-format on
};

template <class Op, class... Args>
WEFT_INLINE Node<Op, Args...> make_node(const Op& op, const Args&... args) {
  return {op, {{args}...}};
}

/// Applies `F` to the entries at one position of all its operands.
template <class F>
struct EntryWise {
  F function;

  template <class... Args>
  struct Result {
    static constexpr int rank = std::max({rank_of<Args>...});
    static_assert(((rank_of<Args> == 0 || may_match(rank_of<Args>, rank)) && ...),
                  "weft: the operands have different numbers of axes, and only numbers are broadcast");
    using Value =
        kernel_t<std::remove_cvref_t<decltype(std::declval<const F&>()(std::declval<compute_of<Args>>()...))>>;
    using type = typename DerivedTraits<Value, rank, Args...>::type;
  };
};

/// Combines all entries of its operand with `Fold`, which has an `identity<T>`.
template <class Fold>
struct Reduction {
  template <class Arg>
  struct Result {
    static_assert(rank_of<Arg> > 0, "weft: a reduction needs an array");
    using type = Traits<host_t<compute_of<Arg>>, 0, backend_of<Arg>, typename traits_of<Arg>::distribution,
                        Typing::scalar, true>;
  };
};

/// Of sums of products of the entries of `Factors`.
template <int Rank, class... Factors>
struct ProductTraits {
  // Short integers are summed in 32 bits, as the hardware does.
  using Real = decltype(+std::declval<typename Promotion<Factors...>::type>());
  using T = complex_if<Real, compute_of<Factors>...>;
  using Derived = typename DerivedTraits<T, Rank, Factors...>::type;
  using type =
      Traits<std::conditional_t<Floating<T>, typename Derived::precision, host_t<T>>, Rank, typename Derived::backend,
             typename Derived::distribution, Derived::typing, Derived::has_reduction>;
};

/// Of matrices and vectors. Axes before the last two are a batch, with whose members a plain matrix is repeated.
struct DenseProduct {
  template <class Left, class Right>
  struct Result {
    static constexpr int least = std::min(rank_of<Left>, rank_of<Right>),
                         most = std::max(rank_of<Left>, rank_of<Right>);
    static_assert(most != dynamic,
                  "weft: * needs to know the ranks of its operands; reshape() a Tensor to give it one");
    static_assert(most > 1, "weft: * between vectors is not entry-wise; use multiply() or dot()");
    static_assert(least == 2 || most == 2 || least == most,
                  "weft: a batch of matrices multiplies a matrix, or a batch with as many axes");
    using type = typename ProductTraits<least == 1 ? 1 : most, Left, Right>::type;
  };
};

template <class E>
inline constexpr bool is_dense_product = false;
template <class Left, class Right>
inline constexpr bool is_dense_product<Node<DenseProduct, Left, Right>> = true;

struct Transposition {
  template <class Arg>
  struct Result {
    static_assert(rank_of<Arg> == 2, "weft: only matrices and operators can be transposed; use dot() or permute()");
    using type = traits_of<Arg>;
  };
};

}  // namespace weft::detail

namespace weft {

template <class Char, class CharTraits, detail::ScalarExpression E>
std::basic_ostream<Char, CharTraits>& operator<<(std::basic_ostream<Char, CharTraits>& out, E&& scalar) {
  return out << detail::printable(std::forward<E>(scalar).value());
}

}  // namespace weft
