#pragma once

#include <cstddef>
#include <cstdint>

#include "weft/sparse/row_arrays.hpp"
#include "weft/sparse/slice_records.hpp"

namespace weft::detail {

struct PlaceRecord {
  Slice* slices;
  const std::int64_t* starts;
  WEFT_FN void operator()(std::int64_t index) const { slices[index].record = starts[index]; }
};

/// What a product reads of a slice. With an encoding: the entries of the slice, if it has that encoding.
template <class S, class Index>
struct MeasureSlice {
  SparseRows<S, Index> matrix;
  int counted_encoding = -1;

  WEFT_FN std::int64_t operator()(std::int64_t index) const {
    const Slice slice = matrix.slices[index];
    const Encoding encoding = slice.encoding;
    const SliceRows<S, Index> rows(matrix, index);
    if (counted_encoding >= 0) return static_cast<int>(encoding) == counted_encoding ? rows.entries() : 0;
    std::int64_t bytes = std::int64_t{sizeof(Slice)} + Record<S, Index>::size(slice);
    if (encoding < Encoding::diagonals) bytes += (rows.last - rows.first) * std::int64_t{sizeof(Index)};
    if (encoding <= Encoding::narrow_rows) bytes += rows.entries() * std::int64_t{sizeof(S)};
    if (encoding == Encoding::rows) bytes += rows.entries() * std::int64_t{sizeof(Index)};
    return bytes;
  }
};

/// A second copy of a matrix, from which a product reads fewer bytes.
template <class S, class Index>
class SlicedLayout {
 public:
  /// Inspects the matrix on its backend, and waits for that.
  template <Backend B>
  WEFT_NOINLINE SlicedLayout(const B& backend, const RowArrays<S, Index>& arrays)
      : count_(math::ceil_div(arrays.rows.rows, slice_rows)), slices_(backend, count_) {
    // The scan turns the extra entry into the total.
    const Buffer<std::int64_t> starts(backend, count_ + 1);
    const std::int64_t zero = 0;
    Engine<B>::upload(backend, starts.data() + count_, &zero, sizeof zero);
    Engine<B>::for_each(backend, count_, cost_of_slice(arrays),
                        ChooseEncoding<S, Index>{arrays.rows, Engine<B>::is_device, slices_.data(), starts.data()});
    Engine<B>::exclusive_scan(backend, starts.data(), count_ + 1);
    Engine<B>::for_each(backend, count_, 1, PlaceRecord{slices_.data(), starts.data()});
    record_bytes_ = downloaded(backend, starts.data() + count_);
    records_ = Buffer<std::byte>(backend, record_bytes_);
    write_records(backend, arrays);
    measure(backend, over(arrays.rows));
    ++counters.inspections;
  }

  /// Copies the values again. Those that were equal must still be.
  template <Backend B>
  void write_records(const B& backend, const RowArrays<S, Index>& arrays) {
    const std::int64_t cost = cost_of_slice(arrays);
    Engine<B>::for_each(backend, count_, cost, WriteDiagonals<S, Index>{over(arrays.rows)});
    Engine<B>::for_each(backend, count_ * slice_rows, cost / slice_rows, WriteEntries<S, Index>{over(arrays.rows)});
  }

  SparseRows<S, Index> over(SparseRows<S, Index> matrix) const {
    matrix.slices = slices_.data();
    matrix.records = records_.data();
    return matrix;
  }

  std::int64_t bytes() const { return count_ * std::int64_t{sizeof(Slice)} + record_bytes_; }
  std::int64_t product_bytes() const { return product_bytes_; }
  /// After the encoding that holds most entries.
  const char* name() const { return name_; }

 private:
  std::int64_t cost_of_slice(const RowArrays<S, Index>& arrays) const {
    return slice_rows + arrays.entries / math::max<std::int64_t>(count_, 1);
  }

  template <Backend B>
  void measure(const B& backend, const SparseRows<S, Index>& matrix) {
    static constexpr const char* names[encoding_count] = {
        "sliced: compressed rows", "sliced: compressed rows with 16-bit columns",
        "sliced: jagged",          "sliced: jagged with 16-bit columns",
        "sliced: diagonals",       "sliced: stencil"};
    product_bytes_ = reduce_indices<Sum>(backend, count_, MeasureSlice<S, Index>{matrix});
    std::int64_t most = -1;
    for (int e = 0; e < encoding_count; ++e) {
      const std::int64_t entries = reduce_indices<Sum>(backend, count_, MeasureSlice<S, Index>{matrix, e});
      if (entries > most) name_ = names[e];
      most = math::max(most, entries);
    }
  }

  std::int64_t count_;
  Buffer<Slice> slices_;
  Buffer<std::byte> records_;
  std::int64_t record_bytes_ = 0, product_bytes_ = 0;
  const char* name_ = "";
};

}  // namespace weft::detail
