#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "weft/io/core_files.hpp"
#include "weft/tensor/sweep/worker.hpp"

namespace weft::detail::sweep {

/// The cores of a result in host memory. `bonds` has the outer two as well.
template <class P>
struct HostCores {
  Sizes bonds;
  std::vector<std::vector<P>> values;
  std::int64_t most_bytes = 0;  ///< that they have taken

  explicit HostCores(int sites) : bonds(sites + 1, 1), values(sites) {}

  Extents<dynamic> extents(const Stack& stack, int site) const {
    if (stack.is_mps()) return {bonds[site], bonds[site + 1], stack.legs(site)};
    return {bonds[site], bonds[site + 1], stack.up(site), stack.down(site)};
  }
};

/// Takes the cores that the first device makes. Those that are still to be truncated wait in records, and the others go
/// to host memory or to files.
template <class P, class B>
class Output {
 public:
  Output(Worker<P, B>& worker, HostCores<P>& cores)
      : worker_(worker), cores_(cores), is_final_(!worker.stack.truncates()) {
    if (!worker.options.output_dir.empty()) files_.emplace(worker.options.output_dir);
    if (!is_final_) drafts_.resize(worker.stack.sites());
  }

  /// `core` must stay as it is until the ticket has been awaited.
  Ticket put(int site, std::int64_t left, std::int64_t right, const P* core) {
    cores_.bonds[site] = left;
    cores_.bonds[site + 1] = right;
    const std::int64_t entries = left * right * worker_.stack.legs(site), bytes = entries * std::int64_t{sizeof(P)};
    if (!is_final_) {
      drafts_[site] = worker_.storage.record(bytes, files_ ? Tier::disk : Tier::host);
      return worker_.storage.save(core, drafts_[site], 0, bytes);
    }
    std::vector<P>& values = cores_.values[site];
    values.resize(entries);
    cores_.most_bytes = files_ ? std::max(cores_.most_bytes, bytes) : cores_.most_bytes + bytes;
    const Ticket ticket = worker_.storage.save(core, std::as_writable_bytes(std::span(values)));
    if (!files_) return ticket;
    worker_.storage.await(ticket);
    files_->write(site, cores_.extents(worker_.stack, site), values);
    values = std::vector<P>();
    return {};
  }

  /// A core that waits, as (left, right, legs). From now on, cores are final.
  Tensor<P, B> take(int site) {
    is_final_ = true;
    const std::int64_t right = cores_.bonds[site + 1], legs = worker_.stack.legs(site), bytes = drafts_[site].bytes();
    Tensor<P, B> core(Access{},
                      {Extents<dynamic>(bytes / std::int64_t{sizeof(P)} / right / legs, right, legs), worker_.backend});
    worker_.storage.await(worker_.storage.load(core.local().data(), drafts_[site], 0, bytes));
    drafts_[site] = {};
    return core;
  }

  void finish() {
    worker_.storage.finish();
    if (files_) files_->publish();
  }

 private:
  Worker<P, B>& worker_;
  HostCores<P>& cores_;
  std::optional<CoreFiles<P>> files_;
  std::vector<typename Storage<B>::Record> drafts_;
  bool is_final_;
};

}  // namespace weft::detail::sweep
