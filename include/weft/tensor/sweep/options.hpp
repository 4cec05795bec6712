#pragma once

#include <algorithm>
#include <complex>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <ostream>
#include <vector>

#include "weft/storage/report.hpp"
#include "weft/storage/resources.hpp"

namespace weft {

/// The order in which the cores of a site are contracted.
enum class SrcPath : std::uint8_t {
  cheapest,
  by_layer,  ///< one after another, from the first
};

struct SrcOptions {
  std::int64_t bond = 0;          ///< the most that the result has
  double cutoff = 0;              ///< singular values below this times the largest are dropped
  std::int64_t oversampling = 0;  ///< further columns of the sketch
  SrcPath path = SrcPath::cheapest;
  std::uint64_t seed = 0;
  /// In place of the seed's: an entry of a site's sketch, row-major in (column, up, down).
  std::function<std::complex<double>(int site, std::int64_t position)> sketch{};
  Resources resources{};
  std::filesystem::path output_dir{};  ///< for the cores of the result, in place of host memory
  ProgressCallback progress{};
};

/// What a sweep will do, from shapes and budgets alone.
struct SrcPlan {
  /// How many columns of the sketch, or indices of the result's bond, one contraction takes.
  struct Batches {
    std::int64_t environment = 0, sketch = 0, projection = 0, first_site = 0;
    friend bool operator==(const Batches&, const Batches&) = default;
  };

  int devices = 1;
  std::int64_t columns = 0;   ///< of the sketch
  std::vector<Tier> tiers{};  ///< of the environments left of the sites 1, 2, ...
  Batches batches{};
  bool prefetches = true;
  double flops = 0;                                            ///< of the contractions, on all devices
  std::int64_t device_peak = 0, host_peak = 0, disk_peak = 0;  ///< bytes: on one GPU, and of this process

  friend std::ostream& operator<<(std::ostream& out, const SrcPlan& plan) {
    const auto on = [&](Tier tier) { return std::count(plan.tiers.begin(), plan.tiers.end(), tier); };
    const auto [environment, sketch, projection, first_site] = plan.batches;
    out << plan.tiers.size() + 1 << " sites, " << plan.columns << " columns on " << plan.devices
        << (plan.devices == 1 ? " device, " : " devices, ") << plan.flops << " flops\n"
        << "environments: " << on(Tier::device) << " on the device, " << on(Tier::host) << " on the host, "
        << on(Tier::disk) << " on disk" << (plan.prefetches ? "\n" : "; no room to fetch ahead\n")
        << "batches: environment " << environment << ", sketch " << sketch << ", projection " << projection
        << ", first site " << first_site << '\n';
    return detail::print_peaks(out, plan);
  }
};

template <class Train>
struct SrcResult {
  Train train;
  SrcPlan plan;  ///< with the batches that the run ended with
  RunReport report;
};

}  // namespace weft
