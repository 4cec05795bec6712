#pragma once

#include <cstdint>
#include <type_traits>

#include "weft/core/math.hpp"
#include "weft/plan/epilogue.hpp"

/// What the sparse kernels of all backends share.
namespace weft::detail {

/// Hides where a value came from, so that the host compiler cannot fuse its multiplication with an addition.
template <class T>
WEFT_INLINE void keep_rounded(T& value) {
#if defined(__x86_64__)
  asm("" : "+v"(value));
#elif defined(__aarch64__)
  asm("" : "+w"(value));
#else
  asm("" : "+m"(value));
#endif
}

template <class A, class B>
WEFT_FN WEFT_INLINE auto rounded_times(A a, B b) {
  if constexpr (Complex<A> && Complex<B>) {
    return A(rounded_times(a.real(), b.real()) - rounded_times(a.imag(), b.imag()),
             rounded_times(a.real(), b.imag()) + rounded_times(a.imag(), b.real()));
  } else if constexpr (Complex<A>) {
    return A(rounded_times(a.real(), b), rounded_times(a.imag(), b));
  } else if constexpr (Complex<B>) {
    return rounded_times(b, a);
  } else if constexpr (!std::is_same_v<A, float> && !std::is_same_v<A, double>) {
    return static_cast<A>(a * b);
  } else {
#ifdef __CUDA_ARCH__
    if constexpr (std::is_same_v<A, float>) {
      return __fmul_rn(a, b);
    } else {
      return __dmul_rn(a, b);
    }
#else
    A product = a * b;
    keep_rounded(product);
    return product;
#endif
  }
}

/// One entry of a matrix times one of a vector. It is rounded before it is added, whatever the compiler would prefer in
/// this kernel, so that all layouts give the same bits.
template <class T, class S, class X>
WEFT_FN WEFT_INLINE T entry_product(S value, X x) {
  return convert<T>(rounded_times(convert<complex_if<real_of<T>, S>>(value), convert<complex_if<real_of<T>, X>>(x)));
}

template <class T>
WEFT_FN WEFT_INLINE void add_to(T& sum, T more) {
  if constexpr (std::is_integral_v<T> && std::is_signed_v<T>) {
    using Wrapping = std::make_unsigned_t<T>;
    sum = static_cast<T>(static_cast<Wrapping>(sum) + static_cast<Wrapping>(more));
  } else {
    sum = static_cast<T>(sum + more);
  }
}

/// The whole chunks among the compressed entries from `begin` up to `end`.
struct Chunks {
  std::int64_t first, last;

  WEFT_FN Chunks(std::int64_t begin, std::int64_t end)
      : first(math::ceil_div(begin, chunk_entries)), last(end / chunk_entries) {}
  WEFT_FN bool empty() const { return first >= last; }
};

/// Whether the chunk lies within one row, which the launch visits.
template <class S, class Index>
WEFT_FN bool needs_chunk(const Launch& launch, const SparseRows<S, Index>& matrix, std::int64_t chunk) {
  const std::int64_t row = matrix.row_of(chunk * chunk_entries);
  return launch.visits(row) && matrix.offsets[row + 1] >= (chunk + 1) * chunk_entries;
}

/// Calls `f` with each product of a launch.
template <std::size_t... I, class... Steps, class F>
void for_each_product(const IndexedTuple<std::index_sequence<I...>, Steps...>& pass, const Launch& launch,
                      [[maybe_unused]] const F& f) {
  if constexpr ((usage_of<Steps>.products + ...) > 0) {
    const auto visit = [&]<class Term>([[maybe_unused]] const Term& term) {
      if constexpr (ProductTerm<Term>) f(term);
    };
    ((launch.runs(I) ? for_each_leaf(at<I>(pass).term, visit) : void()), ...);
  }
}

}  // namespace weft::detail
