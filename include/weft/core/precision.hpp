#pragma once

#include <complex>
#include <type_traits>

#include "weft/core/complex.hpp"
#include "weft/core/config.hpp"

namespace weft {

/// Values are kept as `Storage`, computed with as `Compute`, and rounded once, when they are stored.
template <class Storage, class Compute>
struct Precision {};

namespace detail {

/// A number has two spellings, which differ if it is complex: the one that users see and the one kernels compute with.
template <class T>
struct Spellings {
  using real = T;
  using host = T;
  using kernel = T;
};
template <class T>
struct Spellings<std::complex<T>> {
  using real = T;
  using host = std::complex<T>;
  using kernel = complex<T>;
};
template <class T>
struct Spellings<complex<T>> : Spellings<std::complex<T>> {};

template <class T>
using real_of = typename Spellings<T>::real;
template <class T>
using host_t = typename Spellings<T>::host;
template <class T>
using kernel_t = typename Spellings<T>::kernel;

template <class T>
concept Complex = !std::is_same_v<real_of<T>, T>;
template <class T>
concept Floating = std::is_floating_point_v<real_of<T>>;
template <class T>
concept Integer = std::is_integral_v<T> && !std::is_same_v<T, bool>;
template <class T>
concept Number = std::is_arithmetic_v<real_of<std::remove_cvref_t<T>>>;

/// `Real`, made complex if any of `Ts` is.
template <class Real, class... Ts>
using complex_if = std::conditional_t<(Complex<Ts> || ...), complex<Real>, Real>;

template <class P>
struct PrecisionTraits {
  static_assert(Number<P>, "weft: a precision is a real, complex or integer type, or Precision<Storage, Compute>");
  using storage = P;
  using compute = P;
};
template <class Storage, class Compute>
struct PrecisionTraits<Precision<Storage, Compute>> {
  static_assert(Complex<Storage> == Complex<Compute>, "weft: the types of a Precision are both real or both complex");
  using storage = typename PrecisionTraits<Storage>::storage;
  using compute = typename PrecisionTraits<Compute>::compute;
};

template <class P>
using storage_t = kernel_t<typename PrecisionTraits<P>::storage>;
template <class P>
using compute_t = kernel_t<typename PrecisionTraits<P>::compute>;

/// Converts between the number types of kernels. Dropping an imaginary part does not compile.
template <class To, class From>
WEFT_FN WEFT_INLINE constexpr To convert(const From& value) {
  if constexpr (std::is_same_v<To, From>) {
    return value;
  } else if constexpr (Complex<To> && Complex<From>) {
    return To(static_cast<real_of<To>>(value.real()), static_cast<real_of<To>>(value.imag()));
  } else {
    return To(static_cast<real_of<To>>(value));
  }
}

template <class T>
auto* kernel_pointer(T* data) {
  using Kernel = kernel_t<std::remove_const_t<T>>;
  return reinterpret_cast<std::conditional_t<std::is_const_v<T>, const Kernel, Kernel>*>(data);
}

}  // namespace detail

/// The type in which the array, view or sparse matrix `V` stores its values.
template <class V>
using value_t = typename std::remove_cvref_t<V>::value_type;

/// The real type in which `V` computes: the type of its norm.
template <class V>
using real_t = detail::real_of<detail::compute_t<typename std::remove_cvref_t<V>::precision_type>>;

}  // namespace weft
