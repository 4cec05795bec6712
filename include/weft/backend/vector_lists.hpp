#pragma once

#include <cstdint>

#include "weft/plan/epilogue.hpp"

/// Work on many vectors in one sweep, where their number is known only at run time. Each does nothing if `stop` points
/// to anything but zero.
namespace weft::detail {

inline constexpr int listed_vectors = 32;

/// results[i + j * pitch] = dot(left[i], right[j]), for vectors stored as `S`.
template <class T, class S>
struct InnerProducts {
  static constexpr int width = 2;

  std::int64_t length;
  const std::int32_t* stop;
  Packed<T>* results;
  std::int64_t pitch;
  int left_count = 0, right_count = 0;
  const S* left[listed_vectors]{};
  const S* right[width]{};  ///< all are read, so the last is repeated
};

/// to[j] = sum of coefficient(i, j) * from[i]. An entry of all of `from` is read before that of any of `to` is written.
template <class T, class S>
struct Combinations {
  static constexpr int width = 4;

  std::int64_t length;
  const std::int32_t* stop;
  bool adds;          ///< to what `to` holds
  const T* computed;  ///< unless null, the coefficients of the only `to`, in the backend's memory
  int from_count = 0, to_count = 0;
  const S* from[listed_vectors]{};
  S* to[width]{};
  T given[listed_vectors][width]{};

  WEFT_FN T coefficient(int i, int j) const { return computed != nullptr ? computed[i] : given[i][j]; }
};

/// Adds up what the threads or blocks of `InnerProducts` have left, as a group of `fold_groups` for each product.
template <class T, class S>
struct SumOfShares {
  static constexpr int products = listed_vectors * InnerProducts<T, S>::width;

  const Packed<T>* shares;
  std::int64_t count;
  InnerProducts<T, S> work;

  WEFT_FN Packed<T> share(std::int64_t product, int lane, int lanes) const {
    Packed<T> total(0);
    if (work.stop != nullptr && *work.stop != 0) return total;
    const std::int64_t place = product / work.left_count * listed_vectors + product % work.left_count;
    for (std::int64_t k = lane; k < count; k += lanes) total = total + shares[k * products + place];
    return total;
  }
  WEFT_FN static Packed<T> add(Packed<T> a, Packed<T> b) { return a + b; }
  WEFT_FN void store(std::int64_t product, Packed<T> total) const {
    work.results[product / work.left_count * work.pitch + product % work.left_count] = total;
  }
};

}  // namespace weft::detail
