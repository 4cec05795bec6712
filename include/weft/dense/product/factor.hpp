#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "weft/backend/gemm/gemm.hpp"
#include "weft/dist/labelled_grid.hpp"
#include "weft/eval/routine.hpp"

/// The three arrays of a dense product, whatever their types.
namespace weft::detail {

/// The labels of the axes of a product. Those of its batch count up from zero.
enum ProductLabel : std::int8_t { row_label = -3, col_label, depth_label };

inline constexpr int most_product_axes = 8;

/// The axes of an array, in the order in which it stores them.
struct ProductAxes {
  std::array<LabelledAxis, most_product_axes> all{};
  std::size_t count = 0;

  void add(int label, std::int64_t extent) { all[count++] = {label, extent}; }
  std::span<const LabelledAxis> list() const { return {all.data(), count}; }

  /// Of all axes of the batch together if `label` is zero, and 1 if there is no such axis.
  std::int64_t extent(int label) const {
    std::int64_t product = 1;
    for (const LabelledAxis& axis : list()) product *= std::min(axis.label, 0) == label ? axis.extent : 1;
    return product;
  }

  /// This rank's own part.
  ProductAxes owned_in(const Partition& partition, std::size_t first_axis = 0) const {
    ProductAxes own = *this;
    for (std::size_t a = 0; a < count; ++a) own.all[a].extent = partition.share(first_axis + a).owned;
    return own;
  }

  /// A factor with these axes, as matrices with the depth for their columns. The pitches are in entries.
  Matrices<std::byte> matrices(Memory memory, const std::int64_t* strides, int outer_label) const {
    Matrices<std::byte> result{memory.data};
    for (std::size_t a = 0; a < count; ++a) {
      const int label = all[a].label;
      (label == depth_label   ? result.col_pitch
       : label == outer_label ? result.row_pitch
                              : result.batch_pitch) = strides[a];
    }
    return result;
  }
};

struct DenseFactor {
  WholeArray array;
  ProductAxes axes;
  int outer_label;            ///< of the axis that it gives the result
  Matrices<std::byte> whole;  ///< on one rank

  /// The part with the axes `held`, which is row-major.
  Matrices<std::byte> matrices(const ProductAxes& held, Memory memory) const {
    std::int64_t strides[most_product_axes], stride = memory.stride;
    for (std::size_t a = held.count; a-- > 0; stride *= held.all[a].extent) strides[a] = stride;
    Matrices<std::byte> result = held.matrices(memory, strides, outer_label);
    result.is_conjugated = whole.is_conjugated;
    return result;
  }
};

struct ProductOperands {
  DenseFactor left, right;
  ProductAxes result;

  std::int64_t depth() const { return left.axes.extent(depth_label); }
};

/// A product in this rank's memory.
struct LocalProduct {
  GemmShape shape;
  Matrices<std::byte> left, right;

  static GemmShape shape_of(const ProductAxes& result, std::int64_t depth) {
    return {result.extent(0), result.extent(row_label), result.extent(col_label), depth};
  }
};

}  // namespace weft::detail
