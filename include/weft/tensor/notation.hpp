#pragma once

#include <algorithm>
#include <cstddef>
#include <initializer_list>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "weft/core/error.hpp"
#include "weft/core/extents.hpp"

/// An einsum equation as it was written, in NumPy's notation or as lists of integers.
namespace weft::detail {

/// The labels of one operand, or of the result.
struct Subscripts {
  static constexpr int no_ellipsis = -1;

  std::vector<int> labels;
  int ellipsis = no_ellipsis;  ///< how many labels come before it

  bool has_ellipsis() const { return ellipsis != no_ellipsis; }
  friend bool operator==(const Subscripts&, const Subscripts&) = default;
};

struct Notation {
  std::vector<Subscripts> operands;
  Subscripts result;
  bool has_letters = false;  ///< the labels are ASCII codes

  friend bool operator==(const Notation&, const Notation&) = default;

  std::string name(int label) const {
    return has_letters ? std::string(1, static_cast<char>(label)) : std::to_string(label);
  }

  /// "a...k" or "[0 17 3]".
  std::string text(const Subscripts& term) const {
    std::string written;
    for (const int label : term.labels) written += (has_letters || written.empty() ? "" : " ") + name(label);
    if (term.has_ellipsis()) written.insert(term.ellipsis, "...");
    return has_letters ? written : '[' + written + ']';
  }

  std::string text() const {
    std::string written;
    for (const Subscripts& term : operands) written += (&term == operands.data() ? "" : ",") + text(term);
    return written + "->" + text(result);
  }
};

/// Shortens a long equation, and spells out every byte that is not printable ASCII.
WEFT_COLD inline std::string quoted_equation(std::string_view text) {
  constexpr std::size_t most = 160;
  constexpr std::string_view digits = "0123456789ABCDEF";
  std::string quoted = "\"";
  for (const char c : text.substr(0, most)) {
    const auto byte = static_cast<unsigned char>(c);
    quoted +=
        byte >= ' ' && byte <= '~' ? std::string{c} : std::string{'\\', 'x', digits[byte / 16], digits[byte % 16]};
  }
  return quoted + (text.size() > most ? "\" (shortened)" : "\"");
}

[[noreturn]] WEFT_COLD inline void fail_equation(std::string_view text, std::initializer_list<Piece> cause) {
  fail({"einsum ", quoted_equation(text), ": ", join(cause)});
}

/// An ellipsis if any operand has one, and then the labels that occur once, ascending.
inline Subscripts implicit_result(const std::vector<Subscripts>& operands) {
  Subscripts result;
  std::map<int, int> occurrences;
  for (const Subscripts& term : operands) {
    if (term.has_ellipsis()) result.ellipsis = 0;
    for (const int label : term.labels) ++occurrences[label];
  }
  for (const auto& [label, count] : occurrences) {
    if (count == 1) result.labels.push_back(label);
  }
  return result;
}

/// All that can be checked without shapes.
inline void check_labels(const Notation& notation) {
  const auto refuse = [&](std::initializer_list<Piece> cause) { fail_equation(notation.text(), cause); };
  if (notation.operands.empty()) refuse({"there must be at least one operand"});
  for (std::size_t k = 0; k < notation.operands.size(); ++k) {
    const std::size_t axes = notation.operands[k].labels.size();
    if (axes > most_axes)
      refuse({"operand ", k, " has ", axes, " labels, but an array has at most ", most_axes, " axes"});
  }
  const std::vector<int>& result = notation.result.labels;
  if (result.size() > most_axes) {
    refuse({"the result has ", result.size(), " labels, but an array has at most ", most_axes, " axes"});
  }
  for (std::size_t axis = 0; axis < result.size(); ++axis) {
    const int label = result[axis];
    const auto has_it = [&](const Subscripts& term) { return std::ranges::count(term.labels, label) > 0; };
    if (const auto first = std::ranges::find(result, label) - result.begin(); std::cmp_less(first, axis)) {
      refuse({"the result repeats the label ", notation.name(label), ", as its labels ", first, " and ", axis});
    }
    if (std::ranges::none_of(notation.operands, has_it)) {
      refuse({"the label ", notation.name(label), " of the result is in no operand"});
    }
  }
}

/// All that precedes `position` is ASCII, so it counts characters as well as bytes.
[[noreturn]] WEFT_COLD inline void fail_character(std::string_view text, std::size_t position) {
  const std::string_view rest = text.substr(position);
  const auto refuse = [&](const char* what, const char* advice) {
    fail_equation(text, {what, " at position ", position, "; ", advice});
  };
  if (rest.starts_with("\xE2\x86\x92")) refuse("a non-ASCII arrow", "write \"->\"");
  if (rest.starts_with("\xE2\x80\xA6")) refuse("a non-ASCII ellipsis", "write three dots");
  if (rest[0] == '-' || rest[0] == '>') refuse("a broken arrow", "write \"->\"");
  if (rest[0] == '.') refuse("a broken ellipsis", "write three dots");
  const bool is_ascii = static_cast<unsigned char>(rest[0]) < 128;
  fail_equation(text, {is_ascii ? "the character " + quoted_equation(rest.substr(0, 1)) : "the non-ASCII character",
                       " at position ", position, " is no label; labels are the letters a-z and A-Z"});
}

inline Notation parse_notation(std::string_view text) {
  constexpr std::size_t longest = 1 << 16;  // each comma costs an operand, and each thread remembers many equations
  if (text.size() > longest) {
    fail_equation(text, {"it has ", text.size(), " characters, but the most is ", longest, "; use lists of integers"});
  }
  Notation notation{std::vector<Subscripts>(1), {}, true};
  bool in_result = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    Subscripts& term = in_result ? notation.result : notation.operands.back();
    const char c = text[at];
    if ((c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z')) {
      term.labels.push_back(c);
    } else if (c == ',') {
      if (in_result) fail_equation(text, {"a comma at position ", at, ", after the arrow; there is only one result"});
      notation.operands.emplace_back();
    } else if (text.substr(at).starts_with("->")) {
      if (in_result) fail_equation(text, {"a second arrow at position ", at});
      in_result = true;
      at += 1;
    } else if (text.substr(at).starts_with("...")) {
      if (term.has_ellipsis()) fail_equation(text, {"a second ellipsis in one term at position ", at});
      term.ellipsis = static_cast<int>(term.labels.size());
      at += 2;
    } else if (c != ' ') {
      fail_character(text, at);
    }
  }
  if (!in_result) notation.result = implicit_result(notation.operands);
  return notation;
}

}  // namespace weft::detail
