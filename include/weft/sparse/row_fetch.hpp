#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "weft/dist/delivery.hpp"
#include "weft/sparse/own_rows.hpp"
#include "weft/sparse/pick.hpp"

namespace weft::detail {

/// Brings listed rows of a matrix to this rank, from whichever own them. One rank has them already. Collective.
template <class Where>
class RowFetch {
  using B = typename Where::backend_type;
  using Global = typename Where::Global;
  static constexpr bool is_spread = Spread<typename Where::distribution_type>;

 public:
  /// `wanted` is in the backend's memory, and must outlive this.
  WEFT_NOINLINE RowFetch(Where site, const Skeleton<Where>& source, const std::int64_t* wanted,
                         [[maybe_unused]] std::int64_t count)
      : backend_(site.backend()), structure_(source.structure), places_(wanted) {
    if constexpr (is_spread) {
      if (is_several(source.frame.ranks())) ask_owners(source, wanted, count);
    }
  }

  const typename Structure<Global>::Pointer& structure() const { return structure_; }
  /// The wanted rows, among those of that structure.
  ListedRows<Global> rows() const { return {structure_->at, places_.data, 0}; }

  /// The values of that structure, from those of the source.
  template <class T>
  Held<T> values(const T* source) const {
    if constexpr (is_spread) {
      if (team_ != nullptr) {
        Buffer<T> leaving;
        on_all_ranks(team_, [&] { leaving = gathered(backend_, source, sent_.data(), traffic_.leaving()); });
        return traffic_.carry(backend_, "rows", leaving.data());
      }
    }
    return source;
  }

 private:
  void ask_owners(const Skeleton<Where>& source, const std::int64_t* wanted, std::int64_t count) {
    team_ = source.frame.ranks();
    const Delivery delivery(backend_, *team_, source.frame.range.get(), wanted, count);
    const Buffer<std::int64_t> asked = delivery.deliver("request for rows", wanted);
    const ListedRows<Global> listed{source.at(), asked.data(), source.first_row()};
    Picked<Global> answer;
    Buffer<std::int64_t> lengths;
    std::vector<std::int64_t> starts = delivery.traffic().arrival_starts();
    on_all_ranks(team_, [&] {
      answer = picked_rows<Global>(backend_, listed, delivery.arriving());
      lengths = tabulated<std::int64_t>(backend_, delivery.arriving(), 4, listed);
      const Reachable first_rows(backend_, starts.data(), std::ssize(starts));
      const auto first_entries =
          gathered(backend_, answer.structure->at.offsets, first_rows.data(), std::ssize(starts));
      download(backend_, starts.data(), first_entries.data(), std::ssize(starts));
    });
    lengths = delivery.traffic().reversed().carry(backend_, "rows", lengths.data());
    traffic_ = Traffic(*team_, starts);
    Buffer<Global> columns = traffic_.carry(backend_, "rows", answer.structure->at.columns);
    sent_ = std::move(answer.sources);
    on_all_ranks(team_, [&] {
      structure_ = Structure<Global>::make(count, source.frame.cols, traffic_.arriving(),
                                           running_sums(backend_, count, 1, Shifted<std::int64_t>{lengths.data(), 0}),
                                           std::move(columns));
      places_ = delivery.places_of_answers();
    });
  }

  B backend_;
  typename Structure<Global>::Pointer structure_;
  Held<std::int64_t> places_;
  Team* team_ = nullptr;  ///< null if nothing travels
  Traffic traffic_;
  Buffer<std::int64_t> sent_;
};

}  // namespace weft::detail
