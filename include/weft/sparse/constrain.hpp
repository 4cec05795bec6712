#pragma once

#include <cstdint>
#include <initializer_list>
#include <type_traits>
#include <utility>

#include "weft/dense/own_entries.hpp"
#include "weft/dist/halo_exchange.hpp"
#include "weft/sparse/named_rows.hpp"

namespace weft {
namespace detail {

template <class Index>
struct LacksFixedDiagonal {
  NamedRows<Index> rows;
  const bool* is_fixed;

  WEFT_FN bool operator()(std::int64_t row) const { return is_fixed[row] && !rows.stores(row, 0); }
};

template <class S, class Index>
struct ClearFixedEntry {
  const Index* columns;
  const bool* is_fixed_row;
  RowsByColumn<bool> is_fixed_column;
  S* values;

  WEFT_FN void operator()(std::int64_t row, std::int64_t k) const {
    if (is_fixed_row[row] || *is_fixed_column[columns[k]]) values[k] = S{};
  }
};

template <class S, class Index>
struct SetFixedDiagonal {
  NamedRows<Index> rows;
  const bool* is_fixed;
  S* values;

  WEFT_FN void operator()(std::int64_t row) const {
    if (is_fixed[row]) rows.set(values, row, 0, S(1));
  }
};

/// Whether each row is fixed, from a formula or from a list of the rows that are.
template <class B, class D, class Fixed>
Vector<bool, B, D> fixed_rows(const Space<1, B, D>& space, Fixed&& fixed) {
  Vector<bool, B, D> mask(Access{}, space);
  if constexpr (Expression<Fixed>) {
    static_assert(std::is_same_v<compute_of<Fixed>, bool> && rank_of<Fixed> == 1,
                  "weft: constrain() needs a vector or a formula of bool, or a list of rows in host memory");
    fuse(into(mask) = std::forward<Fixed>(fixed));
  } else {
    const auto mark_rows = [&] {
      const Buffer<bool> flags(Serial{}, space.local_size());
      std::fill_n(flags.data(), space.local_size(), false);
      for (const auto row : fixed) {
        if (!is_within(row, space.size())) fail({"the fixed row ", row, " is not among the ", space.size(), " rows"});
        if (const auto local = space.local_index(static_cast<std::int64_t>(row))) flags.data()[*local] = true;
      }
      Engine<B>::upload(space.backend(), mask.local().data(), flags.data(), mask.local().size_bytes());
    };
    set_up(space, mark_rows, fingerprint_of_list(team_of(space), std::data(fixed), std::ssize(fixed)));
  }
  return mask;
}

}  // namespace detail

/// Changes A and b so that the solution of A x = b has `values` in the fixed rows. A keeps its pattern and its
/// symmetry: the fixed rows and columns become those of the identity.
template <detail::SparseMatrix M, detail::Dense Rhs, class Fixed = std::initializer_list<std::int64_t>,
          detail::Operand E>
  requires detail::ArrayExpression<Fixed> || detail::IntegerList<Fixed>
void constrain(M& A, Rhs&& b, Fixed&& fixed, E&& values) {
  using B = typename M::backend_type;
  using S = detail::storage_t<typename M::precision_type>;
  using Index = typename M::index_type;
  if (A.rows() != A.cols() || b.size() != A.rows()) {
    detail::fail({"constrain needs a square matrix and a right-hand side for it, but has ",
                  detail::shape_text(detail::shape_of(A)), " and (", b.size(), ")"});
  }
  if (A.rows() == 0) return;
  const auto mask = detail::fixed_rows(A.range(), std::forward<Fixed>(fixed));
  detail::array_for<Rhs> known(detail::Access{}, A.domain());
  fuse(into(known) = std::forward<E>(values), into(known) = where(mask, known, 0));

  const detail::NamedRows<Index> rows = detail::named_rows(A);
  const bool* const is_fixed = detail::first_own(mask);
  auto& storage = detail::Access::storage_to_change(A);
  const B& backend = storage.backend();
  S* stored = nullptr;
  detail::set_up(A.range(), [&] {
    stored = storage.values_to_change();
    const std::int64_t row =
        detail::first_where(backend, rows.at.rows, detail::LacksFixedDiagonal<Index>{rows, is_fixed});
    if (row < rows.at.rows) {
      detail::fail({"the fixed row ", rows.first_row + row, " stores no diagonal entry (rows count from 0)"});
    }
  });
  detail::at_site_of(A, [&](auto site) {
    const detail::OwnEntries<bool, 1, B, typename M::distribution_type> by_column(site.evaluation, A.domain(),
                                                                                  detail::operand(mask));
    fuse(into(b) = where(mask, known, b - A * known));
    detail::HaloExchange exchange(backend, detail::Access::halo(A).get(), by_column.data());
    using Clear = detail::ClearFixedEntry<S, Index>;
    detail::for_each_entry(backend, rows.at, Clear{rows.at.columns, is_fixed, exchange.when_arrived(), stored});
    detail::Engine<B>::for_each(backend, rows.at.rows, 1, detail::SetFixedDiagonal<S, Index>{rows, is_fixed, stored});
    storage.set_values(stored);
    return true;
  });
}

}  // namespace weft
