#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "weft/backend/buffer.hpp"
#include "weft/backend/host/memory.hpp"
#include "weft/backend/host/pass.hpp"
#include "weft/backend/positions.hpp"

namespace weft::detail::host {

/// The `Engine` of a backend `B` whose `Threads` share the host's memory.
template <class B, class Threads>
struct SharedMemoryEngine {
  static constexpr bool is_device = false;

  static Pool& pool() { return host::pool(); }
  static Block allocate(const B&, std::size_t bytes) { return pool().acquire({.bytes = bytes}); }

  static void copy(const B&, void* to, const void* from, std::size_t bytes) {
    if (bytes == 0) return;
    const auto count = static_cast<std::int64_t>(bytes);
    for_each_range<Threads>(count, count / 8, [&](int, std::int64_t first, std::int64_t last) {
      std::memcpy(static_cast<std::byte*>(to) + first, static_cast<const std::byte*>(from) + first,
                  static_cast<std::size_t>(last - first));
    });
  }
  static void upload(const B& b, void* to, const void* from, std::size_t bytes) { copy(b, to, from, bytes); }
  static void download(const B& b, void* to, const void* from, std::size_t bytes) { copy(b, to, from, bytes); }

  template <class Pass>
  static void run(const B&, const Pass& pass, const Launch& launch) {
    run_pass<Threads>(pass, launch);
  }

  template <class F>
  static void for_each(const B&, std::int64_t count, std::int64_t cost, const F& f) {
    for_each_range<Threads>(count, count * cost, [&](int, std::int64_t first, std::int64_t last) {
      const F local = f;
      for (std::int64_t i = first; i < last; ++i) local(i);
    });
  }

  template <class T>
  static void exclusive_scan(const B&, T* data, std::int64_t count) {
    T sum = 0;
    for (std::int64_t i = 0; i < count; ++i) sum += std::exchange(data[i], sum);
  }

  /// A counting sort by row. Most rows then turn out to be in order already.
  template <class Index>
  static void order_entries(const B& b, const Positions<Index>& at, std::int64_t* order) {
    const Buffer<std::int64_t> buffer(b, at.rows);
    std::int64_t* const ends = buffer.data();
    std::fill_n(ends, at.rows, 0);
    for (std::int64_t k = 0; k < at.count; ++k) ++ends[at.i[k]];
    exclusive_scan(b, ends, at.rows);
    for (std::int64_t k = 0; k < at.count; ++k) order[ends[at.i[k]]++] = k;

    const auto precedes = [j = at.j](std::int64_t k, std::int64_t l) { return j[k] != j[l] ? j[k] < j[l] : k < l; };
    for_each_range<Threads>(at.rows, at.count, [&](int, std::int64_t first, std::int64_t last) {
      for (std::int64_t row = first; row < last; ++row) {
        std::int64_t* const begin = order + (row > 0 ? ends[row - 1] : 0);
        if (!std::is_sorted(begin, order + ends[row], precedes)) std::sort(begin, order + ends[row], precedes);
      }
    });
  }

  static bool is_recording(const B&) { return false; }
  static void order(const B&, const B&) {}
};

}  // namespace weft::detail::host
