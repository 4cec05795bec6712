#pragma once

#include <cstdint>

namespace weft::detail {

/// One axis of a convolution: the entries from `first` on of the full result, which has `image + kernel - 1`.
struct Reach {
  std::int64_t image, kernel, first, count;
};

/// Part of the full convolution of two matrices in the memory of one rank. All three are row-major without gaps.
template <class T>
struct Window {
  const T *image, *kernel;
  T* result;
  Reach rows, cols;
};

}  // namespace weft::detail
