#pragma once

#include <cmath>
#include <type_traits>
#include <utility>

#include "weft/core/math.hpp"
#include "weft/expr/entrywise.hpp"
#include "weft/expr/traversal.hpp"

// Each line below defines a functor for kernels, its name for `explain`, and the function that builds its node.
#define WEFT_UNARY(function, Functor, text, result)                                      \
  namespace detail {                                                                     \
  struct Functor {                                                                       \
    static constexpr const char* name = text;                                            \
    template <class A>                                                                   \
    WEFT_FN auto operator()(A a) const {                                                 \
      return result;                                                                     \
    }                                                                                    \
  };                                                                                     \
  }                                                                                      \
  template <detail::Expression E>                                                        \
  auto function(E&& e) {                                                                 \
    return detail::map_promoted(detail::Functor{}, detail::operand(std::forward<E>(e))); \
  }

#define WEFT_BINARY(function, Functor, text, result)                                       \
  namespace detail {                                                                       \
  struct Functor {                                                                         \
    static constexpr const char* name = text;                                              \
    template <class A, class B>                                                            \
    WEFT_FN auto operator()(A a, B b) const {                                              \
      return result;                                                                       \
    }                                                                                      \
  };                                                                                       \
  }                                                                                        \
  template <class L, class R>                                                              \
    requires detail::Operands<L, R>                                                        \
  auto function(L&& left, R&& right) {                                                     \
    return detail::map_promoted(detail::Functor{}, detail::operand(std::forward<L>(left)), \
                                detail::operand(std::forward<R>(right)));                  \
  }

namespace weft {
namespace detail {

/// The type of a result from operands that share a real type. It undoes C++'s promotion of short integers.
template <class A, class B>
using Joint = complex_if<real_of<A>, A, B>;

template <class T>
WEFT_FN auto floating(T x) {
  static_assert(Floating<T>, "weft: this function needs floating-point operands; use cast<P>()");
  return x;
}

template <class T>
WEFT_FN auto ordered(T x) {
  static_assert(!Complex<T>, "weft: complex numbers have no order; use real() or abs()");
  return x;
}

/// Integer division never traps, since weft computes values that nobody reads, such as the other side of a `where`.
template <class A, class B>
WEFT_FN Joint<A, B> quotient(A a, B b) {
  if constexpr (Integer<B>) {
    if (b == 0) return 0;
    if constexpr (std::is_signed_v<B>) {
      if (b == -1) return static_cast<A>(0U - static_cast<std::make_unsigned_t<A>>(a));
    }
  }
  return static_cast<Joint<A, B>>(a / b);
}

}  // namespace detail

WEFT_UNARY(operator-, Negate, "-", static_cast<A>(-a))
WEFT_UNARY(operator!, Not, "!", a == A(0))
WEFT_UNARY(abs, Abs, "abs", math::abs(a))
WEFT_UNARY(imag, Imag, "imag", math::imag(a))
WEFT_UNARY(round, Round, "round", std::rint(ordered(floating(a))))
WEFT_UNARY(sqrt, Sqrt, "sqrt", math::sqrt(floating(a)))
WEFT_UNARY(exp, Exp, "exp", math::exp(floating(a)))
WEFT_UNARY(log, Log, "log", math::log(floating(a)))
WEFT_UNARY(sin, Sin, "sin", math::sin(floating(a)))
WEFT_UNARY(cos, Cos, "cos", math::cos(floating(a)))

WEFT_BINARY(operator+, Plus, "+", (static_cast<Joint<A, B>>(a + b)))
WEFT_BINARY(operator-, Minus, "-", (static_cast<Joint<A, B>>(a - b)))
WEFT_BINARY(multiply, Times, "*", (static_cast<Joint<A, B>>(a * b)))
WEFT_BINARY(divide, Divide, "/", quotient(a, b))
WEFT_BINARY(pow, Pow, "pow", math::pow(floating(a), b))
// A NaN on either side gives NaN, so that min and max do not depend on the order of the entries.
WEFT_BINARY(minimum, Minimum, "minimum", ordered(a) < ordered(b) || math::is_nan(a) ? a : b)
WEFT_BINARY(maximum, Maximum, "maximum", ordered(a) > ordered(b) || math::is_nan(a) ? a : b)
WEFT_BINARY(operator==, Equal, "==", a == b)
WEFT_BINARY(operator!=, NotEqual, "!=", !(a == b))
WEFT_BINARY(operator<, Less, "<", ordered(a) < ordered(b))
WEFT_BINARY(operator<=, LessEqual, "<=", ordered(a) <= ordered(b))
WEFT_BINARY(operator>, Greater, ">", ordered(a) > ordered(b))
WEFT_BINARY(operator>=, GreaterEqual, ">=", ordered(a) >= ordered(b))

namespace detail {

struct Conjugate {
  static constexpr const char* name = "conj";
  template <class A>
  WEFT_FN A operator()(A a) const {
    return math::conj(a);
  }
};

struct RealPart {
  static constexpr const char* name = "real";
  template <class A>
  WEFT_FN auto operator()(A a) const {
    return math::real(a);
  }
};

struct Select {
  static constexpr const char* name = "where";
  template <class A, class B>
  WEFT_FN auto operator()(bool condition, A a, B b) const {
    return condition ? Joint<A, B>(a) : Joint<A, B>(b);
  }
};

template <class E>
auto conjugated(const E& e) {
  if constexpr (Complex<compute_of<E>>) {
    return map_entries(Conjugate{}, e);
  } else {
    return e;
  }
}

template <class E>
E conjugated(const Node<EntryWise<Conjugate>, E>& e) {
  return at<0>(e.args);
}

template <bool Conjugates, class E>
auto conjugated_if(const E& e) {
  if constexpr (Conjugates) {
    return conjugated(e);
  } else {
    return e;
  }
}

template <class Left, class Right>
auto dense_product(const Left& left, const Right& right) {
  return make_node(DenseProduct{}, left, right);
}

/// (A B) x is A (B x).
template <class A, class B, class X>
  requires(rank_of<A> == 2 && rank_of<B> == 2 && rank_of<X> == 1)
auto dense_product(const Node<DenseProduct, A, B>& left, const X& x) {
  return dense_product(at<0>(left.args), dense_product(at<1>(left.args), x));
}

/// For a function that may leave its operand as it is: only a node converts to a number, so a `Scalar` gets one.
template <class E>
auto as_result(const E& e) {
  if constexpr (rank_of<E> == 0 && !Branch<E>) {
    return map_entries(Convert<compute_of<E>>{}, e);
  } else {
    return e;
  }
}

}  // namespace detail

template <detail::Expression E>
auto conj(E&& e) {
  return detail::as_result(detail::conjugated(detail::operand(std::forward<E>(e))));
}

template <detail::Expression E>
auto real(E&& e) {
  if constexpr (detail::Complex<detail::compute_of<E>>) {
    return detail::map_entries(detail::RealPart{}, detail::operand(std::forward<E>(e)));
  } else {
    return detail::as_result(detail::operand(std::forward<E>(e)));
  }
}

/// `a` where `condition` holds and `b` elsewhere. Both are computed.
template <class C, class A, class B>
  requires detail::Operands<C, A, B>
auto where(C&& condition, A&& a, B&& b) {
  static_assert(std::is_same_v<detail::compute_of<detail::operand_t<C>>, bool>,
                "weft: the first operand of where() must be a comparison");
  using Real = typename detail::Promotion<detail::operand_t<A>, detail::operand_t<B>>::type;
  return detail::map_entries(detail::Select{}, detail::operand(std::forward<C>(condition)),
                             detail::with_real_type<Real>(detail::operand(std::forward<A>(a))),
                             detail::with_real_type<Real>(detail::operand(std::forward<B>(b))));
}

template <class L, class R>
  requires detail::Operands<L, R>
auto operator*(L&& left, R&& right) {
  constexpr int left_rank = detail::rank_of<detail::operand_t<L>>, right_rank = detail::rank_of<detail::operand_t<R>>;
  if constexpr (left_rank == 0 || right_rank == 0) {
    return multiply(std::forward<L>(left), std::forward<R>(right));
  } else {
    return detail::dense_product(detail::operand(std::forward<L>(left)), detail::operand(std::forward<R>(right)));
  }
}

template <class L, class R>
  requires detail::Operands<L, R>
auto operator/(L&& left, R&& right) {
  static_assert(detail::rank_of<detail::operand_t<R>> == 0, "weft: / divides by a number; for entries use divide()");
  return divide(std::forward<L>(left), std::forward<R>(right));
}

template <detail::Expression E>
auto transpose(E&& e) {
  return detail::make_node(detail::Transposition{}, detail::operand(std::forward<E>(e)));
}

template <detail::Expression E>
auto adjoint(E&& e) {
  return conj(transpose(std::forward<E>(e)));
}

}  // namespace weft

#undef WEFT_UNARY
#undef WEFT_BINARY
