#pragma once

#include <algorithm>
#include <cstdint>
#include <type_traits>

#include "weft/core/precision.hpp"

namespace weft::detail {

/// How firmly an expression holds to its number type. Weaker operands take the type of the strongest.
enum class Typing : std::uint8_t {
  adaptive,  ///< numbers, `ones`, `zeros` and truth values
  scalar,    ///< `Scalar`s and reductions, which never widen an array
  array,
};

/// All that is known of an expression at compile time. `B` and `D` are void until an operand places it.
template <class P, int Rank, class B, class D, Typing Strength, bool HasReduction = false>
struct Traits {
  using precision = P;
  using compute = compute_t<P>;
  using backend = B;
  using distribution = D;
  static constexpr int rank = Rank;
  static constexpr Typing typing = std::is_same_v<compute, bool> ? Typing::adaptive : Strength;
  static constexpr bool has_reduction = HasReduction;
};

template <class E>
using traits_of = typename std::remove_cvref_t<E>::traits;
template <class E>
using compute_of = typename traits_of<E>::compute;
template <class E>
using precision_of = typename traits_of<E>::precision;
template <class E>
using backend_of = typename traits_of<E>::backend;
template <class E>
inline constexpr int rank_of = traits_of<E>::rank;
template <class E>
inline constexpr Typing typing_of = traits_of<E>::typing;

/// The first of `Ts` that is not void, and whether the others that are not void are the same.
template <class... Ts>
struct Consensus {
  using type = void;
  static constexpr bool holds = true;
};
template <class T, class... Ts>
struct Consensus<T, Ts...> {
  using type = T;
  static constexpr bool holds = ((std::is_void_v<Ts> || std::is_same_v<T, Ts>) && ...);
};
template <class... Ts>
struct Consensus<void, Ts...> : Consensus<Ts...> {};

/// Where the expressions `Es` are evaluated together.
template <class... Es>
struct Placement {
  using Backends = Consensus<backend_of<Es>...>;
  using Distributions = Consensus<typename traits_of<Es>::distribution...>;
  static_assert(Backends::holds, "weft: the operands are on different backends; convert one of them explicitly");
  static_assert(Distributions::holds,
                "weft: the operands have different distributions; convert one of them explicitly");
  using backend = typename Backends::type;
  using distribution = typename Distributions::type;
};

template <class... Es>
inline constexpr Typing strongest = std::max({Typing::adaptive, typing_of<Es>...});

/// The traits of a result of type `T` that is computed from `Es`. It keeps the precision of its arrays if they agree on
/// one that computes in `T`, so that `eval` of a formula over `Precision<float, double>` is stored as float again.
template <class T, int Rank, class... Es>
struct DerivedTraits {
  using Precisions = Consensus<std::conditional_t<typing_of<Es> == Typing::array, precision_of<Es>, void>...>;
  using Agreed = typename Consensus<std::conditional_t<Precisions::holds, typename Precisions::type, void>, T>::type;
  using type =
      Traits<std::conditional_t<std::is_same_v<compute_t<Agreed>, T> && !std::is_same_v<Agreed, T>, Agreed, host_t<T>>,
             Rank, typename Placement<Es...>::backend, typename Placement<Es...>::distribution, strongest<Es...>,
             (traits_of<Es>::has_reduction || ...)>;
};

/// The real type in which `Es` are combined.
template <class... Es>
struct Promotion {
  template <class E>
  using Real = real_of<compute_of<E>>;
  template <class E, class Otherwise>
  using RealIfStrongest = std::conditional_t<typing_of<E> == strongest<Es...>, Real<E>, Otherwise>;
  // Weaker operands repeat a strong one's type: with any other, std::common_type would make short integers int.
  using First = typename Consensus<RealIfStrongest<Es, void>...>::type;
  using Strongest = std::common_type_t<RealIfStrongest<Es, First>...>;
  // ones(n) is spelled with doubles, but may join integers.
  static constexpr bool cuts_fraction =
      !Floating<Strongest> && (((rank_of<Es> == 0 || typing_of<Es> != Typing::adaptive) && Floating<Real<Es>>) || ...);

  static_assert(((typing_of<Es> != Typing::array || std::is_same_v<Real<Es>, Strongest>) && ...),
                "weft: the operands have different precisions; use cast<P>() or a Precision");
  static_assert(!cuts_fraction || strongest<Es...> != Typing::array,
                "weft: a floating-point number never widens an integer array; use cast<P>() on the array");

  using Widened = std::conditional_t<cuts_fraction, std::common_type_t<Real<Es>...>, Strongest>;
  // Arithmetic on truth values counts.
  using type = std::conditional_t<std::is_same_v<Widened, bool>, std::int64_t, Widened>;
};

}  // namespace weft::detail
