#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <numeric>
#include <span>
#include <type_traits>
#include <vector>

#include "weft/sparse/formula.hpp"

/// Matrices that are made of others.
namespace weft {
namespace detail {

/// A matrix `M` that is borrowed, one that is made of another matrix or a formula, or nothing.
template <SparseMatrix M>
class MatrixBlock {
 public:
  MatrixBlock(std::nullptr_t = nullptr) {}
  MatrixBlock(const M& matrix) : matrix_(std::shared_ptr<const M>(), &matrix) {}

  template <SparseExpression E>
    requires(!std::is_same_v<E, M>)
  MatrixBlock(const E& e) {
    const auto formed = std::make_shared<M>();
    assign_formula(*formed, e, nullptr);
    matrix_ = formed;
  }

  const M* get() const { return matrix_.get(); }

 private:
  std::shared_ptr<const M> matrix_;
};

/// Where each row or column of blocks begins.
class BlockAxis {
 public:
  BlockAxis(const char* name, std::size_t count) : name_(name), extents_(count, -1) {}

  void add(std::size_t index, std::int64_t extent, std::size_t block_row, std::size_t block_column) {
    if (extents_[index] >= 0 && extents_[index] != extent) {
      fail({"the block (", block_row, ", ", block_column, ") has ", extent, " ", name_, "s, but others in its ", name_,
            " have ", extents_[index]});
    }
    extents_[index] = extent;
  }

  /// As in SciPy, a row or column without any block is empty.
  std::vector<std::int64_t> starts() const {
    std::vector<std::int64_t> sums{0};
    for (const std::int64_t extent : extents_) sums.push_back(sums.back() + std::max<std::int64_t>(extent, 0));
    return sums;
  }

 private:
  const char* name_;
  std::vector<std::int64_t> extents_;
};

/// `blocks` lists `width` blocks of each row, one row after another.
template <SparseMatrix M>
M joined(std::span<const MatrixBlock<M>> blocks, std::size_t width) {
  using S = storage_t<typename M::precision_type>;
  using Where = site_for<M>;
  using Global = typename Where::Global;
  using Engine = detail::Engine<typename M::backend_type>;
  const auto first =
      std::find_if(blocks.begin(), blocks.end(), [](const MatrixBlock<M>& block) { return block.get(); });
  if (first == blocks.end()) fail({"a block matrix needs at least one block"});
  BlockAxis down("row", blocks.size() / width), across("column", width);
  std::int64_t most = 0;
  for (std::size_t b = 0; b < blocks.size(); ++b) {
    if (blocks[b].get() == nullptr) continue;
    down.add(b / width, blocks[b].get()->rows(), b / width, b % width);
    across.add(b % width, blocks[b].get()->cols(), b / width, b % width);
    most += blocks[b].get()->local_nnz();
  }
  const std::vector<std::int64_t> tops = down.starts(), lefts = across.starts();
  return at_site_of(*first->get(), [&](Where site) {
    const auto& backend = site.backend();
    const Frame frame = frame_of(*first->get()).resized(tops.back(), lefts.back());
    check_frame<typename M::index_type>(frame, [&] { check_fits_index<Global>(most, "entries"); });
    const Buffer<Global> i(backend, most), j(backend, most);
    const Buffer<S> values(backend, most);
    std::int64_t count = 0;
    for (std::size_t b = 0; b < blocks.size(); ++b) {
      if (blocks[b].get() == nullptr) continue;
      const OwnRows<S, Where> rows = rows_of<S>(site, *blocks[b].get());
      for_each_entry(backend, rows.at(), WriteRow<Global>{i.data() + count, tops[b / width] + rows.first_row()});
      Engine::for_each(backend, rows.entries(), 1,
                       WriteItem<Global, Shifted<Global>>{j.data() + count, {rows.at().columns, lefts[b % width]}});
      Engine::copy(backend, values.data() + count, rows.values.data, bytes_for(rows.entries(), sizeof(S)));
      count += rows.entries();
    }
    return matrix_from<M>(site, Assembly<Where>(site, frame, count, i.data(), j.data()).rows(values.data()));
  });
}

}  // namespace detail

/// A block matrix, row by row. A block is a matrix, a formula, or `nullptr` for zeros.
template <detail::SparseMatrix M>
[[nodiscard]] M blocks(std::initializer_list<std::initializer_list<detail::MatrixBlock<M>>> rows) {
  std::vector<detail::MatrixBlock<M>> all;
  for (const auto& row : rows) {
    if (row.size() != rows.begin()->size()) {
      detail::fail({"row ", &row - rows.begin(), " has ", row.size(), " blocks, but row 0 has ", rows.begin()->size()});
    }
    all.insert(all.end(), row.begin(), row.end());
  }
  return detail::joined<M>(all, all.empty() ? 0 : rows.begin()->size());
}

/// Side by side.
template <detail::SparseExpression E, detail::SparseExpression... More>
[[nodiscard]] detail::matrix_for<E, More...> hstack(const E& first, const More&... more) {
  const detail::MatrixBlock<detail::matrix_for<E, More...>> all[] = {first, more...};
  return detail::joined<detail::matrix_for<E, More...>>(all, std::size(all));
}

template <detail::SparseMatrix M>
[[nodiscard]] M hstack(const std::vector<M>& parts) {
  return detail::joined<M>(std::vector<detail::MatrixBlock<M>>(parts.begin(), parts.end()), parts.size());
}

/// One above another.
template <detail::SparseExpression E, detail::SparseExpression... More>
[[nodiscard]] detail::matrix_for<E, More...> vstack(const E& first, const More&... more) {
  const detail::MatrixBlock<detail::matrix_for<E, More...>> all[] = {first, more...};
  return detail::joined<detail::matrix_for<E, More...>>(all, 1);
}

template <detail::SparseMatrix M>
[[nodiscard]] M vstack(const std::vector<M>& parts) {
  return detail::joined<M>(std::vector<detail::MatrixBlock<M>>(parts.begin(), parts.end()), 1);
}

}  // namespace weft
