#pragma once

// A Matrix Market file of either format as triplets or as dense values, in host memory.

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>
#include <utility>
#include <vector>

#include "weft/core/error.hpp"
#include "weft/io/line_reader.hpp"
#include "weft/io/matrix_market_body.hpp"

namespace weft::detail::mtx {

/// Adds an entry of a file to a dense sum that began as zero. False if an integer overflows.
template <Number Value>
bool add_entry(Value& sum, const Value& value) {
  if constexpr (std::integral<Value>) {
    return !__builtin_add_overflow(sum, value, &sum);
  } else {
    sum = sum == Value(0) ? value : Value(sum + value);  // 0 + -0 would lose the sign
    return true;
  }
}

/// Reads the head of a file when constructed, and the rest by one call of `triplets` or `row_major`.
class Reader {
 public:
  /// `threads` = 0 chooses by the size of the file.
  WEFT_COLD explicit Reader(const std::string& name, std::size_t threads = 0,
                            unsigned block_bytes = LineReader::default_block_bytes)
      : lines_(name, block_bytes),
        header_(read_header(lines_)),
        threads_(threads != 0 ? threads : Pipeline::threads_for(header_.entries)) {}

  const Header& header() const { return header_; }

  LineReader& lines() { return lines_; }

  void check_is_vector() const {
    if (header_.rows != 1 && header_.cols != 1) refuse_shape("is not a vector, which is n x 1 or 1 x n");
  }

  /// Refuses a shape that `Index` cannot count however it is cut into `parts`.
  template <std::integral Index>
  void check_indices(int parts = 1) const {
    const std::int64_t extent = header_.rows > header_.cols ? header_.rows : header_.cols;
    if (std::cmp_greater(extent / parts + (extent % parts != 0), std::numeric_limits<Index>::max())) {
      refuse_shape(join({"is too large for ", 8 * sizeof(Index), "-bit indices; use Index = std::int64_t"}));
    }
  }

  template <Number Value>
  void check_field() const {
    if (header_.field == Field::complex && !ComplexNumber<Value>) {
      fail_at(lines_.name(), header_.banner_line,
              {"the file is complex, but the matrix is real; read it with a type such as std::complex<double>"});
    }
  }

  template <Number Value>
  void check_dense_size() const {
    if (cols() != 0 && rows() > std::vector<Value>().max_size() / cols()) {
      fail<OutOfMemory>({lines_.name(), ": a dense ", rows(), " x ", cols(), " matrix does not fit in memory"});
    }
  }

  [[noreturn]] WEFT_COLD void fail_on_sum(std::int64_t i, std::int64_t j) const {
    fail({lines_.name(), ": the sum of the entries at row ", i + 1, ", column ", j + 1, " overflows the integer type"});
  }

  /// The whole matrix, duplicates included; all rows x cols entries of an array file.
  template <Number Value, std::integral Index>
  WEFT_COLD Entries<Value, Index> triplets() {
    check_indices<Index>();
    Entries<Value, Index> entries = body<Value, Index>();
    if (header_.format == Format::array) {
      unpack_array(entries.v);
      entries.i.resize(entries.v.size());
      entries.j.resize(entries.v.size());
      for (std::size_t k = 0; k < entries.v.size(); ++k) {
        entries.i[k] = static_cast<Index>(k / cols());
        entries.j[k] = static_cast<Index>(k % cols());
      }
    }
    return entries;
  }

  /// All rows x cols values, duplicates summed.
  template <Number Value>
  std::vector<Value> row_major() {
    Entries<Value, std::int64_t> entries = body<Value, std::int64_t>();
    if (header_.format == Format::array) {
      unpack_array(entries.v);
      return std::move(entries.v);
    }
    check_dense_size<Value>();
    std::vector<Value> values;
    values.resize(rows() * cols());
    for (std::size_t k = 0; k < entries.v.size(); ++k) {
      Value& sum = values[static_cast<std::size_t>(entries.i[k] * header_.cols + entries.j[k])];
      if (!add_entry(sum, entries.v[k])) fail_on_sum(entries.i[k], entries.j[k]);
    }
    return values;
  }

 private:
  std::size_t rows() const { return static_cast<std::size_t>(header_.rows); }
  std::size_t cols() const { return static_cast<std::size_t>(header_.cols); }

  [[noreturn]] WEFT_COLD void refuse_shape(Piece cause) const {
    fail_at(lines_.name(), header_.size_line, {"a ", header_.rows, " x ", header_.cols, " matrix ", cause});
  }

  template <Number Value, std::integral Index>
  Entries<Value, Index> body() {
    check_field<Value>();
    return BodyParser<Value, Index>(Part(lines_), header_).parse(threads_);
  }

  /// From the file's order, which is by columns and, given a symmetry, only the lower triangle, to full rows.
  template <Number Value>
  WEFT_NOINLINE void unpack_array(std::vector<Value>& values) const {
    const bool general = header_.symmetry == Symmetry::general;
    if (general && (rows() <= 1 || cols() <= 1)) return;
    const std::size_t skipped_diagonal = header_.symmetry == Symmetry::skew_symmetric ? 1 : 0;
    std::vector<Value> full;
    full.resize(rows() * cols());
    const Value* next = values.data();
    for (std::size_t j = 0; j < cols(); ++j) {
      for (std::size_t i = general ? 0 : j + skipped_diagonal; i < rows(); ++i, ++next) {
        if (!general) full[j * cols() + i] = mirror_image(*next, header_.symmetry);
        full[i * cols() + j] = *next;
      }
    }
    values.swap(full);
  }

  LineReader lines_;
  Header header_;
  std::size_t threads_;
};

}  // namespace weft::detail::mtx
