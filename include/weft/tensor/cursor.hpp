#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "weft/backend/arena.hpp"
#include "weft/backend/tiled/modes.hpp"
#include "weft/tensor/contraction.hpp"

namespace weft::detail::tensor {

/// Where a run of a program has got to. It turns the labels of a task into the pointers, extents and strides of this
/// rank's part of the current slice.
class Cursor {
 public:
  /// An array of the current task.
  struct Array {
    std::byte* data;
    Format format;
    bool is_conjugated;
  };

  /// Its lists are kept from one run to the next.
  WEFT_NOINLINE static Cursor& start(const Program& program, Givens operands, const Given& result,
                                     std::byte* workspace) {
    thread_local Cursor cursor;
    cursor.program_ = &program;
    cursor.operands_ = operands;
    cursor.result_ = &result;
    cursor.workspace_ = workspace;
    cursor.labels_.clear();
    for (const std::int64_t extent : program.outline.network.extents) cursor.labels_.push_back({.window = {0, extent}});
    return cursor;
  }

  void go_to_slice(std::int64_t slice) {
    const std::vector<SlicedLabel>& sliced = program_->schedule.sliced;
    for (auto each = sliced.rbegin(); each != sliced.rend(); slice /= each++->count) {
      const std::int64_t first = slice % each->count * each->length;
      labels_[each->label].window = {first,
                                     std::min(first + each->length, program_->outline.network.extents[each->label])};
    }
  }

  IndexRange window(int label) const { return labels_[program_->outline.origins[label]].window; }

  WEFT_NOINLINE void enter(const Task& task) {
    for (const Part& part : task.scope) {
      const IndexRange indices = window(part.label);
      const std::int64_t before = part.owned_below(indices.first), count = part.owned_below(indices.last) - before;
      labels_[part.label].mode = {task.is_here ? count : 0, 0, 0, 0};
      labels_[part.label].first = part.cut != nullptr ? part.cut->index_of(part.index, before) : before;
    }
    has_terms_ = task.is_here && count(task.kept) * count(task.summed) > 0;
    a = located(task.a, has_terms_ ? &Mode::a : nullptr);
    b = task.b >= 0 ? located(task.b, has_terms_ ? &Mode::b : nullptr) : Array{};
    // A move writes other entries than it reads.
    c = located(task.c, has_terms_ && task.kind != Task::Kind::move ? &Mode::c : nullptr);
  }

  /// If not, only the pointers to pieces of the workspace mean anything.
  bool has_terms() const { return has_terms_; }
  const Mode& mode(int label) const { return labels_[label].mode; }

  std::int64_t count(const LabelList& labels) const {
    std::int64_t product = 1;
    for (const int label : labels) product *= mode(label).extent;
    return product;
  }

  Modes modes(const LabelList& labels) const {
    Modes all;
    for (const int label : labels) all.add(mode(label));
    return all;
  }

  /// A run of labels as one.
  Mode merged(const LabelList& run) const {
    return run.empty() ? Mode{1, 1, 1, 1}
                       : Mode{count(run), mode(run.back()).a, mode(run.back()).b, mode(run.back()).c};
  }

  Arena room(const Task& task) const {
    if (task.room < 0) return {nullptr, 0};
    const Holding& holding = program_->schedule.holdings[task.room];
    return {workspace_ + static_cast<std::int64_t>(holding.offset), static_cast<std::int64_t>(holding.bytes)};
  }

  Array a{}, b{}, c{};

 private:
  struct Label {
    IndexRange window;
    std::int64_t first = 0;  ///< index that the task takes
    Mode mode{};
  };

  /// Without a stride to fill in, the start of the array.
  Array located(int h, std::int64_t Mode::* stride) {
    const Holding& holding = program_->schedule.holdings[h];
    const Given* const given = holding.operand == Holding::in_workspace ? nullptr
                               : holding.operand == Holding::is_result  ? result_
                                                                        : &operands_[holding.operand];
    Array array{given != nullptr ? given->first : workspace_ + static_cast<std::int64_t>(holding.offset),
                holding.format, holding.is_conjugated};
    if (stride == nullptr) return array;
    std::int64_t packed = 1;
    for (std::size_t axis = holding.axes.size(); axis-- > 0;) {
      const Part& part = holding.axes[axis];
      const IndexRange indices = window(part.label);
      const std::int64_t skipped = given != nullptr ? 0 : part.owned_below(indices.first);
      const std::int64_t pitch = given != nullptr ? given->strides[axis] : packed;
      array.data += (part.owned_below(labels_[part.label].first) - skipped) * pitch * holding.format.width.bytes;
      labels_[part.label].mode.*stride += pitch;
      packed *= part.owned_below(indices.last) - skipped;
    }
    return array;
  }

  const Program* program_ = nullptr;
  Givens operands_;
  const Given* result_ = nullptr;
  std::byte* workspace_ = nullptr;
  std::vector<Label> labels_;
  bool has_terms_ = false;
};

}  // namespace weft::detail::tensor
