#pragma once

// The values of a .npy file, or some of them, read front to back in bounded memory.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "weft/core/function_ref.hpp"
#include "weft/io/byte_source.hpp"
#include "weft/io/npy_values.hpp"

namespace weft::detail::npy {

/// Calls its argument for each of some runs, in the order of the file.
using Runs = FunctionRef<FunctionRef<Run>>;

/// Reads the header when constructed, and refuses one that promises more than the source has.
class Reader {
 public:
  WEFT_COLD explicit Reader(ByteSource& source) : source_(source) {
    std::string head;
    const auto extend_to = [&](std::int64_t size) {
      const std::int64_t had = std::ssize(head);
      head.resize(static_cast<std::size_t>(std::min(size, source.size())));
      source.read(had, head.data() + had, std::ssize(head) - had);
    };
    extend_to(preamble_bytes);
    extend_to(dictionary_range(head, name()).last);
    header_ = parse_header(head, name());
    if (source.size() < header_.file_bytes()) {
      fail({name(), ": the file is truncated: the shape ", shape_text(header_.shape), " needs ", header_.file_bytes(),
            " bytes, but it has ", source.size()});
    }
  }

  const std::string& name() const { return source_.name(); }
  const Header& header() const { return header_; }

  template <Number Value>
  void read(Runs runs, Value* memory) {
    check_dtype<Value>(header_.dtype, name());
    fetch(runs, [&](const char* bytes, Run run) { decode(header_.dtype, bytes, run, memory, name()); });
  }

  /// The values at these positions of the file.
  template <Number Value>
  std::vector<Value> values(IndexRange positions) {
    check_dtype<Value>(header_.dtype, name());
    std::vector<Value> values;
    values.reserve(static_cast<std::size_t>(positions.size()));
    fetch([&](FunctionRef<Run> add) { add({positions.first, positions.size(), 0, 1}); },
          [&](const char* bytes, Run run) {
            // Memory is touched only as values arrive, since an archive may overstate the size of a member.
            values.resize(static_cast<std::size_t>(run.offset + run.count));
            decode(header_.dtype, bytes, run, values.data(), name());
          });
    return values;
  }

 private:
  static constexpr std::int64_t window_bytes = 1 << 18;
  /// Reading this much of what is not wanted is quicker than another system call.
  static constexpr std::int64_t bridged_bytes = 4096;

  /// Cuts long runs, and reads short ones that are close to each other at once.
  WEFT_NOINLINE void fetch(Runs runs, FunctionRef<const char*, Run> take) {
    const std::int64_t width = header_.dtype.bytes, window = window_bytes / width;
    std::vector<Run> pending;
    std::string bytes;
    const auto pending_end = [&] { return pending.back().position + pending.back().count; };
    const auto flush = [&] {
      const std::int64_t first = pending.front().position;
      bytes.resize(static_cast<std::size_t>((pending_end() - first) * width));
      source_.read(header_.data_offset + first * width, bytes.data(), std::ssize(bytes));
      for (const Run& run : pending) take(bytes.data() + (run.position - first) * width, run);
      pending.clear();
    };
    runs([&](Run run) {
      for (std::int64_t done = 0; done < run.count; done += window) {
        const Run piece{run.position + done, std::min(window, run.count - done), run.offset + done * run.stride,
                        run.stride};
        if (!pending.empty() && ((piece.position - pending_end()) * width > bridged_bytes ||
                                 piece.position + piece.count - pending.front().position > window)) {
          flush();
        }
        pending.push_back(piece);
      }
    });
    if (!pending.empty()) flush();
  }

  ByteSource& source_;
  Header header_;
};

}  // namespace weft::detail::npy
