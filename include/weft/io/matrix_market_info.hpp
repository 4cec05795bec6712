#pragma once

// The head of a Matrix Market file: its banner and its size line.

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "weft/core/error.hpp"
#include "weft/io/line_reader.hpp"
#include "weft/io/scanner.hpp"

namespace weft {

/// What the head of a Matrix Market file declares.
struct MatrixMarketInfo {
  enum class Format { coordinate, array };
  enum class Field { real, integer, complex, pattern };
  enum class Symmetry { general, symmetric, skew_symmetric, hermitian };

  std::int64_t rows = 0;
  std::int64_t cols = 0;
  std::int64_t entries = 0;  ///< As listed in the file: before a triangle is mirrored or duplicates are summed.
  Format format = Format::coordinate;
  Field field = Field::real;
  Symmetry symmetry = Symmetry::general;
};

namespace detail::mtx {

using Format = MatrixMarketInfo::Format;
using Field = MatrixMarketInfo::Field;
using Symmetry = MatrixMarketInfo::Symmetry;

// In the order of the enumerators.
inline constexpr const char* format_names[] = {"coordinate", "array"};
inline constexpr const char* field_names[] = {"real", "integer", "complex", "pattern"};
inline constexpr const char* symmetry_names[] = {"general", "symmetric", "skew-symmetric", "hermitian"};

inline const char* name_of(Format format) { return format_names[static_cast<int>(format)]; }
inline const char* name_of(Field field) { return field_names[static_cast<int>(field)]; }
inline const char* name_of(Symmetry symmetry) { return symmetry_names[static_cast<int>(symmetry)]; }

struct Header : MatrixMarketInfo {
  std::int64_t banner_line = 0, size_line = 0;
};

/// Whether `word` is the lower-case `keyword` in any letter case.
WEFT_COLD inline bool is_keyword(std::string_view word, const char* keyword) {
  for (char c : word) {
    if (*keyword == '\0' || *keyword++ != (c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c)) return false;
  }
  return *keyword == '\0';
}

WEFT_COLD inline int find_keyword(const Scanner& banner, std::string_view word, const char* what,
                                  std::span<const char* const> names) {
  std::string choices;
  for (std::size_t k = 0; k < names.size(); ++k) {
    if (is_keyword(word, names[k])) return static_cast<int>(k);
    choices += k == 0 ? "" : k + 1 < names.size() ? ", " : " or ";
    choices += names[k];
  }
  banner.fail({"the banner's ", what, " must be ", choices, ", not ", quote(word)});
}

WEFT_COLD inline void parse_banner(Scanner& text, std::string_view first_word, Header& header) {
  std::string_view tag = first_word;
  while (tag.starts_with('%')) tag.remove_prefix(1);
  if (!is_keyword(tag, "matrixmarket")) {
    text.fail({"expected a banner such as '%%MatrixMarket matrix coordinate real general', found ", quote(first_word),
               "; the file must be ASCII or UTF-8 text, plain or gzip, and not an archive"});
  }
  const std::string_view line = text.rest().substr(0, text.rest().find('\n'));
  if (line.find_first_not_of(" \t\r", line.find('\r')) != std::string_view::npos) {
    text.fail({"lines must end in LF or CRLF, not in CR alone"});
  }
  static constexpr const char* object_names[] = {"matrix"};
  find_keyword(text, text.word(), "object", object_names);
  header.format = static_cast<Format>(find_keyword(text, text.word(), "format", format_names));
  std::string_view field = text.word();
  if (is_keyword(field, "double")) field = "real";
  if (is_keyword(field, "unsigned-integer")) field = "integer";  // SciPy writes it
  header.field = static_cast<Field>(find_keyword(text, field, "field", field_names));
  header.symmetry = static_cast<Symmetry>(find_keyword(text, text.word(), "symmetry", symmetry_names));
  if (header.field == Field::pattern) {
    if (header.format == Format::array) text.fail({"an array file cannot have the field 'pattern'"});
    if (header.symmetry == Symmetry::skew_symmetric) text.fail({"a pattern has no signs: it cannot be skew-symmetric"});
  }
  header.banner_line = text.line();
  text.finish_line("banner's symmetry");
}

WEFT_COLD inline std::int64_t parse_size(Scanner& text, const char* what) {
  const auto size = text.number<std::int64_t>(what);
  if (size < 0) text.fail({"the ", what, " is negative: ", size});
  return size;
}

WEFT_COLD inline void parse_sizes(Scanner& text, Header& header) {
  const std::int64_t rows = header.rows = parse_size(text, "number of rows");
  const std::int64_t cols = header.cols = parse_size(text, "number of columns");
  if (header.symmetry != Symmetry::general && rows != cols) {
    text.fail({"a ", name_of(header.symmetry), " matrix must be square, but this one is ", rows, " x ", cols});
  }
  if (header.format == Format::coordinate) {
    header.entries = parse_size(text, "number of entries");
  } else {
    if (cols > 0 && rows > INT64_MAX / cols) text.fail({"an array of ", rows, " x ", cols, " entries is too large"});
    header.entries = rows * cols;
    if (header.symmetry != Symmetry::general) {
      header.entries = (header.entries - rows) / 2 + (header.symmetry == Symmetry::skew_symmetric ? 0 : rows);
    }
  }
  header.size_line = text.line();
  text.finish_line(header.format == Format::array ? "rows and columns of an array file" : "number of entries");
}

/// Leaves `reader` at the line after the sizes.
WEFT_COLD inline Header read_header(LineReader& reader) {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  Header header;
  std::int64_t line = 1;
  for (std::string block; reader.next(block);) {
    std::string_view lines = block;
    if (line == 1 && lines.starts_with(byte_order_mark)) lines.remove_prefix(byte_order_mark.size());
    Scanner text(lines, reader.name(), line);
    while (header.banner_line == 0 && !text.rest().empty()) {
      if (const std::string_view word = text.word(); word.empty()) {
        text.skip_line();
      } else {
        parse_banner(text, word, header);
      }
    }
    if (text.find_content()) {
      parse_sizes(text, header);
      reader.put_back(text.rest());
      return header;
    }
    line = text.line();
  }
  const char* cause = header.banner_line == 0 ? "the file is empty" : "the file ends before its size line";
  fail_at(reader.name(), line, {reader.problem() ? reader.problem() : cause});
}

}  // namespace detail::mtx
}  // namespace weft
