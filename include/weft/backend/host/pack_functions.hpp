#pragma once

#include <type_traits>
#include <utility>

#include "weft/backend/host/pack.hpp"
#include "weft/expr/reductions.hpp"

/// The functors of expr/, on packs.
namespace weft::detail::host {

template <int Bytes>
struct Pack<ScaledSquares, Bytes> {
  Pack<double, Bytes> small, medium, large;

  WEFT_INLINE static Pack all(const ScaledSquares& value) {
    using Sums = Pack<double, Bytes>;
    return {Sums::all(value.small), Sums::all(value.medium), Sums::all(value.large)};
  }
  WEFT_INLINE ScaledSquares operator[](int lane) const { return {small[lane], medium[lane], large[lane]}; }
  friend WEFT_INLINE Pack operator+(const Pack& a, const Pack& b) {
    return {a.small + b.small, a.medium + b.medium, a.large + b.large};
  }
};

template <int Bytes>
WEFT_INLINE Pack<ScaledSquares, Bytes> scaled_squares(const Pack<double, Bytes>& x) {
  using Register = typename Pack<double, Bytes>::Register;
  using Limits = ScaledSquares;
  Pack<ScaledSquares, Bytes> squares;
  WEFT_UNROLL
  for (int p = 0; p < Pack<double, Bytes>::parts; ++p) {
    const Register zero{}, size = x.part[p] < zero ? -x.part[p] : x.part[p];
    const Register small = size < Limits::small_limit ? size : zero;
    const Register large = size > Limits::large_limit ? size : zero;
    const Register medium = ((size < Limits::small_limit) | (size > Limits::large_limit)) ? zero : size;
    squares.small.part[p] = (small * Limits::scale_up) * (small * Limits::scale_up);
    squares.medium.part[p] = medium * medium;
    squares.large.part[p] = (large * Limits::scale_down) * (large * Limits::scale_down);
  }
  return squares;
}

/// Any functor without a form for whole registers, such as a user's, is called lane by lane.
template <class F, int Bytes, class... T>
WEFT_INLINE auto by_lane(const F& f, const Pack<T, Bytes>&... args) {
  using Result = std::remove_cvref_t<decltype(f(args[0]...))>;
  Result lanes[pack_lanes];
  for (int l = 0; l < pack_lanes; ++l) lanes[l] = f(args[l]...);
  return Pack<Result, Bytes>::load(lanes);
}

template <class F, class... Fs>
inline constexpr bool is_one_of = (std::is_base_of_v<Fs, F> || ...);

template <class F>
inline constexpr bool rounds_to_narrow = false;
template <Narrow Storage, class Compute>
inline constexpr bool rounds_to_narrow<Convert<Storage, Compute>> = true;

template <class Storage, class Compute, int Bytes>
WEFT_INLINE Pack<Compute, Bytes> rounded_as(Convert<Storage, Compute>, const Pack<float, Bytes>& x) {
  Storage lanes[pack_lanes];
  x.store(lanes);
  return Pack<Compute, Bytes>::load(lanes);
}

template <class F, class T, int Bytes>
WEFT_INLINE auto on_packs([[maybe_unused]] const F& f, const Pack<T, Bytes>& a) {
  if constexpr (is_one_of<F, Negate>) {
    return a.map([](auto x) { return -x; });
  } else if constexpr (is_one_of<F, Square> && std::is_same_v<T, double>) {
    return scaled_squares(a);
  } else if constexpr (rounds_to_narrow<F> && std::is_same_v<T, float>) {
    return rounded_as(f, a);
  } else {
    return by_lane(f, a);
  }
}

template <class F, class T, class U, int Bytes>
WEFT_INLINE auto on_packs([[maybe_unused]] const F& f, const Pack<T, Bytes>& a, const Pack<U, Bytes>& b) {
  if constexpr (is_one_of<F, Plus>) {
    return a + b;
  } else if constexpr (is_one_of<F, Minus>) {
    return a - b;
  } else if constexpr (is_one_of<F, Times>) {
    return a * b;
  } else if constexpr (is_one_of<F, Divide>) {
    return a / b;
  } else if constexpr (is_one_of<F, Minimum>) {
    return a.map([](auto x, auto y) { return ((x < y) | (x != x)) ? x : y; }, b);
  } else if constexpr (is_one_of<F, Maximum>) {
    return a.map([](auto x, auto y) { return ((x > y) | (x != x)) ? x : y; }, b);
  } else {
    return by_lane(f, a, b);
  }
}

template <class F, class... Packs>
  requires(sizeof...(Packs) > 2)
WEFT_INLINE auto on_packs(const F& f, const Packs&... args) {
  return by_lane(f, args...);
}

/// Folds the lanes pairwise.
template <class Fold, class T, int Bytes>
WEFT_INLINE T fold_lanes(const Pack<T, Bytes>& x) {
  const Fold f{};
  return f(f(f(x[0], x[4]), f(x[2], x[6])), f(f(x[1], x[5]), f(x[3], x[7])));
}

}  // namespace weft::detail::host
