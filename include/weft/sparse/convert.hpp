#pragma once

#include <cstdint>
#include <memory>
#include <new>
#include <type_traits>
#include <utility>

#include "weft/sparse/assembly.hpp"

/// A sparse matrix in another precision or index type, on another backend, or with another distribution.
namespace weft::detail {

/// The same entries in the same order. An owner's structure is shared if it stays where and what it is.
template <class S, class Index, Backend B, class SourceS, class SourceIndex, class SourceB>
std::unique_ptr<SparseStorage<S, Index, B>> copied_storage(const B& backend,
                                                           const SparseStorage<SourceS, SourceIndex, SourceB>& source) {
  const RowIndices<SourceIndex>& at = source.indices();
  typename Structure<Index>::Pointer structure;
  if constexpr (std::is_same_v<Index, SourceIndex> && std::is_same_v<B, SourceB>) {
    if (!source.is_view() && source.backend() == backend) structure = source.structure();
  }
  if (!structure) {
    check_sparse_shape<Index>(at.rows, at.cols);
    check_fits_index<Index>(at.entries, "entries");
    structure = Structure<Index>::make(
        at.rows, at.cols, at.entries,
        transferred<Index>(backend, at.offsets, source.structure()->offset_count(), source.backend()),
        transferred<Index>(backend, at.columns, at.entries, source.backend()), source.structure()->is_canonical);
  }
  return SparseStorage<S, Index, B>::owning(
      backend, std::move(structure),
      transferred<S>(backend, source.values(source.backend()), at.entries, source.backend()),
      source.is_view() ? Layout::automatic : source.layout());
}

/// With the same maps.
template <class S, class Index, Backend B, class Source>
Share<S, Index, B> copied_share(const B& backend, const Source& source, const std::shared_ptr<const Halo>& halo) {
  Share<S, Index, B> share;
  on_all_ranks(&halo->frame.team(), [&] { share.storage = copied_storage<S, Index>(backend, source); });
  if constexpr (std::is_same_v<const B&, decltype(source.backend())>) {
    if (backend == source.backend()) share.halo = halo;
  }
  if (!share.halo) share.halo = halo->copied(backend, source.backend(), source.indices().entries);
  return share;
}

/// `SourceD` is the policy of the matrix with this storage and halo.
template <class P, class Index, class SourceD, Backend B, class D, class SourceS, class SourceIndex, class SourceB>
Share<storage_t<P>, Index, B> converted_share(const B& backend, [[maybe_unused]] const D& distribution,
                                              const SparseStorage<SourceS, SourceIndex, SourceB>& source,
                                              [[maybe_unused]] const std::shared_ptr<const Halo>& halo) try {
  using S = storage_t<P>;
  if constexpr (!Spread<D> && !Spread<SourceD>) {
    return {copied_storage<S, Index>(backend, source)};
  } else if constexpr (!Spread<D>) {
    const auto all = collected_entries<Index>(source, halo.get(), -1);
    const std::int64_t count = std::ssize(all.v);
    const Reachable<Index> i(backend, all.i.data(), count), j(backend, all.j.data(), count);
    const Reachable values(backend, kernel_pointer(all.v.data()), count);
    return {compressed<P>(backend, Positions<Index>{all.rows, all.cols, count, i.data(), j.data()}, values.data())};
  } else if constexpr (!Spread<SourceD>) {
    const Frame frame(source.indices().rows, source.indices().cols, distribution);
    decltype(stored_entries<std::int64_t>(source, nullptr)) all;
    on_all_ranks(&frame.team(), [&] { all = stored_entries<std::int64_t>(source, nullptr); });
    return share_of_lists<P, Index>(backend, frame, std::ssize(all.v), all.i.data(), all.j.data(),
                                    kernel_pointer(all.v.data()));
  } else {
    if (!halo) return {};
    if (Ranks::chosen(distribution) == halo->frame.placing &&
        Ranks::partition(distribution) == halo->frame.range.get()) {
      return copied_share<S, Index>(backend, source, halo);
    }
    const Frame frame(halo->frame.rows, halo->frame.cols, distribution);
    const auto moved = [&](const auto& storage, const std::shared_ptr<const Halo>& its_halo) {
      return at_site<Site<B, D, Index>>(backend, [&](Site<B, D, Index> site) {
        return share_from<S>(site, placed_in(site, own_rows<compute_t<P>>(site, storage, its_halo), frame));
      });
    };
    if constexpr (std::is_same_v<B, SourceB>) {
      if (backend == source.backend()) return moved(source, halo);
    }
    const auto here = copied_share<SourceS, SourceIndex>(backend, source, halo);
    return moved(*here.storage, here.halo);
  }
} catch (const std::bad_alloc&) {
  fail_heap_exhausted();
}

}  // namespace weft::detail
