#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <utility>
#include <vector>

#include "weft/core/philox.hpp"
#include "weft/tensor/sweep/basis.hpp"
#include "weft/tensor/sweep/contractor.hpp"
#include "weft/tensor/sweep/output.hpp"
#include "weft/tensor/sweep/scale.hpp"

namespace weft::detail::sweep {

/// The two passes of SRC on one device, which owns some columns of the sketch. See stack.hpp for the names.
template <class P, class B>
class Sweep {
 public:
  /// Does not communicate.
  Sweep(Worker<P, B>& worker, const std::vector<std::vector<AnySource<P>>>& sources)
      : worker_(worker),
        stack_(worker.stack),
        storage_(worker.storage),
        own_(worker.share_of(stack_.columns())),
        contractor_(worker, sources),
        environments_(stack_.sites()),
        y_(worker.backend, worker.plan.matrix_entries),
        o_(worker.backend, worker.plan.matrix_entries) {
    for (int k = 0; k < worker.plan.slots; ++k) slots_.push_back({{worker.backend, worker.plan.slot_entries}, {}});
  }

  /// From left to right. Does not communicate.
  void sketch_environments() {
    const int last = stack_.sites() - 1;
    P* left = y_.data();
    worker_.vector(left, own_.size()) = 1;
    for (int site = 0; site < last; ++site) {
      contractor_.go_to(site, site + 1);
      draw_sketch(site, o_.data());
      const std::int64_t entries = own_.size() * stack_.left(site + 1);
      Record& next = environments_[site + 1];
      next = storage_.record(entries * width, worker_.plan.tiers[site]);
      Slot& slot = slots_[site % slots_.size()];
      if (is_spilled(site + 1)) storage_.await(std::exchange(slot.ticket, {}));
      P* const result = is_spilled(site + 1) ? slot.memory.data() : reinterpret_cast<P*>(next.resident());
      contractor_.run(Stage::environment, {left, o_.data(), nullptr, result, own_.size(), 1});
      normalise_rows(worker_, result, own_.size(), stack_.left(site + 1), site);
      if (is_spilled(site + 1)) slot.ticket = storage_.save(result, next, 0, entries * width);
      left = result;
      worker_.report("environments", site + 1, last);
    }
    for (Slot& slot : slots_) storage_.await(std::exchange(slot.ticket, {}));
    worker_.vector(right(), 1) = 1;
  }

  /// From right to left. Only the first device has an `output`.
  void find_cores(Output<P, B>* output) {
    Basis<P, B> basis(worker_);
    std::int64_t bond = 1;
    for (int site = stack_.sites() - 1; site > 0; --site) {
      const std::int64_t length = bond * stack_.legs(site);
      sketch(site, bond);
      const std::int64_t left_bond = basis.find(y_.data(), length, o_.data());
      project(site, left_bond, bond, output);
      bond = left_bond;
    }
    worker_.alone([&] {
      if (output != nullptr) finish_at_first_site(bond, *output);
      storage_.finish();
      worker_.report("cores", stack_.sites(), stack_.sites());
    });
  }

 private:
  using Record = typename Storage<B>::Record;
  static constexpr std::int64_t width = sizeof(P);

  /// In the second pass, the first holds S. The second holds the site's environment, if that was spilled, and then the
  /// next S. The third holds the next environment.
  struct Slot {
    Buffer<P> memory;
    Ticket ticket;
    int environment = -1;
  };

  P* right() const { return slots_[0].memory.data(); }

  bool is_spilled(int site) const { return site > 0 && own_.size() > 0 && environments_[site].resident() == nullptr; }

  /// Each device draws its own columns of the same sketch.
  void draw_sketch(int site, P* to) const {
    const SrcOptions& options = worker_.options;
    std::vector<kernel_t<P>> entries;
    entries.reserve(own_.size() * stack_.legs(site));
    for (const std::int64_t position : IndexRange{own_.first * stack_.legs(site), own_.last * stack_.legs(site)}) {
      if (!options.sketch) {
        entries.push_back(Normal<kernel_t<P>>{options.seed}((std::int64_t{site} << 40) + position));
      } else if constexpr (Complex<P>) {
        entries.push_back(P(options.sketch(site, position)));
      } else {
        entries.push_back(static_cast<P>(options.sketch(site, position).real()));
      }
    }
    Engine<B>::upload(worker_.backend, to, entries.data(), entries.size() * sizeof(P));
  }

  void fetch_environment(int site, Slot& slot) {
    if (!is_spilled(site) || std::exchange(slot.environment, site) == site) return;
    const Record& record = environments_[site];
    slot.ticket = storage_.load(slot.memory.data(), record, 0, record.bytes());
  }

  void sketch(int site, std::int64_t bond) {
    worker_.alone([&] {
      fetch_environment(site, slots_[1]);
      contractor_.go_to(site, site - 1);
      if (slots_.size() > 2) fetch_environment(site - 1, slots_[2]);
      storage_.await(std::exchange(slots_[1].ticket, {}));

      Record& left = environments_[site];
      const std::int64_t length = bond * stack_.legs(site);
      P* const own_rows = y_.data() + own_.first * length;
      P* const entries = is_spilled(site) ? slots_[1].memory.data() : reinterpret_cast<P*>(left.resident());
      contractor_.run(Stage::sketch, {entries, nullptr, right(), own_rows, own_.size(), bond});
      normalise_rows(worker_, own_rows, own_.size(), length, site);
      left = {};
      storage_.await(std::exchange(core_saved_, {}));
    });
  }

  void project(int site, std::int64_t left_bond, std::int64_t bond, Output<P, B>* output) {
    const IndexRange own = worker_.share_of(left_bond);
    const std::int64_t length = bond * stack_.legs(site), row = stack_.left(site);
    P* const next = slots_[1].memory.data();
    const auto made = worker_.vector(next + own.first * row, own.size() * row);
    std::int64_t exponent = 0;
    worker_.alone([&] {
      worker_.vector(y_.data(), own.size() * length) =
          conj(worker_.vector(o_.data() + own.first * length, own.size() * length));
      contractor_.run(Stage::projection, {y_.data(), nullptr, right(), next + own.first * row, own.size(), bond});
      if (output != nullptr) core_saved_ = output->put(site, left_bond, bond, o_.data());
      exponent = exponent_of(made, site);
      worker_.report("cores", stack_.sites() - site, stack_.sites());
    });
    if ((exponent = worker_.greatest(exponent)) != no_exponent) {
      worker_.alone([&] { scale_by(made, -exponent); });
      right_exponent_ += exponent;
    }
    worker_.exchange("shares a projection", next, row,
                     [&](int from, int) { return even_share(left_bond, from, worker_.team->size()); });
    std::rotate(slots_.begin(), slots_.begin() + 1, slots_.end());
  }

  void finish_at_first_site(std::int64_t bond, Output<P, B>& output) {
    using Limits = std::numeric_limits<real_of<P>>;
    contractor_.go_to(0, -1);
    contractor_.run(Stage::first_site, {right(), nullptr, nullptr, y_.data(), bond, 1});
    const auto core = worker_.vector(y_.data(), bond * stack_.legs(0));
    if (const std::int64_t own = exponent_of(core, 0); own != no_exponent) {
      const std::int64_t all = own + right_exponent_;
      if (all >= Limits::max_exponent || all < Limits::min_exponent) {
        fail({"src: the norm of the result, about 2^", all, ", is out of the range of its precision; scale the cores"});
      }
      scale_by(core, right_exponent_);
    }
    output.put(0, 1, bond, y_.data());
  }

  Worker<P, B>& worker_;
  const Stack& stack_;
  Storage<B>& storage_;
  IndexRange own_;  ///< columns of the sketch
  Contractor<P, B> contractor_;
  std::vector<Record> environments_;  ///< left of each site
  std::vector<Slot> slots_;
  Buffer<P> y_, o_;  ///< which in the first pass hold the first environment and Omega
  Ticket core_saved_;
  std::int64_t right_exponent_ = 0;
  Drain<B> drain_{storage_};
};

}  // namespace weft::detail::sweep
