#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <map>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "weft/tensor/equation.hpp"

namespace weft::detail {

/// An equation applied to shapes: every axis has a label, and the labels are 0, 1, 2, ...
struct Network {
  std::vector<std::vector<int>> operands;  ///< a label for each axis, repeats allowed
  std::vector<int> result;
  std::vector<std::int64_t> extents;  ///< by label
  /// By label: as the user wrote it, ".0", ".1", ... for the axes of the ellipsis, and "_" for a spare axis of
  /// extent 1.
  std::vector<std::string> names;

  /// "abk", or "[0 17 3]" for integer labels.
  std::string text(std::span<const int> labels) const {
    const bool has_integers =
        std::ranges::any_of(names, [](const auto& name) { return name.find_first_of("-0123456789") == 0; });
    std::string written;
    for (const int label : labels) written += (has_integers && !written.empty() ? " " : "") + names[label];
    return has_integers ? '[' + written + ']' : written;
  }
};

class NetworkBuilder {
 public:
  using Shapes = std::span<const std::span<const std::int64_t>>;

  NetworkBuilder(const Notation& notation, Shapes shapes) : notation_(notation), shapes_(shapes) {}

  Network build() && {
    if (const std::size_t terms = notation_.operands.size(); terms != shapes_.size()) {
      refuse({"the equation has ", counted(terms, "operand", "operands"), ", but got ", shapes_.size()});
    }
    for (std::size_t k = 0; k < shapes_.size(); ++k) check_order(k);
    label_ellipsis();
    for (std::size_t k = 0; k < shapes_.size(); ++k) network_.operands.push_back(label_operand(k));
    label_result();
    return std::move(network_);
  }

 private:
  struct Axis {
    std::size_t operand, index;
  };

  static std::string counted(std::size_t count, const char* one, const char* many) {
    return join({count, " ", count == 1 ? one : many});
  }

  [[noreturn]] void refuse(std::initializer_list<Piece> cause) const { fail_equation(notation_.text(), cause); }

  std::int64_t extent(Axis axis) const { return shapes_[axis.operand][axis.index]; }

  std::string extent_text(Axis axis) const {
    return join(
        {extent(axis), " at axis ", axis.index, " of operand ", axis.operand, " ", shape_text(shapes_[axis.operand])});
  }

  int new_label(std::string name, Axis origin) {
    network_.extents.push_back(extent(origin));
    network_.names.push_back(std::move(name));
    origins_.push_back(origin);
    return static_cast<int>(origins_.size()) - 1;
  }

  int spare_label() {
    network_.extents.push_back(1);
    network_.names.emplace_back("_");
    origins_.emplace_back();
    return static_cast<int>(origins_.size()) - 1;
  }

  void check_order(std::size_t k) const {
    const Subscripts& term = notation_.operands[k];
    const std::size_t axes = shapes_[k].size(), labels = term.labels.size();
    if (axes > most_axes) refuse({"operand ", k, " has ", axes, " axes, but an array has at most ", most_axes});
    if (labels == 0 && !term.has_ellipsis()) {
      if (axes == 1 && shapes_[k][0] == 1) return;
      refuse({"operand ", k, " has no labels, so its shape must be (1), not ", shape_text(shapes_[k])});
    }
    if (term.has_ellipsis() ? axes < labels : axes != labels) {
      refuse({"operand ", k, " has ", counted(labels, "label", "labels"), ", ", notation_.text(term), ", but ",
              counted(axes, "axis", "axes"), ", ", shape_text(shapes_[k])});
    }
  }

  std::size_t axes_in_ellipsis(std::size_t k) const {
    const Subscripts& term = notation_.operands[k];
    return term.has_ellipsis() ? shapes_[k].size() - term.labels.size() : 0;
  }

  /// Its axes get the first labels. Those of different operands are aligned at their ends.
  void label_ellipsis() {
    for (std::size_t k = 0; k < shapes_.size(); ++k) ellipsis_axes_ = std::max(ellipsis_axes_, axes_in_ellipsis(k));
    for (std::size_t label = 0; label < ellipsis_axes_; ++label) {
      std::vector<Axis> axes;
      for (std::size_t k = 0; k < shapes_.size(); ++k) {
        const std::size_t missing = ellipsis_axes_ - axes_in_ellipsis(k);
        if (label >= missing) axes.push_back({k, notation_.operands[k].ellipsis + label - missing});
      }
      Axis origin = axes.front();
      for (const Axis axis : axes) {
        if (extent(origin) == 1) origin = axis;
        if (extent(axis) == 1 || extent(axis) == extent(origin)) continue;
        refuse({"the ellipsis cannot broadcast the extent ", extent_text(origin), " with ", extent_text(axis)});
      }
      new_label(join({".", label}), origin);
    }
  }

  int named_label(int written, Axis axis) {
    const auto [known, is_new] = labels_.try_emplace(written);
    if (is_new) known->second = new_label(notation_.name(written), axis);
    if (const Axis origin = origins_[known->second]; extent(origin) != extent(axis)) {
      refuse({"the label ", notation_.name(written), " has the extent ", extent_text(origin), ", but ",
              extent_text(axis)});
    }
    return known->second;
  }

  std::vector<int> label_operand(std::size_t k) {
    const Subscripts& term = notation_.operands[k];
    std::vector<int> labels;
    for (int next = 0; next <= std::ssize(term.labels); ++next) {
      if (next == term.ellipsis) {
        for (std::size_t label = ellipsis_axes_ - axes_in_ellipsis(k); label < ellipsis_axes_; ++label) {
          const bool is_broadcast = extent({k, labels.size()}) != network_.extents[label];
          labels.push_back(is_broadcast ? spare_label() : static_cast<int>(label));
        }
      }
      if (next < std::ssize(term.labels)) labels.push_back(named_label(term.labels[next], {k, labels.size()}));
    }
    if (labels.empty()) labels.push_back(spare_label());
    return labels;
  }

  void label_result() {
    const Subscripts& term = notation_.result;
    std::vector<int>& result = network_.result;
    if (ellipsis_axes_ > 0 && !term.has_ellipsis()) {
      refuse({"the ellipsis stands for ", counted(ellipsis_axes_, "axis", "axes"), ", so the result needs one too"});
    }
    for (const int written : term.labels) result.push_back(labels_.at(written));
    for (int label = 0; std::cmp_less(label, ellipsis_axes_); ++label) {
      result.insert(result.begin() + term.ellipsis + label, label);
    }
    if (result.empty()) result.push_back(spare_label());
    if (result.size() > most_axes) {
      refuse({"the result would have ", result.size(), " axes, but an array has at most ", most_axes});
    }

    std::vector<std::int64_t> shape;
    for (const int label : result) shape.push_back(network_.extents[label]);
    std::int64_t entries = 1;
    for (const std::int64_t length : shape) {
      if (__builtin_mul_overflow(entries, length, &entries)) {
        refuse({"the result ", shape_text(shape), " would have more than 2^63 entries"});
      }
    }
  }

  const Notation& notation_;
  Shapes shapes_;
  Network network_;
  std::size_t ellipsis_axes_ = 0;
  std::map<int, int> labels_;  ///< by what the user wrote
  std::vector<Axis> origins_;  ///< by label: the axis that gave it its extent
};

/// Throws if the shapes do not fit the equation. An axis of extent 1 that is broadcast, or that stands for no axis at
/// all because a term has no labels, gets a label that nothing else has.
WEFT_NOINLINE inline Network network_of(const EinsumEquation& equation,
                                        std::span<const std::span<const std::int64_t>> shapes) {
  return NetworkBuilder(notation_of(equation), shapes).build();
}

}  // namespace weft::detail
