#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "weft/tensor/given.hpp"
#include "weft/tensor/program.hpp"

/// Plans, kept for as long as the same shapes, strides and maps come again. They hold no communicator open.
namespace weft::detail::tensor {

/// Finds the first of the `kept` that `serves`, or else makes one, and forgets the one that has waited longest.
template <class T, class Serves, class Make>
std::shared_ptr<const T> latest(std::vector<std::shared_ptr<const T>>& kept, std::size_t most, const Serves& serves,
                                const Make& make) {
  auto found = std::find_if(kept.begin(), kept.end(), [&](const auto& each) { return serves(*each); });
  if (found == kept.end()) {
    std::shared_ptr<const T> made = make();
    if (kept.size() == most) kept.pop_back();
    found = kept.insert(kept.end(), std::move(made));
  }
  std::rotate(kept.begin(), found, found + 1);
  return kept.front();
}

class Contraction {
 public:
  WEFT_COLD Contraction(const EinsumEquation& equation, const EinsumOptions& options, Givens operands,
                        const Arithmetic& arithmetic)
      : equation_(equation), options_(options) {
    if (options.workspace < 0) fail({"einsum: the workspace cannot be ", options.workspace, " bytes"});
    if (!(options.entry_cost >= 0 && options.entry_cost <= 1e9)) fail({"einsum: the entry_cost must be from 0 to 1e9"});
    std::vector<std::vector<std::int64_t>> shapes;
    for (const Given& operand : operands) {
      problem_.operands.push_back(operand.form());
      flip_if(operand.is_transposed, shapes.emplace_back(problem_.operands.back().extents));
    }
    Network& network = problem_.network = network_of(equation, std::vector<Shape>(shapes.begin(), shapes.end()));
    for (std::size_t k = 0; k < operands.size(); ++k) flip_if(operands[k].is_transposed, network.operands[k]);
    problem_.arithmetic = arithmetic;
    problem_.path = options.path.empty() ? best_path(network, options.entry_cost) : options.path;
    pairings_of(network, problem_.path);
    extents_ = extents_from<dynamic>(static_cast<int>(network.result.size()),
                                     [&](int a) { return network.extents[network.result[a]]; });
  }

  /// From among those that this thread has used last.
  WEFT_NOINLINE static std::shared_ptr<const Contraction> of(const EinsumEquation& equation,
                                                             const EinsumOptions& options, Givens operands,
                                                             const Arithmetic& arithmetic) {
    thread_local std::vector<std::shared_ptr<const Contraction>> kept;
    return latest(
        kept, 128,
        [&](const Contraction& known) {
          return known.equation_ == equation && known.options_ == options && known.serves(operands, arithmetic);
        },
        [&] { return std::make_shared<const Contraction>(equation, options, operands, arithmetic); });
  }

  const EinsumOptions& options() const { return options_; }
  const Problem& problem() const { return problem_; }
  const Extents<dynamic>& extents() const { return extents_; }

  /// Whether it has no term to add up, and so no program.
  bool is_empty() const { return std::count(problem_.network.extents.begin(), problem_.network.extents.end(), 0) > 0; }

  bool serves(Givens operands, const Arithmetic& arithmetic) const {
    return arithmetic == problem_.arithmetic &&
           std::equal(operands.begin(), operands.end(), problem_.operands.begin(), problem_.operands.end(),
                      [](const Given& operand, const OperandForm& form) { return operand.has(form); });
  }

  /// Of one that was planned for operands which are not transposed.
  void check_shapes(Givens operands) const {
    const std::vector<OperandForm>& planned = problem_.operands;
    if (operands.size() != planned.size())
      fail({"einsum: the plan has ", planned.size(), " operands, but got ", operands.size()});
    for (std::size_t k = 0; k < operands.size(); ++k) {
      std::int64_t extents[most_axes];
      const std::span shape(extents, std::ranges::copy(Shape(operands[k].extents), extents).out);
      flip_if(operands[k].is_transposed, shape);
      if (std::ranges::equal(shape, planned[k].extents)) continue;
      fail({"einsum: operand ", k, " has the shape ", shape_text(shape), ", but the plan is for ",
            shape_text(planned[k].extents)});
    }
  }

  void add_to(Fingerprint& fingerprint) const {
    const auto add = [&](const auto& numbers) {
      for (const std::int64_t number : numbers) fingerprint.add(number);
      fingerprint.add(-1);
    };
    add(problem_.network.extents);
    add(problem_.network.result);
    for (const LabelList& labels : problem_.network.operands) add(labels);
    for (const OperandForm& operand : problem_.operands) {
      if (operand.grid) operand.grid->add_to(fingerprint);
    }
    for (const auto& [first, second] : problem_.path) fingerprint.add(first).add(second);
    fingerprint.add(options_.workspace);
  }

  /// On which the result costs the least to make.
  WEFT_COLD Partition::Pointer natural_range(const std::shared_ptr<Team>& team) const {
    if (is_empty()) return extents_.size() > 0 ? even_partition(team, extents_) : nullptr;
    const std::lock_guard lock(mutex_);
    if (natural_.first != team->size()) {
      const Outline outline(problem_, team->size(), nullptr);
      natural_ = {team->size(), outline.grid_of(outline.result, problem_.network.result)};
    }
    return Partition::on(team, natural_.second);
  }

  /// `result` is null if there is only this process.
  WEFT_NOINLINE std::shared_ptr<const Program> program(const Partition* result) const {
    if (result != nullptr && !is_several(&result->team())) result = nullptr;
    const int rank = result != nullptr ? result->team().rank() : 0,
              ranks = result != nullptr ? result->team().size() : 1;
    const std::lock_guard lock(mutex_);
    return latest(
        programs_, 8,
        [&](const Program& known) {
          return known.venue.rank == rank && known.venue.ranks == ranks &&
                 (ranks == 1 || known.venue.result == result->grid());
        },
        [&] {
          return program_for(problem_, Venue{rank, ranks, ranks > 1 ? result->grid() : grid_everywhere(extents_, 1)},
                             options_);
        });
  }

 private:
  template <class List>
  static void flip_if(bool is_transposed, List& by_axis) {
    if (is_transposed) std::swap(by_axis[by_axis.size() - 2], by_axis.back());
  }

  EinsumEquation equation_;
  EinsumOptions options_;
  Problem problem_;
  Extents<dynamic> extents_;

  mutable std::mutex mutex_;
  mutable std::pair<int, RankGrid> natural_;  ///< for so many ranks
  mutable std::vector<std::shared_ptr<const Program>> programs_;
};

}  // namespace weft::detail::tensor
