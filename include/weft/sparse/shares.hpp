#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "weft/sparse/compress.hpp"
#include "weft/sparse/entries.hpp"
#include "weft/sparse/renumber.hpp"

/// Building the share that one rank holds of a distributed matrix. Everything here is collective.
namespace weft::detail {

/// The contents of a sparse matrix. The halo is null for `Local`.
template <class S, class Index, class B>
struct Share {
  std::unique_ptr<SparseStorage<S, Index, B>> storage;
  std::shared_ptr<const Halo> halo{};
};

/// The structure that a rank stores, and the halo that its columns refer to.
template <class Index>
struct LocalForm {
  typename Structure<Index>::Pointer structure;
  std::shared_ptr<const Halo> halo;
};

/// Of a `Local` matrix, from positions that are within the shape. They and the values are in the backend's memory.
template <class P, Backend B, class Index, class Given>
auto compressed(const B& backend, const Positions<Index>& at, const Given* given) {
  const Compression<Index> compression(backend, at);
  return SparseStorage<storage_t<P>, Index, B>::owning(backend, compression.structure(),
                                                       compression.template sums<P>(backend, given));
}

/// Refuses, on all ranks, shapes that differ between them or are too large for the local indices of one.
template <class Index>
void check_frame(const Frame& frame, FunctionRef<> more_checks = [] {}) {
  Fingerprint fingerprint{"the shape or the Map of a sparse matrix"};
  frame.add_to(fingerprint);
  on_all_ranks(
      frame.ranks(),
      [&] {
        check_fits_index<Index>(frame.my_rows().size(), frame.placing ? "rows on one rank" : "rows");
        check_fits_index<Index>(frame.my_columns().size(), frame.placing ? "columns on one rank" : "columns");
        bytes_for(frame.my_rows().size(), sizeof(std::int64_t));
        more_checks();
      },
      fingerprint);
}

/// From this rank's canonical rows, whose columns are global.
template <class Index, Backend B>
WEFT_NOINLINE LocalForm<Index> planned_form(const B& backend, const Frame& frame, const RowIndices<std::int64_t>& at) {
  Buffer<Index> offsets;
  std::shared_ptr<Halo> halo;
  on_all_ranks(&frame.team(), [&] {
    check_fits_index<Index>(at.entries, "entries on one rank");
    offsets = transferred<Index>(backend, at.offsets, at.rows + 1, backend);
    halo = std::make_shared<Halo>(frame);
  });
  Buffer<Index> columns =
      renumbered(backend, GlobalRows<Index, std::int64_t>{at.rows, at.entries, offsets.data(), at.columns}, *halo);
  LocalForm<Index> form{nullptr, halo};
  on_all_ranks(&frame.team(), [&] {
    if (columns.data() == nullptr) columns = transferred<Index>(backend, at.columns, at.entries, backend);
    form.structure = Structure<Index>::make(at.rows, halo->own() + halo->gathered(), at.entries, std::move(offsets),
                                            std::move(columns));
  });
  return form;
}

template <class Index, Backend B, class S>
Share<S, Index, B> share_of_rows(const B& backend, const Frame& frame, const RowIndices<std::int64_t>& at,
                                 Buffer<S> values) {
  const LocalForm<Index> form = planned_form<Index>(backend, frame, at);
  Share<S, Index, B> share{nullptr, form.halo};
  on_all_ranks(&frame.team(),
               [&] { share.storage = SparseStorage<S, Index, B>::owning(backend, form.structure, std::move(values)); });
  return share;
}

/// From entries in host memory that are within the shape, and may lie in any rank's rows. Duplicates are summed in the
/// order of the ranks that give them.
template <class P, class Index, Backend B, class Given>
WEFT_NOINLINE Share<storage_t<P>, Index, B> share_of_entries(const B& backend, const Frame& asked, std::int64_t count,
                                                             const std::int64_t* i, const std::int64_t* j,
                                                             const Given* v) {
  Frame frame = asked;
  frame.balance({i, static_cast<std::size_t>(count)});
  check_frame<Index>(frame);
  Structure<std::int64_t>::Pointer rows;
  Buffer<storage_t<P>> sums;
  {
    const Route route(frame.team(), count, [&](std::int64_t k) { return frame.range->owner({i + k, 1}); });
    const IndexRange mine = frame.my_rows();
    const Buffer<std::int64_t> my_i = route.deliver("assembly", i, mine.first > 0);
    const Buffer<std::int64_t> my_j = route.deliver("assembly", j, false);
    const Buffer<Given> my_v = route.deliver("assembly", v, false);
    on_all_ranks(&frame.team(), [&] {
      const std::int64_t arrived = route.arriving();
      for (std::int64_t k = 0; k < arrived && mine.first > 0; ++k) my_i.data()[k] -= mine.first;
      const auto reachable = [&]<class T>(const Buffer<T>& delivered, const T* given) {
        return Reachable<T>(backend, delivered.data() != nullptr ? delivered.data() : given, arrived);
      };
      const auto row_list = reachable(my_i, i), col_list = reachable(my_j, j);
      const auto values = reachable(my_v, v);
      const Positions<std::int64_t> at{mine.size(), frame.cols, arrived, row_list.data(), col_list.data()};
      const Compression<std::int64_t> compression(backend, at);
      rows = compression.structure();
      sums = compression.sums<P>(backend, values.data());
    });
  }
  return share_of_rows<Index>(backend, frame, rows->at, std::move(sums));
}

/// From lists that are the same on every rank, each of which contributes its even share of them.
template <class P, class Index, Backend B, class I, class J, class Given>
Share<storage_t<P>, Index, B> share_of_lists(const B& backend, const Frame& frame, std::int64_t count, const I* i,
                                             const J* j, const Given* v) {
  const auto [first, last] = even_share(count, frame.team().rank(), frame.team().size());
  Buffer<std::int64_t> my_i, my_j;
  Buffer<compute_t<P>> my_v;
  on_all_ranks(&frame.team(), [&, first = first, mine = last - first] {
    my_i = transferred<std::int64_t>(Serial{}, i + first, mine, Serial{});
    my_j = transferred<std::int64_t>(Serial{}, j + first, mine, Serial{});
    my_v = transferred<compute_t<P>>(Serial{}, v + first, mine, Serial{});
  });
  return share_of_entries<P, Index>(backend, frame, last - first, my_i.data(), my_j.data(), my_v.data());
}

}  // namespace weft::detail
