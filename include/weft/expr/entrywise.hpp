#pragma once

#include <type_traits>
#include <utility>

#include "weft/core/error.hpp"
#include "weft/expr/node.hpp"

/// How entry-wise nodes are built: operands are brought to one real type first, so that kernels never convert.
namespace weft::detail {

/// Rounds to `Storage` and goes on in `Compute`.
template <class Storage, class Compute = Storage>
struct Convert {
  static constexpr const char* name = "cast";
  template <class T>
  WEFT_FN Compute operator()(T x) const {
    return convert<Compute>(convert<Storage>(x));
  }
};

template <class F, class... Args>
WEFT_INLINE auto map_entries(const F& function, const Args&... args) {
  return make_node(EntryWise<F>{function}, args...);
}

/// Like `EntryWise`, but the result has the precision `P` and holds to it.
template <class F, class P>
struct EntryWiseAs : EntryWise<F> {
  template <class... Args>
  struct Result {
    using Plain = typename EntryWise<F>::template Result<Args...>::type;
    using type = Traits<P, Plain::rank, typename Plain::backend, typename Plain::distribution,
                        Plain::rank == 0 ? Typing::scalar : Typing::array, Plain::has_reduction>;
  };
};

template <class T>
inline constexpr bool is_literal = false;
template <class T>
inline constexpr bool is_literal<Literal<T>> = true;

template <class Wanted, class T>
WEFT_INLINE void check_fits([[maybe_unused]] const T& number) {
  if constexpr (Integer<Wanted> && Integer<T>) {
    if (!std::cmp_equal(+static_cast<Wanted>(number), +number)) {
      fail(
          {number, " does not fit the ", 8 * sizeof(Wanted), "-bit integers of the array; use cast<P>() on the array"});
    }
  }
}

template <class Wanted, class E>
WEFT_INLINE auto converted(const E& e) {
  if constexpr (std::is_same_v<Wanted, compute_of<E>>) {
    return e;
  } else if constexpr (is_literal<E>) {
    check_fits<Wanted>(e.value);
    return Literal<Wanted>{convert<Wanted>(e.value)};
  } else {
    return map_entries(Convert<Wanted>{}, e);
  }
}

/// `e` with `Real` as its real type. Real operands stay real among complex ones: 2 * (inf + 0i) must not give a NaN.
template <class Real, class E>
WEFT_INLINE auto with_real_type(const E& e) {
  return converted<complex_if<Real, compute_of<E>>>(e);
}

template <class F, class... Args>
WEFT_INLINE auto map_promoted(const F& function, const Args&... args) {
  return map_entries(function, with_real_type<typename Promotion<Args...>::type>(args)...);
}

}  // namespace weft::detail

namespace weft {

/// `f` of the entries at each position. The operands keep their own types, and complex ones arrive as `weft::complex`.
template <class F, class... Args>
  requires detail::Operands<Args...>
auto elementwise(F f, Args&&... args) {
  using Value = typename detail::EntryWise<F>::template Result<detail::operand_t<Args>...>::Value;
  auto node = detail::make_node(detail::EntryWiseAs<F, detail::host_t<Value>>{{std::move(f)}},
                                detail::operand(std::forward<Args>(args))...);
  if constexpr (detail::Narrow<detail::real_of<Value>>) {
    return detail::make_node(detail::EntryWiseAs<detail::Convert<detail::compute_t<Value>>, Value>{}, node);
  } else {
    return node;
  }
}

/// `e` in the precision `P`, rounded as if it had been stored.
template <class P, detail::Expression E>
auto cast(E&& e) {
  static_assert(detail::Complex<detail::compute_t<P>> || !detail::Complex<detail::compute_of<E>>,
                "weft: a complex value does not become real by itself; use real(), imag() or abs()");
  using Convert = detail::Convert<detail::storage_t<P>, detail::compute_t<P>>;
  return detail::make_node(detail::EntryWiseAs<Convert, P>{}, detail::operand(std::forward<E>(e)));
}

}  // namespace weft
