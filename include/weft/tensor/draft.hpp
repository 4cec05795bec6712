#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "weft/tensor/packing.hpp"

namespace weft::detail::tensor {

/// For each label, the indices in one slice.
using Lengths = std::vector<std::int64_t>;

/// A schedule in the making. It keeps the books on holdings and tasks, and leaves their choice to the `Scheduler`.
class Draft {
 public:
  Draft(const Outline& outline, const Lengths& lengths, int rank) : outline_(outline), lengths_(lengths), rank_(rank) {
    const LabelList& result = outline.network.result;
    for (const bool is_summed : {false, true}) {
      for (int label = 0; label < std::ssize(lengths); ++label) {
        if (outline.origins[label] != label || !is_sliced(label) || has(result, label) == is_summed) continue;
        const std::int64_t count = math::ceil_div(outline.network.extents[label], lengths[label]);
        schedule_.sliced.push_back({label, lengths[label], count});
        schedule_.slices *= count;
        if (is_summed) schedule_.summed_slices *= count;
      }
    }
  }

  const Holding& operator[](int holding) const { return schedule_.holdings[holding]; }
  bool slices_sums() const { return schedule_.summed_slices > 1; }

  /// The next tasks belong to that step, and run on that grid.
  void begin(int step, const LabelledGrid& grid, const LabelList& labels) {
    step_ = step;
    scope_ = parts_in(grid, labels);
    is_here_ = grid.grid.place_of(rank_) >= 0;
    home_ = &grid;
  }

  /// What they write is on this grid, which also has a label for each partial sum.
  void write_on(const LabelledGrid& home) {
    home_ = &home;
    for (const Part& part : parts_in(home, home.labels)) {
      if (!in_scope(part.label)) scope_.push_back(part);
    }
  }

  /// An array with this grid of its axes, or with these strides on every rank.
  int given(int operand, Format format, bool is_conjugated, const LabelList& labels, const RankGrid* grid,
            const std::vector<std::int64_t>& strides, const LabelledGrid& home) {
    Holding holding{operand, format, is_conjugated, parts_in(grid, labels), {strides.begin(), strides.end()}, &home};
    if (grid != nullptr) {
      // The stride of a column of a matrix differs between ranks.
      double stride = labels.size() == 1 ? 2 : 1;
      holding.strides.resize(labels.size());
      for (std::size_t a = labels.size(); a-- > 0;) {
        const Axis& axis = grid->axes[a];
        holding.strides[a] = stride;
        stride *= static_cast<double>(most_owned(&axis, axis.extent) + axis.before + axis.after);
      }
    }
    return hold(std::move(holding));
  }

  /// For what the next tasks write.
  int temporary(const LabelList& labels, Format format, bool is_conjugated = false) {
    std::vector<Part> axes;
    for (const int label : labels) axes.push_back(*in_scope(label));
    return temporary(std::move(axes), format, is_conjugated, *home_);
  }

  int temporary(std::vector<Part> axes, Format format, bool is_conjugated, const LabelledGrid& home) {
    Holding holding{Holding::in_workspace, format, is_conjugated, std::move(axes), {}, &home};
    holding.strides.resize(holding.axes.size());
    double entries = 1;
    for (std::size_t a = holding.axes.size(); a-- > 0; entries *= most(holding.axes[a])) holding.strides[a] = entries;
    holding.bytes = entries * static_cast<double>(format.width.bytes);
    return hold(std::move(holding));
  }

  int room(double bytes) { return hold({.bytes = bytes}); }

  std::vector<Part> parts_in(const RankGrid* grid, const LabelList& labels) const {
    const int place = grid != nullptr ? grid->place_of(rank_) : -1;
    std::vector<Part> parts;
    for (std::size_t a = 0; a < labels.size(); ++a) {
      const bool is_cut = grid != nullptr && grid->axes[a].parts > 1;
      parts.push_back(
          {labels[a], is_cut ? &grid->axes[a] : nullptr, is_cut && place >= 0 ? grid->part_at(place, a) : 0});
    }
    return parts;
  }

  std::vector<Part> parts_in(const LabelledGrid& grid, const LabelList& labels) const {
    const std::vector<Part> cut = parts_in(&grid.grid, grid.labels);
    std::vector<Part> parts;
    for (const int label : labels) parts.push_back(has(grid.labels, label) ? cut[grid.axis_of(label)] : Part{label});
    return parts;
  }

  /// Distinct, the slowest first.
  LabelList labels_of(int h) const {
    std::vector<std::pair<double, int>> by_stride;
    for (std::size_t a = 0; a < (*this)[h].axes.size(); ++a)
      by_stride.emplace_back((*this)[h].strides[a], (*this)[h].axes[a].label);
    sort_by(by_stride, [](const auto& axis) { return -axis.first; });
    LabelList labels;
    for (const auto& [stride, label] : by_stride) labels.push_back(label);
    return united(labels);
  }

  /// As the next tasks see it.
  Layout layout_of(int h) const {
    const Holding& holding = (*this)[h];
    Layout layout = layout_of(labels_of(h), holding.format);
    layout.is_conjugated = holding.is_conjugated;
    for (Layout::Line& line : layout.lines) {
      const Axis* const wanted = in_scope(line.label)->cut;
      int axes = 0;
      line.stride = 0;
      for (std::size_t a = 0; a < holding.axes.size(); ++a) {
        if (holding.axes[a].label != line.label) continue;
        const Axis* const held = holding.axes[a].cut;
        line.stride += holding.strides[a];
        line.is_complete = (holding.operand == Holding::in_workspace || !is_sliced(line.label)) &&
                           (held != nullptr && wanted != nullptr ? *held == *wanted : held == wanted);
        line.is_diagonal = ++axes > 1;
      }
    }
    return layout;
  }

  /// That a `temporary` would have.
  Layout layout_of(const LabelList& labels, Format format) const {
    Layout layout{{}, format, false};
    for (const int label : labels) {
      if (const double extent = most(*in_scope(label)); extent > 1)
        layout.lines.push_back({label, extent, 0, true, false});
    }
    return layout.packed(labels);
  }

  /// On all ranks and in all slices.
  double whole_entries(const LabelList& labels) const {
    double product = 1;
    for (const int label : labels) product *= static_cast<double>(outline_.network.extents[label]);
    return product;
  }

  /// Returns what it writes. Of the task, this fills in where and when it runs, and over which labels.
  int add(Task task) {
    const LabelList written = task.kind == Task::Kind::move ? labels_of(task.a) : labels_of(task.c);
    LabelList read = labels_of(task.a);
    if (task.b >= 0) read = united(read, labels_of(task.b));
    if (task.kind != Task::Kind::move) task.kept = written;
    task.summed = without(read, written);
    task.is_here = is_here_;
    task.step = step_;
    bool varies = (*this)[task.a].varies || (task.b >= 0 && (*this)[task.b].varies);
    for (const int label : united(read, written)) {
      task.scope.push_back(*in_scope(label));
      varies |= is_sliced(label);
    }
    if (!varies) task.when = Task::When::once;
    schedule_.holdings[task.c].varies = varies;
    return schedule_.tasks.emplace_back(std::move(task)).c;
  }

  Task& last_task() { return schedule_.tasks.back(); }

  Schedule finish() && {
    for (const Task& task : schedule_.tasks) {
      double runs = 1, repeats = 1;
      for (const auto& [label, length, count] : schedule_.sliced) {
        const bool is_summed = !has(outline_.network.result, label);
        if (task.when == Task::When::once || (task.when == Task::When::after_sums && is_summed)) continue;
        runs *= static_cast<double>(count);
        const auto is_that = [wanted = label](const Part& part) { return part.label == wanted; };
        if (std::none_of(task.scope.begin(), task.scope.end(), is_that)) repeats *= static_cast<double>(count);
      }
      schedule_.seconds += runs * task.seconds;
      schedule_.flops += repeats * task.flops;
      schedule_.bytes_sent += repeats * task.bytes_sent;
    }
    pack_workspace(schedule_);
    return std::move(schedule_);
  }

 private:
  std::int64_t length(int label) const { return lengths_[outline_.origins[label]]; }
  bool is_sliced(int label) const { return length(label) < outline_.network.extents[label]; }
  double most(const Part& part) const { return static_cast<double>(most_owned(part.cut, length(part.label))); }

  const Part* in_scope(int label) const {
    const auto found =
        std::find_if(scope_.begin(), scope_.end(), [&](const Part& part) { return part.label == label; });
    return found != scope_.end() ? &*found : nullptr;
  }

  int hold(Holding holding) {
    schedule_.holdings.push_back(std::move(holding));
    return static_cast<int>(schedule_.holdings.size()) - 1;
  }

  const Outline& outline_;
  const Lengths& lengths_;
  int rank_;
  Schedule schedule_;
  int step_ = 0;
  std::vector<Part> scope_;
  bool is_here_ = true;
  const LabelledGrid* home_ = nullptr;
};

}  // namespace weft::detail::tensor
