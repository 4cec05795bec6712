#pragma once

// From the arrays of each of SciPy's formats to triplets.

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "weft/dist/route.hpp"
#include "weft/io/npz_arrays.hpp"
#include "weft/sparse/entries.hpp"

namespace weft::detail::npz {

/// Keeps one of several even parts of the entries, in the order of the file. `Global` can count the rows and columns.
template <Number Value, std::signed_integral Global>
class EntryReader {
 public:
  EntryReader(const zip::Archive& archive, const Head& head, int part, int parts)
      : archive_(archive), head_(head), part_(part), parts_(parts), mine_{head.rows, head.cols, {}, {}, {}} {}

  WEFT_COLD Triplets<Value, Global> read(bool keeps_diagonal_zeros) && {
    const std::string& format = head_.format;
    Array data(archive_, "data", format == "bsr" ? 3 : format == "dia" ? 2 : 1);
    npy::check_dtype<Value>(data.header().dtype, archive_.name());
    if (format == "csr") read_lines(data, head_.rows, head_.cols, mine_.i, mine_.j);
    if (format == "csc") read_lines(data, head_.cols, head_.rows, mine_.j, mine_.i);
    if (format == "coo") read_coordinates(data);
    if (format == "dia") read_diagonals(data, keeps_diagonal_zeros);
    if (format == "bsr") read_blocks(data);
    return std::move(mine_);
  }

 private:
  IndexRange my_share(std::int64_t count) const { return even_share(count, part_, parts_); }

  static void check_index(const Array& array, std::int64_t position, std::int64_t index, std::int64_t extent) {
    if (!is_within(index, extent)) {
      array.refuse({"the index ", index, " at position ", position, " is outside 0..", extent - 1});
    }
  }

  static void check_indices(const Array& array, std::int64_t first, const std::vector<Global>& list,
                            std::int64_t extent) {
    for (std::int64_t k = 0; k < std::ssize(list); ++k) check_index(array, first + k, list.data()[k], extent);
  }

  /// The line and the index of each `wanted` entry of compressed lines. As in SciPy, the arrays may be longer than the
  /// offsets say, and the rest is left out.
  void read_positions(const Array& data, IndexRange wanted, std::int64_t line_count, std::int64_t extent,
                      std::vector<Global>& lines, std::vector<Global>& indices) const {
    Array index_array(archive_, "indices", 1), offsets(archive_, "indptr", 1);
    data.check_length(index_array.count(), "indices");
    if (offsets.count() - 1 != line_count) {
      offsets.refuse({"its length is ", offsets.count(), ", but must be one more than ", line_count});
    }
    indices = index_array.last_values<Global>(wanted);
    lines.reserve(indices.size());
    std::int64_t previous = 0;
    offsets.for_each<std::int64_t>({0, offsets.count()}, [&](std::int64_t k, std::int64_t offset) {
      const std::int64_t most = k > 0 ? index_array.count() : 0;
      if (offset < previous || offset > most) {
        offsets.refuse({"the offset ", offset, " at position ", k, " is outside ", previous, "..", most});
      }
      previous = offset;
      const std::int64_t filled = std::clamp(offset, wanted.first, wanted.last) - wanted.first;
      lines.resize(static_cast<std::size_t>(filled), static_cast<Global>(k - 1));
    });
    indices.resize(lines.size());
    check_indices(index_array, wanted.first, indices, extent);
  }

  void read_lines(Array& data, std::int64_t line_count, std::int64_t extent, std::vector<Global>& lines,
                  std::vector<Global>& indices) {
    const IndexRange share = my_share(data.count());
    read_positions(data, share, line_count, extent, lines, indices);
    mine_.v = data.last_values<Value>({share.first, share.first + std::ssize(lines)});
  }

  void read_coordinates(Array& data) {
    const IndexRange share = my_share(data.count());
    mine_.v = data.last_values<Value>(share);
    if (archive_.has("coords.npy")) return read_stacked_coordinates(data.count(), share);
    const auto read_axis = [&](const char* key, std::int64_t extent) {
      Array array(archive_, key, 1);
      array.check_length(data.count(), "values");
      std::vector<Global> indices = array.last_values<Global>(share);
      check_indices(array, share.first, indices, extent);
      return indices;
    };
    mine_.i = read_axis("row", head_.rows);
    mine_.j = read_axis("col", head_.cols);
  }

  void read_stacked_coordinates(std::int64_t count, IndexRange share) {
    Array coords(archive_, "coords", 2);
    if (coords.extent(0) != 2 || coords.extent(1) != count) {
      coords.refuse({"the shape is ", shape_text(coords.header().shape), ", but must be (2 x ", count, ")"});
    }
    if (coords.header().fortran_order) {
      coords.for_each<Global>({2 * share.first, 2 * share.last},
                              [&](std::int64_t k, Global index) { (k % 2 == 0 ? mine_.i : mine_.j).push_back(index); });
    } else {
      mine_.i = coords.values<Global>(share);
      mine_.j = coords.last_values<Global>({count + share.first, count + share.last});
    }
    check_indices(coords, share.first, mine_.i, head_.rows);
    check_indices(coords, share.first, mine_.j, head_.cols);
  }

  void read_diagonals(Array& data, bool keeps_zeros) {
    Array offset_array(archive_, "offsets", 1);
    data.check_length(offset_array.count(), "offsets");
    const std::int64_t diagonals = data.extent(0), length = data.extent(1);
    const auto offsets = offset_array.last_values<std::int64_t>({0, diagonals});
    const bool by_columns = data.header().fortran_order;
    data.for_each<Value>(my_share(data.count()), [&](std::int64_t k, const Value& value) {
      const std::int64_t offset = offsets.data()[by_columns ? k % diagonals : k / length];
      const std::int64_t j = by_columns ? k / diagonals : k % length;
      const bool is_inside = j < head_.cols && offset <= j && offset > j - head_.rows;
      if (is_inside && (keeps_zeros || value != Value(0))) add(j - offset, j, value);
    });
  }

  void read_blocks(Array& data) {
    const std::int64_t blocks = data.extent(0), height = data.extent(1), width = data.extent(2), area = height * width;
    if (area == 0 || head_.rows % height != 0 || head_.cols % width != 0) {
      data.refuse({"blocks of ", height, " x ", width, " do not tile the shape (", head_.rows, " x ", head_.cols, ")"});
    }
    const bool by_columns = data.header().fortran_order;
    const IndexRange share = my_share(data.count());
    const IndexRange wanted =
        by_columns ? IndexRange{0, blocks} : IndexRange{share.first / area, (share.last + area - 1) / area};
    std::vector<Global> rows, cols;
    read_positions(data, wanted, head_.rows / height, head_.cols / width, rows, cols);
    data.for_each<Value>(share, [&](std::int64_t k, const Value& value) {
      const std::int64_t block = (by_columns ? k % blocks : k / area) - wanted.first;
      if (block >= std::ssize(rows)) return;
      add(rows.data()[block] * height + (by_columns ? k / blocks : k / width) % height,
          cols.data()[block] * width + (by_columns ? k / blocks / height : k % width), value);
    });
  }

  void add(std::int64_t i, std::int64_t j, const Value& value) {
    mine_.i.push_back(static_cast<Global>(i));
    mine_.j.push_back(static_cast<Global>(j));
    mine_.v.push_back(value);
  }

  const zip::Archive& archive_;
  const Head& head_;
  int part_, parts_;
  Triplets<Value, Global> mine_;
};

}  // namespace weft::detail::npz
