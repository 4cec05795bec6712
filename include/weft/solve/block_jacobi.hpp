#pragma once

#include <cstdint>
#include <utility>

#include "weft/sparse/formula.hpp"

namespace weft {
namespace detail {

/// The diagonal blocks of a rank's rows. They begin at multiples of `size`, and where the rank does.
struct DiagonalBlocks {
  std::int64_t size;
  IndexRange mine;

  WEFT_FN std::int64_t first(std::int64_t row) const { return math::max(mine.first, row / size * size); }
  /// The width of the block of a row, which here counts from the rank's first.
  WEFT_FN std::int64_t operator()(std::int64_t own_row) const {
    const std::int64_t row = mine.first + own_row;
    return math::min(mine.last, (row / size + 1) * size) - first(row);
  }
};

template <class T, class Index>
struct CopyBlockEntry {
  DiagonalBlocks blocks;
  RowIndices<Index> from, to;
  const T* from_values;
  Index* columns;
  T* values;

  WEFT_FN void operator()(std::int64_t row, std::int64_t k) const {
    const std::int64_t column = blocks.first(blocks.mine.first + row) + k - to.begin(row);
    const std::int64_t source = from.find(row, column);
    columns[k] = static_cast<Index>(column);
    values[k] = source >= 0 ? from_values[source] : T(0);
  }
};

/// Inverts the block that begins at a row, if one does, by Gauss-Jordan elimination with partial pivoting. Returns
/// whether that failed.
template <class T, class Index>
struct InvertBlock {
  DiagonalBlocks blocks;
  RowIndices<Index> at;
  T* values;
  int* exchanges;  ///< one for each row

  WEFT_FN bool operator()(std::int64_t row) const {
    if (blocks.first(blocks.mine.first + row) != blocks.mine.first + row) return false;
    const auto n = static_cast<int>(blocks(row));
    T* const a = values + at.begin(row);
    for (int k = 0; k < n; ++k) {
      int p = k;
      for (int i = k + 1; i < n; ++i) p = math::abs(a[i * n + k]) > math::abs(a[p * n + k]) ? i : p;
      exchanges[row + k] = p;
      exchange(a + k * n, a + p * n, n, 1);
      const T inverse = T(1) / a[k * n + k];
      if (inverse == T(0)) return true;
      a[k * n + k] = T(1);
      for (int j = 0; j < n; ++j) a[k * n + j] = a[k * n + j] * inverse;
      for (int i = 0; i < n; ++i) {
        if (i == k) continue;
        const T factor = a[i * n + k];
        a[i * n + k] = T(0);
        for (int j = 0; j < n; ++j) a[i * n + j] = a[i * n + j] - factor * a[k * n + j];
      }
    }
    for (int k = n - 1; k >= 0; --k) exchange(a + k, a + exchanges[row + k], n, n);
    for (int k = 0; k < n * n; ++k) {
      if (!math::is_finite(a[k])) return true;
    }
    return false;
  }

  WEFT_FN static void exchange(T* a, T* b, int count, int stride) {
    for (int k = 0; k < count * stride; k += stride) {
      const T kept = a[k];
      a[k] = b[k];
      b[k] = kept;
    }
  }
};

template <class T, class Where>
OwnRows<T, Where> inverted_blocks(Where site, const OwnRows<T, Where>& rows, int size) {
  using Global = typename Where::Global;
  const auto& backend = site.backend();
  const auto space = rows.frame.template range_space<typename Where::distribution_type>(backend);
  OwnRows<T, Where> result{{Frame::between(space, space), nullptr}, {}};
  on_all_ranks(rows.frame.ranks(), [&] {
    const DiagonalBlocks blocks{size, rows.frame.my_rows()};
    const std::int64_t count = rows.at().rows;
    const NewRows<Global, typename Where::index_type> made(backend, count, rows.frame.cols,
                                                           running_sums(backend, count, 4, blocks));
    Buffer<T> values(backend, made.at.entries);
    for_each_entry(
        backend, made.at,
        CopyBlockEntry<T, Global>{blocks, rows.at(), made.at, rows.values.data, made.columns, values.data()});
    const Buffer<int> exchanges(backend, count);
    const Buffer<bool> has_failed = tabulated<bool>(
        backend, count, size * size, InvertBlock<T, Global>{blocks, made.at, values.data(), exchanges.data()});
    const std::int64_t row = first_where(backend, count, Shifted<bool>{has_failed.data(), 0});
    if (row < count) {
      fail({"BlockJacobi cannot invert the block that begins at row ", rows.first_row() + row,
            ": it is singular or not finite (rows count from 0)"});
    }
    result.structure = made.structure;
    result.values = std::move(values);
  });
  return result;
}

}  // namespace detail

/// The preconditioner that inverts the diagonal blocks of a sparse matrix, as it was when given. Write
/// `BlockJacobi(A, size)`: `M` is deduced.
template <detail::SparseMatrix M>
class BlockJacobi : public detail::AppliedAsFormula<BlockJacobi<M>> {
  using T = detail::compute_t<typename M::precision_type>;
  static_assert(detail::Floating<T>, "weft: this preconditioner needs a floating-point matrix");
  static constexpr int largest_block = 256;

 public:
  BlockJacobi(const M& A, int block_size) : block_size_(block_size) {
    if (block_size < 1 || block_size > largest_block) {
      detail::fail({"the block size must be from 1 to ", largest_block, ", but is ", block_size});
    }
    update(A);
  }

  /// Takes the blocks again. If this throws, the preconditioner is as it was.
  void update(const M& A) {
    detail::check_square("BlockJacobi", detail::shape_of(A));
    inverse_ = detail::derived_matrix<M, T>(
        A, [&](auto site, const auto& rows) { return detail::inverted_blocks(site, rows, block_size_); });
  }

  auto domain() const { return inverse_.domain(); }
  auto range() const { return inverse_.range(); }

 private:
  friend detail::Multiplier<BlockJacobi>;

  int block_size_;
  M inverse_;
};

template <class M>
struct detail::Multiplier<BlockJacobi<M>> {
  static constexpr bool is_entrywise = false;

  template <bool Adjoint, class BlocksLeaf, class X>
  static auto times(const BlocksLeaf& blocks, const X& x) {
    return detail::times<Adjoint>(part_of(blocks, blocks.get().inverse_), x);
  }
};

}  // namespace weft
