#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

#include "weft/storage/memory_watch.hpp"
#include "weft/storage/stopwatch.hpp"
#include "weft/tensor/sweep/machine.hpp"
#include "weft/tensor/sweep/sweep.hpp"
#include "weft/tensor/sweep/truncation.hpp"
#include "weft/tensor/train/train.hpp"

namespace weft::detail::sweep {

/// One call of `src` in this process, planned when it is made. Its devices are ranks or, without those, threads.
template <class P, class B>
class Job {
 public:
  /// `ranks` is null unless there are several.
  template <class Train>
  Job(const std::vector<Train>& trains, const SrcOptions& options, const B& backend, std::shared_ptr<Team> ranks)
      : options_(options), backend_(backend), ranks_(std::move(ranks)) {
    std::vector<Stack::Layer> layers;
    for (const Train& train : trains) {
      layers.push_back({{}, train.is_mps()});
      sources_.emplace_back();
      for (int site = 0; site < train.sites(); ++site) {
        layers.back().cores.push_back(train.shape(site));
        sources_.back().push_back(train.source(site));
      }
    }
    make_plan(layers);
  }

  const SrcPlan& plan() const { return plan_; }
  const RunReport& report() const { return report_; }

  /// Returns the cores of the result.
  std::vector<AnySource<P>> run() {
    HostCores<P> cores(stack_->sites());
    const MemoryPlan planned = plan_;
    const auto work = [&](const std::shared_ptr<Team>& team, const B& backend) {
      work_on(team, backend, planned, cores);
    };
    if (ranks_) {
      abort_if_stranded(ranks_.get(), [&] { work(ranks_, backend_); });
    } else {
      run_on_devices(backend_, plan_.devices, work);
    }
    if (!options_.output_dir.empty()) return open_cores<P>(options_.output_dir, ranks_.get());

    if (ranks_) share(cores);
    std::vector<AnySource<P>> sources;
    for (int site = 0; site < stack_->sites(); ++site) {
      sources.emplace_back(MemorySource<P>(std::move(cores.values[site]), cores.extents(*stack_, site)));
    }
    return sources;
  }

 private:
  WEFT_COLD void make_plan(const std::vector<Stack::Layer>& layers) {
    Fingerprint fingerprint{"the shapes or the options of src"};
    for (const Stack::Layer& layer : layers) {
      for (const Stack::Core& core : layer.cores) fingerprint.add(core[1]).add(core[2]).add(core[3]);
    }
    fingerprint.add(options_.bond).add(options_.oversampling).add(std::bit_cast<std::int64_t>(options_.cutoff));
    fingerprint.add(static_cast<std::int64_t>(options_.seed)).add(options_.output_dir.empty());
    const auto look = [&] {
      if (ranks_ && options_.resources.devices > 1)
        fail({"src: on several ranks each has one device, not ", options_.resources.devices});
      stack_.emplace(layers, options_);
      budgets_ = budgets_for(options_.resources, backend_);
    };
    on_all_ranks(ranks_.get(), look, fingerprint);

    if (ranks_) {
      agree_on_budgets(*ranks_, options_.resources, Devices<B>::address(backend_), budgets_);
    } else {
      fit_to_fullest_gpu(options_.resources, backend_, budgets_);
    }
    Machine machine = machine_of<B>(budgets_);
    if (ranks_) machine.devices = ranks_->size();
    plan_ = Planner(*stack_, options_, sizeof(P), machine, [&](Stage stage, const Formula& formula) {
              const auto plan = plan_for<P>(*stack_, stage, formula, options_.path, backend_);
              return Demand{static_cast<double>(plan.workspace()), plan.flops()};
            }).plan();
  }

  void work_on(const std::shared_ptr<Team>& team, const B& backend, const MemoryPlan& planned, HostCores<P>& cores) {
    // The result is no block of a pool.
    Budgets of_pools = budgets_;
    of_pools.host -= planned.result_bytes;
    std::optional<MemoryWatch<B>> watch;
    std::optional<Worker<P, B>> worker;
    std::optional<Output<P, B>> output;
    std::optional<Sweep<P, B>> sweep;
    on_all_ranks(team.get(), [&] { watch.emplace(backend, of_pools); });
    on_all_ranks(team.get(), [&] {
      worker.emplace(Worker<P, B>{
          *stack_, options_, planned, team, backend, {backend, budgets_.scratch_dir, planned.staging}, ranks_.get()});
      if (planned.disk_peak > 0) worker->storage.prepare_disk();
      if (worker->is_first()) output.emplace(*worker, cores);
      sweep.emplace(*worker, sources_);
    });

    RunReport report;
    const auto timed = [&](const char* name, FunctionRef<> pass) {
      const Stopwatch stopwatch;
      pass();
      report.passes.push_back({name, stopwatch.seconds()});
    };
    timed("environments", [&] { worker->alone([&] { sweep->sketch_environments(); }); });
    timed("cores", [&] { sweep->find_cores(output ? &*output : nullptr); });
    sweep.reset();
    if (stack_->truncates()) timed("truncation", [&] { truncate(*worker, output ? &*output : nullptr); });
    worker->on_first([&] { output->finish(); });
    conclude(*worker, *watch, std::move(report), cores);
  }

  /// The report is that of the worst device.
  void conclude(Worker<P, B>& worker, const MemoryWatch<B>& watch, RunReport report, const HostCores<P>& cores) {
    report.stalled =
        1e-9 * static_cast<double>(worker.greatest(static_cast<std::int64_t>(1e9 * worker.storage.stalled())));
    report.device_peak = worker.greatest(watch.device_peak());
    report.host_peak = worker.greatest(watch.host_peak() + (worker.is_first() ? cores.most_bytes : 0));
    const std::vector<std::int64_t> on_disk = worker.team->gathered(worker.storage.disk_peak());
    report.disk_peak =
        ranks_ ? std::ranges::max(on_disk) : std::accumulate(on_disk.begin(), on_disk.end(), std::int64_t{0});
    SrcPlan::Batches batches;
    for (const Stage stage : stages) batch_of(stage, batches) = -worker.greatest(-batch_of(stage, worker.plan.batches));
    if (!worker.is_callers_thread()) return;
    plan_.batches = batches;
    report_ = std::move(report);
  }

  /// From the first rank to the others.
  void share(HostCores<P>& cores) const {
    ranks_->max(cores.bonds);
    on_all_ranks(ranks_.get(), [&] {
      for (int site = 0; site < stack_->sites(); ++site) cores.values[site].resize(cores.extents(*stack_, site).size());
    });
    Channel channel(*ranks_, DefaultBackend{});
    for (std::vector<P>& values : cores.values) {
      const std::int64_t bytes = std::ssize(values) * std::int64_t{sizeof(P)};
      if (ranks_->rank() > 0) channel.receive(0, values.data(), bytes);
      for (int peer = 1; peer < ranks_->size() && ranks_->rank() == 0; ++peer) channel.send(peer, values.data(), bytes);
      channel.exchange("shares a train");
    }
  }

  const SrcOptions& options_;
  B backend_;
  std::shared_ptr<Team> ranks_;
  std::vector<std::vector<AnySource<P>>> sources_;  ///< by layer and site
  std::optional<Stack> stack_;
  Budgets budgets_;
  MemoryPlan plan_;
  RunReport report_;
};

}  // namespace weft::detail::sweep
