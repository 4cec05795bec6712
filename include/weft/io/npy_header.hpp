#pragma once

// The head of a .npy file, from and to bytes in memory. Nothing here touches a file.

#include <bit>
#include <charconv>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <system_error>
#include <type_traits>
#include <vector>

#include "weft/core/extents.hpp"
#include "weft/io/scanner.hpp"

namespace weft::detail::npy {

inline constexpr std::string_view magic = "\x93NUMPY";
inline constexpr char native_order = std::endian::native == std::endian::little ? '<' : '>';

/// The bytes that tell the length of a header: the magic string, the version, and a length of two or four.
inline constexpr std::size_t preamble_bytes = 12;

struct Dtype {
  char kind = 'f';          ///< NumPy's letter: b, i, u, f or c for numbers, S or U for text
  std::int64_t bytes = 8;   ///< of one value
  bool is_swapped = false;  ///< whether its byte order is not this machine's

  bool is_text() const { return kind == 'S' || kind == 'U'; }
  friend bool operator==(const Dtype&, const Dtype&) = default;
};

/// NumPy's long double has different bits on different machines.
template <class Value>
concept Portable = Number<Value> && sizeof(real_of<Value>) <= 8;

/// Of the narrow types NumPy knows only `float16`, and it has no complex integers.
template <Number Value>
inline constexpr bool is_numpy_type =
    std::is_floating_point_v<real_of<Value>> || std::is_integral_v<Value> || std::is_same_v<Value, float16>;

template <Number Value>
inline constexpr Dtype dtype_of = {std::is_same_v<Value, bool> ? 'b'
                                   : Complex<Value>            ? 'c'
                                   : Floating<Value>           ? 'f'
                                   : std::is_signed_v<Value>   ? 'i'
                                                               : 'u',
                                   sizeof(Value)};

struct Header {
  Dtype dtype;
  bool fortran_order = false;
  std::vector<std::int64_t> shape;
  std::int64_t count = 1;        ///< of values
  std::int64_t data_offset = 0;  ///< where they begin

  /// Does not overflow in a header that was parsed.
  std::int64_t file_bytes() const { return data_offset + count * dtype.bytes; }
};

/// Reads the Python dictionary of a header.
class DictionaryParser {
 public:
  DictionaryParser(std::string_view text, std::string_view file) : rest_(text), file_(file) {}

  WEFT_COLD Header parse() {
    Header header;
    bool has_dtype = false, has_order = false, has_shape = false;
    expect("{");
    for_each_item("}", [&] {
      const std::string_view key = string();
      expect(":");
      if (key == "descr") {
        header.dtype = dtype();
        has_dtype = true;
      } else if (key == "fortran_order") {
        header.fortran_order = boolean();
        has_order = true;
      } else if (key == "shape") {
        header.shape = shape();
        has_shape = true;
      } else {
        refuse({"the header has the unknown key ", quote(key)});
      }
    });
    if (skip_blanks(); !rest_.empty()) refuse_syntax("its end");
    if (!has_dtype || !has_order || !has_shape) {
      refuse({"the header lacks the key '", !has_dtype ? "descr" : !has_order ? "fortran_order" : "shape", "'"});
    }
    return header;
  }

 private:
  [[noreturn]] WEFT_COLD void refuse(std::initializer_list<Piece> cause) const { fail({file_, ": ", join(cause)}); }

  [[noreturn]] WEFT_COLD void refuse_syntax(std::string_view expected) const {
    refuse({"the header is damaged: expected ", expected, ", but found ", quote(rest_)});
  }

  void skip_blanks() {
    while (!rest_.empty() && std::string_view(" \t\r\n").find(rest_[0]) != std::string_view::npos)
      rest_.remove_prefix(1);
  }

  bool take(std::string_view token) {
    skip_blanks();
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!take(token)) refuse_syntax(quote(token));
  }

  /// A comma may follow the last item too.
  template <std::invocable Item>
  void for_each_item(std::string_view closer, const Item& item) {
    while (!take(closer)) {
      item();
      if (!take(",")) return expect(closer);
    }
  }

  std::string_view string() {
    skip_blanks();
    const bool opens = rest_.starts_with('\'') || rest_.starts_with('"');
    const std::size_t end = opens ? rest_.find(rest_[0], 1) : std::string_view::npos;
    if (end == std::string_view::npos) refuse_syntax("a string");
    const std::string_view text = rest_.substr(1, end - 1);
    rest_.remove_prefix(end + 1);
    return text;
  }

  bool boolean() {
    if (take("True")) return true;
    if (!take("False")) refuse_syntax("True or False");
    return false;
  }

  std::vector<std::int64_t> shape() {
    constexpr std::size_t most_numpy_axes = 64;
    std::vector<std::int64_t> extents;
    expect("(");
    for_each_item(")", [&] {
      std::int64_t extent = 0;
      const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), extent);
      if (error != std::errc() || extent < 0) refuse_syntax("an extent from 0 to 2^63 - 1");
      if (extents.size() == most_numpy_axes) refuse({"the shape has more than ", most_numpy_axes, " axes"});
      extents.push_back(extent);
      rest_ = {end, rest_.data() + rest_.size()};
      take("L");  // Python 2's long integers
    });
    return extents;
  }

  Dtype dtype() {
    if (take("[") || take("(")) refuse({"the dtype is structured; save each field as an array of its own"});
    const std::string_view descr = string();
    const bool has_order = descr.find_first_of("<>|=") == 0;
    const std::string_view type = descr.substr(has_order ? 1 : 0);
    const char kind = type.empty() ? '\0' : type[0];
    const std::string subject = join({"the dtype ", quote(descr)});
    if (kind == 'O') refuse({subject, " holds pickled Python objects, which are never read; save an array of numbers"});
    if (kind == 'M' || kind == 'm') refuse({subject, " holds dates or durations; convert them with astype('int64')"});
    if (kind == 'V') refuse({subject, " holds raw bytes; convert them to numbers with astype or view"});
    if (type == "f12" || type == "f16" || type == "c24" || type == "c32") {
      refuse({subject, " is a long double, whose bits differ between machines; convert it with astype"});
    }

    std::uint32_t size = 0;
    const char* const last = type.data() + type.size();
    const auto [end, error] = std::from_chars(type.data() + !type.empty(), last, size);
    const Dtype dtype{kind, std::int64_t{size} * (kind == 'U' ? 4 : 1),
                      size > 1 && descr.find_first_of("<>") == 0 && descr[0] != native_order};
    if (error != std::errc() || end != last || !is_known(dtype)) refuse({subject, " is not known"});
    return dtype;
  }

  static bool is_known(const Dtype& dtype) {
    const auto is_among = [&](std::int64_t least, std::int64_t most) {
      return least <= dtype.bytes && dtype.bytes <= most && std::has_single_bit(static_cast<unsigned>(dtype.bytes));
    };
    if (dtype.kind == 'b') return is_among(1, 1);
    if (dtype.kind == 'i' || dtype.kind == 'u') return is_among(1, 8);
    if (dtype.kind == 'f') return is_among(2, 8);
    return dtype.kind == 'c' ? is_among(8, 16) : dtype.is_text();
  }

  std::string_view rest_, file_;
};

/// Where the dictionary lies in a file that begins with these bytes, of which `preamble_bytes` are enough.
WEFT_COLD inline IndexRange dictionary_range(std::string_view bytes, std::string_view file) {
  if (bytes.empty()) fail({file, ": the file is empty"});
  if (!magic.starts_with(bytes.substr(0, magic.size()))) {
    fail({file, ": not a .npy file, since it begins with ", quote(bytes.substr(0, preamble_bytes)),
          bytes.starts_with("PK")         ? "; it is a zip archive, such as a .npz file"
          : bytes.starts_with("\x1f\x8b") ? "; it is gzip, so unpack it first"
          : bytes.starts_with('\x80')     ? "; it may be a pickle, which is never read"
                                          : ""});
  }
  if (bytes.size() < preamble_bytes) fail({file, ": the file ends within its header"});
  const auto byte = [&](std::size_t k) { return std::int64_t{static_cast<unsigned char>(bytes[k])}; };
  if (byte(6) < 1 || byte(6) > 3 || byte(7) != 0) {
    fail({file, ": the .npy version is ", byte(6), ".", byte(7), ", but only 1.0, 2.0 and 3.0 are known"});
  }
  const bool is_short = byte(6) == 1;
  const std::int64_t length = byte(8) | byte(9) << 8 | (is_short ? 0 : byte(10) << 16 | byte(11) << 24);
  if (length < 2 || length > 1 << 20) fail({file, ": the header is damaged: it claims to have ", length, " bytes"});
  const std::int64_t first = is_short ? 10 : 12;
  return {first, first + length};
}

/// The header of a file that begins with these bytes. `file` is only for messages.
WEFT_COLD inline Header parse_header(std::string_view bytes, std::string_view file) {
  const IndexRange range = dictionary_range(bytes, file);
  if (std::ssize(bytes) < range.last) fail({file, ": the file ends within its header"});
  const std::string_view dictionary(bytes.data() + range.first, bytes.data() + range.last);
  Header header = DictionaryParser(dictionary, file).parse();
  // A wrong length, or a transfer in text mode, would otherwise shift all values.
  if (!dictionary.ends_with('\n')) fail({file, ": the header is damaged: it does not end with a line feed"});
  header.data_offset = range.last;

  // Zeros count as one, so that no product of some of the extents overflows either.
  std::int64_t room = (std::int64_t{1} << 62) / (header.dtype.bytes > 0 ? header.dtype.bytes : 1);
  for (const std::int64_t extent : header.shape) {
    if (extent > room) fail({file, ": the shape ", shape_text(header.shape), " is too large for any file"});
    if (extent > 0) room /= extent;
    header.count *= extent;
  }
  return header;
}

/// All that comes before the values of a row-major array in this machine's byte order, as NumPy writes it.
WEFT_COLD inline std::string header_bytes(const Dtype& dtype, std::span<const std::int64_t> shape) {
  constexpr std::size_t alignment = 64, before_dictionary = 10;
  const char type[] = {dtype.bytes == 1 || dtype.kind == 'S' ? '|' : native_order, dtype.kind, '\0'};
  std::string text = join({"{'descr': '", type, dtype.bytes, "', 'fortran_order': False, 'shape': ("});
  for (std::size_t a = 0; a < shape.size(); ++a) text += join({a > 0 ? ", " : "", shape[a]});
  text += shape.size() == 1 ? ",), }" : "), }";
  text.append(alignment - 1 - (before_dictionary + text.size()) % alignment, ' ') += '\n';
  const char version_and_length[] = {1, 0, static_cast<char>(text.size() % 256), static_cast<char>(text.size() / 256)};
  return join({magic, std::string_view(version_and_length, sizeof version_and_length), text});
}

}  // namespace weft::detail::npy
