#pragma once

// The lines after the head of a Matrix Market file, one block of text at a time.

#include <cmath>
#include <complex>
#include <concepts>
#include <cstdint>
#include <limits>
#include <string_view>
#include <type_traits>
#include <vector>

#include "weft/core/math.hpp"
#include "weft/io/matrix_market_info.hpp"
#include "weft/io/scanner.hpp"

namespace weft::detail::mtx {

template <class T>
concept ComplexNumber = Complex<T> && std::same_as<T, host_t<T>>;

/// What a file can be read into and written from.
template <class T>
concept Number = PlainNumber<T> || ComplexNumber<T>;

/// Of a coordinate file: 0-based triplets, with mirror images. Of an array file: only `v`, as the file lists it.
template <Number Value, std::integral Index>
struct Entries {
  std::vector<Index> i, j;
  std::vector<Value> v;
};

/// All that the lines so far mean for the lines to come.
struct Progress {
  std::int64_t lines = 0;
  std::int64_t entries = 0;
  std::int64_t first_above = 0, first_below = 0;  // the line of the first entry on each side of the diagonal, or 0

  /// Adds a block whose lines were counted from its own start.
  void append(const Progress& block) {
    if (first_above == 0 && block.first_above != 0) first_above = lines + block.first_above;
    if (first_below == 0 && block.first_below != 0) first_below = lines + block.first_below;
    lines += block.lines;
    entries += block.entries;
  }

  bool has_both_triangles() const { return first_above != 0 && first_below != 0; }
};

/// The entry at (j, i), given that at (i, j).
template <Number Value>
Value mirror_image(Value value, Symmetry symmetry) {
  if (symmetry == Symmetry::skew_symmetric) return static_cast<Value>(-value);
  if constexpr (ComplexNumber<Value>) {
    if (symmetry == Symmetry::hermitian) return Value(math::conj(kernel_t<Value>(value)));
  }
  return value;
}

inline std::int64_t parse_index(Scanner& text, const char* what, std::int64_t extent) {
  const auto index = text.number<std::int64_t>(what);
  if (index < 1 || index > extent) {
    text.fail({"the ", what, " ", index, " is outside 1..", extent, index == 0 ? "; indices start at 1" : ""});
  }
  return index - 1;
}

template <Number Value>
Value parse_value(Scanner& text, const Header& header) {
  if constexpr (ComplexNumber<Value>) {
    using Real = typename Value::value_type;
    const Real real = parse_value<Real>(text, header);
    return {real, header.field == Field::complex ? text.number<Real>("imaginary part") : Real(0)};
  } else {
    if (header.field == Field::pattern) return 1;
    const Value value = text.number<Value>("value");
    if constexpr (Floating<Value>) {
      if (header.field == Field::integer && value != std::trunc(value)) {
        text.fail({"the value is not a whole number, but the banner's field is 'integer'"});
      }
    } else if (header.symmetry == Symmetry::skew_symmetric) {
      if (std::is_signed_v<Value> ? value == std::numeric_limits<Value>::min() : value != 0) {
        constexpr TypeName type = type_name_of<Value>;
        text.fail({"the mirror image of ", value, " does not fit the ", type.bits, "-bit ", type.kind, " type"});
      }
    }
    return value;
  }
}

/// Either triangle may be stored. With both, mirroring could double every entry, and not mirroring could lose some.
inline void note_triangle(const Scanner& text, bool above, const Header& header, Progress& progress) {
  std::int64_t& first_here = above ? progress.first_above : progress.first_below;
  if (first_here != 0) return;
  first_here = text.line();
  if (progress.has_both_triangles()) {
    text.fail({"a ", name_of(header.symmetry), " file stores one triangle, but line ", progress.first_below,
               " is below the diagonal and line ", progress.first_above,
               " is above; if the file lists the whole matrix, change its banner to 'general'"});
  }
}

inline const char* last_item_of_entry(Field field) {
  if (field == Field::pattern) return "column index: a pattern file has no values";
  return field == Field::complex ? "imaginary part" : "value: the banner allows one real value on a line";
}

/// Appends the entries of `lines`, which follow `progress` in `file`, and returns the progress after them.
template <Number Value, std::integral Index>
WEFT_NOINLINE Progress parse_entries(std::string_view lines, std::string_view file, const Header& header,
                                     Progress progress, Entries<Value, Index>& entries) {
  const bool has_indices = header.format == Format::coordinate;
  const bool mirrors = has_indices && header.symmetry != Symmetry::general;
  const char* const last_item = last_item_of_entry(header.field);
  const auto add_position = [&](const Index& i, const Index& j) {
    entries.i.push_back(i);
    entries.j.push_back(j);
  };

  Scanner text(lines, file, progress.lines + 1);
  for (; text.find_content(); text.finish_line(last_item)) {
    if (progress.entries++ == header.entries) {
      text.fail({"more entries than the ", header.entries, " that line ", header.size_line, " declares"});
    }
    const auto i = static_cast<Index>(has_indices ? parse_index(text, "row index", header.rows) : 0);
    const auto j = static_cast<Index>(has_indices ? parse_index(text, "column index", header.cols) : 0);
    const Value value = parse_value<Value>(text, header);
    if (has_indices) add_position(i, j);
    entries.v.push_back(value);

    if (!mirrors) continue;
    if (i != j) {
      note_triangle(text, i < j, header, progress);
      const Value image = mirror_image(value, header.symmetry);
      add_position(j, i);
      entries.v.push_back(image);
    } else if (header.symmetry == Symmetry::skew_symmetric && value != Value(0)) {
      text.fail({"the diagonal of a skew-symmetric matrix is zero, but this entry is not"});
    }
  }
  progress.lines = text.line() - 1;
  return progress;
}

}  // namespace weft::detail::mtx
