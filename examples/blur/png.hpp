// A matrix as a grey picture.
#pragma once

#include <zlib.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace example {

inline std::string big_endian(std::uint64_t value) {
  std::string bytes;
  for (const int shift : {24, 16, 8, 0}) bytes += static_cast<char>(value >> shift);
  return bytes;
}

inline std::string png_chunk(const char* type, std::string_view data) {
  const std::string body = std::string(type).append(data);
  return big_endian(data.size()) + body +
         big_endian(crc32_z(0, reinterpret_cast<const Bytef*>(body.data()), body.size()));
}

/// The bytes of a PNG file, for rows of values from 0, which is black, to 1.
inline std::string grey_png(const std::vector<float>& values, std::size_t cols) {
  std::vector<Bytef> lines;
  for (std::size_t k = 0; k < values.size(); ++k) {
    if (k % cols == 0) lines.push_back(0);  // the line has no filter
    lines.push_back(static_cast<Bytef>(std::lround(255 * std::clamp(values[k], 0.0F, 1.0F))));
  }
  uLongf size = compressBound(lines.size());
  std::string packed(size, '\0');
  if (compress(reinterpret_cast<Bytef*>(packed.data()), &size, lines.data(), lines.size()) != Z_OK) {
    throw std::runtime_error("cannot compress the picture");
  }
  const std::string eight_bit_grey("\x08\0\0\0\0", 5);
  std::string file =
      "\x89PNG\r\n\x1a\n" + png_chunk("IHDR", big_endian(cols) + big_endian(values.size() / cols) + eight_bit_grey);
  constexpr std::size_t longest_chunk = 1 << 30;
  for (std::size_t first = 0; first < size; first += longest_chunk) {
    file += png_chunk("IDAT", std::string_view(packed.data(), size).substr(first, longest_chunk));
  }
  return file + png_chunk("IEND", "");
}

}  // namespace example
