#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include "weft/core/extents.hpp"

namespace weft::detail::streamed {

template <class T>
struct ResultOf {
  Extents<dynamic> extents;
};

/// Opened, it takes a result a piece at a time: several threads at once `write(first, values)` entries at row-major
/// positions, each once and in any order. `commit()` follows unless something has failed.
template <class S, class T>
concept SinkOf = requires(const S& sink, const ResultOf<T>& result, std::int64_t first, std::span<const T> values) {
  open_sink(sink, result).write(first, values);
  open_sink(sink, result).commit();
};

template <class T>
struct MemorySink {
  std::span<T> memory;

  friend MemorySink open_sink(const MemorySink& sink, const ResultOf<T>& result) {
    if (std::ssize(sink.memory) == result.extents.size()) return sink;
    fail({"the result has the shape ", shape_text(result.extents), ", but there is memory for ", sink.memory.size(),
          " entries"});
  }
  void write(std::int64_t first, std::span<const T> values) const {
    std::copy(values.begin(), values.end(), memory.data() + first);
  }
  void commit() const {}
};

}  // namespace weft::detail::streamed
