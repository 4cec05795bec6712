#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include "weft/backend/host/loop.hpp"
#include "weft/backend/verbatim.hpp"

namespace weft::detail::host {

struct Side {
  template <class F, class... Args>
  WEFT_INLINE static auto call(const F& f, const Args&... args) {
    return f(args...);
  }

  template <class T>
  WEFT_INLINE static T* cell(T* scalar) {
    return scalar;
  }
};

template <class Threads, class Product>
WEFT_NOINLINE void sum_chunks(const Product& product, const Launch& launch) {
  if (product.chunk_sums == nullptr || launch.length == 0) return;
  const std::int64_t entries = product.summary.entries;
  // Long rows tend to be neighbours, so each range takes its chunks from all over the matrix.
  constexpr std::int64_t stretches = 64;
  const std::int64_t chunks = entries / chunk_entries, stretch = math::ceil_div(chunks, stretches);
  for_each_range<Threads>(stretch * stretches, entries, [&](int, std::int64_t first, std::int64_t last) {
    for (std::int64_t k = first; k < last; ++k) {
      const std::int64_t chunk = k % stretch * stretches + k / stretch;
      if (chunk >= chunks || !needs_chunk(launch, product.matrix, chunk)) continue;
      product.chunk_sums[chunk] = sum_entries(product, chunk * chunk_entries, (chunk + 1) * chunk_entries);
    }
  });
}

template <class Index>
std::int64_t offset_of(const void* offsets, std::int64_t row) {
  return static_cast<const Index*>(offsets)[row];
}

template <class Step, class Total>
WEFT_INLINE LoopStep loop_step([[maybe_unused]] const Step& step, [[maybe_unused]] Total& total) {
  if constexpr (Step::kind == StepKind::store) {
    return {run_tile<Step>, &step};
  } else if constexpr (Step::kind == StepKind::reduce) {
    return {run_tile<Step>, &step, &folding_of<typename Step::fold_type, Total>, &total};
  } else {
    return {};
  }
}

template <class Threads, std::size_t... I, class... Steps>
void run_pass(const IndexedTuple<std::index_sequence<I...>, Steps...>& pass, const Launch& launch) {
  if (launch.stop != nullptr && *launch.stop != 0) return;
  auto totals = Totals<Tuple<Steps...>>::empty();
  if constexpr ((runs_in_loop<Steps> || ...)) {
    Weights weights;
    for_each_product(pass, launch, [&]<class Product>(const Product& product) {
      sum_chunks<Threads>(product, launch);
      if (product.summary.longest_row > short_row_limit)
        weights = {product.matrix.offsets, offset_of<typename Product::index_type>};
    });
    const auto loop = tuple_of(with_verbatim_copy(hoist_step<Side>(at<I>(pass)))...);
    LoopStep steps[] = {loop_step(at<I>(loop), at<I>(totals.values))...};
    AnyTotal partial[1 + 2 * Threads::most * (int{Steps::kind == StepKind::reduce} + ...)];
    run_loop<Threads>(steps, launch, weights, partial);
  }
  run_epilogue<Side>(pass, launch, totals);
}

}  // namespace weft::detail::host
