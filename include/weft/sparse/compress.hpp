#pragma once

#include <cstdint>

#include "weft/backend/positions.hpp"
#include "weft/sparse/row_arrays.hpp"

/// From entries in any order to compressed rows, on the backend.
namespace weft::detail {

/// One for each entry that is the first at its position, and a zero after the last entry.
template <class Index>
struct MarkFirsts {
  Positions<Index> at;
  const std::int64_t* order;
  std::int64_t* marks;

  WEFT_FN void operator()(std::int64_t k) const {
    marks[k] = k < at.count && (k == 0 || at.i[order[k]] != at.i[order[k - 1]] || at.j[order[k]] != at.j[order[k - 1]]);
  }
};

/// Sums the entries at one position in the order in which they were given, and rounds once.
template <class P, class Index, class Given>
struct SumDuplicates {
  Positions<Index> at;
  const Given* given;
  const std::int64_t* order;
  const std::int64_t* slots;
  Index* columns;
  storage_t<P>* values;

  WEFT_FN bool is_first(std::int64_t k) const { return slots[k + 1] != slots[k]; }

  WEFT_FN void operator()(std::int64_t k) const {
    if (!is_first(k)) return;
    auto sum = convert<compute_t<P>>(given[order[k]]);
    for (std::int64_t next = k + 1; next < at.count && !is_first(next); ++next) {
      add_to(sum, convert<compute_t<P>>(given[order[next]]));
    }
    columns[slots[k]] = at.j[order[k]];
    values[slots[k]] = convert<storage_t<P>>(sum);
  }
};

/// The positions are within the shape, and they and the values are in the backend's memory.
template <class P, Backend B, class Index, class Given>
RowArrays<storage_t<P>, Index> compress(const B& backend, const Positions<Index>& at, const Given* given) {
  const Buffer<std::int64_t> order(backend, at.count);
  Engine<B>::order_entries(backend, at, order.data());

  const Buffer<std::int64_t> slots(backend, at.count + 1);
  Engine<B>::for_each(backend, at.count + 1, 4, MarkFirsts<Index>{at, order.data(), slots.data()});
  Engine<B>::exclusive_scan(backend, slots.data(), at.count + 1);
  const std::int64_t entries = downloaded(backend, slots.data() + at.count);
  check_fits_index<Index>(entries, "entries");

  auto arrays = RowArrays<storage_t<P>, Index>::uninitialised(backend, at.rows, at.cols, entries);
  Engine<B>::for_each(backend, at.count, 4,
                      SumDuplicates<P, Index, Given>{at, given, order.data(), slots.data(), arrays.columns.data(),
                                                     arrays.values.data()});
  Engine<B>::for_each(backend, at.rows + 1, search_cost,
                      FindOffsets<Index>{at.i, order.data(), slots.data(), at.count, arrays.offsets.data()});
  return arrays;
}

template <class T, bool Conjugates>
struct Gather {
  const T* from;
  const std::int64_t* order;
  T* to;
  WEFT_FN void operator()(std::int64_t k) const { to[k] = Conjugates ? math::conj(from[order[k]]) : from[order[k]]; }
};

/// The conjugate transpose. Its entry k is entry `order[k]` of `arrays`.
template <class S, class Index, Backend B>
RowArrays<S, Index> adjoint_of(const B& backend, const RowArrays<S, Index>& arrays, std::int64_t* order) {
  const SparseRows<S, Index>& matrix = arrays.rows;
  const std::int64_t entries = arrays.entries;
  const Buffer<Index> rows = row_indices(backend, arrays);
  Engine<B>::order_entries(backend, Positions<Index>{matrix.cols, matrix.rows, entries, matrix.columns, rows.data()},
                           order);
  auto adjoint = RowArrays<S, Index>::uninitialised(backend, matrix.cols, matrix.rows, entries);
  Engine<B>::for_each(backend, entries, 2, Gather<Index, false>{rows.data(), order, adjoint.columns.data()});
  Engine<B>::for_each(backend, entries, 2, Gather<S, true>{matrix.values, order, adjoint.values.data()});
  Engine<B>::for_each(backend, matrix.cols + 1, search_cost,
                      FindOffsets<Index>{matrix.columns, order, nullptr, entries, adjoint.offsets.data()});
  return adjoint;
}

}  // namespace weft::detail
