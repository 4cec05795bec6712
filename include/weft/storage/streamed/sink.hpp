#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <span>

#include "weft/core/extents.hpp"

namespace weft::detail::streamed {

/// Takes a result a piece at a time. After `begin<T>(extents)`, several threads at once `write(first, values)` entries
/// at row-major positions, each once and in any order. `commit()` follows unless something has failed.
template <class S, class T>
concept SinkOf = requires(S& sink, const Extents<dynamic>& extents, std::int64_t first, std::span<const T> values) {
  sink.template begin<T>(extents);
  sink.write(first, values);
  sink.commit();
};

template <class T>
struct MemorySink {
  std::span<T> memory;

  template <std::same_as<T>>
  void begin(const Extents<dynamic>& extents) const {
    if (std::ssize(memory) == extents.size()) return;
    fail({"the result has the shape ", shape_text(extents), ", but there is memory for ", memory.size(), " entries"});
  }
  void write(std::int64_t first, std::span<const T> values) const {
    std::copy(values.begin(), values.end(), memory.data() + first);
  }
  void commit() const {}
};

}  // namespace weft::detail::streamed
