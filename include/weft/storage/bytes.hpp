#pragma once

#include <algorithm>
#include <charconv>
#include <cmath>
#include <compare>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <limits>
#include <ostream>
#include <string>
#include <string_view>
#include <utility>

#include "weft/core/error.hpp"
#include "weft/core/precision.hpp"

namespace weft {
namespace detail {

[[noreturn]] WEFT_COLD inline void fail_size(std::string_view text, std::string_view cause) {
  fail({"\"", text, "\" is no size: ", cause});
}

inline constexpr std::string_view size_blanks = " \t\r\n";

inline std::string_view without_blanks(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(size_blanks), text.size()));
  return text.substr(0, text.find_last_not_of(size_blanks) + 1);
}

/// Comes first, so that all other messages can repeat the text.
inline void check_size_is_printable(std::string_view text) {
  constexpr std::size_t longest = 256;
  if (text.size() > longest) fail({"a size has at most ", longest, " characters, not ", text.size()});
  for (std::size_t at = 0; at < text.size(); ++at) {
    const auto byte = static_cast<unsigned char>(text[at]);
    if ((byte < ' ' || byte > '~') && size_blanks.find(text[at]) == std::string_view::npos) {
      fail({"a size is printable ASCII, but this one has the byte ", byte, " at position ", at});
    }
  }
}

/// The bytes in the `unit` that ends `text`.
inline std::int64_t bytes_in_unit(std::string_view text, std::string_view unit) {
  std::string upper(unit);
  for (char& c : upper) c = c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c;
  if (upper.empty() || upper == "B" || upper == "BYTE" || upper == "BYTES") return 1;
  std::int64_t decimal = 1, binary = 1;
  for (const char* const prefix : {"K", "M", "G", "T", "P", "E"}) {
    decimal *= 1000;
    binary *= 1024;
    if (upper == join({prefix, "B"})) return decimal;
    if (upper == join({prefix, "IB"}) || upper == join({prefix, "I"})) return binary;
    if (upper == prefix) {
      fail_size(text, join({"the unit is ambiguous; write ", prefix, "B for ", decimal, " bytes or ", prefix, "iB for ",
                            binary}));
    }
  }
  if (upper.front() == ',') fail_size(text, "a comma is ambiguous; write a decimal point, and do not group digits");
  fail_size(text, join({"the unit \"", unit, "\" is none of B, kB, MB, GB, TB, KiB, MiB, GiB and TiB"}));
}

WEFT_COLD inline std::int64_t parse_size(std::string_view text) {
  check_size_is_printable(text);
  // A copy, since libstdc++ 12 looks for a final zero when it reads a long double that may be "inf".
  const std::string rest(without_blanks(text));
  if (rest.starts_with('-')) fail_size(text, "it is negative");
  long double number = 0;  // holds every 64-bit integer
  const auto [end, error] = std::from_chars(rest.data(), rest.data() + rest.size(), number);
  if (error == std::errc::result_out_of_range) fail_size(text, "its number is out of range");
  if (error != std::errc{} || !std::isfinite(number)) fail_size(text, "write a number and a unit, as in \"36 GB\"");
  const std::int64_t unit = bytes_in_unit(text, without_blanks(end));
  const long double bytes = std::round(number * static_cast<long double>(unit));
  if (bytes >= 0x1p63L) fail_size(text, "it is 2^63 bytes or more");
  if (unit == 1 && bytes != number) fail_size(text, "it is no whole number of bytes; is a unit missing?");
  return static_cast<std::int64_t>(bytes);
}

/// Three digits and a decimal unit: "512 B", "1.5 GB".
WEFT_COLD inline std::string size_text(std::int64_t bytes) {
  constexpr const char* units[] = {"B", "kB", "MB", "GB", "TB", "PB", "EB"};
  auto number = static_cast<double>(bytes);
  int unit = 0;
  for (; std::abs(number) >= 999.5; ++unit) number /= 1000;
  char digits[16];
  char* const end = std::to_chars(digits, digits + sizeof digits, number, std::chars_format::general, 3).ptr;
  return join({std::string_view(digits, end), " ", units[unit]});
}

}  // namespace detail

/// An amount of memory: a number of bytes, or text such as "36GB" (10^9 each), "36 GiB" (2^30 each) or "1.5e9".
class Bytes {
 public:
  Bytes() = default;

  template <detail::Integer I>
  Bytes(I count) : count_(static_cast<std::int64_t>(count)) {
    if (count_ < 0) detail::fail({"a size is from 0 to 2^63 - 1 bytes, not ", count});
  }

  Bytes(std::string_view text) : count_(detail::parse_size(text)) {}
  Bytes(const std::string& text) : Bytes(std::string_view(text)) {}
  Bytes(const char* text) : Bytes(std::string_view(text == nullptr ? "" : text)) {}

  std::int64_t count() const { return count_; }

  friend auto operator<=>(const Bytes&, const Bytes&) = default;
  friend std::ostream& operator<<(std::ostream& out, const Bytes& bytes) {
    return out << detail::size_text(bytes.count_);
  }

 private:
  std::int64_t count_ = 0;
};

}  // namespace weft
