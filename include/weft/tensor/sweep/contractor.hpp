#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "weft/tensor/sweep/worker.hpp"

namespace weft::detail::sweep {

template <class P, class B>
EinsumPlan<P, B> plan_for(const Stack& stack, Stage stage, const Formula& formula, SrcPath path, const B& backend,
                          std::int64_t workspace = EinsumOptions{}.workspace) {
  // A thin layer costs the time to stream the intermediate, not that of its few multiplications.
  constexpr double entry_cost = Complex<P> ? 40 : 80;
  std::vector<Space<dynamic, B, Local>> spaces;
  for (const Formula::Operand& operand : formula.operands)
    spaces.emplace_back(Extents<dynamic>(operand.shape), backend);
  return {stack.equation(stage), spaces, {workspace, stack.path(stage, path), entry_cost}};
}

/// Holds the cores of one site, fetches those of the next meanwhile, and contracts them a batch at a time.
template <class P, class B>
class Contractor {
 public:
  /// The arrays of a stage besides the cores. Those that are batched, and the result, start at the first row.
  struct Arrays {
    P *batched, *second_batched, *right, *result;
    std::int64_t rows, right_bond;
  };

  /// `sources[layer][site]`.
  Contractor(Worker<P, B>& worker, const std::vector<std::vector<AnySource<P>>>& sources)
      : worker_(worker), sources_(sources) {
    for (int k = 0; k < (worker.plan.prefetches ? 2 : 1); ++k)
      sets_[k].memory = {worker.backend, worker.plan.core_entries};
  }

  /// `next` is -1 if there is none.
  void go_to(int site, int next) {
    if (worker_.plan.prefetches && sets_[0].site != site) std::swap(sets_[0], sets_[1]);
    fetch(sets_[0], site);
    for (const Ticket& ticket : sets_[0].tickets) worker_.storage.await(ticket);
    sets_[0].tickets.clear();
    if (worker_.plan.prefetches && next >= 0) fetch(sets_[1], next);
  }

  /// A batch that runs out of memory is halved, and stays so.
  void run(Stage stage, const Arrays& arrays) {
    std::int64_t& batch = batch_of(stage, worker_.plan.batches);
    Buffer<std::byte> workspace;
    bool is_least = false;  // one row, in a workspace of just its size
    for (std::int64_t first = 0; first < arrays.rows;) {
      const std::int64_t count = std::min(batch, arrays.rows - first);
      try {
        run_batch(stage, arrays, first, count, workspace);
        first += count;
      } catch (const OutOfMemory&) {
        if (std::exchange(is_least, count == 1)) throw;
        workspace = {};
        workspace_bytes_ = 0;
        if (count == 1) continue;
        batch = count / 2;
        log_note({"src: out of memory in the ", name_of(stage), " at site ", sets_[0].site,
                  ", so its batches now have ", batch});
      }
    }
  }

 private:
  struct CoreSet {
    Buffer<P> memory;
    int site = -1;
    std::vector<Ticket> tickets;
  };

  void fetch(CoreSet& set, int site) {
    if (std::exchange(set.site, site) == site) return;
    P* next = set.memory.data();
    for (int layer = 0; layer < worker_.stack.depth(); ++layer) {
      set.tickets.push_back(worker_.storage.load(next, sources_[layer][site], 0, worker_.stack.entries(layer, site)));
      next += padded_entries(worker_.stack.entries(layer, site));
    }
  }

  /// All batches ask for a workspace of the same size, so that the pool keeps a single block for them.
  void run_batch(Stage stage, const Arrays& arrays, std::int64_t first, std::int64_t count,
                 Buffer<std::byte>& workspace) {
    const Formula formula = worker_.stack.formula(stage, sets_[0].site, count, arrays.right_bond);
    const auto plan =
        plan_for<P>(worker_.stack, stage, formula, worker_.options.path, worker_.backend, worker_.plan.workspace);
    if (workspace.data() == nullptr || plan.workspace() > workspace_bytes_) {
      workspace = {};
      workspace_bytes_ = std::max(workspace_bytes_, plan.workspace());
      workspace = {worker_.backend, workspace_bytes_};
    }

    const auto rows_from = [&](P* data, const Sizes& shape) {
      return worker_.tensor(data + Extents<dynamic>(shape).size() / count * first, shape);
    };
    std::vector<View<Tensor<P, B>>> operands;
    P* core = sets_[0].memory.data();
    for (const auto& [role, shape] : formula.operands) {
      using Role = Formula::Role;
      if (role == Role::right) operands.push_back(worker_.tensor(arrays.right, shape));
      if (role == Role::batched) operands.push_back(rows_from(arrays.batched, shape));
      if (role == Role::second_batched) operands.push_back(rows_from(arrays.second_batched, shape));
      if (role == Role::core) core += padded_entries(operands.emplace_back(worker_.tensor(core, shape)).size());
    }
    rows_from(arrays.result, formula.result) =
        with_workspace(plan(operands), {workspace.data(), static_cast<std::size_t>(workspace_bytes_)});
  }

  Worker<P, B>& worker_;
  const std::vector<std::vector<AnySource<P>>>& sources_;
  std::array<CoreSet, 2> sets_;  ///< that of the current site first
  std::int64_t workspace_bytes_ = worker_.plan.workspace;
  Drain<B> drain_{worker_.storage};
};

}  // namespace weft::detail::sweep
