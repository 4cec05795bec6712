#pragma once

#include <charconv>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <limits>
#include <string>
#include <string_view>
#include <system_error>
#include <type_traits>

#include "weft/core/error.hpp"
#include "weft/io/decimal.hpp"

namespace weft::detail {

template <class T>
concept PlainNumber = RealNumber<T> && !std::same_as<T, bool>;

[[noreturn]] WEFT_COLD inline void fail_at(std::string_view file, std::int64_t line,
                                           std::initializer_list<Piece> cause) {
  fail({file, ":", line, ": ", join(cause)});
}

/// Text from a file, made short and safe to print on a terminal.
WEFT_COLD inline std::string quote(std::string_view text) {
  constexpr std::size_t longest = 48;
  constexpr const char* hex = "0123456789abcdef";
  std::string result = "'";
  for (char c : text.substr(0, longest)) {
    const auto byte = static_cast<unsigned char>(c);
    const char escape[] = {'\\', 'x', hex[byte / 16], hex[byte % 16]};
    const bool printable = byte >= ' ' && byte <= '~';
    result.append(printable ? &c : escape, printable ? 1 : sizeof escape);
  }
  result += text.size() > longest ? "...'" : "'";
  return result;
}

/// A number type as messages name it.
struct TypeName {
  const char* kind;
  std::size_t bits;
};

template <PlainNumber T>
inline constexpr TypeName type_name_of = {!std::integral<T>     ? "floating-point number"
                                          : std::is_signed_v<T> ? "integer"
                                                                : "unsigned integer",
                                          8 * sizeof(T)};

/// Reads words and numbers from lines of text. Every line ends in '\n', so no loop within a line checks for the end.
class Scanner {
 public:
  /// `lines` is the part of `file` that begins with line number `line`.
  Scanner(std::string_view lines, std::string_view file, std::int64_t line)
      : next_(lines.data()), end_(lines.data() + lines.size()), file_(file), line_(line) {}

  std::int64_t line() const { return line_; }
  std::string_view rest() const { return {next_, end_}; }

  /// Skips blank lines and comments. False if nothing else is left.
  bool find_content() {
    while (next_ != end_) {
      if (!at_end_of_line()) return true;
      skip_line();
    }
    return false;
  }

  /// Goes to the next line. Only a comment may be left on this one, which ended with `last`.
  void finish_line(const char* last) {
    if (!at_end_of_line()) fail_on_surplus(last);
    skip_line();
  }

  void skip_line() {
    while (*next_ != '\n') ++next_;
    ++next_;
    ++line_;
  }

  /// Empty at the end of the line.
  WEFT_NOINLINE std::string_view word() {
    skip_blanks();
    const char* first = next_;
    while (!ends_word(*next_)) ++next_;
    return {first, next_};
  }

  /// `what` names the number in messages.
  template <PlainNumber T>
  T number(const char* what) {
    skip_blanks();
    T value{};
    const char* last = parse_usual(value);
    if (last == nullptr || !ends_word(*last)) return unusual_number<T>(what);
    next_ = last;
    return value;
  }

  [[noreturn]] WEFT_COLD void fail(std::initializer_list<Piece> cause) const { fail_at(file_, line_, cause); }

 private:
  static bool is_blank(char c) { return c == ' ' || c == '\t' || c == '\r'; }
  static bool ends_word(char c) { return c == '\n' || is_blank(c); }

  void skip_blanks() {
    while (is_blank(*next_)) ++next_;
  }

  bool at_end_of_line() {
    skip_blanks();
    return *next_ == '\n' || *next_ == '%';
  }

  // These two return the end of the number, or null to leave it to convert_decimal.
  template <std::floating_point Real>
  const char* parse_usual(Real& value) const {
    const char* first = next_[0] == '+' && next_[1] != '-' ? next_ + 1 : next_;
    const auto [last, error] = std::from_chars(first, end_, value);
    return error == std::errc() ? last : nullptr;
  }

  template <Narrow Real>
  const char* parse_usual(Real& value) const {
    double wide = 0;
    const char* const last = parse_usual(wide);
    return round_to_narrow(wide, value) == Conversion::done ? last : nullptr;
  }

  template <std::integral Integer>
  const char* parse_usual(Integer& value) const {
    const bool negative = std::is_signed_v<Integer> && *next_ == '-';
    const char* const first = negative ? next_ + 1 : next_;
    const char* last = first;
    std::uint64_t magnitude = 0;
    for (; is_digit(*last); ++last) magnitude = magnitude * 10 + static_cast<std::uint64_t>(*last - '0');
    value = static_cast<Integer>(negative ? 0 - magnitude : magnitude);
    return last != first && last - first <= std::numeric_limits<Integer>::digits10 ? last : nullptr;
  }

  template <PlainNumber T>
  WEFT_COLD T unusual_number(const char* what) {
    T value{};
    const std::string_view text = word();
    const Conversion result = convert_decimal(text, value);
    if (result != Conversion::done) fail_on_number(what, text, result, type_name_of<T>);
    return value;
  }

  [[noreturn]] WEFT_COLD void fail_on_number(const char* what, std::string_view text, Conversion result,
                                             TypeName type) const {
    if (text.empty() || text[0] == '%') fail({"the ", what, " is missing"});
    const std::string subject = join({"the ", what, " ", quote(text)});
    if (result == Conversion::fractional) fail({subject, " is not a whole number"});
    if (result == Conversion::overflow) fail({subject, " does not fit the ", type.bits, "-bit ", type.kind, " type"});
    const bool has_comma = text.find(',') != std::string_view::npos;
    fail({subject, " is not a valid ", type.kind,
          has_comma ? "; write decimals with a point, and separate numbers with spaces" : ""});
  }

  [[noreturn]] WEFT_COLD void fail_on_surplus(const char* last) {
    fail({"unexpected ", quote(word()), " after the ", last});
  }

  const char* next_;
  const char* end_;
  std::string_view file_;
  std::int64_t line_;
};

}  // namespace weft::detail
