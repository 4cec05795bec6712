#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>

#include "weft/backend/vector_lists.hpp"
#include "weft/core/small_matrix.hpp"
#include "weft/dense/own_entries.hpp"
#include "weft/dist/channel.hpp"

namespace weft::detail {

/// What a formula cannot say: sums over a list of vectors whose length is known only at run time, such as a Krylov
/// basis. All vectors of a call are in one space.
template <Dense Vec>
struct Lists {
  using B = typename Vec::backend_type;
  using T = compute_of<Vec>;
  using S = storage_t<precision_of<Vec>>;
  using Wide = host_t<Packed<T>>;
  using List = std::span<const Vec>;

  /// results[i + j * left.size()] = dot(left[i], right[j]), in the backend's memory and with one collective.
  static void queue_inner_products(List left, List right, Packed<T>* results, const std::int32_t* stop) {
    using Work = InnerProducts<T, S>;
    if (left.empty() || right.empty()) return;
    const auto& space = right.front().space();
    const Partition* const partition = partition_of(space);
    const std::int64_t length = partition == nullptr || partition->is_first_copy() ? space.owned().size() : 0;
    const std::int64_t rows = std::ssize(left), cols = std::ssize(right);
    for (std::int64_t j = 0; j < cols; j += Work::width) {
      for (std::int64_t i = 0; i < rows; i += listed_vectors) {
        Work work{length, stop, results + i + j * rows, rows};
        work.left_count = static_cast<int>(std::min<std::int64_t>(listed_vectors, rows - i));
        work.right_count = static_cast<int>(std::min<std::int64_t>(Work::width, cols - j));
        for (int k = 0; k < work.left_count; ++k) work.left[k] = first_own(left.data()[i + k]);
        for (int k = 0; k < Work::width; ++k) work.right[k] = first_own(right.data()[std::min(j + k, cols - 1)]);
        ++counters.passes;
        Engine<B>::inner_products(space.backend(), work);
      }
    }
    if (!is_several(team_of(space))) return;
    const std::size_t doubles = left.size() * right.size() * (Complex<T> ? 2 : 1);
    Channel<B>(*team_of(space), space.backend()).sum({reinterpret_cast<double*>(results), doubles});
  }

  /// The same on the host. Waits for the backend.
  static SmallMatrix<Wide> inner_products(List left, List right) {
    SmallMatrix<Wide> products(std::ssize(left), std::ssize(right));
    if (products.values.empty()) return products;
    const B& backend = right.front().space().backend();
    const auto count = static_cast<std::int64_t>(std::bit_ceil(64 + products.values.size()));  // few sizes for the pool
    const Buffer<Packed<T>> results(backend, count);
    queue_inner_products(left, right, results.data(), nullptr);
    download(backend, products.values.data(), results.data(), std::ssize(products.values));
    return products;
  }

  /// to += the sum of coefficients[i] * from[i], for coefficients in the backend's memory.
  static void queue_addition(Vec& to, List from, const T* coefficients, const std::int32_t* stop) {
    for (std::int64_t i = 0; i < std::ssize(from); i += listed_vectors) {
      Combinations<T, S> work{to.space().owned().size(), stop, true, coefficients + i};
      work.from_count = static_cast<int>(std::min<std::int64_t>(listed_vectors, std::ssize(from) - i));
      for (int k = 0; k < work.from_count; ++k) work.from[k] = first_own(from.data()[i + k]);
      work.to[work.to_count++] = first_own(to);
      ++counters.passes;
      Engine<B>::combine(to.space().backend(), work);
    }
  }

  /// to[j] = or += the sum of coefficients(i, j) * from[i]. A vector with only zeros for coefficients is not read.
  template <class C>
  static void combine(std::span<Vec> to, List from, const SmallMatrix<C>& coefficients, bool adds = false) {
    // To real coefficients, a complex vector is a real one of twice the length.
    using Number = std::conditional_t<Complex<C>, T, real_of<T>>;
    using Stored = std::conditional_t<Complex<C>, S, real_of<S>>;
    using Work = Combinations<Number, Stored>;
    for (std::int64_t j = 0; j < std::ssize(to); j += Work::width) {
      const auto& space = to.front().space();
      Work work{space.owned().size() * (Complex<S> && !Complex<C> ? 2 : 1), nullptr, adds, nullptr};
      work.to_count = static_cast<int>(std::min<std::int64_t>(Work::width, std::ssize(to) - j));
      for (int k = 0; k < work.to_count; ++k) work.to[k] = reinterpret_cast<Stored*>(first_own(to.data()[j + k]));
      const auto run = [&] {
        ++counters.passes;
        Engine<B>::combine(space.backend(), work);
        work.adds = true;
        work.from_count = 0;
      };
      for (std::int64_t i = 0; i < std::ssize(from); ++i) {
        bool is_used = false;
        for (int k = 0; k < work.to_count; ++k) is_used |= coefficients(i, j + k) != C(0);
        if (!is_used) continue;
        if (work.from_count == listed_vectors) run();
        for (int k = 0; k < work.to_count; ++k) {
          work.given[work.from_count][k] = convert<Number>(kernel_t<C>(coefficients(i, j + k)));
        }
        work.from[work.from_count++] = reinterpret_cast<const Stored*>(first_own(from.data()[i]));
      }
      run();
    }
  }
};

}  // namespace weft::detail
