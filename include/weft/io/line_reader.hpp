#pragma once

#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <new>
#include <string>
#include <string_view>

#include "weft/core/error.hpp"

namespace weft::detail {

/// Streams a plain or gzip file as blocks of whole lines, in bounded memory.
class LineReader {
 public:
  /// Stays in a core's cache from the read to the parse.
  static constexpr unsigned default_block_bytes = 1 << 18;

  WEFT_COLD explicit LineReader(const std::string& name, unsigned block_bytes = default_block_bytes)
      : name_(name), block_bytes_(block_bytes), file_(gzopen(name.c_str(), "rbe")) {
    if (file_ == nullptr) fail({name, ": cannot open: ", std::strerror(errno)});
    gzbuffer(file_, 1 << 16);
  }
  LineReader(const LineReader&) = delete;
  LineReader& operator=(const LineReader&) = delete;
  ~LineReader() { gzclose(file_); }

  const std::string& name() const { return name_; }

  /// Replaces `block` by the next lines, each of which ends in '\n'. False when there are none; see `problem`.
  WEFT_COLD bool next(std::string& block) {
    block = unread_;
    while (!ended_) {
      append_to(block);
      const std::size_t first_end = block.find('\n');  // later lines lie within one read, so they are short
      if (std::min(first_end, block.size()) > longest_line) {
        stop("the line is longer than 1 MiB; lines must end in LF or CRLF");
        block.clear();
      }
      if (first_end != std::string::npos) break;
    }
    if (ended_ && problem_ == nullptr && !block.empty() && block.back() != '\n') {
      block += '\n';
      ++taken_;
    }
    const std::size_t whole_lines = block.rfind('\n') + 1;  // npos + 1 is 0
    unread_.assign(block, whole_lines);
    block.resize(whole_lines);
    return whole_lines > 0;
  }

  /// Makes `lines`, the end of the last block, the start of the next.
  void put_back(std::string_view lines) { unread_.insert(0, lines); }

  bool is_gzip() const { return gzdirect(file_) == 0; }

  /// Where in the text the next block begins.
  std::int64_t offset() const { return taken_ - std::ssize(unread_); }

  /// Makes the next block begin at `offset`, even within a line. For a regular file.
  WEFT_COLD void seek(std::int64_t offset) {
    unread_.clear();
    taken_ = offset;
    ended_ = problem_ != nullptr;
    if (!ended_ && gzseek(file_, offset, SEEK_SET) < 0) stop(std::strerror(errno));
  }

  /// Why the text stopped early, or null. It is not thrown, because only the caller counts lines.
  const char* problem() const { return problem_; }

 private:
  static constexpr std::size_t longest_line = 1 << 20;

  void append_to(std::string& block) {
    const std::size_t used = block.size();
    block.resize(used + block_bytes_);
    const int result = gzread(file_, block.data() + used, block_bytes_);
    const unsigned received = result < 0 ? 0 : static_cast<unsigned>(result);
    block.resize(used + received);
    taken_ += received;
    if (received < block_bytes_) stop(zlib_problem());
  }

  const char* zlib_problem() const {
    int code = Z_OK;
    gzerror(file_, &code);
    if (code == Z_OK) return nullptr;
    if (code == Z_MEM_ERROR) throw std::bad_alloc();
    if (code == Z_ERRNO) return std::strerror(errno);
    return code == Z_BUF_ERROR ? "the gzip data is truncated" : "the gzip data is corrupt";
  }

  void stop(const char* problem) {
    ended_ = true;
    problem_ = problem;
  }

  std::string name_;
  std::string unread_;
  unsigned block_bytes_;
  gzFile file_;
  std::int64_t taken_ = 0;
  bool ended_ = false;
  const char* problem_ = nullptr;
};

}  // namespace weft::detail
