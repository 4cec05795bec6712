#pragma once

#include <cstdint>
#include <utility>

#include "weft/sparse/assembly.hpp"
#include "weft/sparse/pick.hpp"

/// Two matrices of one shape, entry by entry. Each entry searches the other matrix's row for its place, so no thread
/// has to walk a long row.
namespace weft::detail {

template <class Index>
struct FindPartner {
  RowIndices<Index> own, other;
  Index* partners;

  WEFT_FN void operator()(std::int64_t row, std::int64_t k) const {
    partners[k] = static_cast<Index>(other.find(row, own.columns[k]));
  }
};

/// For each entry, the one of `other` at its position, or -1.
template <Backend B, class Index>
Buffer<Index> partners_in(const B& backend, const RowIndices<Index>& own, const RowIndices<Index>& other) {
  Buffer<Index> partners(backend, own.entries);
  for_each_entry(backend, own, FindPartner<Index>{own, other, partners.data()});
  return partners;
}

template <class Index>
struct HasPartner {
  const Index* partners;
  bool wanted;

  WEFT_FN bool operator()(std::int64_t k) const { return (partners[k] >= 0) == wanted; }
};

/// The entries of the left matrix, with those that only the right has inserted among them.
template <class Index>
struct Union {
  RowIndices<Index> left, right;
  const std::int64_t* inserted_before;  ///< each entry of the right
  Index *columns, *from_left, *from_right;

  /// Where a row starts.
  WEFT_FN std::int64_t operator()(std::int64_t row) const {
    return left.begin(row) + inserted_before[right.begin(row)];
  }

  WEFT_FN void write(std::int64_t place, Index column, std::int64_t k, std::int64_t l) const {
    columns[place] = column;
    from_left[place] = static_cast<Index>(k);
    from_right[place] = static_cast<Index>(l);
  }
};

template <class Index>
struct PlaceLeftEntry {
  Union<Index> both;

  WEFT_FN void operator()(std::int64_t row, std::int64_t k) const {
    const Index column = both.left.columns[k];
    const std::int64_t l = both.right.place_of(row, column);
    const bool has_partner = l < both.right.end(row) && both.right.columns[l] == column;
    both.write(k + both.inserted_before[l], column, k, has_partner ? l : -1);
  }
};

template <class Index>
struct InsertRightEntry {
  Union<Index> both;

  WEFT_FN void operator()(std::int64_t row, std::int64_t l) const {
    if (both.inserted_before[l + 1] == both.inserted_before[l]) return;
    const Index column = both.right.columns[l];
    both.write(both.left.place_of(row, column) + both.inserted_before[l], column, -1, l);
  }
};

/// The positions that either of two aligned skeletons has, and where each has them. Collective.
template <class Where>
struct Overlay {
  using Global = typename Where::Global;

  /// Null if the right adds no position on any rank, so that the result shares the left's structure and halo.
  typename Structure<Global>::Pointer structure;
  Buffer<Global> from_left, from_right;

  WEFT_NOINLINE Overlay(Where site, const Skeleton<Where>& left, const Skeleton<Where>& right) {
    const auto& backend = site.backend();
    std::int64_t inserted[1]{};
    on_all_ranks(left.frame.ranks(), [&] {
      const Buffer<std::int64_t> inserted_before = running_sums(
          backend, right.entries(), 2, HasPartner<Global>{partners_in(backend, right.at(), left.at()).data(), false});
      Union<Global> both{left.at(), right.at(), inserted_before.data(), nullptr, nullptr, nullptr};
      const std::int64_t rows = left.at().rows;
      const NewRows<Global, typename Where::index_type> made(backend, rows, left.frame.cols,
                                                             tabulated<std::int64_t>(backend, rows + 1, 4, both));
      both.columns = made.columns;
      both.from_left = (from_left = {backend, made.at.entries}).data();
      both.from_right = (from_right = {backend, made.at.entries}).data();
      for_each_entry(backend, left.at(), PlaceLeftEntry<Global>{both});
      for_each_entry(backend, right.at(), InsertRightEntry<Global>{both});
      structure = made.structure;
      inserted[0] = made.at.entries - left.entries();
    });
    if (is_several(left.frame.ranks())) left.frame.team().max(inserted);
    if (inserted[0] > 0) return;
    structure = nullptr;
    from_left = {};
  }
};

/// A list that is null stands for 0, 1, 2, ...
template <class F, class T, class Index>
struct CombineEntries {
  const T *left, *right;
  const Index *from_left, *from_right;

  WEFT_FN static T value(const T* values, const Index* from, std::int64_t k) {
    return from == nullptr ? values[k] : from[k] >= 0 ? values[from[k]] : T{};
  }

  WEFT_FN T operator()(std::int64_t k) const { return F{}(value(left, from_left, k), value(right, from_right, k)); }
};

/// `F` where either has an entry, with zero for the other.
template <class F, class T, class Where>
OwnRows<T, Where> overlaid(Where site, const OwnRows<T, Where>& left, OwnRows<T, Where> right) {
  right = placed_in(site, std::move(right), left.frame);
  const Skeleton<Where>&a = left, &b = right;
  OwnRows<T, Where> result{a, {}};
  CombineEntries<F, T, typename Where::Global> combine{left.values.data, right.values.data, nullptr, nullptr};
  std::shared_ptr<Overlay<Where>> overlay;
  if (!a.is_same_as(b)) {
    overlay = remembered<Overlay<Where>>(site.memo, {a.structure, b.structure}, site, a, b);
    if (overlay->structure) result = {{a.frame, overlay->structure}, {}};
    combine.from_left = overlay->from_left.data();
    combine.from_right = overlay->from_right.data();
  }
  on_all_ranks(a.frame.ranks(), [&] { result.values = tabulated<T>(site.backend(), result.entries(), 4, combine); });
  return result;
}

/// `F` where both have an entry.
template <class F, class T, class Where>
OwnRows<T, Where> intersected(Where site, const OwnRows<T, Where>& left, OwnRows<T, Where> right) {
  using Global = typename Where::Global;
  const auto& backend = site.backend();
  right = placed_in(site, std::move(right), left.frame);
  if (left.is_same_as(right)) return overlaid<F>(site, left, std::move(right));
  OwnRows<T, Where> result{{left.frame, nullptr}, {}};
  on_all_ranks(left.frame.ranks(), [&] {
    const Buffer<Global> partners = partners_in(backend, left.at(), right.at());
    const Picked<Global> both = picked_entries(
        backend, left.at(), indices_where(backend, left.entries(), HasPartner<Global>{partners.data(), true}),
        {0, left.frame.cols});
    const Buffer<T> factors = both.values(backend, left.values.data);
    const Buffer<Global> from_right = both.values(backend, partners.data());
    result.structure = both.structure;
    result.values =
        tabulated<T>(backend, result.entries(), 4,
                     CombineEntries<F, T, Global>{factors.data(), right.values.data, nullptr, from_right.data()});
  });
  return result;
}

}  // namespace weft::detail
