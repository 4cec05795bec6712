#pragma once

#include <cstddef>
#include <cstdint>

#include "weft/backend/engine.hpp"
#include "weft/backend/tiled/modes.hpp"
#include "weft/backend/tiled/short_sums.hpp"
#include "weft/backend/tiled/width.hpp"

/// Copies and short sums that change the order of modes, in one pass near the speed of a plain copy. They neither
/// allocate nor wait.
namespace weft::detail {

/// The copy in the widest words that its runs, strides and addresses allow.
WEFT_NOINLINE inline WordCopy in_words(const std::byte* a, std::byte* c, const Modes& modes, std::int64_t entry_bytes) {
  Modes bytes;
  bytes.add({entry_bytes, 1, 0, 1});
  for (const Mode& mode : modes) bytes.add({mode.extent, mode.a * entry_bytes, 0, mode.c * entry_bytes});
  sort_and_merge(bytes, &Mode::c);

  const bool has_run = bytes.count > 0 && bytes.all[0].a == 1 && bytes.all[0].c == 1;
  const std::int64_t run = has_run ? bytes.all[0].extent : 1;
  std::int64_t bits = 16 | run | reinterpret_cast<std::intptr_t>(a) | reinterpret_cast<std::intptr_t>(c);
  for (int m = has_run ? 1 : 0; m < bytes.count; ++m) bits |= bytes.all[m].a | bytes.all[m].c;
  const std::int64_t word = bits & -bits;

  WordCopy copy{a, c, static_cast<int>(word), {}};
  copy.modes.add({run / word, 1, 0, 1});
  for (int m = has_run ? 1 : 0; m < bytes.count; ++m) {
    copy.modes.add({bytes.all[m].extent, bytes.all[m].a / word, 0, bytes.all[m].c / word});
  }
  return copy;
}

/// c = a, byte for byte. The two do not overlap.
template <Backend B>
WEFT_NOINLINE void copy_modes(const B& backend, const std::byte* a, std::byte* c, const Modes& modes, Width width) {
  const std::int64_t count = modes.volume();
  if (count == 0) return;
  const WordCopy copy = in_words(a, c, modes, width.bytes);
  const Mode& first = copy.modes.all[0];
  if (copy.modes.count == 0 || (copy.modes.count == 1 && first.a == 1 && first.c == 1)) {
    return Engine<B>::copy(backend, c, a, static_cast<std::size_t>(count * width.bytes));
  }
  Engine<B>::copy_tiles(backend, copy);
}

template <Backend B, class T, class S, class SC>
void contract_in_tiles(const B& backend, const ShortSums<T, S, SC>& sums) {
  if (sums.kept.volume() == 0) return;
  ShortSums<T, S, SC> merged = sums;
  if (sums.b == nullptr) {
    for (Mode& mode : merged.kept) mode.b = 0;
    for (Mode& mode : merged.summed) mode.b = 0;
  }
  sort_and_merge(merged.kept, &Mode::c);
  sort_and_merge(merged.summed, &Mode::a);
  Engine<B>::sum_tiles(backend, merged);
}

}  // namespace weft::detail
