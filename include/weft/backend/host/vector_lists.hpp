#pragma once

#include <algorithm>
#include <cstdint>

#include "weft/backend/buffer.hpp"
#include "weft/backend/host/pack.hpp"
#include "weft/backend/host/threads.hpp"
#include "weft/backend/vector_lists.hpp"

/// The vectors take turns on a stretch of entries, for which those that are used again stay in the first cache.
namespace weft::detail::host {

template <class T>
inline constexpr std::int64_t stretch_entries = 4096 / std::int64_t{sizeof(T)};

template <class T, class S>
void add_products(const S* left, const S* const (&right)[2], std::int64_t first, std::int64_t last, const S* next,
                  Packed<T>* totals) {
  T sums[2]{};
  std::int64_t i = first;
  if constexpr (Packable<T>) {
    Pack<T> lanes[2]{};
    for (; i + pack_lanes <= last; i += pack_lanes) {
      prefetch_ahead(next, i, 0);
      const Pack<T> factor = Pack<T>::load(left + i);
      lanes[0] = lanes[0] + factor * Pack<T>::load(right[0] + i);
      lanes[1] = lanes[1] + factor * Pack<T>::load(right[1] + i);
    }
    for (int lane = 0; lane < pack_lanes; ++lane) {
      sums[0] += lanes[0][lane];
      sums[1] += lanes[1][lane];
    }
  }
  for (; i < last; ++i) {
    const T factor = math::conj(convert<T>(left[i]));
    sums[0] = sums[0] + factor * convert<T>(right[0][i]);
    sums[1] = sums[1] + factor * convert<T>(right[1][i]);
  }
  totals[0] = totals[0] + convert<Packed<T>>(sums[0]);
  totals[listed_vectors] = totals[listed_vectors] + convert<Packed<T>>(sums[1]);
}

template <class Threads, Backend B, class T, class S>
void inner_products(const B& backend, const InnerProducts<T, S>& work) {
  if (work.stop != nullptr && *work.stop != 0) return;
  constexpr std::int64_t stretch = stretch_entries<T>, products = SumOfShares<T, S>::products;
  const Buffer<Packed<T>> shares(backend, Threads::count() * products);
  const auto sum_range = [&](int part, std::int64_t begin, std::int64_t end) {
    Packed<T>* const totals = shares.data() + part * products;
    std::fill_n(totals, products, Packed<T>(0));
    for (std::int64_t first = begin * stretch; first < end * stretch; first += stretch) {
      for (int i = 0; i < work.left_count; ++i) {
        add_products<T>(work.left[i], work.right, first, std::min(first + stretch, work.length),
                        work.left[std::min(i + 1, work.left_count - 1)], totals + i);
      }
    }
  };
  const int parts =
      for_each_range<Threads>(math::ceil_div(work.length, stretch), work.length * work.left_count, sum_range);
  const SumOfShares<T, S> sum{shares.data(), parts, work};
  for (int k = 0; k < work.left_count * work.right_count; ++k) sum.store(k, sum.share(k, 0, 1));
}

template <class T, class S>
void add_multiple(T* sums, T factor, const S* from, std::int64_t count, const S* next) {
  std::int64_t i = 0;
  if constexpr (Packable<T>) {
    for (const Pack<T> factors = Pack<T>::all(factor); i + pack_lanes <= count; i += pack_lanes) {
      prefetch_ahead(next, i, 0);
      (Pack<T>::load(sums + i) + factors * Pack<T>::load(from + i)).store(sums + i);
    }
  }
  for (; i < count; ++i) sums[i] = sums[i] + factor * convert<T>(from[i]);
}

template <class Threads, class T, class S>
void combine(const Combinations<T, S>& work) {
  if (work.stop != nullptr && *work.stop != 0) return;
  constexpr std::int64_t stretch = stretch_entries<T>;
  const auto combine_range = [&](int, std::int64_t begin, std::int64_t end) {
    alignas(64) T sums[Combinations<T, S>::width][stretch];
    for (std::int64_t first = begin * stretch; first < end * stretch; first += stretch) {
      const std::int64_t count = std::min(stretch, work.length - first);
      for (int j = 0; j < work.to_count; ++j) {
        std::fill_n(sums[j], count, T(0));
        if (work.adds) add_multiple(sums[j], T(1), work.to[j] + first, count, work.to[j] + first);
      }
      for (int i = 0; i < work.from_count; ++i) {
        const S* const next = work.from[std::min(i + 1, work.from_count - 1)] + first;
        for (int j = 0; j < work.to_count; ++j) {
          add_multiple(sums[j], work.coefficient(i, j), work.from[i] + first, count, next);
        }
      }
      for (int j = 0; j < work.to_count; ++j) {
        if constexpr (std::is_same_v<S, T>) {
          std::copy_n(sums[j], count, work.to[j] + first);
        } else {
          std::transform(sums[j], sums[j] + count, work.to[j] + first, [](T sum) { return convert<S>(sum); });
        }
      }
    }
  };
  for_each_range<Threads>(math::ceil_div(work.length, stretch), work.length * (work.from_count + 1), combine_range);
}

}  // namespace weft::detail::host
