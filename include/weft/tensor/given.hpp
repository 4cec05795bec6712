#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

#include "weft/eval/lattice.hpp"
#include "weft/tensor/problem.hpp"

namespace weft::detail::tensor {

/// An operand or the result of one run of a contraction.
struct Given {
  WholeArray array;
  Extents<dynamic> extents;  ///< in memory
  Format format;
  bool is_conjugated = false, is_transposed = false;
  std::byte* first = nullptr;  ///< of this rank's own entries
  std::int64_t strides[most_axes];

  /// One that is row-major.
  WEFT_NOINLINE Given(const WholeArray& whole, const Extents<dynamic>& shape, Format entry)
      : array(whole), extents(shape), format(entry) {
    const Partition* const spread = grid() != nullptr ? whole.partition : nullptr;
    first = whole.memory.data;
    if (spread != nullptr && first != nullptr) first = whole.memory.from(spread->first_owned(), whole.width).data;
    std::int64_t packed = 1;
    for (int a = shape.order(); a-- > 0; packed *= shape[a]) {
      strides[a] = (spread != nullptr ? spread->share(a).pitch : packed) * whole.memory.stride;
    }
  }

  /// Null unless there are several ranks.
  const RankGrid* grid() const {
    return array.partition != nullptr && is_several(&array.partition->team()) ? &array.partition->grid() : nullptr;
  }

  OperandForm form() const {
    const Shape shape = extents;
    return {{shape.begin(), shape.end()},
            {strides, strides + shape.size()},
            grid() != nullptr ? std::optional(*grid()) : std::nullopt,
            format,
            is_conjugated,
            is_transposed};
  }

  bool has(const OperandForm& form) const {
    return std::ranges::equal(Shape(extents), form.extents) &&
           std::equal(form.strides.begin(), form.strides.end(), strides) &&
           (grid() != nullptr ? *grid() == form.grid : !form.grid) && format == form.format &&
           is_conjugated == form.is_conjugated && is_transposed == form.is_transposed;
  }
};

using Givens = std::span<const Given>;

}  // namespace weft::detail::tensor
