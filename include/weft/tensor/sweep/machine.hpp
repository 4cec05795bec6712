#pragma once

#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "weft/dist/threads/run.hpp"
#include "weft/storage/budgets.hpp"
#include "weft/storage/storage.hpp"
#include "weft/tensor/sweep/memory_plan.hpp"

namespace weft::detail::sweep {

/// For devices that are threads of this process.
template <class B>
Machine machine_of(const Budgets& budgets) {
  return {
      Engine<B>::is_device,    budgets.devices, budgets.devices, math::ceil_div(budgets.devices, Devices<B>::visible()),
      budgets.device,          budgets.host,    budgets.disk,    Storage<B>::least_staging,
      Storage<B>::best_staging};
}

/// All threads plan alike, so what was detected on the GPU of `first` must hold for the others.
template <class B>
void fit_to_fullest_gpu(const Resources& resources, const B& first, Budgets& budgets) {
  for (int rank = 1; rank < std::min(budgets.devices, Devices<B>::visible()); ++rank)
    budgets.device = std::min(budgets.device, budgets_for(resources, Devices<B>::of_rank(first, rank)).device);
}

/// Makes the budgets those of the poorest rank, so that all plan alike. Ranks share what they detected on one node, or
/// on the GPU with one address. Collective.
WEFT_COLD inline void agree_on_budgets(Team& team, const Resources& resources, const std::string& gpu,
                                       Budgets& budgets) {
  char name[256] = {};
  ::gethostname(name, sizeof name - 1);
  const auto sharers = [&](const std::string& place) {
    const std::size_t mine = std::hash<std::string>{}(place);
    const std::vector<std::size_t> all = team.gathered(mine);
    return std::count(all.begin(), all.end(), mine);
  };
  const std::int64_t on_node = sharers(name), on_gpu = sharers(name + gpu);
  std::int64_t negated[] = {-budgets.device / (resources.gpu_memory ? 1 : on_gpu),
                            -budgets.host / (resources.host_memory ? 1 : on_node), -budgets.disk / on_node};
  team.max(negated);
  budgets.device = -negated[0];
  budgets.host = -negated[1];
  budgets.disk = -negated[2];
  budgets.devices = 1;
}

}  // namespace weft::detail::sweep
