#pragma once

#include <cstdint>
#include <vector>

#include "weft/tensor/gemm_form.hpp"
#include "weft/tensor/outline.hpp"

/// What one rank does for each slice of a contraction. It names labels, not extents, so it serves every slice, and
/// all ranks have the same tasks. It points into its `Outline`.
namespace weft::detail::tensor {

/// The indices of a label that this rank owns.
struct Part {
  int label;
  const Axis* cut = nullptr;  ///< null for all
  int index = 0;

  std::int64_t owned_below(std::int64_t i) const { return cut != nullptr ? cut->owned_below(index, i) : i; }
};

/// An operand, the result or a piece of the workspace. Such a piece holds just this rank's entries of one slice.
struct Holding {
  static constexpr int in_workspace = -1, is_result = -2;

  int operand = in_workspace;
  Format format{};
  bool is_conjugated = false;
  std::vector<Part> axes{};
  std::vector<double> strides{};  ///< at most; those that show two axes to be one do so everywhere
  const LabelledGrid* home = nullptr;
  bool varies = false;  ///< from slice to slice

  // Of a piece of the workspace.
  double bytes = 0, offset = 0;
  int first_task = 0, last_task = 0;
};

struct Task {
  enum class Kind : std::uint8_t {
    move,     ///< c = a, on other ranks
    tiles,    ///< a copy, or short sums of one or two factors
    fold,     ///< c = the sums of a over the depth, which lies between its rows and its columns
    product,  ///< by BLAS
  };
  enum class When : std::uint8_t { once, each_slice, after_sums };

  Kind kind;
  int a, b, c;                ///< holdings, or -1
  int room = -1;              ///< for the buffers of its kernels
  std::vector<Part> scope{};  ///< all its labels
  bool is_here = true;
  LabelList kept{}, summed{};
  GemmLabels gemm{};
  const LabelledGrid *from = nullptr, *to = nullptr;  ///< of a move
  When when = When::each_slice;
  int step = 0;
  bool adds_up = false;  ///< c collects the slices of summed labels

  double bytes = 0, seconds = 0;     ///< in one slice, at most
  double flops = 0, bytes_sent = 0;  ///< of all ranks, if nothing were sliced
};

struct SlicedLabel {
  int label;
  std::int64_t length, count;
};

struct Schedule {
  std::vector<Holding> holdings;
  std::vector<Task> tasks;
  std::vector<SlicedLabel> sliced;  ///< those of the result first, and so the slowest
  std::int64_t slices = 1, summed_slices = 1;
  double workspace = 0, seconds = 0, flops = 0, bytes_sent = 0;
};

}  // namespace weft::detail::tensor
