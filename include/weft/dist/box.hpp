#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <vector>

#include "weft/backend/buffer.hpp"
#include "weft/backend/tiled/tiled.hpp"
#include "weft/core/extents.hpp"
#include "weft/core/math.hpp"

/// Copies between chosen entries of two arrays. They go by bytes, so one kernel serves all number types.
namespace weft::detail {

/// The memory of an array, whose entries are `stride` entries apart.
struct Memory {
  std::byte* data;
  std::int64_t stride;

  static Memory at(const void* data, std::int64_t stride = 1) {
    return {static_cast<std::byte*>(const_cast<void*>(data)), stride};
  }

  Memory from(std::int64_t entry, const Width& width) const { return {data + entry * stride * width.bytes, stride}; }
};

/// The k-th of some offsets: a multiple of `step`.
struct Walk {
  std::int64_t step;
  const std::int64_t* list;  ///< of the factors; null for 0, 1, 2, ...

  WEFT_FN std::int64_t operator[](std::int64_t k) const { return (list != nullptr ? list[k] : k) * step; }
};

/// Indices along one axis. While they are evenly spaced, they take no memory.
class Selection {
 public:
  void add(std::int64_t first, std::int64_t count) {
    if (count <= 0) return;
    if (count_ == 0) first_ = first;
    if (count_ == 1 && count == 1) step_ = first - first_;
    if (pending_.empty() && first == first_ + count_ * step_ && (count == 1 || step_ == 1)) {
      count_ += count;
      return;
    }
    for (std::int64_t k = std::ssize(pending_); k < count_; ++k) pending_.push_back(k * step_);
    for (std::int64_t k = 0; k < count; ++k) pending_.push_back(first + k - first_);
    count_ += count;
  }

  /// After the last `add`.
  template <Backend B>
  void move_to(const B& backend) {
    if (pending_.empty()) return;
    list_ = uploaded(backend, pending_.data(), count_);
    pending_ = std::vector<std::int64_t>();
    step_ = 1;
  }

  std::int64_t first() const { return first_; }
  std::int64_t count() const { return count_; }
  std::int64_t bytes() const { return list_.data() != nullptr ? count_ * std::int64_t{sizeof(std::int64_t)} : 0; }
  /// From `first`, in memory whose indices are `pitch` apart.
  Walk walk(std::int64_t pitch = 1) const { return {step_ * pitch, list_.data()}; }

 private:
  std::int64_t first_ = 0, step_ = 1, count_ = 0;
  std::vector<std::int64_t> pending_;
  Buffer<std::int64_t> list_;
};

/// The entries of a row-major array that lie on a selection of each axis.
struct Box {
  std::int64_t first = 0, count = 1;
  int axes = 0;  ///< leaving out those with one index
  std::int64_t counts[most_axes]{};
  Walk walks[most_axes]{};

  Box() = default;
  explicit Box(const Selection& selection) { add_axis(selection, 1); }

  void add_axis(const Selection& selection, std::int64_t pitch) {
    first += selection.first() * pitch;
    count *= selection.count();
    if (selection.count() == 1) return;
    counts[axes] = selection.count();
    walks[axes++] = selection.walk(pitch);
  }

  /// The same entries, one after another.
  Box packed() const {
    Box box = *this;
    box.first = 0;
    std::int64_t pitch = 1;
    for (int a = axes - 1; a >= 0; pitch *= counts[a--]) box.walks[a] = {pitch, nullptr};
    return box;
  }

  /// Whether each axis has a stride, as a `Mode` does.
  bool is_strided() const {
    for (int a = 0; a < axes; ++a) {
      if (walks[a].list != nullptr || walks[a].step < 0) return false;
    }
    return true;
  }

  bool is_consecutive_in(const Memory& memory) const {
    std::int64_t pitch = 1;
    for (int a = axes - 1; a >= 0; pitch *= counts[a--]) {
      if (walks[a].list != nullptr || walks[a].step * memory.stride != pitch) return false;
    }
    return true;
  }
};

/// Call k copies the k-th run of up to `grain` entries along the first of its axes, which is the fastest.
struct CopyRuns {
  static constexpr int room = 16;
  struct Along {
    std::int64_t count;
    Walk source, target;
  };

  Memory from, to;
  Width width;
  std::int64_t grain, runs_per_line;
  const std::int32_t* stop;
  int order = 0;
  Along axes[room]{};

  WEFT_FN void operator()(std::int64_t k) const {
    if (stop != nullptr && *stop != 0) return;
    std::int64_t read = 0, written = 0, line = order > 1 ? k / runs_per_line : 0;
    const std::int64_t first = (k - line * runs_per_line) * grain;
    for (int a = 1; a < order; line /= axes[a++].count) {
      read += axes[a].source[line % axes[a].count];
      written += axes[a].target[line % axes[a].count];
    }
    if (width.alignment >= 8) return copy_run<std::uint64_t>(read, written, first);
    if (width.alignment == 4) return copy_run<std::uint32_t>(read, written, first);
    copy_run<std::uint8_t>(read, written, first);
  }

  template <class Word>
  WEFT_FN void copy_run(std::int64_t read, std::int64_t written, std::int64_t first) const {
    struct __attribute__((may_alias)) Bits {
      Word word;
    };
    const std::int64_t words = width.bytes / std::int64_t{sizeof(Word)};
    const std::int64_t in_stride = from.stride * words, out_stride = to.stride * words;
    const Walk in_walk = axes[0].source, out_walk = axes[0].target;
    const Bits* const in = reinterpret_cast<const Bits*>(from.data) + read * in_stride;
    Bits* const out = reinterpret_cast<Bits*>(to.data) + written * out_stride;
    const std::int64_t last = math::min(first + grain, axes[0].count);
    for (std::int64_t w = 0; w < words; ++w) {
      for (std::int64_t i = first; i < last; ++i) out[out_walk[i] * out_stride + w] = in[in_walk[i] * in_stride + w];
    }
  }

  /// Adds a slower axis, as part of the last if it continues that on both sides. False if there is no room.
  bool add(const Along& next) {
    if (order > 0) {
      Along& last = axes[order - 1];
      const auto continues = [&](const Walk& slow, const Walk& fast) {
        return slow.list == nullptr && fast.list == nullptr && slow.step == fast.step * last.count;
      };
      if (continues(next.source, last.source) && continues(next.target, last.target)) {
        last.count *= next.count;
        return true;
      }
    }
    if (order == room) return false;
    axes[order++] = next;
    return true;
  }
};

/// The boxes have the same counts. Nothing is written once `*stop` is not zero.
template <Backend B>
WEFT_NOINLINE void copy_box(const B& backend, Memory from, const Box& source, Memory to, const Box& target, Width width,
                            const std::int32_t* stop = nullptr) {
  if (source.count == 0) return;
  CopyRuns copy{from.from(source.first, width), to.from(target.first, width), width, 1, 0, stop};
  if (stop == nullptr && source.is_strided() && target.is_strided()) {
    Modes modes;
    for (int a = 0; a < source.axes; ++a) {
      modes.add({source.counts[a], source.walks[a].step * from.stride, 0, target.walks[a].step * to.stride});
    }
    return copy_modes(backend, copy.from.data, copy.to.data, modes, width);
  }
  int left = source.axes;
  while (left > 0 && copy.add({source.counts[left - 1], source.walks[left - 1], target.walks[left - 1]})) --left;
  if (copy.order == 0) copy.add({1, {}, {}});
  const std::int64_t length = copy.axes[0].count;
  copy.grain = Engine<B>::is_device ? 1 : 256;
  copy.runs_per_line = math::ceil_div(length, copy.grain);

  // The axes that the kernel has no room for are walked here.
  std::int64_t rounds = 1;
  for (int a = 0; a < left; ++a) rounds *= source.counts[a];
  const auto offset = [&](const Box& box, std::int64_t round) {
    std::int64_t entry = box.first;
    for (int a = 0; a < left; round /= box.counts[a++]) {
      const Walk& walk = box.walks[a];
      const std::int64_t k = round % box.counts[a];
      entry += (walk.list != nullptr ? downloaded(backend, walk.list + k) : k) * walk.step;
    }
    return entry;
  };
  for (std::int64_t round = 0; round < rounds; ++round) {
    copy.from = from.from(offset(source, round), width);
    copy.to = to.from(offset(target, round), width);
    Engine<B>::for_each(backend, source.count / rounds / length * copy.runs_per_line, math::min(copy.grain, length),
                        copy);
  }
}

}  // namespace weft::detail
