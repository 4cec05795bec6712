#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include "weft/core/config.hpp"
#include "weft/core/extents.hpp"

/// The axes that up to three arrays share, in no particular order.
namespace weft::detail {

/// Strides count entries and are not negative. One is 0 where an array lacks the mode, or repeats along it.
struct Mode {
  std::int64_t extent, a, b, c;
};

struct Modes {
  int count = 0;
  Mode all[most_axes];

  void add(const Mode& mode) {
    if (mode.extent != 1) all[count++] = mode;
  }

  Mode* begin() { return all; }
  Mode* end() { return all + count; }
  const Mode* begin() const { return all; }
  const Mode* end() const { return all + count; }

  std::int64_t volume() const {
    std::uint64_t product = 1;  // may wrap around before it meets an extent of 0
    for (const Mode& mode : *this) product *= static_cast<std::uint64_t>(mode.extent);
    return static_cast<std::int64_t>(product);
  }

  /// From the first entry of an array to its last.
  std::int64_t reach(std::int64_t Mode::* stride) const {
    std::int64_t distance = 0;
    for (const Mode& mode : *this) distance += (mode.extent - 1) * mode.*stride;
    return distance;
  }
};

/// Keeps the order of equal keys and, unlike `std::stable_sort`, allocates nothing.
template <class T, class Key>
void sort_few(T* items, int count, const Key& key) {
  for (int next = 1; next < count; ++next) {
    T item = std::move(items[next]);
    int place = next;
    for (; place > 0 && key(item) < key(items[place - 1]); --place) items[place] = std::move(items[place - 1]);
    items[place] = std::move(item);
  }
}

/// Sorts by one of the strides, and joins each mode that continues the one before it in all three arrays.
WEFT_NOINLINE inline void sort_and_merge(Modes& modes, std::int64_t Mode::* stride) {
  sort_few(modes.all, modes.count, [stride](const Mode& mode) { return mode.*stride; });
  int last = 0;
  for (int m = 1; m < modes.count; ++m) {
    Mode& fast = modes.all[last];
    const Mode& slow = modes.all[m];
    if (slow.a == fast.a * fast.extent && slow.b == fast.b * fast.extent && slow.c == fast.c * fast.extent) {
      fast.extent *= slow.extent;
    } else {
      modes.all[++last] = slow;
    }
  }
  if (modes.count > 0) modes.count = last + 1;
}

/// c = a, in aligned words of `word_bytes`, which the modes count. These are merged, and sorted by their strides in c.
struct WordCopy {
  const std::byte* a;
  std::byte* c;
  int word_bytes;
  Modes modes;
};

}  // namespace weft::detail
