#pragma once

#include <bit>
#include <cstddef>
#include <string>
#include <string_view>

#include "weft/core/config.hpp"

namespace weft::detail {

/// The bytes of the first character, or zero if that is not UTF-8 or not allowed in XML.
inline std::size_t xml_character_bytes(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  if (lead < 0x80) return lead >= ' ' || lead == '\t' || lead == '\n' || lead == '\r' ? 1 : 0;
  const auto bytes = static_cast<std::size_t>(std::countl_one(lead));
  if (bytes < 2 || bytes > 4 || bytes > text.size()) return 0;
  unsigned code = lead & (0x7fu >> bytes);
  for (const char c : text.substr(1, bytes - 1)) {
    if ((c & 0xc0) != 0x80) return 0;
    code = code << 6 | (c & 0x3f);
  }
  const unsigned least = bytes == 2 ? 0x80 : bytes == 3 ? 0x800 : 0x10000;
  const bool is_excluded = (code >= 0xd800 && code < 0xe000) || code == 0xfffe || code == 0xffff;
  return code >= least && code <= 0x10ffff && !is_excluded ? bytes : 0;
}

/// Any bytes as the content of an element. One that would make the whole document unreadable becomes U+FFFD.
WEFT_COLD inline std::string xml_text(std::string_view text) {
  std::string xml;
  while (!text.empty()) {
    const std::size_t bytes = xml_character_bytes(text);
    const char c = text[0];
    xml += bytes == 0 ? "&#xFFFD;" : c == '<' ? "&lt;" : c == '>' ? "&gt;" : c == '&' ? "&amp;" : text.substr(0, bytes);
    text.remove_prefix(bytes == 0 ? 1 : bytes);
  }
  return xml;
}

}  // namespace weft::detail
