#pragma once

#include <cstdint>
#include <utility>

#include "weft/sparse/structure.hpp"

/// From entries in any order to compressed rows, on the backend.
namespace weft::detail {

/// Whether a sorted entry is the first at its position, or else not.
template <class Index>
struct IsFirstAtPosition {
  const Index *rows, *sorted_columns;
  const std::int64_t* order;
  bool wanted;

  WEFT_FN bool operator()(std::int64_t k) const {
    return wanted == (k == 0 || sorted_columns[k] != sorted_columns[k - 1] || rows[order[k]] != rows[order[k - 1]]);
  }
};

/// Sums the entries at one position in the order in which they were given, and rounds once.
template <class Total, class Given, class S>
struct SumDuplicates {
  const Given* given;
  const std::int64_t *order, *firsts;
  std::int64_t entries, count;
  S* values;

  WEFT_FN void operator()(std::int64_t entry) const {
    const std::int64_t first = firsts != nullptr ? firsts[entry] : entry;
    const std::int64_t last = firsts == nullptr ? entry + 1 : entry + 1 < entries ? firsts[entry + 1] : count;
    auto sum = convert<Total>(given[order[first]]);
    for (std::int64_t k = first + 1; k < last; ++k) add_to(sum, convert<Total>(given[order[k]]));
    values[entry] = convert<S>(sum);
  }
};

/// The structure of some positions, and where their values go in it.
template <class Index>
class Compression {
 public:
  Compression() = default;

  /// The positions are within the shape, and in the backend's memory.
  template <Backend B>
  WEFT_NOINLINE Compression(const B& backend, const Positions<Index>& at) : count_(at.count) {
    SortedEntries<Index> sorted(backend, at);
    order_ = std::move(sorted.order);
    IsFirstAtPosition<Index> test{at.i, sorted.columns.data(), order_.data(), false};
    std::int64_t entries = count_;
    if (first_where(backend, count_, test) < count_) {
      test.wanted = true;
      List<std::int64_t> firsts = indices_where(backend, count_, test);
      entries = firsts.count;
      firsts_ = std::move(firsts.items);
      sorted.columns = gathered(backend, sorted.columns.data(), firsts_.data(), entries);
      sorted.starts =
          tabulated<std::int64_t>(backend, at.rows + 1, search_cost,
                                  PlaceIn<std::int64_t, std::int64_t>{firsts_.data(), entries, sorted.starts.data()});
    }
    check_fits_index<Index>(entries, "entries");
    structure_ = Structure<Index>::make(at.rows, at.cols, entries,
                                        Structure<Index>::narrowed(backend, std::move(sorted.starts), at.rows + 1),
                                        std::move(sorted.columns));
  }

  const typename Structure<Index>::Pointer& structure() const { return structure_; }

  /// Writes the value of each entry, from one for each position, which are added as `Total`.
  template <class Total, Backend B, class Given, class S>
  void sum(const B& backend, const Given* given, S* values) const {
    const std::int64_t entries = structure_->at.entries;
    Engine<B>::for_each(backend, entries, 4,
                        SumDuplicates<Total, Given, S>{given, order_.data(), firsts_.data(), entries, count_, values});
  }

  template <class P, Backend B, class Given>
  Buffer<storage_t<P>> sums(const B& backend, const Given* given) const {
    Buffer<storage_t<P>> values(backend, structure_->at.entries);
    sum<compute_t<P>>(backend, given, values.data());
    return values;
  }

 private:
  typename Structure<Index>::Pointer structure_;
  std::int64_t count_ = 0;
  Buffer<std::int64_t> order_;
  Buffer<std::int64_t> firsts_;  ///< of each entry, in that order; empty if there are no duplicates
};

}  // namespace weft::detail
