#pragma once

#include <cstdint>
#include <tuple>
#include <type_traits>

#include "weft/dense/factor/entries.hpp"
#include "weft/dense/view.hpp"

namespace weft::detail::factor {

/// An operand or a result as the rank that computes sees it.
template <class S>
struct Whole {
  Entries<S> entries;
  Partition::Pointer partition{};  ///< null if the entries are the array's own
  Buffer<std::remove_const_t<S>> copy{};
};

/// The one rank that runs a factorisation: the first of its matrix. Were each to factor a copy of its own, their
/// libraries might choose different vectors. All members are collective.
template <Backend B>
class Site {
 public:
  Site(const char* name, const B& backend, const Partition* matrix) : backend_(backend) {
    if (Engine<B>::is_recording(backend)) fail({name, " waits for the GPU, so it cannot be captured into a graph"});
    if (matrix == nullptr) return;
    matrix->team().check_open();
    team_ = &matrix->team();
    root_ = matrix->grid().rank_at(0);
  }

  /// Tells the log if other ranks hold a part of the matrix, and will be idle.
  template <Dense X>
  void announce(const char* name, const X& A, const char* reason = "") const {
    const Partition* const partition = partition_of(A.space());
    if (partition == nullptr || !is_several(team_) || team_->rank() != root_ || partition->grid().places() == 1) return;
    log_note({name, " of a ", A.rows(), " x ", A.cols(), " matrix runs on rank ", root_, " alone", reason});
  }

  template <Dense X>
  Whole<const storage_t<precision_of<X>>> gather(const X& x) const {
    using S = storage_t<precision_of<X>>;
    Whole<const S> whole = place_for<const S>(x);
    if constexpr (is_spread<X>) {
      if (whole.partition) {
        move_entries(backend_, "redistribution", *partition_of(x.space()),
                     Memory::at(Access::data(x), Access::stride(x)), *whole.partition, Memory::at(whole.copy.data()),
                     Width::of<S>());
      }
    }
    return whole;
  }

  /// Runs `work(entries of each result...)` on the one rank, and spreads the results. Its error is thrown on all ranks.
  template <class Work, Dense... Results>
  void fill(const Work& work, Results&... results) const {
    const auto run = [&](const auto&... wholes) {
      on_all_ranks(team_, [&] {
        if (team_ == nullptr || team_->rank() == root_) work(wholes.entries...);
      });
      (spread(wholes, results), ...);
    };
    // Braces run from left to right, as collective calls must.
    std::apply(run, std::tuple<Whole<storage_t<precision_of<Results>>>...>{
                        place_for<storage_t<precision_of<Results>>>(results)...});
  }

 private:
  template <class S, Dense X>
  Whole<S> place_for(const X& x) const {
    const std::int64_t stride = Access::stride(x);
    Whole<S> whole{{Access::data(x), x.rows(), x.cols(), x.cols() * stride, stride}};
    if constexpr (is_spread<X>) {
      if (!is_several(team_)) return whole;
      const Partition::Pointer collected = partition_of(x.space())->collected(root_);
      if (is_same_memory(collected.get(), partition_of(x.space()))) return whole;
      whole.partition = collected;
      on_all_ranks(team_, [&] { whole.copy = {backend_, collected->held()}; });
      whole.entries = {whole.copy.data(), x.rows(), x.cols(), x.cols(), 1};
    }
    return whole;
  }

  template <class S, Dense X>
  void spread([[maybe_unused]] const Whole<S>& whole, [[maybe_unused]] X& x) const {
    if constexpr (is_spread<X>) {
      if (!whole.partition) return;
      move_entries(backend_, "redistribution", *whole.partition, Memory::at(whole.copy.data()),
                   *partition_of(x.space()), Memory::at(Access::data(x)), Width::of<S>());
    }
  }

  B backend_;
  Team* team_ = nullptr;
  int root_ = 0;
};

}  // namespace weft::detail::factor
