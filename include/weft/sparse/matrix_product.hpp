#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <utility>

#include "weft/sparse/row_fetch.hpp"

/// The product of two sparse matrices. A rank multiplies its rows of the left with the rows of the right that they
/// name.
namespace weft::detail {

/// A row of the product is at least as long as each row that goes into it.
template <class Index>
struct LeastLength {
  RowIndices<Index> left, right;

  WEFT_FN std::int64_t operator()(std::int64_t row) const {
    std::int64_t least = 0;
    for (std::int64_t k = left.begin(row); k < left.end(row); ++k)
      least = math::max(least, right.length(left.columns[k]));
    return least;
  }
};

/// The rows of the right matrix that a rank needs: its own, and then the others that it names.
struct NeededRows {
  IndexRange own;
  const std::int64_t* others;
  std::int64_t other_count;

  WEFT_FN std::int64_t operator()(std::int64_t k) const {
    return k < own.size() ? own.first + k : others[k - own.size()];
  }

  WEFT_FN std::int64_t place_of(std::int64_t row) const {
    if (own.first <= row && row < own.last) return row - own.first;
    return own.size() + first_not_below(others, 0, other_count, row);
  }
};

struct FetchedRowOf {
  const std::int64_t* columns;
  NeededRows needed;
  const std::int64_t* places;

  WEFT_FN std::int64_t operator()(std::int64_t k) const { return places[needed.place_of(columns[k])]; }
};

/// The symbolic phase, and then any number of numeric ones. Collective.
template <class Where>
class Multiplication {
  using B = typename Where::backend_type;
  using Global = typename Where::Global;
  using Index = typename Where::index_type;

 public:
  WEFT_NOINLINE Multiplication(Where site, const Skeleton<Where>& left, const Skeleton<Where>& right)
      : backend_(site.backend()), left_(left.at()), right_(right.structure) {
    if constexpr (Spread<typename Where::distribution_type>) {
      if (is_several(left.frame.ranks())) fetch_rows(site, left, right);
    }
    on_all_ranks(left.frame.ranks(), [&] {
      refuse_what_is_surely_too_large();
      Buffer<std::int64_t> starts(backend_, left_.rows + 1);
      Engine<B>::count_product_rows(backend_, left_, right_->at, starts.data());
      Engine<B>::for_each(backend_, 1, 1, WriteItem<std::int64_t, CountFrom>{starts.data() + left_.rows, {0}});
      Engine<B>::exclusive_scan(backend_, starts.data(), left_.rows + 1);
      const NewRows<Global, Index> made(backend_, left_.rows, right.frame.cols, std::move(starts));
      result_ = made.structure;
      unwritten_columns_ = made.columns;
    });
  }

  /// The operands have the structures that this was made for.
  template <class T>
  OwnRows<T, Where> operator()(const OwnRows<T, Where>& left, const OwnRows<T, Where>& right) {
    const Held<T> right_values = fetch_ ? fetch_->values(right.values.data) : Held<T>(right.values.data);
    Buffer<T> values;
    on_all_ranks(left.frame.ranks(), [&] {
      values = {backend_, result_->at.entries};
      Engine<B>::multiply_matrices(
          backend_, MatrixProduct<T, Global>{left_, right_->at, result_->at, left.values.data, right_values.data,
                                             unwritten_columns_, values.data()});
      unwritten_columns_ = nullptr;
    });
    return {{left.frame.times(right.frame), result_}, std::move(values)};
  }

 private:
  void fetch_rows(Where site, const Skeleton<Where>& left, const Skeleton<Where>& right) {
    const IndexRange own = right.frame.my_rows();
    List<std::int64_t> others;
    Buffer<std::int64_t> wanted;
    NeededRows needed{};
    on_all_ranks(left.frame.ranks(), [&] {
      others = distinct_outside(backend_, left_.columns, left_.entries, own, left_.cols);
      needed = {own, others.data(), others.count};
      wanted = tabulated<std::int64_t>(backend_, own.size() + others.count, 1, needed);
    });
    right_ = fetch_.emplace(site, right, wanted.data(), own.size() + others.count).structure();
    on_all_ranks(left.frame.ranks(), [&] {
      fetched_rows_ =
          tabulated<Global>(backend_, left_.entries, 4, FetchedRowOf{left_.columns, needed, fetch_->rows().rows});
    });
    left_.columns = fetched_rows_.data();
  }

  /// Counting the entries of such a product could take far longer than any product that fits.
  void refuse_what_is_surely_too_large() const {
    constexpr std::int64_t most = std::numeric_limits<Index>::max();
    if (left_.rows == 0 || right_->longest_row(backend_) <= most / left_.rows) return;
    const std::int64_t least = reduce_indices<Sum>(backend_, left_.rows, LeastLength<Global>{left_, right_->at});
    check_fits_index<Index>(least, "or more entries of a product");
  }

  B backend_;
  RowIndices<Global> left_;  ///< its columns name rows of `right_`
  typename Structure<Global>::Pointer right_, result_;
  std::optional<RowFetch<Where>> fetch_;
  Buffer<Global> fetched_rows_;
  Global* unwritten_columns_ = nullptr;
};

template <class T, class Where>
OwnRows<T, Where> multiplied(Where site, const OwnRows<T, Where>& left, const OwnRows<T, Where>& right) {
  const Skeleton<Where>&a = left, &b = right;
  return (*remembered<Multiplication<Where>>(site.memo, {a.structure, b.structure}, site, a, b))(left, right);
}

}  // namespace weft::detail
