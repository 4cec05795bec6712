#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include "weft/plan/steps.hpp"

/// The run-time half of the planner: types cannot show which operands overlap, or how long they are.
namespace weft::detail {

/// `count` entries of `width` bytes, `step` bytes apart.
struct Region {
  std::int64_t address = 0;
  std::int64_t count = 0;
  std::int64_t step = 0;
  std::int64_t width = 0;

  template <class S>
  static Region of(const S* data, std::int64_t count, std::int64_t stride = 1) {
    constexpr std::int64_t width = sizeof(S);
    return {reinterpret_cast<std::intptr_t>(data), count, (count > 1 ? stride : 1) * width, width};
  }

  std::int64_t end() const { return address + (count - 1) * step + width; }
  std::int64_t bytes() const { return count * width; }
  friend bool operator==(const Region&, const Region&) = default;
};

inline bool overlap(const Region& a, const Region& b) {
  if (a.count == 0 || b.count == 0 || a.end() <= b.address || b.end() <= a.address) return false;
  if (a.step != b.step) return true;
  // Two columns of a matrix interleave without touching.
  const std::int64_t gap = ((b.address - a.address) % a.step + a.step) % a.step;
  return gap < a.width || a.step - gap < b.width;
}

struct Read {
  Region region;
  bool gathered = false;
  std::int64_t bytes = region.bytes();  ///< that move because of it
};

/// The reading of `count` entries along axes with these extents and strides.
inline Read strided_read(const void* data, std::int64_t width, std::int64_t count, int order,
                         const std::int64_t* extents, const std::int64_t* strides) {
  const std::int64_t address = reinterpret_cast<std::intptr_t>(data);
  if (count <= 1) return {{address, count, width, width}};
  std::int64_t reach = 1, distinct = 1, step = 0;
  bool is_even = true;
  for (int a = order - 1; a >= 0; --a) {
    if (extents[a] == 1) continue;
    if (step == 0) step = strides[a];
    is_even &= strides[a] > 0 && strides[a] == step * distinct;
    reach += (extents[a] - 1) * strides[a];
    if (strides[a] > 0) distinct *= extents[a];
  }
  if (is_even) return {{address, count, step * width, width}};
  return {{address, reach, width, width}, true, distinct * width};
}

/// The memory that one step touches.
struct Footprint {
  StepKind kind = StepKind::scalar;
  std::int64_t length = 0;
  std::int64_t matrix_entries = 0;
  Region write;
  std::span<const Read> reads;
};

/// Whether one loop would go wrong doing both: it is safe only if entry i is read and written at position i alone.
inline bool clash(const Region& write, const Read& read) {
  return overlap(write, read.region) && (read.gathered || write != read.region);
}

inline bool writes_what_is_read(const Footprint& writer, const Footprint& reader) {
  for (const Read& read : reader.reads) {
    if (clash(writer.write, read)) return true;
  }
  return false;
}

/// Whether the step must write to a temporary, which is then copied: `x = A * x`, `M += transpose(M)`.
inline bool needs_temporary(const Footprint& step) {
  return writes_what_is_read(step, step) || (step.kind == StepKind::call && step.write.step != step.write.width);
}

inline bool can_share_loop(const Footprint& a, const Footprint& b) {
  if (a.kind == StepKind::scalar || b.kind == StepKind::scalar) return true;
  return a.length == b.length && !writes_what_is_read(a, b) && !writes_what_is_read(b, a) &&
         !clash(a.write, {b.write, false});
}

/// The longest run of steps from `first` that one loop can do. A step that needs a temporary runs alone.
WEFT_NOINLINE inline Launch next_launch(std::span<const Footprint> steps, std::size_t first) {
  Launch launch{static_cast<int>(first), static_cast<int>(first), 0, 0, nullptr};
  for (std::size_t next = first; next < steps.size(); ++next) {
    const Footprint& step = steps[next];
    const bool alone = needs_temporary(step);
    for (std::size_t earlier = first; earlier < next; ++earlier) {
      if (alone || !can_share_loop(steps[earlier], step)) return launch;
    }
    ++launch.last;
    if (step.kind != StepKind::scalar) launch.length = step.length;
    launch.work += step.length + step.matrix_entries;
    if (alone) break;
  }
  return launch;
}

/// The footprints of all steps of a pass.
template <class Pass>
class Footprints;

template <std::size_t... I, class... Steps>
class Footprints<IndexedTuple<std::index_sequence<I...>, Steps...>> {
 public:
  explicit Footprints(const Tuple<Steps...>& pass) { (trace(at<I>(pass), steps_[I]), ...); }
  Footprints(const Footprints&) = delete;
  Footprints& operator=(const Footprints&) = delete;

  std::span<const Footprint> steps() const { return steps_; }

 private:
  template <class Step>
  void trace([[maybe_unused]] const Step& step, Footprint& footprint) {
    footprint.kind = Step::kind;
    const Read* const first = next_;
    if constexpr (Step::kind != StepKind::scalar) footprint.length = step.length;
    if constexpr (writes_array<Step>) {
      footprint.write =
          Region::of(static_cast<typename Step::stored*>(step.destination.data), step.length, step.destination.stride);
    }
    if constexpr (Step::kind == StepKind::call) {
      *next_++ = {Region::of(step.term.data, step.input_length, step.term.stride), true};
    } else if constexpr (usage_of<Step>.regions > 0) {
      for_each_leaf(step.term, [&](const auto& leaf) { trace_leaf(leaf, footprint); });
    }
    footprint.reads = {first, next_};
  }

  template <class Term>
  void trace_leaf([[maybe_unused]] const Term& term, [[maybe_unused]] Footprint& footprint) {
    if constexpr (ProductTerm<Term>) {
      *next_++ = {Region::of(term.x.data, term.matrix.cols, term.x.stride), true};
      // A user can view the values of a matrix as a vector, and write to that.
      *next_++ = {Region::of(term.matrix.values, term.summary.entries), true, term.summary.product_bytes};
      footprint.matrix_entries += term.summary.entries;
    } else if constexpr (is_load<Term>) {
      *next_++ = {Region::of(term.data, footprint.length, term.stride), false};
    } else if constexpr (is_strided<Term>) {
      *next_++ = strided_read(term.data, sizeof *term.data, footprint.length, term.order, term.extents, term.strides);
    } else if constexpr (Term::usage.gathers) {
      *next_++ = {Region::of(term.data, footprint.length), true};
    }
  }

  Footprint steps_[sizeof...(Steps)];
  Read reads_[static_cast<std::size_t>((1 + ... + usage_of<Steps>.regions))];
  Read* next_ = reads_;
};

}  // namespace weft::detail
