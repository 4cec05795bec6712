#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include "weft/tensor/sweep/stack.hpp"

/// Where the environments of a sweep lie, and how large its batches are.
///
/// A device holds the cores of a site, the slots, the matrices of the QR, the workspace of one batch, and as many
/// environments as then fit. A slot takes an S or an environment that is not resident: a site needs two, and with a
/// third the next environment is on its way meanwhile.
namespace weft::detail::sweep {

/// What the planner knows of the machine. Amounts are bytes.
struct Machine {
  bool has_device;
  int devices;          ///< among which the columns are split
  int per_process = 1;  ///< how many of them draw on this process's host memory and disk
  int per_gpu = 1;      ///< and on one GPU
  std::int64_t device, host, disk;
  std::int64_t least_staging, best_staging;
};

struct MemoryPlan : SrcPlan {
  std::int64_t slot_entries = 0, matrix_entries = 0,
               core_entries = 0;  ///< of one slot, Y or O, and the cores of a site
  int slots = 2;
  std::int64_t workspace = 0, staging = 0;
  std::int64_t result_bytes = 0;  ///< that its final cores take of host memory
};

/// What an `EinsumPlan` says of a formula.
struct Demand {
  double workspace, flops;
};
using Measure = std::function<Demand(Stage, const Formula&)>;

/// The cores of a site lie one after another, each as well aligned as a block of its own.
inline std::int64_t padded_entries(std::int64_t entries) { return math::ceil_div(entries, 64) * 64; }

class Planner {
 public:
  Planner(const Stack& stack, const SrcOptions& options, std::int64_t width, const Machine& machine, Measure measure)
      : stack_(stack),
        options_(options),
        width_(static_cast<double>(width)),
        machine_(machine),
        measure_(std::move(measure)) {
    for (const Stage stage : stages) {
      std::vector<Alike>& kinds = kinds_.emplace_back();
      for (auto [site, last] = stack.sites_of(stage); site < last; ++site) {
        const Alike own{site, 1,
                        math::ceil_div(stack.rows(stage, site), stage == Stage::first_site ? 1 : machine.devices)};
        const auto same = std::find_if(kinds.begin(), kinds.end(), [&](const Alike& kind) {
          return formula(stage, kind, kind.rows) == formula(stage, own, own.rows);
        });
        same != kinds.end() ? void(++same->count) : kinds.push_back(own);
      }
    }
  }

  WEFT_COLD MemoryPlan plan() {
    plan_.devices = machine_.devices;
    plan_.columns = stack_.columns();
    find_sizes();
    share_out_budgets();

    // Fetching ahead costs a second set of cores and, unless all environments are resident, a third slot.
    const Shortage least = least_workspace();
    plan_.prefetches =
        fixed(true, true) + least.bytes <= fast_ || fixed(true, false) + all_environments() + least.bytes <= fast_;
    if (fixed(false, true) + least.bytes > fast_) refuse(least);
    if (truncation_ > fast_) refuse_site(heaviest_.site, "truncation", truncation_);

    const double if_spilled = fast_ - fixed(plan_.prefetches, true);
    const double reserved = if_spilled >= least.bytes ? choose_batches(if_spilled, 512) : least.bytes;
    const bool spills = fixed(plan_.prefetches, false) + all_environments() + reserved > fast_;
    const double held = fixed(plan_.prefetches, spills), resident = place_environments(fast_ - held - reserved);
    const double workspace = choose_batches(fast_ - held - resident, stack_.columns());
    plan_.slots = plan_.prefetches && spills ? 3 : 2;
    plan_.slot_entries = static_cast<std::int64_t>(slot(spills) / width_);
    plan_.workspace = static_cast<std::int64_t>(workspace);
    count_flops();

    const double fast = std::max(held + resident + workspace, truncation_);
    plan_.device_peak = machine_.has_device ? static_cast<std::int64_t>(fast) * machine_.per_gpu : 0;
    plan_.host_peak =
        static_cast<std::int64_t>(kept_on_host_ + (machine_.has_device ? on_host_ : fast) * machine_.per_process);
    plan_.disk_peak = static_cast<std::int64_t>(kept_on_disk_ + on_disk_ * machine_.per_process);
    if (plan_.disk_peak > machine_.disk) {
      fail<OutOfMemory>({"src: what fits in no memory needs ", plan_.disk_peak,
                         " bytes in the scratch directory, but only ", machine_.disk, " are free"});
    }
    return plan_;
  }

 private:
  /// Sites with the same shapes.
  struct Alike {
    int site, count;
    std::int64_t rows;  ///< the most that a device has
  };

  struct Shortage {
    double bytes = 0;
    int site = 0;
    Stage stage = Stage::environment;
  };

  Formula formula(Stage stage, const Alike& kind, std::int64_t batch) const {
    return stack_.formula(stage, kind.site, std::min(batch, kind.rows), stack_.bond(kind.site + 1));
  }

  double bytes(std::int64_t rows, std::int64_t cols) const {
    return static_cast<double>(rows) * static_cast<double>(cols) * width_;
  }
  double environment(int site) const {
    return bytes(math::ceil_div(stack_.columns(), machine_.devices), stack_.left(site));
  }

  double all_environments() const {
    double sum = 0;
    for (int site = 1; site < stack_.sites(); ++site) sum += environment(site);
    return sum;
  }

  void find_sizes() {
    double drafts = 0;
    for (int site = 0; site < stack_.sites(); ++site) {
      std::int64_t cores = 0;
      for (int layer = 0; layer < stack_.depth(); ++layer) cores += padded_entries(stack_.entries(layer, site));
      plan_.core_entries = std::max(plan_.core_entries, cores);
      // The first site has no Y: its core is no larger than its Omega.
      const std::int64_t blocks = site > 0 ? stack_.bond(site + 1) : 1;
      const double matrix = bytes(stack_.columns(), stack_.legs(site)) * static_cast<double>(blocks);
      const double own = bytes(1, cores) + 5 * matrix + bytes(stack_.columns(), stack_.left(site)) +
                         bytes(stack_.columns(), stack_.left(site + 1));
      if (own > heaviest_.bytes) heaviest_ = {own, site, site > 0 ? Stage::sketch : Stage::environment};
      matrix_ = std::max(matrix_, matrix);
      right_ = std::max(right_, bytes(stack_.bond(site), stack_.left(site)));
      environment_ = std::max(environment_, site > 0 ? environment(site) : 0);

      const auto core = [&](std::int64_t most) {
        return bytes(std::min(most, stack_.bond(site)), std::min(most, stack_.bond(site + 1))) *
               static_cast<double>(stack_.legs(site));
      };
      const bool writes_files = !options_.output_dir.empty();
      result_ = writes_files ? std::max(result_, core(options_.bond)) : result_ + core(options_.bond);
      if (stack_.truncates()) (writes_files ? kept_on_disk_ : drafts) += core(stack_.columns());
    }
    if (std::max({matrix_, right_, environment_}) > 0x1p60) refuse_site(heaviest_.site, "sketch", 0x1p60);
    plan_.result_bytes = static_cast<std::int64_t>(std::min(result_, 0x1p62));
    result_ += drafts;
    plan_.matrix_entries = static_cast<std::int64_t>(matrix_ / width_);
    if (stack_.truncates()) truncation_ = 12 * matrix_ + 8 * square() + libraries();
  }

  /// Of R, which CholeskyQR keeps in double precision.
  double square() const {
    return std::min(matrix_, bytes(stack_.columns(), stack_.columns())) * (machine_.devices > 1 ? 2 : 1);
  }
  /// The workspaces of cuBLAS and cuSOLVER, or of LAPACK, and small blocks.
  double libraries() const { return machine_.has_device ? 0x1p26 + 0x1p24 : 0x1p17; }
  double slot(bool spills) const { return spills ? std::max(right_, environment_) : right_; }

  /// All that a device holds but for the workspace and the resident environments. Y and O stay, and a QR copies them.
  double fixed(bool prefetches, bool spills) const {
    const double qr = (machine_.devices > 1 ? 7 : 5) * matrix_ + (options_.cutoff > 0 ? 12 : 4) * square();
    return (prefetches ? 2 : 1) * bytes(1, plan_.core_entries) + (prefetches && spills ? 3 : 2) * slot(spills) + qr +
           libraries();
  }

  void share_out_budgets() {
    const double spare = static_cast<double>(machine_.host) - result_;
    plan_.staging = static_cast<std::int64_t>(std::clamp(spare / machine_.per_process / 8,
                                                         static_cast<double>(machine_.least_staging),
                                                         static_cast<double>(machine_.best_staging)));
    kept_on_host_ = result_ + static_cast<double>(plan_.staging) * machine_.per_process;
    host_ = (static_cast<double>(machine_.host) - kept_on_host_) / machine_.per_process;
    fast_ = machine_.has_device ? static_cast<double>(machine_.device) / machine_.per_gpu : host_;
    if (host_ >= 0 || !machine_.has_device) return;
    fail<OutOfMemory>({"src: the result, up to site ", stack_.sites() - 1, ", and the buffers for transfers need ",
                       static_cast<std::int64_t>(kept_on_host_), " bytes of host memory, but the budget is ",
                       machine_.host, advice()});
  }

  const char* advice() const { return options_.output_dir.empty() ? "; with output_dir the result goes to files" : ""; }

  Shortage least_workspace() const {
    Shortage worst;
    for (const Stage stage : stages) {
      for (const Alike& kind : kinds_[static_cast<int>(stage)]) {
        const double needed = measure_(stage, formula(stage, kind, 1)).workspace;
        if (needed >= worst.bytes) worst = {needed, kind.site, stage};
      }
    }
    worst.bytes = std::max(worst.bytes, least_workspace_);
    return worst;
  }

  [[noreturn]] void refuse(const Shortage& least) const {
    const Shortage& worst = least.bytes > heaviest_.bytes ? least : heaviest_;
    refuse_site(worst.site, name_of(worst.stage), fixed(false, true) + least.bytes);
  }

  [[noreturn]] void refuse_site(int site, const char* step, double needed) const {
    const double all = machine_.has_device ? needed * machine_.per_gpu : needed * machine_.per_process + kept_on_host_;
    fail<OutOfMemory>({"src: even with batches of one, the ", step, " at site ", site, " needs ",
                       static_cast<std::int64_t>(std::min(all + 1, 0x1p62)), " bytes of ",
                       machine_.has_device ? "GPU" : "host", " memory, but the budget is ",
                       machine_.has_device ? machine_.device : machine_.host,
                       !machine_.has_device && 2 * result_ > all ? advice() : ""});
  }

  double workspace(Stage stage, std::int64_t batch) const {
    double most = least_workspace_;
    for (const Alike& kind : kinds_[static_cast<int>(stage)])
      most = std::max(most, measure_(stage, formula(stage, kind, batch)).workspace);
    return most;
  }

  /// The largest that fit, in multiples of 32 where they are that large. Returns the workspace that they need.
  double choose_batches(double room, std::int64_t limit) {
    double needed = 0;
    for (const Stage stage : stages) {
      std::int64_t fits = 1, most = 1;
      for (const Alike& kind : kinds_[static_cast<int>(stage)]) most = std::max(most, std::min(limit, kind.rows));
      if (workspace(stage, most) <= room) fits = most;
      for (std::int64_t fails = most; fails - fits > (fits >= 32 ? 32 : 1);) {
        std::int64_t middle = (fits + fails) / 2;
        if (middle > 32) middle = std::max(fits / 32 + 1, middle / 32) * 32;
        (workspace(stage, middle) <= room ? fits : fails) = middle;
      }
      batch_of(stage, plan_.batches) = fits;
      needed = std::max(needed, workspace(stage, fits));
    }
    return needed;
  }

  /// The second sweep needs the last one first. Returns the bytes of those that are resident.
  double place_environments(double room) {
    double resident = 0;
    plan_.tiers.resize(stack_.sites() - 1);
    Tier tier = Tier::device;
    for (int site = stack_.sites() - 1; site > 0; --site) {
      const double size = environment(site);
      if (tier == Tier::device && resident + size > room + 0.5) tier = machine_.has_device ? Tier::host : Tier::disk;
      if (tier == Tier::host && on_host_ + size > host_) tier = Tier::disk;
      (tier == Tier::device ? resident : tier == Tier::host ? on_host_ : on_disk_) += size;
      plan_.tiers[site - 1] = tier == Tier::device && !machine_.has_device ? Tier::host : tier;
    }
    return resident;
  }

  void count_flops() {
    for (const Stage stage : stages) {
      const std::int64_t batch = batch_of(stage, plan_.batches);
      for (const Alike& kind : kinds_[static_cast<int>(stage)]) {
        const std::int64_t batches = kind.rows / batch, rest = kind.rows % batch;
        double flops = static_cast<double>(batches) * measure_(stage, formula(stage, kind, batch)).flops;
        if (rest > 0) flops += measure_(stage, formula(stage, kind, rest)).flops;
        plan_.flops +=
            flops * kind.count * static_cast<double>(stack_.rows(stage, kind.site)) / static_cast<double>(kind.rows);
      }
    }
  }

  // Batches that the plan has not measured, as a cutoff makes them, are sliced to fit. This leaves them a product.
  static constexpr double least_workspace_ = 0x1p17;

  const Stack& stack_;
  const SrcOptions& options_;
  double width_;
  Machine machine_;
  Measure measure_;
  std::vector<std::vector<Alike>> kinds_;  ///< by stage
  MemoryPlan plan_;

  Shortage heaviest_;                                ///< the site with the largest arrays
  double matrix_ = 0, right_ = 0, environment_ = 0;  ///< the largest Y, S and C
  double result_ = 0, truncation_ = 0, kept_on_host_ = 0, kept_on_disk_ = 0;
  double fast_ = 0, host_ = 0;  ///< the budgets of one device: where it computes, and on the host
  double on_host_ = 0, on_disk_ = 0;
};

}  // namespace weft::detail::sweep
