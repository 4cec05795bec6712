#pragma once

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <utility>
#include <vector>

#include "weft/dense/own_entries.hpp"
#include "weft/sparse/bands.hpp"
#include "weft/sparse/filter.hpp"

/// Matrices that are made of diagonals.
namespace weft {
namespace detail {

/// Clamped, so that it can be negated and added to an index.
template <Integer I>
std::int64_t offset_within(I k, std::int64_t rows, std::int64_t cols) {
  return std::cmp_less(k, -rows) ? -rows : std::cmp_greater(k, cols) ? cols : static_cast<std::int64_t>(k);
}

/// The rows that the k-th diagonal crosses.
inline IndexRange rows_of_diagonal(std::int64_t rows, std::int64_t cols, std::int64_t k) {
  const std::int64_t first = std::max<std::int64_t>(0, -k);
  return {first, std::max(first, std::min(rows, cols - k))};
}

/// The matrix of bands whose values are items of a list in the backend's memory.
template <SparseMatrix M>
M banded(const Frame& frame, const typename M::backend_type& backend, std::int64_t last_column,
         const std::vector<Band>& bands, const storage_t<typename M::precision_type>* items) {
  using Where = site_for<M>;
  return at_site<Where>(backend, [&](Where site) {
    site.evaluation.join(frame.range.get());
    OwnRows<storage_t<typename M::precision_type>, Where> rows{{frame, nullptr}, {}};
    check_frame<typename M::index_type>(frame, [&] {
      const auto picked = band_rows<typename Where::Global, typename M::index_type>(backend, frame.my_rows(),
                                                                                    frame.cols, last_column, bands);
      rows.structure = picked.structure;
      rows.values = picked.values(backend, items);
    });
    return matrix_from<M>(site, std::move(rows));
  });
}

/// The same from host memory. As in SciPy, only a `Dia` keeps zeros.
template <SparseMatrix M, class Given>
M banded_from_host(const Frame& frame, const typename M::backend_type& backend, std::int64_t last_column,
                   const std::vector<Band>& bands, const Given* items, std::int64_t count) {
  using S = storage_t<typename M::precision_type>;
  static_assert(Complex<S> || !Complex<Given>, "weft: complex values do not fit a real matrix");
  Buffer<S> values;
  Fingerprint lists = fingerprint_of_list(frame.ranks(), items, count);
  for (const Band& band : bands) lists.add(band.offset);
  on_all_ranks(frame.ranks(), [&] { values = transferred<S>(backend, kernel_pointer(items), count, Serial{}); }, lists);
  M matrix = banded<M>(frame, backend, last_column, bands, values.data());
  if (M::format == Format::dia || std::find(items, items + count, Given{}) == items + count) return matrix;
  return without_zeros(matrix);
}

template <SparseMatrix M>
M diagonal_of_ones(const Frame& frame, const typename M::backend_type& backend, std::int64_t k) {
  const value_t<M> one(1);
  return banded_from_host<M>(frame, backend, frame.cols, {{offset_within(k, frame.rows, frame.cols), 0, 0}}, &one, 1);
}

/// The space itself if a sparse matrix can have it, and otherwise the same ranks cut evenly.
template <class B, class D>
Space<1, B, D> in_consecutive_parts(const Space<1, B, D>& space) {
  const Partition* const partition = partition_of(space);
  const bool suits = partition == nullptr || (!partition->axis(0).is_cyclic() && partition->grid().copies == 1);
  return suits ? space : space.with(Map());
}

/// The space of the entries of a vector that lie in some of its rows.
template <class B, class D>
Space<1, B, D> sliced_space(const Space<1, B, D>& space, IndexRange rows) {
  return rows.size() == space.size() ? space : slice_of(space, rows.first, rows.last).space;
}

}  // namespace detail

/// Ones on the k-th diagonal above the main one.
template <detail::SparseMatrix M>
M eye(std::int64_t rows, std::int64_t cols, std::int64_t k = 0, const typename M::backend_type& backend = {},
      const typename M::distribution_type& distribution = {}) {
  return detail::diagonal_of_ones<M>(detail::Frame(rows, cols, distribution), backend, k);
}

template <detail::SparseMatrix M, detail::Integer Size>
M eye(Size size, const typename M::backend_type& backend = {}, const typename M::distribution_type& distribution = {}) {
  return eye<M>(static_cast<std::int64_t>(size), static_cast<std::int64_t>(size), 0, backend, distribution);
}

/// The identity on a space.
template <detail::SparseMatrix M>
M eye(const typename M::space_type& space) {
  const auto parts = detail::in_consecutive_parts(space);
  return detail::diagonal_of_ones<M>(detail::Frame::between(parts, parts), space.backend(), 0);
}

/// SciPy's `spdiags`. `data` has a row for each offset, one after another, whose value j lies in column j. The lists
/// are in host memory, and the same on every rank.
template <detail::SparseMatrix M, detail::IntegerList Offsets = std::initializer_list<std::int64_t>,
          detail::NumberList V = std::initializer_list<value_t<M>>>
M from_diagonals(std::int64_t rows, std::int64_t cols, const Offsets& offsets, const V& data,
                 const typename M::backend_type& backend = {}, const typename M::distribution_type& distribution = {}) {
  const detail::Frame frame(rows, cols, distribution);
  const std::int64_t count = std::ssize(offsets), length = count > 0 ? std::ssize(data) / count : 0;
  if (count * length != std::ssize(data)) {
    detail::fail({std::size(data), " values are not rows of one length for ", count, " offsets"});
  }
  return detail::banded_from_host<M>(frame, backend, std::min(cols, length), detail::bands_by_column(offsets, length),
                                     std::data(data), std::ssize(data));
}

/// SciPy's `diags`. Each list fills the diagonal with its offset, and a list of one value is repeated.
template <detail::SparseMatrix M, class Lists = std::initializer_list<std::initializer_list<value_t<M>>>,
          detail::IntegerList Offsets = std::initializer_list<std::int64_t>>
  requires detail::NumberList<detail::element_of<Lists>>
M diags(const Lists& diagonals, const Offsets& offsets, std::int64_t rows, std::int64_t cols,
        const typename M::backend_type& backend = {}, const typename M::distribution_type& distribution = {}) {
  const detail::Frame frame(rows, cols, distribution);
  if (std::size(diagonals) != std::size(offsets)) {
    detail::fail({"diags has ", std::size(diagonals), " diagonals, but ", std::size(offsets), " offsets"});
  }
  std::vector<detail::element_of<detail::element_of<Lists>>> items;
  std::vector<detail::Band> bands;
  for (const auto& diagonal : diagonals) {
    const auto offset = std::data(offsets)[bands.size()];
    const std::int64_t k = detail::offset_within(offset, rows, cols), given = std::ssize(diagonal);
    const std::int64_t length = detail::rows_of_diagonal(rows, cols, k).size();
    if (std::cmp_not_equal(k, offset)) {
      detail::fail({"the offset ", offset, " is not within the shape (", rows, " x ", cols, ")"});
    }
    if (given != length && given != 1) {
      detail::fail({"the diagonal with offset ", k, " needs ", length, " values or one, but has ", given});
    }
    const std::int64_t step = given == 1 ? 0 : 1;
    bands.push_back({k, std::ssize(items) - step * std::max<std::int64_t>(0, k), step});
    items.insert(items.end(), std::begin(diagonal), std::end(diagonal));
  }
  return detail::banded_from_host<M>(frame, backend, cols, bands, items.data(), std::ssize(items));
}

/// The square matrix with a vector on its k-th diagonal, placed like that vector.
template <detail::SparseMatrix M, detail::ArrayExpression E>
  requires(detail::rank_of<E> == 1)
M diags(E&& diagonal, std::int64_t k = 0) {
  using P = typename M::precision_type;
  using B = typename M::backend_type;
  using D = typename M::distribution_type;
  const Vector<P, B, D> values = detail::operand(std::forward<E>(diagonal));
  const auto space = detail::in_consecutive_parts(values.space());
  std::int64_t n = 0;
  if (__builtin_sub_overflow(values.size(), k > 0 ? -k : k, &n)) detail::fail({"the offset ", k, " is too large"});
  const detail::Frame frame = detail::Frame::between(space, space).resized(n, n);
  detail::check_frame<typename M::index_type>(frame);
  const IndexRange rows = detail::rows_of_diagonal(n, n, k);
  detail::Evaluation<B> evaluation;
  evaluation.offer(space.backend(), detail::Pull::array);
  const detail::OwnEntries<P, 1, B, D> own(
      evaluation, detail::sliced_space(frame.range_space<D>(space.backend()), rows), detail::operand(values));
  const std::int64_t first_column = std::max(rows.first, frame.my_rows().first) + k;
  return detail::banded<M>(frame, space.backend(), n, {{k, -first_column, 1}}, own.data());
}

}  // namespace weft
