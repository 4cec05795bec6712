#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <optional>
#include <utility>
#include <vector>

#include "weft/tensor/costs.hpp"
#include "weft/tensor/layout.hpp"

/// A pairwise contraction as strided batched matrix products, with as little copying as pays.
namespace weft::detail::tensor {

/// Each but the loops is a run of labels that are taken for one, the slowest first.
struct GemmLabels {
  LabelList loops, batch, rows, cols, depth;

  /// The order in which a copy of c is written.
  LabelList of_result(const Layout& c) const {
    return among(united(united(loops, batch), united(rows, cols)), c.labels());
  }
};

struct GemmForm {
  GemmLabels labels;
  bool is_swapped = false;       ///< the second factor gives the rows
  std::array<bool, 3> copies{};  ///< of the two factors and the result, which then get the order that the labels need
  bool blas_copies = false;      ///< blocks of an array, for its type or its strides
  double product_seconds = 0, seconds = 0;
};

class GemmSearch {
 public:
  /// The formats are those in which the product reads and writes. A result that `is_free` has no order yet.
  GemmSearch(const Layout& a, const Layout& b, const Layout& c, bool is_free, Format in, Format out,
             const Arithmetic& arithmetic)
      : arrays_{&a, &b, &c}, is_free_(is_free), in_(in), out_(out), arithmetic_(arithmetic), costs_(arithmetic) {}

  /// Copying everything is always among them.
  std::vector<GemmForm> forms() const {
    std::vector<GemmForm> found;
    for (int choice = 0; choice < 16; ++choice) {
      GemmForm form{{}, (choice & 1) != 0, {(choice & 2) != 0, (choice & 4) != 0, (choice & 8) != 0}};
      const auto stays_as = [&](std::size_t k, Format format) {
        return form.copies[k] || arrays_[k]->format == format;
      };
      if (!stays_as(0, in_) || !stays_as(1, in_) || !stays_as(2, out_) || (is_free_ && !form.copies[2])) continue;
      if (complete(form)) found.push_back(std::move(form));
    }
    return found;
  }

 private:
  enum Holders : std::uint8_t { in_a = 1, in_b = 2, in_c = 4 };

  double entries(const LabelList& labels) const {
    return arrays_[0]->entries(labels) * arrays_[1]->entries(without(labels, arrays_[0]->labels()));
  }

  /// The labels that just these arrays have, in the runs that all of them which are not copied allow.
  std::vector<LabelList> runs_in(int holders, const GemmForm& form) const {
    const Layout* model = nullptr;
    std::vector<const Layout*> fixed;
    for (std::size_t k = 0; k < 3; ++k) {
      if ((holders >> k & 1) == 0) continue;
      if (!form.copies[k]) fixed.push_back(arrays_[k]);
      if (model == nullptr || ((k < 2 || !is_free_) && arrays_[k]->bytes() > model->bytes())) model = arrays_[k];
    }
    std::vector<LabelList> runs;
    for (const int label : (fixed.empty() ? model : fixed[0])->labels()) {
      int actual = 0;
      for (std::size_t k = 0; k < 3; ++k) actual |= arrays_[k]->line(label) != nullptr ? 1 << k : 0;
      if (actual != holders) continue;
      const auto continues = [&](const Layout* array) { return array->continues(runs.back().back(), label); };
      if (runs.empty() || !std::all_of(fixed.begin(), fixed.end(), continues)) runs.emplace_back();
      runs.back().push_back(label);
    }
    return runs;
  }

  /// The run along which an array that stays is consecutive, or else the longest. The others are added to `rest`.
  LabelList best_run(std::vector<LabelList> runs, const GemmForm& form, std::vector<LabelList>& rest) const {
    const auto merit = [&](const LabelList& run) {
      bool is_needed = false;
      for (std::size_t k = 0; k < 3; ++k) is_needed |= !form.copies[k] && arrays_[k]->consecutive_label() == run.back();
      return std::pair(is_needed, entries(run));
    };
    if (runs.empty()) return {};
    const auto best =
        std::max_element(runs.begin(), runs.end(), [&](const auto& a, const auto& b) { return merit(a) < merit(b); });
    LabelList run = std::move(*best);
    runs.erase(best);
    rest.insert(rest.end(), runs.begin(), runs.end());
    return run;
  }

  /// Whether BLAS takes a factor as it is. It conjugates only what it transposes.
  bool takes(const Layout& factor, const LabelList& outer, const LabelList& depth, bool conjugates_by_depth) const {
    if (factor.lines.size() <= 1) return true;
    const bool by_depth = has(depth, factor.consecutive_label());
    if (!by_depth && !has(outer, factor.consecutive_label())) return false;
    return !factor.is_conjugated || by_depth == conjugates_by_depth;
  }

  /// False if the arrays that stay allow no such product.
  bool complete(GemmForm& form) const {
    auto& [loops, batch, rows, cols, depth] = form.labels;
    const std::size_t left = form.is_swapped ? 1 : 0, right = 1 - left;
    std::vector<LabelList> others = runs_in(in_a | in_b | in_c, form), rounds, rest;
    rows = best_run(runs_in(1 << left | in_c, form), form, others);
    cols = best_run(runs_in(1 << right | in_c, form), form, others);
    depth = best_run(runs_in(in_a | in_b, form), form, rounds);
    batch = best_run(others, {{}, false, {true, true, true}}, rest);
    rest.insert(rest.end(), rounds.begin(), rounds.end());
    for (const LabelList& run : rest) loops.insert(loops.end(), run.begin(), run.end());

    const Layout& c = *arrays_[2];
    const Format written = form.copies[2] ? arithmetic_.wide : out_;
    if (!rounds.empty() && written != arithmetic_.wide) return false;
    if (!form.copies[left] && !takes(*arrays_[left], rows, depth, false)) return false;
    if (!form.copies[right] && !takes(*arrays_[right], cols, depth, true)) return false;
    if (!form.copies[2] && !has(cols, c.consecutive_label()) && !(cols.empty() && c.lines.size() <= 1)) return false;

    form.blas_copies = arithmetic_.is_integer || arithmetic_.allows_tf32 || in_ != arithmetic_.wide ||
                       written != arithmetic_.wide || rows.empty() || cols.empty() || depth.empty();
    form.product_seconds =
        entries(loops) * costs_.product(entries(batch), entries(rows), entries(cols), entries(depth), in_, written);
    form.seconds = form.product_seconds;
    for (std::size_t k = 0; k < 3; ++k) {
      form.blas_copies |= exceeds_pitch(k, form);
      if (form.copies[k] && (k < 2 || !is_free_)) form.seconds += costs_.tiles(2 * arrays_[k]->bytes(), 0);
    }
    return true;
  }

  bool exceeds_pitch(std::size_t k, const GemmForm& form) const {
    for (const LabelList* const run : {&form.labels.rows, &form.labels.cols, &form.labels.depth}) {
      const Layout::Line* const line = run->empty() ? nullptr : arrays_[k]->line(run->back());
      if (line != nullptr &&
          (form.copies[k] ? entries(*run) : line->stride) > static_cast<double>(arithmetic_.most_pitch))
        return true;
    }
    return false;
  }

  std::array<const Layout*, 3> arrays_;
  bool is_free_;
  Format in_, out_;
  const Arithmetic& arithmetic_;
  Costs costs_;
};

}  // namespace weft::detail::tensor
