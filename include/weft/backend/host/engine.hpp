#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "weft/backend/buffer.hpp"
#include "weft/backend/host/matrix_product.hpp"
#include "weft/backend/host/memory.hpp"
#include "weft/backend/host/pass.hpp"
#include "weft/backend/host/sampled_product.hpp"
#include "weft/backend/host/sort.hpp"
#include "weft/backend/host/tiled_copy.hpp"
#include "weft/backend/host/tiled_sums.hpp"
#include "weft/backend/host/triangular.hpp"
#include "weft/backend/host/vector_lists.hpp"

namespace weft::detail::host {

/// The `Engine` of a backend `B` whose `Threads` share the host's memory.
template <class B, class Threads>
struct SharedMemoryEngine {
  static constexpr bool is_device = false;

  static Pool& pool() { return host::pool(); }
  static Block allocate(const B&, std::size_t bytes) { return pool().acquire({.bytes = bytes}); }

  static void copy(const B&, void* to, const void* from, std::size_t bytes) {
    if (bytes == 0) return;
    const auto count = static_cast<std::int64_t>(bytes);
    for_each_range<Threads>(count, count / 8, [&](int, std::int64_t first, std::int64_t last) {
      std::memcpy(static_cast<std::byte*>(to) + first, static_cast<const std::byte*>(from) + first,
                  static_cast<std::size_t>(last - first));
    });
  }
  static void upload(const B& b, void* to, const void* from, std::size_t bytes) { copy(b, to, from, bytes); }
  static void download(const B& b, void* to, const void* from, std::size_t bytes) { copy(b, to, from, bytes); }

  template <class Pass>
  static void run(const B&, const Pass& pass, const Launch& launch) {
    run_pass<Threads>(pass, launch);
  }

  template <class F>
  static void for_each(const B&, std::int64_t count, std::int64_t cost, const F& f) {
    for_each_range<Threads>(count, count * cost, [&](int, std::int64_t first, std::int64_t last) {
      const F local = f;
      for (std::int64_t i = first; i < last; ++i) local(i);
    });
  }

  template <class F>
  static void for_each_in_order(const B&, std::int64_t count, const F& f) {
    for (std::int64_t i = 0; i < count; ++i) f(i, [](std::int64_t) {});
  }

  template <class T>
  static void exclusive_scan(const B&, T* data, std::int64_t count) {
    T sum = 0;
    for (std::int64_t i = 0; i < count; ++i) sum += std::exchange(data[i], sum);
  }

  template <class Group>
  static void fold_groups(const B& b, std::int64_t count, std::int64_t length, const Group& f) {
    for_each(b, count, length, [f](std::int64_t group) { f.store(group, f.share(group, 0, 1)); });
  }

  template <class Index>
  static void sort_entries(const B& b, const Positions<Index>& at, std::int64_t* starts, Index* columns,
                           std::int64_t* order) {
    host::sort_entries<Threads>(b, at, starts, columns, order);
  }

  template <class Index>
  static void count_product_rows(const B&, const RowIndices<Index>& left, const RowIndices<Index>& right,
                                 std::int64_t* counts) {
    host::count_product_rows<Threads>(left, right, counts);
  }

  template <class T, class Index>
  static void multiply_matrices(const B&, const MatrixProduct<T, Index>& product) {
    host::multiply_matrices<Threads>(product);
  }

  template <class Product>
  static void sample_products(const B&, const Product& product) {
    host::sample_products<Threads>(product);
  }

  template <class T, class S>
  static void inner_products(const B& b, const InnerProducts<T, S>& work) {
    host::inner_products<Threads>(b, work);
  }

  template <class T, class S>
  static void combine(const B&, const Combinations<T, S>& work) {
    host::combine<Threads>(work);
  }

  static void copy_tiles(const B&, const WordCopy& copy) { host::copy_tiles<Threads>(copy); }

  template <class T, class S, class SC>
  static void sum_tiles(const B&, const ShortSums<T, S, SC>& sums) {
    host::sum_tiles<Threads>(sums);
  }

  template <class T, class Index>
  using TriangularSolver = host::TriangularSolver<T, Index>;

  static bool is_recording(const B&) { return false; }
  static void order(const B&, const B&) {}
};

}  // namespace weft::detail::host
