#pragma once

// From the bytes of any numeric dtype to any number type, unless that would lose more than rounding does.

#include <bit>
#include <charconv>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <cstring>
#include <iterator>
#include <limits>
#include <string>
#include <string_view>
#include <utility>

#include "weft/io/npy_header.hpp"

namespace weft::detail::npy {

/// Values that are consecutive in a file, from its `position`-th on, and `stride` apart in memory.
struct Run {
  std::int64_t position, count, offset, stride;
};

template <std::unsigned_integral Word>
std::uint64_t load_word(const char* bytes, bool is_swapped) {
  Word word;
  std::memcpy(&word, bytes, sizeof word);
  return is_swapped ? __builtin_bswap64(word) >> (64 - 8 * sizeof word) : word;
}

inline std::uint64_t load_unsigned(const char* bytes, std::int64_t size, bool is_swapped) {
  if (size == 8) return load_word<std::uint64_t>(bytes, is_swapped);
  if (size == 4) return load_word<std::uint32_t>(bytes, is_swapped);
  return size == 2 ? load_word<std::uint16_t>(bytes, is_swapped) : load_word<std::uint8_t>(bytes, false);
}

inline std::int64_t load_signed(const char* bytes, std::int64_t size, bool is_swapped) {
  const std::int64_t unused_bits = 64 - 8 * size;
  return static_cast<std::int64_t>(load_unsigned(bytes, size, is_swapped) << unused_bits) >> unused_bits;
}

inline double load_real(const char* bytes, std::int64_t size, bool is_swapped) {
  const std::uint64_t bits = load_unsigned(bytes, size, is_swapped);
  if (size == 8) return std::bit_cast<double>(bits);
  if (size == 4) return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
  return float16::from_bits(static_cast<std::uint16_t>(bits));
}

/// `Wide` is `double` or a 64-bit integer.
template <class Real, class Wide>
Conversion narrow(Wide wide, Real& value) {
  using Limits = std::numeric_limits<Real>;
  if constexpr (Narrow<Real>) {
    return round_to_narrow(wide, value);
  } else if constexpr (std::integral<Real> && std::floating_point<Wide>) {
    if (wide != std::trunc(wide)) return Conversion::fractional;
    // Adding one gives a power of two, whether or not the maximum was rounded to it already.
    if (wide < static_cast<Wide>(Limits::min()) || wide >= static_cast<Wide>(Limits::max()) + 1) {
      return Conversion::overflow;
    }
  } else if constexpr (std::integral<Real>) {
    if (std::cmp_less(wide, +Limits::min()) || std::cmp_greater(wide, +Limits::max())) return Conversion::overflow;
  }
  value = static_cast<Real>(wide);
  if constexpr (std::floating_point<Real> && std::floating_point<Wide>) {
    if (std::isinf(value) && !std::isinf(wide)) return Conversion::overflow;
  }
  return Conversion::done;
}

template <class Wide>
[[noreturn]] WEFT_COLD void fail_on_value(std::string_view file, std::int64_t position, Wide wide, Conversion result,
                                          const Dtype& real) {
  char text[32];
  const std::string_view value(text, std::to_chars(text, std::end(text), wide).ptr);
  const std::string subject = join({file, ": the value ", value, " at position ", position});
  if (result == Conversion::fractional) fail({subject, " is not a whole number"});
  if (real.kind == 'b') fail({subject, " does not fit a bool"});
  fail({subject, " does not fit the ", 8 * real.bytes, "-bit ",
        real.kind == 'f'   ? "floating-point"
        : real.kind == 'i' ? "integer"
                           : "unsigned integer",
        " type"});
}

template <Number Value>
void check_dtype(const Dtype& dtype, std::string_view file) {
  if (dtype.is_text()) fail({file, ": the dtype holds strings, not numbers"});
  if (dtype.kind == 'c' && !Complex<Value>) {
    fail({file, ": the values are complex, but the type is real; read them with a type such as std::complex<double>"});
  }
}

/// Writes a run, whose values of a dtype that `check_dtype` allows are at `bytes`, to its place in `memory`.
template <Number Value>
WEFT_NOINLINE void decode(const Dtype& dtype, const char* bytes, const Run& run, Value* memory, std::string_view file) {
  using Real = real_of<Value>;
  Value* const values = memory + run.offset;
  if (is_numpy_type<Value> && dtype == dtype_of<Value> && dtype.kind != 'b' && run.stride == 1) {
    std::memcpy(values, bytes, static_cast<std::size_t>(run.count) * sizeof(Value));
    return;
  }
  const std::int64_t size = dtype.kind == 'c' ? dtype.bytes / 2 : dtype.bytes;
  for (std::int64_t k = 0; k < run.count; ++k, bytes += dtype.bytes) {
    const auto narrowed = [&](auto wide) {
      Real real{};
      const Conversion result = narrow(wide, real);
      if (result != Conversion::done) fail_on_value(file, run.position + k, wide, result, dtype_of<Real>);
      return real;
    };
    Value& value = values[k * run.stride];
    if (dtype.kind == 'i') {
      value = narrowed(load_signed(bytes, size, dtype.is_swapped));
    } else if (dtype.kind == 'u') {
      value = narrowed(load_unsigned(bytes, size, dtype.is_swapped));
    } else if (dtype.kind == 'b') {
      value = static_cast<Real>(*bytes != 0);
    } else {
      value = narrowed(load_real(bytes, size, dtype.is_swapped));
      if constexpr (Complex<Value>) {
        if (dtype.kind == 'c') value = Value(value.real(), narrowed(load_real(bytes + size, size, dtype.is_swapped)));
      }
    }
  }
}

}  // namespace weft::detail::npy
