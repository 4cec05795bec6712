#pragma once

#include <cstdint>
#include <cstring>

#include "weft/backend/host/pack.hpp"
#include "weft/backend/host/threads.hpp"
#include "weft/backend/sampled_product.hpp"

namespace weft::detail::host {

/// Adds up the lanes of four packs together, in less than half the instructions of doing so one by one.
template <class T>
WEFT_INLINE void sum_lanes(const Pack<T> (&packs)[4], T (&sums)[4]) {
  using Four = typename Pack<T, 4 * sizeof(T)>::Register;
  Four x[4];
  WEFT_UNROLL
  for (int e = 0; e < 4; ++e) {
    const Pack<T>& p = packs[e];
    x[e] = Four{p[0], p[1], p[2], p[3]} + Four{p[4], p[5], p[6], p[7]};
  }
  const Four a = Four{x[0][0], x[1][0], x[0][2], x[1][2]} + Four{x[0][1], x[1][1], x[0][3], x[1][3]};
  const Four b = Four{x[2][0], x[3][0], x[2][2], x[3][2]} + Four{x[2][1], x[3][1], x[2][3], x[3][3]};
  const Four total = Four{a[0], a[1], b[0], b[1]} + Four{a[2], a[3], b[2], b[3]};
  std::memcpy(sums, &total, sizeof total);
}

/// Four entries at once, whatever their rows, so that neither a sum nor a short row holds up the loads. They are `step`
/// apart, which is 1 or 0. `Width` is that of the factors if the right one has no gathered rows, or else 0.
template <int Width, class T, class S, class Index, class L, class R, class Out>
WEFT_INLINE void sample_four(const SampledProduct<T, S, Index, L, R, Out>& product, std::int64_t k, int step) {
  RowsByColumn<R> right = product.right;
  if constexpr (Width > 0) right.width = Width;
  const L* a[4];
  const R* b[4];
  WEFT_UNROLL
  for (int e = 0; e < 4; ++e) {
    a[e] = product.left + product.entry_rows[k + e * step] * right.width;
    const std::int64_t column = product.at.columns[k + e * step];
    b[e] = Width > 0 ? right.own + column * Width : right[column];
  }
  T sums[4]{};
  std::int64_t c = 0;
  if constexpr (Packable<T> && Packable<L> && Packable<R>) {
    Pack<T> packs[4]{};
    for (; c + pack_lanes <= right.width; c += pack_lanes) {
      prefetch_ahead(a[0], c);
      WEFT_UNROLL
      for (int e = 0; e < 4; ++e) packs[e] = packs[e] + Pack<T>::load(a[e] + c) * Pack<T>::load(b[e] + c);
    }
    sum_lanes(packs, sums);
  }
  for (; c < right.width; ++c) {
    WEFT_UNROLL
    for (int e = 0; e < 4; ++e) add_to(sums[e], product.term(a[e][c], b[e][c]));
  }
  S values[4];
  WEFT_UNROLL
  for (int e = 0; e < 4; ++e) values[e] = product.values[k + e * step];
  WEFT_UNROLL
  for (int e = 0; e < 4; ++e) product.store(k + e * step, values[e], sums[e]);
}

template <int Width, class Product>
WEFT_NOINLINE void sample_range(const Product product, std::int64_t k, std::int64_t last) {
  constexpr int ahead = 16;
  for (; Width > 0 && k + ahead + 4 <= last; k += 4) {
    WEFT_UNROLL
    for (int e = 0; e < 4; ++e) {
      const std::int64_t first = std::int64_t{product.at.columns[k + ahead + e]} * Width;
      WEFT_UNROLL
      for (int c = 0; c < Width; c += pack_lanes) __builtin_prefetch(product.right.own + first + c);
    }
    prefetch_ahead(product.values, k);
    prefetch_ahead<true>(product.result, k);
    sample_four<Width>(product, k, 1);
  }
  for (; k + 4 <= last; k += 4) sample_four<Width>(product, k, 1);
  for (; k < last; ++k) sample_four<Width>(product, k, 0);
}

template <class Threads, class Product>
void sample_products(const Product& product) {
  const std::int64_t entries = product.at.entries, width = product.right.width;
  for_each_range<Threads>(entries, entries * (1 + width), [&](int, std::int64_t first, std::int64_t last) {
    if (product.right.own != product.right.border) return sample_range<0>(product, first, last);
    // For so few packs, addresses and loops would take longer than the products.
    if (width == pack_lanes) return sample_range<pack_lanes>(product, first, last);
    if (width == 2 * pack_lanes) return sample_range<2 * pack_lanes>(product, first, last);
    if (width == 4 * pack_lanes) return sample_range<4 * pack_lanes>(product, first, last);
    sample_range<0>(product, first, last);
  });
}

}  // namespace weft::detail::host
