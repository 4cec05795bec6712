#pragma once

#include <fcntl.h>
#include <unistd.h>
#include <zlib.h>

#include <string>
#include <string_view>
#include <utility>

#include "weft/io/replacement.hpp"

namespace weft::detail {

/// Whether a name that ends in ".gz" gives gzip.
enum class Gzip { by_name, never };

/// Writes a file. An existing file is untouched until `commit` succeeds.
class OutputFile {
 public:
  WEFT_COLD explicit OutputFile(const std::string& name, Gzip gzip = Gzip::by_name) : file_(name) {
    const int copy = ::fcntl(file_.descriptor(), F_DUPFD_CLOEXEC, 0);  // zlib closes its own before we can fsync
    file_.check(copy >= 0);
    stream_ = gzdopen(copy, gzip == Gzip::by_name && name.ends_with(".gz") ? "wb" : "wbT");
    if (stream_ == nullptr) ::close(copy);
    file_.check(stream_ != nullptr);
  }
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile() {
    if (stream_ != nullptr) gzclose(stream_);
  }

  const std::string& name() const { return file_.name(); }

  void write(std::string_view text) { file_.check(gzfwrite(text.data(), 1, text.size(), stream_) == text.size()); }

  WEFT_COLD void commit() {
    file_.check(gzclose(std::exchange(stream_, nullptr)) == Z_OK);
    file_.commit();
  }

 private:
  Replacement file_;
  gzFile stream_ = nullptr;
};

}  // namespace weft::detail
