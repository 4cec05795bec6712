#pragma once

// The spellings of a number that std::from_chars does not take: 1.5D+03, 1e-400, and 3.0 or 1e3 as an integer.

#include <charconv>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <system_error>

#include "weft/core/config.hpp"
#include "weft/core/narrow.hpp"

namespace weft::detail {

enum class Conversion { done, malformed, fractional, overflow };

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }

/// Exactly digits * 10^exponent. `digits` has no zero at either end, and is empty for 0.
struct Decimal {
  bool negative = false;
  std::string digits;
  std::int64_t exponent = 0;

  /// False if `word` is not a number.
  WEFT_COLD bool parse(std::string_view word) {
    negative = take_sign(word);
    bool any_digit = false, after_point = false;
    for (; !word.empty(); word.remove_prefix(1)) {
      if (is_digit(word[0])) {
        any_digit = true;
        if (word[0] != '0' || !digits.empty()) digits += word[0];
        if (after_point) --exponent;
      } else if (word[0] == '.' && !after_point) {
        after_point = true;
      } else {
        break;
      }
    }
    for (; !digits.empty() && digits.back() == '0'; ++exponent) digits.pop_back();
    return any_digit && (word.empty() || add_exponent(word));
  }

  bool is_below_one() const { return static_cast<std::int64_t>(digits.size()) + exponent <= 0; }

  WEFT_COLD Conversion magnitude(std::uint64_t& result) const {
    result = 0;
    if (digits.empty()) return Conversion::done;
    if (exponent < 0) return Conversion::fractional;
    for (std::size_t k = 0; k < digits.size() + static_cast<std::size_t>(exponent); ++k) {
      const std::uint64_t digit = k < digits.size() ? static_cast<std::uint64_t>(digits[k] - '0') : 0;
      if (result > (UINT64_MAX - digit) / 10) return Conversion::overflow;
      result = result * 10 + digit;
    }
    return Conversion::done;
  }

 private:
  static bool take_sign(std::string_view& word) {
    const bool minus = word.starts_with('-');
    if (minus || word.starts_with('+')) word.remove_prefix(1);
    return minus;
  }

  bool add_exponent(std::string_view word) {
    if (word[0] != 'e' && word[0] != 'E' && word[0] != 'd' && word[0] != 'D') return false;
    word.remove_prefix(1);
    const bool minus = take_sign(word);
    std::int64_t power = 0;
    for (char c : word) {
      if (!is_digit(c)) return false;
      if (power < 100'000'000) power = power * 10 + (c - '0');  // beyond that it is out of every range anyway
    }
    exponent += minus ? -power : power;
    return !word.empty();
  }
};

/// Exact: no floating-point number is involved.
template <std::integral Integer>
WEFT_COLD Conversion convert_decimal(std::string_view word, Integer& value) {
  Decimal decimal;
  if (!decimal.parse(word)) return Conversion::malformed;
  std::uint64_t magnitude = 0;
  if (const Conversion result = decimal.magnitude(magnitude); result != Conversion::done) return result;
  const std::uint64_t limit = decimal.negative ? 0 - static_cast<std::uint64_t>(std::numeric_limits<Integer>::min())
                                               : static_cast<std::uint64_t>(std::numeric_limits<Integer>::max());
  if (magnitude > limit) return Conversion::overflow;
  value = static_cast<Integer>(decimal.negative ? 0 - magnitude : magnitude);
  return Conversion::done;
}

/// Rounds once; what is too small for `Real` rounds to zero.
template <std::floating_point Real>
WEFT_COLD Conversion convert_decimal(std::string_view word, Real& value) {
  Decimal decimal;
  if (!decimal.parse(word)) return Conversion::malformed;
  std::string text(word.substr(word.starts_with('+') ? 1 : 0));
  for (char& c : text) {
    if (c == 'd' || c == 'D') c = 'e';
  }
  if (std::from_chars(text.data(), text.data() + text.size(), value).ec == std::errc()) return Conversion::done;
  value = decimal.negative ? -Real(0) : Real(0);
  return decimal.is_below_one() ? Conversion::done : Conversion::overflow;
}

/// Unlike the constructor, this never saturates: what is too large for the type is an overflow.
template <Narrow Real, class Wide>
Conversion round_to_narrow(Wide wide, Real& value) {
  using Limits = std::numeric_limits<Real>;
  const auto number = static_cast<double>(wide);
  if (Limits::has_infinity && std::isinf(number)) {
    value = Real::from_bits(number < 0 ? Limits::infinity().bits() | Real::format::sign : Limits::infinity().bits());
    return Conversion::done;
  }
  value = wide;
  return Real(std::fabs(number) / 2) > Limits::max() / 2 ? Conversion::overflow : Conversion::done;
}

template <Narrow Real>
WEFT_COLD Conversion convert_decimal(std::string_view word, Real& value) {
  double wide = 0;
  const auto [last, error] = std::from_chars(word.data(), word.data() + word.size(), wide);
  if (last != word.data() + word.size() || error != std::errc()) {
    if (const Conversion result = convert_decimal(word, wide); result != Conversion::done) return result;
  }
  return round_to_narrow(wide, value);
}

}  // namespace weft::detail
