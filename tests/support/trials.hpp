#pragma once

#include <doctest/doctest.h>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <numeric>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "support/exchanges.hpp"
#include "support/table.hpp"

/// Random operands for sparse algebra, and the comparison of results with tables. Values are small whole numbers, so
/// sums and products are exact in any order.
namespace test {

template <class P = double, class Index = std::int32_t>
using Csc = weft::Csc<P, B, D, Index>;
template <class P = double, class Index = std::int32_t>
using Dia = weft::Dia<P, B, D, Index>;

// All formats run on one engine, so most tests use these two types, which differ in every respect.
using RealCsr = Csr<>;
using ComplexCsc = Csc<Complex, std::int64_t>;

template <class M>
using VecFor = Vec<typename M::precision_type>;
template <class M>
using MatFor = Mat<typename M::precision_type>;

/// A x and the product of the transpose with y, which depend on the halo, the layout and the cached transpose.
template <class M>
std::string difference_of_products(const M& A, const Table& expected, double tolerance = 0) {
  using P = typename M::precision_type;
  const auto counting = [](int n) { return Table(n, 1, [](int i, int) { return Complex(1 + i % 7); }); };
  const Table x = counting(expected.cols), y = counting(expected.rows);
  const Vec<P> right = vector_from<P>(x.numbers()), left = vector_from<P>(y.numbers());
  const std::string plain = difference(numbers_in(Vec<P>(A * right)), (expected * x).numbers(), 100 * tolerance);
  const std::string flipped =
      difference(numbers_in(Vec<P>(transpose(A) * left)), (expected.transposed() * y).numbers(), 100 * tolerance);
  if (!plain.empty()) return "A * x: " + plain;
  return flipped.empty() ? "" : "transpose(A) * x: " + flipped;
}

/// The pattern, in sorted rows, and the values. The two usual types must also multiply rightly.
template <weft::detail::SparseMatrix M>
std::string difference(const M& A, const Table& expected, double tolerance = 0) {
  const Entries entries = expected.entries();
  std::string found = difference(entries_of(A), entries, tolerance);
  if (!found.empty()) return found;
  if (A.nnz() != std::ssize(entries.v) || total(A.local_nnz()) != A.nnz()) return text_of("nnz() is ", A.nnz());
  if constexpr (std::is_same_v<M, RealCsr> || std::is_same_v<M, ComplexCsc>) {
    found = difference_of_products(A, expected, tolerance);
  }
  return found;
}

template <class P, int Rank>
std::string difference(const weft::Array<P, Rank, B, D>& array, const Table& expected, double tolerance = 0) {
  if (Rank == 2 && (array.rows() != expected.rows || array.cols() != expected.cols))
    return text_of("the shape is ", array.rows(), " x ", array.cols());
  return difference(numbers_in(array), expected.numbers(), tolerance);
}

/// The rank of each index.
inline std::vector<int> owners(const weft::Space<1, B, D>& space) {
  std::vector<int> list(space.size());
  for (std::size_t i = 0; i < list.size(); ++i) list[i] = space.owner(static_cast<std::int64_t>(i));
  return list;
}

/// Lists in the backend's memory, as a user would hold them for views.
class UserMemory {
 public:
  template <class T>
  T* hold(const std::vector<T>& list) {
    const auto buffer =
        std::make_shared<weft::detail::Buffer<T>>(weft::detail::uploaded(B{}, list.data(), std::ssize(list)));
    buffers_.push_back(buffer);
    return buffer->data();
  }

 private:
  std::vector<std::shared_ptr<void>> buffers_;
};

/// The part of a `Trial` that is the same for all types. Every rank draws the same.
class Dice : public Draw {
 public:
  int index = -1;
  int rows = 0, cols = 0, inner = 0;

  /// Several ranks make fewer trials, and other ones for each number of ranks.
  Dice(int count, bool is_complex)
      : Draw(0), count_(repeats(is_alone() ? count : std::min(count, 8))), is_complex_(is_complex) {}

  /// After an ordinary trial come 0 x 0, 0 x n, n x 0, an inner extent of 0, no entries, and all entries.
  bool next() {
    static_cast<Draw&>(*this) = Draw(static_cast<unsigned>(1000 * ranks() + 2 * ++index + is_complex_));
    const auto extent = [&] { return index == 0 ? 7 + below(9) : 1 + below(index % 8 == 7 ? 40 : 12); };
    rows = index == 1 || index == 2 ? 0 : extent();
    cols = index == 1 || index == 3 ? 0 : extent();
    inner = index == 1 || index == 4 ? 0 : extent();
    return index < count_;
  }

  Complex value() { return {below(9) - 4.0, is_complex_ ? below(9) - 4.0 : 0}; }

  /// Some of the stored values are zeros.
  Table table(int height, int width) {
    const int percent = index == 0 ? 35 : index == 5 ? 0 : index == 6 ? 100 : 5 + below(55);
    return {height, width, [&](int, int) { return below(100) < percent ? Cell(value()) : Cell(); }};
  }

  Table full(int height, int width = 1) {
    return {height, width, [&](int, int) { return value(); }};
  }

  std::vector<int> permutation(int n) {
    std::vector<int> list(n);
    std::iota(list.begin(), list.end(), 0);
    for (int k = n; k > 1; --k) std::swap(list[k - 1], list[below(k)]);
    return list;
  }

  /// In random order, with some values split in two.
  Entries untidy(const Table& table) {
    Entries split = table.entries(), shuffled{table.rows, table.cols};
    for (std::size_t k = split.v.size(); k-- > 0;) {
      if (below(4) > 0) continue;
      split.add(split.i[k], split.j[k], value());
      split.v[k] -= split.v.back();
    }
    for (const int k : permutation(static_cast<int>(split.v.size()))) shuffled.add(split.i[k], split.j[k], split.v[k]);
    return shuffled;
  }

  weft::Map consecutive_map(int extent) {
    switch (below(5)) {
      case 0:
        return weft::Map::sizes(random_sizes(*this, extent, ranks()));
      case 1:
        return weft::Map::sizes(random_sizes(*this, extent, ranks())).on(reversed_ranks());
      case 2:
        return weft::Map::whole().on({below(ranks())});
      case 3:
        return weft::Map::block().with_overlap(1, 2);
      default:
        return weft::Map::block();
    }
  }

  weft::Map sparse_map(int height, int width) {
    const weft::Map map = below(6) == 0 ? weft::Map::balanced() : consecutive_map(height);
    return below(2) == 0 ? map : map.with_domain(consecutive_map(width));
  }

  weft::Map vector_map(int size) {
    const weft::Map others[] = {weft::Map::cyclic(), weft::Map::block_cyclic(2), weft::Map::replicated()};
    return below(2) == 0 ? consecutive_map(size) : others[below(3)];
  }

  weft::Map matrix_map(int height) {
    const weft::Map grids[] = {{weft::Map::block(), weft::Map::cyclic()},
                               {weft::Map::whole(), weft::Map::block()},
                               {weft::Map::block_cyclic(2), weft::Map::block()}};
    return below(2) == 0 ? vector_map(height) : grids[below(3)];
  }

 private:
  int count_;
  bool is_complex_;
};

/// This rank's rows of some entries as the arrays of a view, by rows or by columns. Each line keeps its order.
template <class Index>
struct ViewArrays {
  std::vector<Index> offsets{0}, lines, indices;
  Numbers values;

  ViewArrays(const Entries& entries, weft::IndexRange mine, bool by_columns) {
    for (Index line = 0; line < (by_columns ? entries.cols : mine.size()); ++line) {
      for (std::size_t k = 0; k < entries.v.size(); ++k) {
        const auto row = static_cast<Index>(entries.i[k] - mine.first);
        const Index column = entries.j[k];
        if (row < 0 || row >= mine.size() || (by_columns ? column : row) != line) continue;
        lines.push_back(line);
        indices.push_back(by_columns ? row : column);
        values.push_back(entries.v[k]);
      }
      offsets.push_back(static_cast<Index>(values.size()));
    }
  }
};

inline weft::IndexRange my_rows(int rows, int cols, const weft::Map& map) {
  return weft::Assembler<RealCsr>(rows, cols, {}, map).my_rows();
}

/// Used as `for (Trial<M> t(count); t.next();)`. Its operands have random maps.
template <class M>
class Trial : public Dice, public UserMemory {
  using Value = weft::value_t<M>;
  using Format = weft::detail::Format;

 public:
  explicit Trial(int count) : Dice(count, weft::detail::Complex<Value>) {}

  M owner(const Table& table) {
    const Entries entries = untidy(table);
    return weft::from_triplets<M>(table.rows, table.cols, entries.i, entries.j, narrowed<Value>(entries.v), {},
                                  sparse_map(table.rows, table.cols));
  }

  /// With unsorted lines and duplicates.
  M view(const Table& table) {
    const weft::Map map = sparse_map(table.rows, table.cols);
    const ViewArrays<typename M::index_type> arrays(untidy(table), my_rows(table.rows, table.cols, map),
                                                    M::format == Format::csc);
    Value* const values = hold(narrowed<Value>(arrays.values));
    if constexpr (M::format == Format::coo) {
      return weft::view<M>(table.rows, table.cols, std::ssize(arrays.values), hold(arrays.lines), hold(arrays.indices),
                           values, {}, map);
    } else {
      return weft::view<M>(table.rows, table.cols, hold(arrays.offsets), hold(arrays.indices), values, {}, map);
    }
  }

  /// Either of those in some layout, or a matrix that was never given a shape.
  M sparse(const Table& table) {
    if (table.rows == 0 && table.cols == 0 && below(3) > 0) return M();
    M A = below(3) == 0 ? view(table) : owner(table);
    if (below(4) == 0) A.use_layout(weft::Layout::sliced);
    return A;
  }

  VecFor<M> vector(const Table& table) {
    return VecFor<M>(narrowed<Value>(table.numbers()), {}, vector_map(table.rows * table.cols));
  }

  MatFor<M> dense(const Table& table) {
    const weft::Space<2, B, D> space(weft::Extents<2>(table.rows, table.cols), {}, matrix_map(table.rows));
    return MatFor<M>(space, narrowed<Value>(table.numbers()));
  }
};

}  // namespace test

/// Expects an `Error` whose message has the text.
#define CHECK_REFUSED(call, text) CHECK_THROWS_WITH_AS(static_cast<void>(call), doctest::Contains(text), weft::Error)
/// Expects a matrix or a vector to equal a table, exactly or within a tolerance.
#define CHECK_TABLE(...) CHECK(test::difference(__VA_ARGS__) == "")
