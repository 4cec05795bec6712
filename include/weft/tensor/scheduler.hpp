#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "weft/eval/axis_fold.hpp"
#include "weft/tensor/draft.hpp"
#include "weft/tensor/method.hpp"

/// From the steps of a contraction to the tasks that do them: which kernel, and which copies around it.
namespace weft::detail::tensor {

/// How much room BLAS gets for its own buffers, where it could make do with less.
enum class Room : std::uint8_t { ample, tight };

class Scheduler {
 public:
  Scheduler(const Problem& problem, const Outline& outline, const Venue& venue, const Lengths& lengths, Room room)
      : problem_(problem),
        types_(problem.arithmetic),
        costs_(types_),
        outline_(outline),
        venue_(venue),
        room_(room),
        draft_(outline, lengths, venue.rank) {}

  WEFT_COLD Schedule schedule() && {
    const LabelList& labels = outline_.network.result;
    const int result =
        draft_.given(Holding::is_result, types_.result, false, labels, &venue_.result, {}, outline_.result);
    // Only a result that is as precise as the sums can collect them.
    const bool collects = !draft_.slices_sums() || types_.result == types_.wide;
    target_ = collects
                  ? result
                  : draft_.temporary(draft_.parts_in(outline_.result, labels), types_.wide, false, outline_.result);

    for (step_ = 0; step_ < std::ssize(outline_.steps); ++step_) {
      const bool is_operand = step_ < std::ssize(problem_.operands);
      values_.push_back(is_operand ? operand() : value());
    }
    draft_.last_task().adds_up = draft_.slices_sums();
    if (!collects) {
      add_tiles(target_, -1, result);
      draft_.last_task().when = Task::When::after_sums;
    }
    return std::move(draft_).finish();
  }

 private:
  const Step& step() const { return outline_.steps[step_]; }

  int operand() {
    const OperandForm& form = problem_.operands[step_];
    const std::optional<Recut>& recut = outline_.recuts[step_];
    const LabelList& labels = outline_.network.operands[step_];
    const int stored = draft_.given(step_, form.format, form.is_conjugated, recut ? recut->from.labels : labels,
                                    form.grid ? &*form.grid : nullptr, form.strides, recut ? recut->from : step().home);
    if (!recut) return stored;
    const int blocks =
        draft_.temporary(draft_.parts_in(&recut->to.grid, labels), form.format, form.is_conjugated, step().home);
    return add_move(stored, blocks, recut->from.labels, recut->to, recut->from.grid.entries_to_reach(recut->to.grid));
  }

  /// What a step writes to, or -1 if that is an intermediate.
  int target_of(int index) const { return index + 1 == std::ssize(outline_.steps) ? target_ : -1; }

  void enter(int index) {
    const Step& entered = outline_.steps[index];
    LabelList labels = without(entered.labels, without(entered.home.labels, entered.work.labels));
    for (const Input& input : entered.inputs) labels = united(labels, outline_.steps[input.value].labels);
    draft_.begin(index, entered.work, labels);
    draft_.write_on(entered.home);
  }

  int value() {
    std::vector<int> inputs;
    for (const Input& input : step().inputs) inputs.push_back(brought(input));
    enter(step_);
    return inputs.size() == 1 ? summed(inputs[0], target_of(step_))
                              : multiplied(inputs[0], inputs[1], target_of(step_));
  }

  int brought(const Input& input) {
    const int source = values_[input.value];
    if (input.is_in_place) return source;
    const LabelList labels = draft_.labels_of(source);
    const int copy = draft_.temporary(draft_.parts_in(step().work, labels), draft_[source].format,
                                      draft_[source].is_conjugated, step().work);
    return add_move(source, copy, labels, step().work, input.entries_moved);
  }

  int add_move(int source, int copy, const LabelList& order, const LabelledGrid& to, double entries) {
    const LabelledGrid& from = *draft_[source].home;
    draft_.begin(step_, from, order);
    // A rank packs its entries once for each rank that wants them.
    const double packed = draft_.layout_of(source).bytes() * cuts_among(to, order).grid.copies,
                 arriving = draft_[copy].bytes;
    return draft_.add({.kind = Task::Kind::move,
                       .a = source,
                       .b = -1,
                       .c = copy,
                       .room = entries > 0 ? draft_.room(packed + arriving) : -1,
                       .kept = order,
                       .from = &from,
                       .to = &to,
                       .seconds = costs_.exchange(arriving),
                       .bytes_sent = entries * static_cast<double>(draft_[copy].format.width.bytes)});
  }

  double flops(int a, int b, int c) const {
    const LabelList labels = draft_.labels_of(a);
    if (b >= 0) return costs_.flops_of_multiply_add() * draft_.whole_entries(united(labels, draft_.labels_of(b)));
    const double depth = draft_.whole_entries(without(labels, draft_.labels_of(c)));
    return depth > 1 ? costs_.flops_of_add() * draft_.whole_entries(labels) : 0;
  }

  double bytes(int a, int b, int c) const {
    return draft_.layout_of(a).bytes() + (b >= 0 ? draft_.layout_of(b).bytes() : 0) + draft_.layout_of(c).bytes();
  }

  int add_tiles(int a, int b, int c) {
    const Layout from = draft_.layout_of(a), to = draft_.layout_of(c);
    const double moved = bytes(a, b, c), terms = to.entries() * from.entries(without(from.labels(), to.labels()));
    return draft_.add({.kind = Task::Kind::tiles,
                       .a = a,
                       .b = b,
                       .c = c,
                       .bytes = moved,
                       .seconds = costs_.tiles(moved, terms),
                       .flops = flops(a, b, c)});
  }

  int copied(int source, const LabelList& order, Format format) {
    const LabelList labels = draft_.labels_of(source);
    const bool stays_conjugated = draft_[source].is_conjugated && format != types_.wide;
    return add_tiles(source, -1, draft_.temporary(in_order(labels, order), format, stays_conjugated));
  }

  int as(Format format, int source) { return draft_[source].format == format ? source : copied(source, {}, format); }

  /// An intermediate gets that order.
  int short_sums(int a, int b, int target, const LabelList& order) {
    const Format in = draft_[a].format;
    if (target >= 0 && (draft_[target].format == types_.wide || in == types_.wide || in == types_.common))
      return add_tiles(a, b, target);
    const int sums = add_tiles(a, b, draft_.temporary(in_order(step().labels, order), types_.wide));
    return target >= 0 ? add_tiles(sums, -1, target) : sums;
  }

  int summed(int source, int target) {
    for (Layout layout;
         (layout = draft_.layout_of(source)).entries(without(layout.labels(), step().labels)) > most_tiled_depth;) {
      const LabelList labels = layout.labels();
      bool is_packed = layout.format == types_.wide || layout.format == types_.common;
      for (std::size_t k = 1; k < labels.size(); ++k) is_packed &= layout.continues(labels[k - 1], labels[k]);
      source = is_packed ? folded(source, layout)
                         : copied(source, {}, layout.format == types_.common ? types_.common : types_.wide);
    }
    return short_sums(source, -1, target, draft_.labels_of(source));
  }

  /// Sums over the longest run of neighbouring labels that the step's value lacks.
  int folded(int source, const Layout& layout) {
    const LabelList labels = layout.labels();
    GemmLabels runs;
    for (auto first = labels.begin(); first != labels.end(); ++first) {
      const auto last = std::find_if(first, labels.end(), [&](int label) { return has(step().labels, label); });
      if (layout.entries({first, last}) <= layout.entries(runs.depth)) continue;
      runs = {{}, {}, {labels.begin(), first}, {last, labels.end()}, {first, last}};
    }
    const int sums = draft_.temporary(without(draft_.labels_of(source), runs.depth), types_.wide, layout.is_conjugated);
    const double moved = bytes(source, -1, sums);
    return draft_.add({.kind = Task::Kind::fold,
                       .a = source,
                       .b = -1,
                       .c = sums,
                       .room = draft_.room(fold_workspace(layout.entries(), types_.wide.width.bytes)),
                       .gemm = runs,
                       .bytes = moved,
                       .seconds = costs_.stream(moved),
                       .flops = flops(source, -1, sums)});
  }

  Pair pair_at(int index, Layout a, Layout b) const {
    const int target = target_of(index);
    Layout c = target >= 0 ? draft_.layout_of(target) : draft_.layout_of(outline_.steps[index].labels, types_.wide);
    return {std::move(a), std::move(b), std::move(c), target < 0};
  }

  /// At the step that reads this one's value, if that is a pairing and finds it in place.
  std::optional<Lookahead> lookahead() {
    for (int next = step_ + 1; next < std::ssize(outline_.steps); ++next) {
      const std::vector<Input>& inputs = outline_.steps[next].inputs;
      if (inputs.size() != 2 || (inputs[0].value != step_ && inputs[1].value != step_)) continue;
      const Input &own = inputs[inputs[0].value == step_ ? 0 : 1], &partner = inputs[inputs[0].value == step_ ? 1 : 0];
      if (!own.is_in_place) break;
      enter(next);
      const bool has_order = partner.value < step_ && partner.is_in_place;
      Layout b = has_order ? draft_.layout_of(values_[partner.value])
                           : draft_.layout_of(outline_.steps[partner.value].labels, types_.wide);
      Pair pair = pair_at(next, draft_.layout_of(step().labels, types_.wide), std::move(b));
      enter(step_);
      return Lookahead(std::move(pair), has_order, types_);
    }
    return std::nullopt;
  }

  int multiplied(int a, int b, int target) {
    // Tiles reorder only the first factor. So that is the larger or, of equals, one in another order than the result.
    const auto claim = [&](int factor) {
      const Layout layout = draft_.layout_of(factor);
      return std::pair(layout.entries(),
                       target >= 0 && layout.consecutive_label() != draft_.layout_of(target).consecutive_label());
    };
    if (claim(a) < claim(b)) std::swap(a, b);
    const Pair pair = pair_at(step_, draft_.layout_of(a), draft_.layout_of(b));
    const std::vector<Method> methods = methods_for(pair, types_);
    // Looking ahead takes about a millisecond, once.
    const std::optional<Lookahead> ahead = costs_.stream(2 * pair.c.bytes()) > 3e-5 ? lookahead() : std::nullopt;
    const Method method = ahead ? ahead->best_of(methods) : methods[0];
    if (method.form) return by_blas(a, b, target, *method.form, method.order, pair.shared(types_.factor, types_));
    const Format in = pair.shared(types_.common, types_);
    a = as(in, a);
    return short_sums(a, as(in, b), target, method.order);
  }

  int by_blas(int a, int b, int target, const GemmForm& form, const LabelList& order, Format in) {
    const auto& [loops, batch, rows, cols, depth] = form.labels;
    const LabelList outer = united(loops, batch);
    // A copy keeps its fastest label fast. Bytes are multiplied only along the depth.
    const auto as_factor = [&](int source, const LabelList& own, const LabelList& summed) {
      const bool by_depth = in.width.bytes == 1 || !has(own, draft_.layout_of(source).consecutive_label());
      return copied(source, united(outer, by_depth ? united(own, summed) : united(summed, own)), in);
    };
    if (form.copies[0]) a = as_factor(a, form.is_swapped ? cols : rows, depth);
    if (form.copies[1]) b = as_factor(b, form.is_swapped ? rows : cols, depth);
    if (form.is_swapped) std::swap(a, b);

    const int c = form.copies[2] ? draft_.temporary(in_order(step().labels, order), types_.wide) : target;
    draft_.add({.kind = Task::Kind::product,
                .a = a,
                .b = b,
                .c = c,
                .room = draft_.room(blas_room(a, b, c, form)),
                .gemm = form.labels,
                .bytes = bytes(a, b, c),
                .seconds = form.product_seconds,
                .flops = flops(a, b, c)});
    return target >= 0 && c != target ? add_tiles(c, -1, target) : c;
  }

  /// The least is enough for the smallest blocks of a product, and for what a library cannot do without.
  double blas_room(int a, int b, int c, const GemmForm& form) const {
    constexpr double least = 64 << 10, most_copied = 128 << 20;
    double entries = 0;
    for (const int array : {a, b, c}) entries += draft_.layout_of(array).entries();
    const double all =
        2 * entries * static_cast<double>(std::max<std::int64_t>(types_.wide.width.bytes, 8)) + 4 * Arena::alignment;
    const double ample =
        std::min(all, static_cast<double>(types_.blas_workspace)) + (form.blas_copies ? std::min(all, most_copied) : 0);
    return std::max(types_.blas_workspace > 0 ? least : std::min(least, ample),
                    room_ == Room::ample ? ample : ample / 16);
  }

  const Problem& problem_;
  const Arithmetic& types_;
  Costs costs_;
  const Outline& outline_;
  const Venue& venue_;
  Room room_;
  Draft draft_;
  int step_ = 0, target_ = -1;
  std::vector<int> values_;  ///< the holding of each step
};

}  // namespace weft::detail::tensor
