#pragma once

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "weft/dist/delivery.hpp"
#include "weft/sparse/own_rows.hpp"

namespace weft::detail {

/// From positions in a backend's memory, which are within the shape and may lie in any rank's rows, to a skeleton. It
/// then sums any number of lists of values for them, in the order of the ranks that give them. Collective.
template <class Where>
class Assembly {
  using B = typename Where::backend_type;
  using Global = typename Where::Global;
  static constexpr bool is_spread = Spread<typename Where::distribution_type>;

 public:
  WEFT_NOINLINE Assembly(Where site, Frame frame, std::int64_t count, const Global* i, const Global* j)
      : backend_(site.backend()), skeleton_{std::move(frame), nullptr} {
    Frame& owners = skeleton_.frame;
    Buffer<Global> my_i, my_j;
    if constexpr (is_spread) {
      if (is_several(owners.ranks())) {
        if (owners.wants_balance()) balance(count, i);
        delivery_.emplace(backend_, owners.team(), owners.range.get(), i, count);
        count = delivery_->arriving();
        i = (my_i = delivery_->deliver("assembly", i)).data();
        j = (my_j = delivery_->deliver("assembly", j)).data();
        Engine<B>::for_each(backend_, count, 1,
                            WriteItem<Global, Shifted<Global>>{my_i.data(), {i, -owners.my_rows().first}});
      }
    }
    on_all_ranks(owners.ranks(), [&] {
      check_sparse_shape<Global>(owners.my_rows().size(), owners.cols);
      compression_ = {backend_, Positions<Global>{owners.my_rows().size(), owners.cols, count, i, j}};
    });
    skeleton_.structure = compression_.structure();
  }

  const Skeleton<Where>& skeleton() const { return skeleton_; }

  /// Adds them as `Total`, and writes a value for each entry to where `destination()` says.
  template <class Total, class Given, class Destination>
  void sum(const Given* given, const Destination& destination) const {
    Buffer<Given> arrived;
    if constexpr (is_spread) {
      if (delivery_) given = (arrived = delivery_->deliver("assembly", given)).data();
    }
    on_all_ranks(skeleton_.frame.ranks(), [&] { compression_.template sum<Total>(backend_, given, destination()); });
  }

  template <class T>
  OwnRows<T, Where> rows(const T* given) const {
    Buffer<T> values;
    sum<T>(given, [&] { return (values = {backend_, skeleton_.entries()}).data(); });
    return {skeleton_, std::move(values)};
  }

 private:
  void balance(std::int64_t count, const std::int64_t* i) {
    std::vector<std::int64_t> rows;
    on_all_ranks(skeleton_.frame.ranks(), [&] {
      rows.resize(static_cast<std::size_t>(count));
      download(backend_, rows.data(), i, count);
    });
    skeleton_.frame.balance(rows);
  }

  B backend_;
  Skeleton<Where> skeleton_;
  std::optional<Delivery<B>> delivery_;
  Compression<Global> compression_;
};

/// The contents of a matrix without entries.
template <class S, class Where>
auto empty_share(const typename Where::backend_type& backend, const Frame& frame) {
  check_frame<typename Where::index_type>(frame);
  return at_site<Where>(backend, [&](Where site) {
    return share_from<S>(site, OwnRows<S, Where>{Assembly<Where>(site, frame, 0, nullptr, nullptr).skeleton(), {}});
  });
}

/// The entries of a matrix in another frame, whose rows are its rows or else its columns.
template <class Where>
struct Rearrangement : Assembly<Where> {
  Rearrangement(Where site, const Skeleton<Where>& source, const Frame& frame, bool transposes)
      : Rearrangement(site, source, frame, transposes, rows_of(site, source).data()) {}

 private:
  using Global = typename Where::Global;

  Rearrangement(Where site, const Skeleton<Where>& source, const Frame& frame, bool transposes, const Global* rows)
      : Assembly<Where>(site, frame, source.entries(), transposes ? source.at().columns : rows,
                        transposes ? rows : source.at().columns) {}

  static Buffer<Global> rows_of(Where site, const Skeleton<Where>& source) {
    Buffer<Global> rows;
    on_all_ranks(source.frame.ranks(),
                 [&] { rows = rows_of_entries<Global>(site.backend(), source.at(), source.first_row()); });
    return rows;
  }
};

template <class T, class Where>
OwnRows<T, Where> transposed(Where site, const OwnRows<T, Where>& source) {
  const Memo::Key key{source.structure, nullptr, source.frame.domain};
  return remembered<Rearrangement<Where>>(site.memo, key, site, source, source.frame.transposed(), true)
      ->rows(source.values.data);
}

/// The same matrix with the maps of another frame.
template <class T, class Where>
OwnRows<T, Where> placed_in([[maybe_unused]] Where site, OwnRows<T, Where> rows, [[maybe_unused]] const Frame& frame) {
  if constexpr (Spread<typename Where::distribution_type>) {
    if (frame.ranks() != rows.frame.ranks()) fail({"the matrices belong to different communicators"});
    if (frame.wants_balance() || !Frame::are_aligned(frame.range, rows.frame.range)) {
      const Memo::Key key{rows.structure, frame.range, frame.domain};
      return remembered<Rearrangement<Where>>(site.memo, key, site, rows, frame, false)->rows(rows.values.data);
    }
    if (!is_same_memory(frame.range.get(), rows.frame.range.get()) ||
        !is_same_memory(frame.domain.get(), rows.frame.domain.get())) {
      rows.stored = {};
      rows.frame = frame;
    }
  }
  return rows;
}

}  // namespace weft::detail
