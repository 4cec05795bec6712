#pragma once

#include <cstdint>
#include <cstring>

#include "weft/backend/host/pack.hpp"
#include "weft/backend/host/threads.hpp"
#include "weft/backend/sampled_product.hpp"

namespace weft::detail::host {

template <class T>
WEFT_INLINE T sum_of_lanes(const Pack<T>& pack) {
  typedef T Pair __attribute__((vector_size(2 * sizeof(T))));  // NOLINT(modernize-use-using)
  Pair pairs[pack_lanes / 2];
  std::memcpy(pairs, &pack, sizeof pairs);
  const Pair sum = (pairs[0] + pairs[2]) + (pairs[1] + pairs[3]);
  return sum[0] + sum[1];
}

/// `Count` entries of one row, which share the loads of its factor.
template <int Count, class T, class S, class Index, class L, class R, class Out>
WEFT_INLINE void sample_entries(const SampledProduct<T, S, Index, L, R, Out>& product, const L* a, std::int64_t k) {
  const std::int64_t width = product.right.width;
  const R* b[Count];
  T sums[Count]{};
  WEFT_UNROLL
  for (int e = 0; e < Count; ++e) b[e] = product.right[product.at.columns[k + e]];
  std::int64_t c = 0;
  if constexpr (Packable<T> && Packable<L> && Packable<R>) {
    Pack<T> packs[Count]{};
    for (; c + pack_lanes <= width; c += pack_lanes) {
      const auto factor = Pack<T>::load(a + c);
      WEFT_UNROLL
      for (int e = 0; e < Count; ++e) packs[e] = packs[e] + factor * Pack<T>::load(b[e] + c);
    }
    WEFT_UNROLL
    for (int e = 0; e < Count; ++e) sums[e] = sum_of_lanes(packs[e]);
  }
  for (; c < width; ++c) {
    WEFT_UNROLL
    for (int e = 0; e < Count; ++e) add_to(sums[e], product.term(a[c], b[e][c]));
  }
  WEFT_UNROLL
  for (int e = 0; e < Count; ++e) product.store(k + e, product.values[k + e], sums[e]);
}

template <class Threads, class Product>
void sample_products(const Product& operands) {
  const std::int64_t entries = operands.at.entries;
  if (entries == 0) return;
  for_each_range<Threads>(entries, entries * (1 + operands.right.width), [&](int, std::int64_t k, std::int64_t last) {
    const Product product = operands;
    for (std::int64_t row = product.at.row_of(k); k < last; ++row) {
      const auto* const a = product.left + row * product.right.width;
      const std::int64_t end = math::min(last, product.at.end(row));
      prefetch_ahead(a, 0);
      prefetch_ahead(product.values, k);
      prefetch_ahead<true>(product.result, k);
      for (; k + 4 <= end; k += 4) sample_entries<4>(product, a, k);
      for (; k < end; ++k) sample_entries<1>(product, a, k);
    }
  });
}

}  // namespace weft::detail::host
