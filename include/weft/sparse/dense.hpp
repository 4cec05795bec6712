#pragma once

#include <cstdint>
#include <utility>

#include "weft/sparse/diags.hpp"

/// From a sparse matrix to a dense one, and back.
namespace weft {
namespace detail {

template <class S, class Index>
struct PlaceEntry {
  const Index* columns;
  ColumnNames names;
  const S* values;
  std::int64_t width;
  S* dense;

  WEFT_FN void operator()(std::int64_t row, std::int64_t k) const {
    dense[row * width + names(columns[k])] = values[k];
  }
};

/// The first of the listed row-major positions that lies in a row.
struct RowOfPositions {
  const std::int64_t* positions;
  std::int64_t count, width;

  WEFT_FN std::int64_t operator()(std::int64_t row) const { return first_not_below(positions, 0, count, row * width); }
};

struct ColumnOfPosition {
  const std::int64_t* positions;
  std::int64_t width;

  WEFT_FN std::int64_t operator()(std::int64_t k) const { return positions[k] % width; }
};

/// The space of the rows of a matrix: with their owners if those have consecutive, whole rows, and otherwise cut
/// evenly.
template <class B, class D>
Space<1, B, D> space_of_rows(const Space<2, B, D>& space) {
  if constexpr (Spread<D>) {
    const Partition* const partition = partition_of(space);
    if (partition != nullptr && partition->axis(1).parts == 1 && space.size() > 0) {
      return in_consecutive_parts(line_of(space, 1, 0).space);
    }
  }
  return {space.extents()[0], space.backend(), space.distribution().with(Map())};
}

template <class M, class P, class B, class D>
M nonzeros_of(const Space<2, B, D>& space, const View<const Matrix<P, B, D>>& dense) {
  using Where = site_for<M>;
  using Global = typename Where::Global;
  const Space<1, B, D> range = space_of_rows(space);
  const std::int64_t width = space.extents()[1];
  const Frame frame = Frame::between(range, range).resized(range.size(), width);
  return at_site<Where>(space.backend(), [&](Where site) {
    const B& backend = site.backend();
    const OwnEntries<P, 2, B, D> own(site.evaluation, with_columns(range, width), operand(dense));
    OwnRows<storage_t<P>, Where> rows{{frame, nullptr}, {}};
    check_frame<typename M::index_type>(frame, [&] {
      const std::int64_t count = frame.my_rows().size();
      const List<std::int64_t> kept =
          indices_where(backend, count * width, ExceedsTolerance<storage_t<P>>{own.data(), 0});
      check_fits_index<typename M::index_type>(kept.count, "entries");
      rows.structure = Structure<Global>::make(
          count, width, kept.count,
          tabulated<Global>(backend, count + 1, search_cost, RowOfPositions{kept.data(), kept.count, width}),
          tabulated<Global>(backend, kept.count, 4, ColumnOfPosition{kept.data(), width}));
      rows.values = gathered(backend, own.data(), kept.data(), kept.count);
    });
    return matrix_from<M>(site, std::move(rows));
  });
}

template <class M, class E>
M nonzeros_of_dense(const E& e) {
  using P = typename M::precision_type;
  using Source = Matrix<P, typename M::backend_type, typename M::distribution_type>;
  if constexpr (requires { requires std::is_same_v<array_for<typename E::held_type>, Source>; }) {
    return nonzeros_of<M>(e.get().space(), View<const Source>(e.get()));
  } else if constexpr (requires { e.get(); }) {
    return M(Source(e.get()));
  } else {
    return M(Source(cast<P>(E(e))));
  }
}

}  // namespace detail

/// A dense matrix, whose rows are placed like those of A.
template <detail::SparseExpression E>
[[nodiscard]] auto to_dense(const E& A) {
  using M = detail::matrix_for<E>;
  using P = typename M::precision_type;
  const detail::Formed<E> matrix(A);
  const auto& storage = detail::Access::storage(*matrix);
  Matrix<P, typename M::backend_type, typename M::distribution_type> dense(
      detail::with_columns(matrix->range(), matrix->cols()));
  detail::for_each_entry(
      storage.backend(), storage.indices(),
      detail::PlaceEntry<detail::storage_t<P>, typename M::index_type>{
          storage.indices().columns, detail::column_names(detail::Access::halo(*matrix).get(), matrix->cols()),
          storage.values(storage.backend()), matrix->cols(), detail::first_own(dense)});
  return dense;
}

}  // namespace weft
