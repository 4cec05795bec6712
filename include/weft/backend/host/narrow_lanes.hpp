#pragma once

#include <cstdint>
#include <cstring>
#include <type_traits>

#include "weft/core/narrow.hpp"

namespace weft::detail::host {

/// Spelled out, since nvcc loses a vector size that depends on a template parameter when it passes such a type on.
template <int Width>
struct VectorTypes;
template <>
struct VectorTypes<4> {
  using Floats = float __attribute__((vector_size(16)));
  using Words = std::int32_t __attribute__((vector_size(16)));
  using Halves = std::uint16_t __attribute__((vector_size(8)));
  using Bytes = std::uint8_t __attribute__((vector_size(4)));
};
template <>
struct VectorTypes<8> {
  using Floats = float __attribute__((vector_size(32)));
  using Words = std::int32_t __attribute__((vector_size(32)));
  using Halves = std::uint16_t __attribute__((vector_size(16)));
  using Bytes = std::uint8_t __attribute__((vector_size(8)));
};

template <class To, class From>
WEFT_INLINE To lanes_as(From x) {
  return __builtin_convertvector(x, To);
}

/// Converts between `Width` narrow numbers in memory and a SIMD register of floats.
template <Narrow S, int Width>
struct NarrowLanes {
  using Format = typename S::format;
  using Floats = typename VectorTypes<Width>::Floats;
  using Words = typename VectorTypes<Width>::Words;
  using Halves = typename VectorTypes<Width>::Halves;
  using Stored = std::conditional_t<sizeof(S) == 2, Halves, typename VectorTypes<Width>::Bytes>;

#ifdef __CUDA_ARCH__
  // The GPU's half of the compiler never emits this code, but would object to vectors in the format's functions.
  static Floats load(const S* data);
  static void store(S* data, Floats x);
#else
  WEFT_INLINE static Floats load(const S* data) {
    Stored stored;
    std::memcpy(&stored, data, sizeof stored);
#if defined(__AVX2__) && defined(__F16C__)
    // GCC 12 converts vectors half by half, or even lane by lane.
    if constexpr (Width == 8) {
      Words words;
      if constexpr (std::is_same_v<S, float16>) {
        asm("vcvtph2ps %1, %0" : "=x"(words) : "x"(stored));
        return __builtin_bit_cast(Floats, words);
      } else if constexpr (sizeof(S) == 2) {
        asm("vpmovzxwd %1, %0" : "=x"(words) : "x"(stored));
      } else {
        asm("vpmovzxbd %1, %0" : "=x"(words) : "x"(__builtin_bit_cast(double, stored)));
      }
      return Format::template decode<Floats>(words);
    } else
#endif
    {
      return Format::template decode<Floats>(lanes_as<Words>(lanes_as<Halves>(stored)));
    }
  }

  WEFT_INLINE static void store(S* data, Floats x) {
    Halves halves;
#if defined(__AVX2__) && defined(__F16C__)
    if constexpr (Width == 8 && std::is_same_v<S, float16>) {
      // The instruction would keep the sign and the payload of a NaN.
      const Words canonical = x != x ? 0x7fffffff : __builtin_bit_cast(Words, x);
      asm("vcvtps2ph $0, %1, %0" : "=x"(halves) : "x"(canonical));
    } else
#endif
    {
      halves = lanes_as<Halves>(Format::template encode<Words>(x));
    }
    const Stored stored = lanes_as<Stored>(halves);
    std::memcpy(static_cast<void*>(data), &stored, sizeof stored);
  }
#endif
};

}  // namespace weft::detail::host
