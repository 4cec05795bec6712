// The text of a file, plain or gzip.
#pragma once

#include <zlib.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <memory>
#include <stdexcept>
#include <string>

namespace example {

/// All of the text, or its beginning if that is `enough`; without a byte order mark.
inline std::string read_text(const std::string& path, std::size_t enough = std::string::npos) {
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> file(gzopen(path.c_str(), "rb"), gzclose);
  if (!file) throw std::runtime_error(path + ": " + std::strerror(errno));

  std::string text;
  std::array<char, 1 << 16> piece;
  for (int count = 0; text.size() < enough && (count = gzread(file.get(), piece.data(), piece.size())) > 0;) {
    text.append(piece.data(), count);
  }
  int status = Z_OK;
  const char* message = gzerror(file.get(), &status);
  if (status != Z_OK) throw std::runtime_error(message);

  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  return text;
}

}  // namespace example
