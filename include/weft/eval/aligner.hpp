#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "weft/dist/move.hpp"
#include "weft/eval/alignment.hpp"
#include "weft/eval/evaluation.hpp"
#include "weft/eval/launches.hpp"
#include "weft/eval/overlap.hpp"
#include "weft/eval/plan.hpp"
#include "weft/eval/routine.hpp"

namespace weft::detail {

/// Rewrites the leaves of a step so that entry i of each is this rank's i-th own entry of the step's home partition.
/// Those that are elsewhere are moved to temporaries. With a plan, it only describes that.
template <class B>
class Aligner {
 public:
  /// `gatherings` has room for each product of a pass.
  Aligner(Evaluation<B>& evaluation, const std::int32_t* stop, Plan* plan, Gathering* gatherings)
      : evaluation_(evaluation),
        stop_(stop),
        plan_(plan),
        channel_(*evaluation.team(), evaluation.backend(), plan != nullptr ? &listener_ : nullptr),
        gatherings_(gatherings) {}

  Aligner(const Aligner&) = delete;
  Aligner& operator=(const Aligner&) = delete;

  Channel<B>& channel() { return channel_; }

  Memory temporary(const Partition& partition, Width width) {
    return Memory::at(evaluation_.template temporary<std::byte>(partition.held() * width.bytes));
  }

  void move_operand(Memory from, const Partition& source, Memory to, const Partition& target, Width width) {
    plan(source, target).run(channel_, "moves an operand", from, to, width);
  }

  void move_result(Memory from, const Partition& source, Memory to, const Partition& target, Width width) {
    plan(source, target).run(channel_, "moves a result", from, to, width, stop_);
  }

  template <class Leaf>
    requires(Leaf::usage.positions > 0)
  void align(Leaf& position, const Partition& home, std::size_t /*step*/) {
    count_within(position, home);
  }

  template <class Leaf>
    requires is_strided<Leaf>
  void align(Leaf& load, const Partition& home, std::size_t /*step*/) {
    Workshop<B> workshop(evaluation_, plan_);
    align_leaf(workshop, load, home);
  }

  template <class T, class S>
  void align(Load<T, S>& load, const Partition& home, std::size_t /*step*/) {
    const Memory memory = brought(Memory::at(load.data, load.stride), load.partition, &home, Width::of<S>());
    load = {reinterpret_cast<const S*>(memory.data), memory.stride};
  }

  template <class T, class S>
  void align(TransposedLoad<T, S>& load, const Partition& home, std::size_t /*step*/) {
    const Partition& stored = home.transposed();
    const Memory memory = brought(Memory::at(load.data), load.partition, &stored, Width::of<S>());
    load = {reinterpret_cast<const S*>(memory.data), stored.share(0).owned, stored.share(1).owned};
  }

  template <class T, class S, class Index, class X>
  WEFT_NOINLINE void align(RowProduct<T, S, Index, X>& product, const Partition& home, std::size_t step) {
    const Halo& halo = *product.summary.halo;
    const bool is_adjoint = product.summary.is_adjoint;
    const Partition* const operand = (is_adjoint ? halo.frame.range : halo.frame.domain).get();
    const Partition& result = *supply_of(product).partition;
    const Memory x =
        brought(Memory::at(product.x.data, product.x.stride), product.x.partition, operand, Width::of<X>());
    set_x<T, S, Index, X>(&product, x, is_adjoint ? product.matrix.cols : halo.own());
    const bool goes_back = is_adjoint && halo.is_needed(), gathers = !is_adjoint && halo.is_needed();
    if (result.is_aligned_with(home) && !goes_back) {
      if (gathers) gatherings_[gathering_count_++] = {&halo, step, Width::of<X>(), &product, set_x<T, S, Index, X>, x};
      return;
    }

    // The product is computed ahead of the pass, which is safe since no earlier step of it writes an array.
    T* const sums = evaluation_.template temporary<T>(goes_back ? halo.sums_entries() : result.owned());
    const std::int64_t rows = product.matrix.rows;
    auto pass = tuple_of(StoreStep<T, RowProduct<T, S, Index, X>>{product, rows, {sums, 1}});
    Gathering gathering{&halo, 0, Width::of<X>(), &at<0>(pass).term, set_x<T, S, Index, X>, x};
    const Launch launch{0, 1, rows, rows + product.summary.entries, stop_};
    const auto run = [&](const Launch& piece) { run_launch(evaluation_.backend(), pass, piece); };
    if (gathers) start_halos({&gathering, 1});
    if (plan_ != nullptr) {
      const std::int64_t vectors = product.matrix.cols * std::int64_t{sizeof(X)} + rows * std::int64_t{sizeof(T)};
      describe_loop(*plan_, rows, product.summary.product_bytes + vectors, ", a sparse product into a temporary");
    } else {
      ++counters.passes;
      run_around_halos({&gathering, gathers ? 1U : 0U}, launch, [&] { channel_.finish(); }, run);
    }
    channel_.finish();
    if (goes_back) {
      halo.post_back(channel_, sums);
      channel_.exchange("returns sums to their owners");
      if (plan_ == nullptr) halo.add_back(evaluation_.backend(), sums);
    }
    const Memory ready = brought(Memory::at(sums), &result.bare(), &home, Width::of<T>());
    product = {{home.owned(), 0, nullptr, nullptr, nullptr, nullptr, nullptr},
               {nullptr, 1},
               nullptr,
               {.product_bytes = home.owned() * std::int64_t{sizeof(T)}},
               reinterpret_cast<const T*>(ready.data)};
  }

  /// Sets off the halos of the products that have been aligned since the last call, as one exchange.
  std::span<const Gathering> start_halos() {
    const std::span<Gathering> gatherings(gatherings_, std::exchange(gathering_count_, 0));
    if (!gatherings.empty()) start_halos(gatherings);
    return gatherings;
  }

 private:
  template <class T, class S, class Index, class X>
  static void set_x(void* erased, Memory x, std::int64_t length) {
    auto& product = *static_cast<RowProduct<T, S, Index, X>*>(erased);
    product.x = {reinterpret_cast<const X*>(x.data), x.stride};
    product.matrix.cols = length;
  }

  const Move<B>& plan(const Partition& source, const Partition& target) {
    return Move<B>::between(evaluation_.backend(), source, target, Wanted::owned);
  }

  /// The entries of an array that this rank owns in `home`, one after another.
  WEFT_NOINLINE Memory brought(Memory array, const Partition* source, const Partition* home, Width width) {
    if (source == nullptr) return array;
    if (supply_in(source, width.bytes).is_usable_in(*home)) return array.from(source->first_owned(), width);
    const Memory copy = temporary(home->bare(), width);
    move_operand(array, *source, copy, home->bare(), width);
    return copy;
  }

  WEFT_NOINLINE void start_halos(std::span<Gathering> gatherings) {
    for (Gathering& each : gatherings) {
      std::byte* const buffer = evaluation_.template scratch<std::byte>(each.halo->buffer_entries() * each.width.bytes);
      each.gathered = each.halo->post(channel_, each.own, buffer, each.width);
    }
    channel_.start("halo");
  }

  struct Narrator {
    Plan* plan;
    void operator()(std::string_view text) const { describe_exchange(*plan, text); }
  };

  Evaluation<B>& evaluation_;
  const std::int32_t* stop_;
  Plan* plan_;
  Narrator narrator_{plan_};
  typename Channel<B>::Listener listener_{narrator_};
  Channel<B> channel_;
  Gathering* gatherings_;
  std::size_t gathering_count_ = 0;
};

}  // namespace weft::detail
