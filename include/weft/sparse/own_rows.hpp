#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>

#include "weft/eval/run.hpp"
#include "weft/sparse/memo.hpp"
#include "weft/sparse/shares.hpp"

/// The form in which sparse operations see a matrix: this rank's rows, sorted, free of duplicates and with global
/// columns. Each operation is written once on it, and `Local` is the case of one rank.
namespace weft::detail {

/// Where an operation runs, and the `Index` that its result must fit.
template <class B, class D, class Index>
struct Site {
  using backend_type = B;
  using distribution_type = D;
  using index_type = Index;
  using Global = std::conditional_t<Spread<D>, std::int64_t, Index>;

  Evaluation<B>& evaluation;
  Memo* memo;  ///< null unless the symbolic work is kept

  const B& backend() const { return evaluation.backend(); }
};

template <class M>
using site_for = Site<typename M::backend_type, typename M::distribution_type, typename M::index_type>;

/// Runs `work(site)` on a backend. No rank is left waiting for one that has run out of memory.
template <class Where, class F>
auto at_site(const typename Where::backend_type& backend, const F& work, Memo* memo = nullptr) {
  Evaluation<typename Where::backend_type> evaluation;
  evaluation.offer(backend, Pull::array);
  std::optional<decltype(work(std::declval<Where>()))> result;
  evaluate_on<Spread<typename Where::distribution_type>>(evaluation.team(),
                                                         [&] { result.emplace(work(Where{evaluation, memo})); });
  return std::move(*result);
}

/// The same where a matrix is.
template <class M, class F>
auto at_site_of(const M& matrix, const F& work) {
  return at_site<site_for<M>>(matrix.range().backend(), [&](site_for<M> site) {
    site.evaluation.join(partition_of(matrix.range()));
    site.evaluation.join(partition_of(matrix.domain()));
    return work(site);
  });
}

/// All of a matrix but its values.
template <class Where>
struct Skeleton {
  using Global = typename Where::Global;

  Frame frame;
  typename Structure<Global>::Pointer structure;
  LocalForm<typename Where::index_type> stored{};  ///< of a distributed matrix that has these entries, if one is known

  const RowIndices<Global>& at() const { return structure->at; }
  std::int64_t entries() const { return structure->at.entries; }
  std::int64_t first_row() const { return frame.my_rows().first; }

  bool is_same_as(const Skeleton& other) const {
    return structure == other.structure || (stored.structure && stored.structure == other.stored.structure);
  }
};

template <class T, class Where>
struct OwnRows : Skeleton<Where> {
  Held<T> values;
};

template <class D, class Storage>
Frame frame_of(const Storage& storage, const Halo* halo) {
  return halo != nullptr ? halo->frame : Frame(storage.indices().rows, storage.indices().cols, D{});
}

/// From the structure that a matrix stores to a skeleton.
template <class Where>
struct Globalised {
  using Global = typename Where::Global;

  typename Structure<Global>::Pointer structure;
  std::optional<Compression<Global>> compression;  ///< unless the stored rows are canonical

  template <class Index>
  WEFT_NOINLINE Globalised(Where site, const Frame& frame, const Structure<Index>& stored, const Halo* halo) {
    const auto& backend = site.backend();
    const RowIndices<Index>& at = stored.at;
    on_all_ranks(frame.ranks(), [&] {
      check_sparse_shape<Global>(at.rows, frame.cols);
      check_fits_index<Global>(at.entries, "entries");
      auto columns =
          tabulated<Global>(backend, at.entries, 2, NameColumn<Index>{at.columns, column_names(halo, at.cols)});
      if (stored.is_canonical) {
        structure =
            Structure<Global>::make(at.rows, frame.cols, at.entries,
                                    transferred<Global>(backend, at.offsets, at.rows + 1, backend), std::move(columns));
      } else {
        const Buffer<Global> rows = rows_of_entries<Global>(backend, at);
        structure =
            compression
                .emplace(backend, Positions<Global>{at.rows, frame.cols, at.entries, rows.data(), columns.data()})
                .structure();
      }
    });
  }
};

/// The rows of a matrix, with values of type `T`. They borrow from it what they can.
template <class T, class Where, class S, class Index, class B>
OwnRows<T, Where> own_rows(Where site, const SparseStorage<S, Index, B>& storage,
                           const std::shared_ptr<const Halo>& halo) {
  using D = typename Where::distribution_type;
  const B& backend = site.backend();
  const auto& stored = storage.structure();
  OwnRows<T, Where> rows{{frame_of<D>(storage, halo.get()), nullptr}, {}};
  site.evaluation.join((rows.frame.range ? rows.frame.range : rows.frame.domain).get());
  site.evaluation.use(storage.backend());
  const S* const values = storage.values(backend);
  if constexpr (std::is_same_v<Index, typename Where::index_type>) {
    if (stored->is_canonical && !storage.is_view() && storage.backend() == backend) {
      if constexpr (Spread<D>) {
        rows.stored = {stored, halo};
      } else {
        rows.structure = stored;
      }
    }
  }
  std::shared_ptr<Globalised<Where>> global;
  if (!rows.structure) {
    global = remembered<Globalised<Where>>(site.memo, {stored}, site, rows.frame, *stored, halo.get());
    rows.structure = global->structure;
  }
  on_all_ranks(rows.frame.ranks(), [&] {
    if (global && global->compression) {
      Buffer<T> sums(backend, rows.entries());
      global->compression->template sum<T>(backend, values, sums.data());
      rows.values = std::move(sums);
    } else {
      rows.values = held_as<T>(backend, values, rows.entries());
    }
  });
  return rows;
}

/// The structure and the halo that a matrix with this skeleton stores.
template <class Where>
LocalForm<typename Where::index_type> local_form([[maybe_unused]] Where site, const Skeleton<Where>& skeleton) {
  using Form = LocalForm<typename Where::index_type>;
  if constexpr (Spread<typename Where::distribution_type>) {
    if (skeleton.stored.structure) return skeleton.stored;
    struct Planned {
      Form form;

      Planned(Where where, const Skeleton<Where>& rows) {
        check_frame<typename Where::index_type>(rows.frame);
        form = planned_form<typename Where::index_type>(where.backend(), rows.frame, rows.at());
      }
    };
    return remembered<Planned>(site.memo, {skeleton.structure, skeleton.frame.domain}, site, skeleton)->form;
  } else {
    return {skeleton.structure, nullptr};
  }
}

/// The contents of a matrix that stores these rows as `S`.
template <class S, class T, class Where>
auto share_from(Where site, OwnRows<T, Where> rows) {
  using Index = typename Where::index_type;
  using B = typename Where::backend_type;
  LocalForm<Index> form = local_form(site, rows);
  Share<S, Index, B> share{nullptr, form.halo};
  on_all_ranks(rows.frame.ranks(), [&] {
    Buffer<S> values;
    if constexpr (std::is_same_v<S, T>) values = std::move(rows.values.owned);
    if (values.data() == nullptr)
      values = transferred<S>(site.backend(), rows.values.data, rows.entries(), site.backend());
    share.storage = SparseStorage<S, Index, B>::owning(site.backend(), std::move(form.structure), std::move(values));
  });
  return share;
}

}  // namespace weft::detail
