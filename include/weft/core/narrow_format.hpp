#pragma once

#include <cstdint>
#include <type_traits>

#include "weft/core/config.hpp"

/// The bits of floating-point numbers that are narrower than `float`.
namespace weft::detail {

template <int ExponentBits, int FractionBits>
struct NarrowFormat {
  static constexpr int width = 1 + ExponentBits + FractionBits;
  using Bits = std::conditional_t<width == 8, std::uint8_t, std::uint16_t>;

  static constexpr int bias = (1 << (ExponentBits - 1)) - 1;
  static constexpr int sign = 1 << (width - 1);
  static constexpr int nan = sign - 1;
  static constexpr int least_normal = 1 << FractionBits;
  /// E4M3 spends its highest exponent on finite numbers, but for one NaN.
  static constexpr bool has_infinity = ExponentBits > 4;
  static constexpr int greatest = (has_infinity ? sign - least_normal : nan) - 1;
  /// What too large a number becomes: as in CUDA, infinity in 16 bits and the greatest finite number in 8.
  static constexpr int overflow = width == 8 ? greatest : greatest + 1;

  // These two serve a float and a 32-bit integer, or SIMD registers of them, so they have no branches.

  template <class Float, class Word>
  WEFT_FN WEFT_INLINE static constexpr Float decode(Word bits) {
    if constexpr (ExponentBits == 8) {
      return __builtin_bit_cast(Float, bits << dropped);
    } else {
      const Word size = bits & nan, normal = (size << dropped) + rebias;
      const Word subnormal = __builtin_bit_cast(Word, __builtin_bit_cast(Float, size + aligner) - aligner_value);
      const Word finite = size < least_normal ? subnormal : normal;
      return __builtin_bit_cast(Float, (size > greatest ? normal | float_infinity : finite) | (bits & sign)
                                                                                                  << (32 - width));
    }
  }

  /// Rounds to nearest, and ties to even.
  template <class Word, class Float>
  WEFT_FN WEFT_INLINE static constexpr Word encode(Float x) {
    const Word bits = __builtin_bit_cast(Word, x), any_size = bits & 0x7fffffff;
    const Word size = any_size > float_infinity ? float_infinity : any_size;
    Word rounded = (size + ((1 << (dropped - 1)) - 1 - rebias) + (size >> dropped & 1)) >> dropped;
    if constexpr (ExponentBits < 8) {
      const Word subnormal = __builtin_bit_cast(Word, __builtin_bit_cast(Float, size) + aligner_value) - aligner;
      rounded = size < rebias + (1 << 23) ? subnormal : rounded > overflow ? overflow : rounded;
    }
    return any_size > float_infinity ? nan : rounded | (bits >> (32 - width) & sign);
  }

  /// `decode` of one number, by an instruction where there is one.
  WEFT_FN WEFT_INLINE static float widen(Bits bits) {
    [[maybe_unused]] float x;
#ifdef __CUDA_ARCH__
    if constexpr (ExponentBits == 5) {
      asm("cvt.f32.f16 %0, %1;" : "=f"(x) : "h"(static_cast<std::uint16_t>(bits << (16 - width))));
      return x;
    } else if constexpr (ExponentBits == 4 && __CUDA_ARCH__ >= 890) {
      std::uint32_t pair;
      asm("cvt.rn.f16x2.e4m3x2 %0, %1;" : "=r"(pair) : "h"(std::uint16_t{bits}));
      return NarrowFormat<5, 10>::widen(static_cast<std::uint16_t>(pair));
    } else
#elif defined(__F16C__)
    if constexpr (ExponentBits == 5) {
      asm("vcvtph2ps %1, %0" : "=x"(x) : "x"(__builtin_bit_cast(float, bits << (16 - width))));
      return x;
    } else
#endif
    {
      return decode<float>(std::int32_t{bits});
    }
  }

  /// The same for `encode`.
  WEFT_FN WEFT_INLINE static Bits round(float x) {
#ifdef __CUDA_ARCH__
    if constexpr (__CUDA_ARCH__ >= (width == 8 ? 890 : ExponentBits == 8 ? 800 : 0)) {
      std::uint16_t bits;
      if constexpr (ExponentBits == 8) {
        asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(bits) : "f"(x));
      } else if constexpr (width == 16) {
        asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(x));
      } else if constexpr (ExponentBits == 5) {
        asm("cvt.rn.satfinite.e5m2x2.f32 %0, %1, %1;" : "=h"(bits) : "f"(x));
      } else {
        asm("cvt.rn.satfinite.e4m3x2.f32 %0, %1, %1;" : "=h"(bits) : "f"(x));
      }
      return static_cast<Bits>(bits);
    } else
#elif defined(__F16C__)
    if constexpr (FractionBits == 10) {
      float halves;
      asm("vcvtps2ph $0, %1, %0" : "=x"(halves) : "x"(x));
      return static_cast<Bits>(x != x ? nan : __builtin_bit_cast(std::int32_t, halves));
    } else
#endif
    {
      return static_cast<Bits>(encode<std::int32_t>(x));
    }
  }

 private:
  static constexpr int dropped = 23 - FractionBits;
  static constexpr int rebias = (127 - bias) << 23;
  static constexpr int float_infinity = 0x7f800000;
  /// The float whose last place is that of a subnormal, so that adding it rounds as this format does.
  static constexpr int aligner = rebias + ((1 + dropped) << 23);
  static constexpr float aligner_value = __builtin_bit_cast(float, aligner);
};

/// `x` as a float whose last bit is set if any was lost. Rounding that again is the same as rounding `x` once.
template <class T>
WEFT_FN WEFT_INLINE constexpr float rounded_to_odd(T x) {
  if constexpr (std::is_same_v<T, float> || sizeof(T) <= 2) {
    return static_cast<float>(x);
  } else if constexpr (std::is_floating_point_v<T>) {
    const float nearest = static_cast<float>(x);
    const T back = nearest;
    if (back == x || x != x) return nearest;
    const bool has_grown = x < 0 ? back < x : back > x;
    return __builtin_bit_cast(float, (__builtin_bit_cast(std::uint32_t, nearest) - (has_grown ? 1U : 0U)) | 1U);
  } else {
    // The same once more, for the integers that no double holds.
    if constexpr (sizeof(T) == 8) {
      const auto sign_bits = static_cast<std::int64_t>(x >> 53);
      if (sign_bits != 0 && sign_bits != -1 && (x & 0x7ff) != 0) x = (x & ~T{0x7ff}) | 0x800;
    }
    return rounded_to_odd(static_cast<double>(x));
  }
}

}  // namespace weft::detail
