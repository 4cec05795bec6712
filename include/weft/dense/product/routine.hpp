#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <type_traits>

#include "weft/backend/gemm/multiply.hpp"
#include "weft/dense/product/panels.hpp"

namespace weft::detail {

/// result = alpha left right + beta summand, computed in `T` from entries that are stored as `SA` and `SB`.
template <class T, class SA, class SB, class SC, bool IsSpread>
struct ProductRoutine {
  ProductOperands operands;
  Weight<T> alpha, beta;
  bool allows_tf32;
  std::optional<WholeArray> summand;
  Partition::Pointer range;  ///< of its step, which only borrows it

  template <class B>
  WEFT_NOINLINE void operator()(Workshop<B>& workshop, const WholeArray& result) const {
    if (result.size == 0) return;
    if constexpr (IsSpread) {
      if (workshop.is_spread() && result.partition != nullptr) return run_on_ranks(workshop, result);
    }
    const auto& [left, right, axes] = operands;
    const LocalProduct product{LocalProduct::shape_of(axes, operands.depth()), left.whole, right.whole};
    deliver(workshop, result, nullptr, [&](void* c) { multiply(workshop, product, static_cast<SC*>(c), alpha, beta); });
  }

 private:
  template <class B>
  void deliver(Workshop<B>& workshop, const WholeArray& result, const Partition* home, FunctionRef<void*> write) const {
    const Region read[] = {operands.left.array.region(), operands.right.array.region()};
    workshop.deliver(result, home, read, summand ? &*summand : nullptr, write);
  }

  template <class B, class S>
  void multiply(Workshop<B>& workshop, const LocalProduct& product, S* c, Weight<T> of_product, Weight<T> of_c) const {
    const auto [batch, rows, cols, depth] = product.shape;
    const auto bytes = [&](const Matrices<std::byte>& m, std::int64_t lines, std::int64_t width) {
      return (m.batch_pitch != 0 ? product.shape.batch : 1) * lines * product.shape.depth * width;
    };
    const std::int64_t length = batch * rows * cols;
    const Gemm<T, SA, SB, S> gemm{product.shape,
                                  product.left.as<const SA>(),
                                  product.right.as<const SB>(),
                                  Matrices<S>::packed(c, rows, cols),
                                  of_product,
                                  of_c,
                                  allows_tf32};
    workshop.pass(", a dense product", length,
                  bytes(product.left, rows, sizeof(SA)) + bytes(product.right, cols, sizeof(SB)) +
                      (of_c.is(0) ? 1 : 2) * length * std::int64_t{sizeof(S)},
                  [&] { multiply_dense(workshop.backend(), gemm); });
  }

  template <class B>
  void run_on_ranks(Workshop<B>& workshop, const WholeArray& result) const {
    const Weight<T> zero{T{}}, one{convert<T>(1)};
    ProductOperands placed = operands;
    const Partition::Pointer everywhere[] = {place(placed.left, *result.partition),
                                             place(placed.right, *result.partition)};
    const auto chosen = division_for(placed, result.partition, sizeof(SC), sizeof(T));
    const Division& division = chosen->division;
    const std::int64_t step = panel_depth(workshop, placed, division);
    // Only a result that is as precise as the sums can collect them.
    if (!division.shares && (step >= operands.depth() || (std::is_same_v<SC, T> && alpha.cell == nullptr))) {
      return deliver(workshop, result, division.home.get(), [&](void* c) {
        for_each_panel(workshop, placed, division, step, [&](const LocalProduct& panel, bool is_first) {
          multiply(workshop, panel, static_cast<SC*>(c), alpha, is_first ? beta : one);
        });
      });
    }

    Memory sums = workshop.temporary(division.home->owned(), Width::of<T>());
    for_each_panel(workshop, placed, division, step, [&](const LocalProduct& panel, bool is_first) {
      multiply(workshop, panel, reinterpret_cast<T*>(sums.data), one, is_first ? zero : one);
    });
    const Partition* home = division.home.get();
    const std::int64_t parts = division.shares ? home->axis(0).extent : 1;
    if (division.shares) {
      const Memory arrived = workshop.temporary(division.shares->owned(), Width::of<T>());
      workshop.move("moves partial sums", sums, *home, arrived, *division.shares, Width::of<T>());
      sums = arrived;
      home = result.partition;
    }
    const std::int64_t length = home->owned();
    workshop.deliver(result, home, {}, summand ? &*summand : nullptr, [&](void* memory) {
      const auto c = Matrices<SC>::packed(static_cast<SC*>(memory), 1, length);
      const ResultEntry<T, SC, SumOfParts<T>> entry{
          {reinterpret_cast<const T*>(sums.data), parts, length}, c, alpha, beta};
      workshop.pass(", adds up a dense product", length,
                    length * (parts * std::int64_t{sizeof(T)} + result.width.bytes), [&] {
                      if (length > 0) Blas<B>::fill(workshop.backend(), 1, 1, length, c, entry, false);
                    });
    });
  }
};

}  // namespace weft::detail
