#pragma once

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "weft/backend/tiled/short_sums.hpp"
#include "weft/tensor/gemm_form.hpp"

/// The kernel for a pairwise contraction, and the order of an intermediate result.
namespace weft::detail::tensor {

struct Pair {
  Layout a, b, c;
  bool is_free;  ///< c is an intermediate, and has no order yet

  /// That in which a kernel reads both, if `narrow` is one that it takes.
  Format shared(Format narrow, const Arithmetic& types) const {
    return a.format == narrow && b.format == narrow ? narrow : types.wide;
  }
};

struct Method {
  std::optional<GemmForm> form;  ///< none for tiles
  LabelList order;               ///< of the result, if that is free or goes through a copy
  double seconds;
};

/// In tiles, a free result has the order of the first factor, after the labels which that lacks.
WEFT_COLD inline std::vector<Method> methods_for(const Pair& pair, const Arithmetic& types) {
  const auto& [a, b, c, is_free] = pair;
  std::vector<Method> methods;
  if (const double depth = a.entries(without(a.labels(), c.labels())); depth <= most_tiled_depth) {
    const double seconds = Costs(types).tiles(a.bytes() + b.bytes() + c.bytes(), c.entries() * depth);
    methods.push_back({std::nullopt, in_order(c.labels(), a.labels()), seconds});
  }
  const Format in = pair.shared(types.factor, types), out = in == types.factor ? c.format : types.wide;
  for (GemmForm& form : GemmSearch(a, b, c, is_free, in, out, types).forms()) {
    methods.push_back({std::nullopt, form.labels.of_result(c), form.seconds});
    methods.back().form = std::move(form);
  }
  sort_by(methods, [](const Method& method) { return method.seconds; });
  return methods;
}

/// Looks one step ahead: an order that costs a little now may save the next step a copy of the whole intermediate.
class Lookahead {
 public:
  /// The intermediate is `next.a`. Unless its partner `has_order`, that is taken to be as suitable as can be.
  Lookahead(Pair next, bool has_order, const Arithmetic& types)
      : next_(std::move(next)),
        has_order_(has_order),
        types_(types),
        summed_(without(next_.b.labels(), next_.c.labels())) {}

  WEFT_COLD Method best_of(const std::vector<Method>& methods) const {
    Method best = methods[0];
    double least = best.seconds + next_seconds(best.order);
    for (const Method& method : methods) {
      if (method.seconds > methods[0].seconds + Costs(types_).tiles(2 * next_.a.bytes(), 0)) break;
      for (int variant = 0; variant < 5; ++variant) {
        Method trial = variant == 0 ? method : arranged(method, variant % 2 == 0, variant > 2);
        if (variant > 0 && trial.order == method.order) continue;
        if (const double seconds = trial.seconds + next_seconds(trial.order); seconds < least) {
          least = seconds;
          best = std::move(trial);
        }
      }
    }
    return best;
  }

 private:
  /// The labels of the next step's batch come first, and those that it sums at one end of the others.
  LabelList arranged(const LabelList& labels, bool sums_first) const {
    const LabelList own = without(labels, next_.b.labels()), summed = in_order(among(labels, summed_), summed_);
    return united(without(without(labels, own), summed), sums_first ? united(summed, own) : united(own, summed));
  }

  /// Tiles write any order. A product can reorder the labels of a factor that it copies anyway.
  Method arranged(Method method, bool in_rows, bool in_cols) const {
    if (!method.form) return {std::nullopt, arranged(method.order, in_rows), method.seconds};
    GemmForm& form = *method.form;
    if (form.copies[form.is_swapped ? 1 : 0]) form.labels.rows = arranged(form.labels.rows, in_rows);
    if (form.copies[form.is_swapped ? 0 : 1]) form.labels.cols = arranged(form.labels.cols, in_cols);
    method.order = form.labels.of_result(next_.a);
    return method;
  }

  double next_seconds(const LabelList& order) const {
    Pair pair = next_;
    pair.a = pair.a.packed(order);
    if (!has_order_) pair.b = pair.b.packed(order);
    if (pair.a.entries() < pair.b.entries()) std::swap(pair.a, pair.b);
    return methods_for(pair, types_)[0].seconds;
  }

  Pair next_;
  bool has_order_;
  const Arithmetic& types_;
  LabelList summed_;  ///< by the next step, in the order of the partner
};

}  // namespace weft::detail::tensor
