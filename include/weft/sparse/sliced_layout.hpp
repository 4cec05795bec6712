#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "weft/sparse/slice_mirrors.hpp"
#include "weft/sparse/slice_records.hpp"
#include "weft/sparse/structure.hpp"

namespace weft::detail {

struct PlaceRecord {
  Slice* slices;
  const std::int64_t* starts;
  WEFT_FN void operator()(std::int64_t index) const { slices[index].record = starts[index]; }
};

struct SliceTally {
  std::int64_t product_bytes;
  std::int64_t mirrored_bytes;  ///< of those, what mirror images save
  std::int64_t entries[encoding_count];

  friend WEFT_FN SliceTally operator+(SliceTally a, const SliceTally& b) {
    a.product_bytes += b.product_bytes;
    a.mirrored_bytes += b.mirrored_bytes;
    for (int e = 0; e < encoding_count; ++e) a.entries[e] += b.entries[e];
    return a;
  }
};

template <class S, class Index>
struct TallySlice {
  SparseRows<S, Index> matrix;

  WEFT_FN SliceTally operator()(std::int64_t index) const {
    const Slice slice = matrix.slices[index];
    const SliceRows<S, Index> rows(matrix, index);
    std::int64_t bytes = std::int64_t{sizeof(Slice)} + Record<S, Index>::size(slice);
    if (slice.encoding == Encoding::rows) {
      bytes += (rows.last - rows.first) * std::int64_t{sizeof(Index)} +
               rows.entries() * std::int64_t{sizeof(S) + sizeof(Index)};
    }
    SliceTally tally{
        bytes, mirrored_diagonals(matrix.record_at(rows.first)) * std::int64_t{slice_rows * sizeof(S)}, {}};
    tally.entries[static_cast<int>(slice.encoding)] = rows.entries();
    return tally;
  }
};

/// A second copy of a matrix, from which a product reads fewer bytes.
template <class S, class Index>
class SlicedLayout {
 public:
  /// Inspects the matrix on its backend, and waits for that. If its values vary, there are no stencils or mirrors.
  template <Backend B>
  WEFT_NOINLINE SlicedLayout(const B& backend, const RowArrays<S, Index>& arrays, bool values_vary)
      : count_(math::ceil_div(arrays.rows.rows, slice_rows)), slices_(backend, count_), patterns_(backend, count_) {
    const SparseRows<S, Index>& matrix = arrays.rows;
    const std::int64_t cost = cost_of_slice(arrays);
    const Buffer<Encoding> allowed(backend, matrix.rows);
    const Buffer<std::int64_t> starts(backend, count_ + 1);
    Engine<B>::for_each(backend, count_, slice_rows, FindPattern<S, Index>{matrix, patterns_.data()});
    Engine<B>::for_each(backend, matrix.rows, cost / slice_rows,
                        CompareWithPattern<S, Index>{matrix, patterns_.data(), values_vary, allowed.data()});
    Engine<B>::for_each(
        backend, count_ + 1, cost,
        ChooseEncoding<S, Index>{matrix, patterns_.data(), allowed.data(), slices_.data(), starts.data()});
    Engine<B>::exclusive_scan(backend, starts.data(), count_ + 1);
    Engine<B>::for_each(backend, count_, 1, PlaceRecord{slices_.data(), starts.data()});
    record_bytes_ = downloaded(backend, starts.data() + count_);
    records_ = Buffer<std::byte>(backend, record_bytes_);
    if (values_vary) sources_ = {backend, source_count()};
    write_records(backend, arrays);
    tally_ = reduce_indices<Sum>(backend, count_, TallySlice<S, Index>{over(matrix)});
    ++counters.inspections;
  }

  /// Copies the values again. Those that were equal must still be.
  template <Backend B>
  void write_records(const B& backend, const RowArrays<S, Index>& arrays) {
    const std::int64_t cost = cost_of_slice(arrays);
    Engine<B>::for_each(backend, count_, cost, WriteOutline<S, Index>{over(arrays.rows), patterns_.data()});
    Engine<B>::for_each(backend, count_ * slice_rows, cost / slice_rows,
                        WriteEntries<S, Index>{over(arrays.rows), {sources_.data()}, Engine<B>::is_device});
    // A CPU core reads its shared cache hardly faster than memory, and gains nothing.
    if constexpr (Engine<B>::is_device) {
      using Find = FindMirrors<S, Index>;
      if (!takes_new_values()) Engine<B>::for_each(backend, count_ * Find::lanes, cost, Find{over(arrays.rows)});
    }
  }

  bool has_stencils() const { return tally_.entries[static_cast<int>(Encoding::stencil)] > 0; }

  /// Prepares for `renew_values`, unless that has been done. Diagonals then read their own values again.
  template <Backend B>
  void find_sources(const B& backend, const RowArrays<S, Index>& arrays) {
    if (takes_new_values() || record_bytes_ == 0) return;
    sources_ = {backend, source_count()};
    write_records(backend, arrays);
  }

  /// Takes any new values, for a layout without stencils. Also writes them to `copy`, unless that is null.
  template <Backend B>
  void renew_values(const B& backend, const RowArrays<S, Index>& arrays, const S* values, S* copy) {
    constexpr int lanes = Engine<B>::is_device ? 256 : 1;
    Engine<B>::for_each(backend, count_ * lanes, cost_of_slice(arrays),
                        RenewSlice<S, Index, lanes>{over(arrays.rows), {sources_.data()}, values, copy});
  }

  SparseRows<S, Index> over(SparseRows<S, Index> matrix) const {
    matrix.slices = slices_.data();
    matrix.records = records_.data();
    return matrix;
  }

  std::int64_t bytes() const {
    return count_ * std::int64_t{sizeof(Slice) + sizeof(Index)} + record_bytes_ +
           (takes_new_values() ? 2 * source_count() : 0);
  }
  std::int64_t product_bytes() const { return tally_.product_bytes - (takes_new_values() ? 0 : tally_.mirrored_bytes); }

  /// After the encoding that holds most entries.
  const char* name() const {
    static constexpr const char* names[encoding_count] = {"sliced: compressed rows", "sliced: jagged",
                                                          "sliced: jagged with 16-bit columns", "sliced: diagonals",
                                                          "sliced: stencil"};
    return names[std::max_element(tally_.entries, tally_.entries + encoding_count) - tally_.entries];
  }

 private:
  bool takes_new_values() const { return sources_.data() != nullptr; }
  std::int64_t source_count() const { return record_bytes_ / std::int64_t{sizeof(S)}; }

  std::int64_t cost_of_slice(const RowArrays<S, Index>& arrays) const {
    return slice_rows + arrays.entries / math::max<std::int64_t>(count_, 1);
  }

  std::int64_t count_;
  Buffer<Slice> slices_;
  Buffer<Index> patterns_;
  Buffer<std::byte> records_;
  Buffer<std::uint16_t> sources_;
  std::int64_t record_bytes_ = 0;
  SliceTally tally_{};
};

}  // namespace weft::detail
