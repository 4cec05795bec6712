#pragma once

#include <complex>
#include <limits>
#include <type_traits>

#include "weft/core/complex.hpp"
#include "weft/core/config.hpp"
#include "weft/core/narrow.hpp"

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
struct Spellings<complex<T>> {
  using real = T;
  using host = std::conditional_t<Narrow<T>, complex<T>, std::complex<T>>;
  using kernel = complex<T>;
};

template <class T>
using real_of = typename Spellings<T>::real;
template <class T>
using host_t = typename Spellings<T>::host;
template <class T>
using kernel_t = typename Spellings<T>::kernel;

template <class T>
concept Complex = !std::is_same_v<real_of<T>, T>;
template <class T>
concept Floating = std::is_floating_point_v<real_of<T>> || Narrow<real_of<T>>;
template <class T>
concept RealFloating = Floating<T> && !Complex<T>;
/// What the libraries of factorisations and transforms compute in.
template <class T>
concept LibraryNumber = std::is_same_v<real_of<T>, float> || std::is_same_v<real_of<T>, double>;
template <class T>
concept Integer = std::is_integral_v<T> && !std::is_same_v<T, bool>;
template <class T>
concept Number = RealNumber<real_of<std::remove_cvref_t<T>>>;

/// `Real`, made complex if any of `Ts` is.
template <class Real, class... Ts>
using complex_if = std::conditional_t<(Complex<Ts> || ...), complex<Real>, Real>;

template <class P>
struct PrecisionTraits {
  static_assert(!std::is_same_v<P, tf32>, "weft: tf32 stores nothing; write Precision<float, tf32>");
  static_assert(Number<P> || std::is_same_v<P, tf32>,
                "weft: a precision is a real, complex or integer type, or Precision<Storage, Compute>");
  static_assert(!Narrow<real_of<P>> || std::is_same_v<P, kernel_t<P>>,
                "weft: std::complex has no narrow parts; write weft::complex<float16>");
  using storage = P;
  using compute = std::conditional_t<Narrow<real_of<P>>, complex_if<float, P>, P>;
};
template <class Storage, class Compute>
struct PrecisionTraits<Precision<Storage, Compute>> {
  static_assert(Complex<Storage> == Complex<Compute>, "weft: the types of a Precision are both real or both complex");
  using storage = typename PrecisionTraits<Storage>::storage;
  using compute = typename PrecisionTraits<Compute>::compute;
};
template <class Storage>
struct PrecisionTraits<Precision<Storage, tf32>> : PrecisionTraits<Storage> {
  static_assert(std::is_same_v<real_of<Storage>, float>, "weft: tf32 goes with float or std::complex<float> storage");
};

/// Whether dense products may round their factors to TF32. All other work is plain `float`.
template <class P>
inline constexpr bool uses_tf32 = false;
template <class Storage>
inline constexpr bool uses_tf32<Precision<Storage, tf32>> = true;

template <class P>
using storage_t = kernel_t<typename PrecisionTraits<P>::storage>;
template <class P>
using compute_t = kernel_t<typename PrecisionTraits<P>::compute>;

/// `P`, unless it stores narrow numbers, which have too little range for inverses and the like.
template <class P>
using not_narrow_t = std::conditional_t<Narrow<real_of<storage_t<P>>>, host_t<compute_t<P>>, P>;

namespace math {

// Variables, because device code may not call the functions of std::numeric_limits.
template <class T>
inline constexpr T highest =
    std::numeric_limits<T>::has_infinity ? std::numeric_limits<T>::infinity() : std::numeric_limits<T>::max();
template <class T>
inline constexpr T lowest = std::numeric_limits<T>::has_infinity ? static_cast<T>(-std::numeric_limits<T>::infinity())
                                                                 : std::numeric_limits<T>::lowest();
template <class T>
inline constexpr T epsilon = std::numeric_limits<T>::epsilon();

}  // namespace math

/// A `static_cast`, but defined where that is not: an integer saturates, and is zero for a NaN.
template <class To, class From>
WEFT_FN WEFT_INLINE constexpr To convert_real(From value) {
  if constexpr (Integer<To> && Floating<From>) {
    const auto wide = +value;
    if (wide >= static_cast<decltype(wide)>(math::highest<To>)) return math::highest<To>;
    if (wide > static_cast<decltype(wide)>(math::lowest<To>)) return static_cast<To>(wide);
    return wide <= 0 ? math::lowest<To> : To{};
  } else {
    return static_cast<To>(value);
  }
}

/// Converts between the number types of kernels. Dropping an imaginary part does not compile.
template <class To, class From>
WEFT_FN WEFT_INLINE constexpr To convert(const From& value) {
  if constexpr (std::is_same_v<To, From>) {
    return value;
  } else if constexpr (Complex<To> && Complex<From>) {
    return To(convert_real<real_of<To>>(value.real()), convert_real<real_of<To>>(value.imag()));
  } else {
    return To(convert_real<real_of<To>>(value));
  }
}

/// For `<<`, to which a byte would be a character.
template <class T>
auto printable(const T& number) {
  if constexpr (Complex<T>) {
    return kernel_t<T>(number);
  } else {
    return +number;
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
