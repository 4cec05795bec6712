#pragma once

// Where the entries that a rank holds of an array lie in a .npy file.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "weft/core/function_ref.hpp"
#include "weft/dist/partition.hpp"
#include "weft/io/npy_values.hpp"

namespace weft::detail::npy {

class ShareWalk {
 public:
  /// Without a partition, the share is the whole array.
  WEFT_COLD ShareWalk(std::span<const std::int64_t> shape, const Partition* partition, bool fortran_order,
                      bool with_overlap) {
    std::int64_t pitch = 1;
    for (std::size_t a = shape.size(); a-- > 0; pitch *= shape[a]) {
      const Partition::Share share =
          partition ? partition->share(a) : Partition::Share{0, 0, shape[a], shape[a], pitch};
      const IndexRange local =
          with_overlap ? IndexRange{0, share.held} : IndexRange{share.before, share.before + share.owned};
      levels_.push_back({partition ? partition->axis(a) : Axis::even(shape[a], 1), share, local});
      is_empty_ = is_empty_ || local.size() == 0;
    }
    if (fortran_order) std::reverse(levels_.begin(), levels_.end());
    for (std::size_t k = 1; k < levels_.size(); ++k) {
      levels_[k].file_pitch = levels_[k - 1].file_pitch * levels_[k - 1].axis.extent;
    }
    while (!fortran_order && innermost_ + 1 < levels_.size() && levels_[innermost_].is_whole()) ++innermost_;
  }

  /// Calls `take` for each run, in the order of the file.
  void operator()(FunctionRef<Run> take) const {
    if (!is_empty_) walk(levels_.size() - 1, 0, 0, take);
  }

 private:
  /// An axis, of which this rank wants the `local` indices.
  struct Level {
    Axis axis;
    Partition::Share share;
    IndexRange local;
    std::int64_t file_pitch = 1;

    bool is_whole() const { return local.size() == axis.extent; }
  };

  void walk(std::size_t depth, std::int64_t position, std::int64_t offset, FunctionRef<Run> take) const {
    const auto& [axis, share, local, file_pitch] = levels_[depth];
    for (std::int64_t k = local.first, count = 1; k < local.last; k += count) {
      const std::int64_t index = axis.index_of(share.part, k - share.before);
      if (depth > innermost_) {
        walk(depth - 1, position + index * file_pitch, offset + k * share.pitch, take);
      } else {
        count = axis.is_cyclic() ? axis.end_of_run(index) - index : local.size();
        take({position + index * file_pitch, count * file_pitch, offset + k * share.pitch, share.pitch / file_pitch});
      }
    }
  }

  std::vector<Level> levels_;  ///< the file's fastest axis first
  std::size_t innermost_ = 0;  ///< faster axes are whole, and alike in the file and in memory, so runs go through them
  bool is_empty_ = false;
};

}  // namespace weft::detail::npy
