#pragma once

#include <cstdint>
#include <optional>
#include <type_traits>
#include <utility>

#include "weft/dense/own_entries.hpp"
#include "weft/dist/halo_exchange.hpp"
#include "weft/sparse/formula.hpp"

namespace weft {
namespace detail {

/// Sums are least or greatest values, as `Fold` says, and products are sums. For integers, the extreme value stands for
/// infinity.
template <class Fold>
struct Tropical {
  /// Becomes any type.
  struct Infinity {
    template <class T>
    WEFT_FN explicit operator T() const {
      return Fold::template identity<T>();
    }
  };

  WEFT_FN Infinity zero() const { return {}; }

  template <class T>
  WEFT_FN T add(T a, T b) const {
    return Fold{}(a, b);
  }

  template <class T>
  WEFT_FN T multiply(T entry, T x) const {
    const T infinity = Fold::template identity<T>();
    return entry == infinity || x == infinity ? infinity : static_cast<T>(entry + x);
  }
};

template <class Semiring, class T, class S, class Index, class X>
struct SemiringRow {
  using type = T;

  Semiring semiring;
  const Index* columns;
  const S* values;
  const X* x;
  X* y;

  WEFT_FN T zero() const { return static_cast<T>(semiring.zero()); }
  WEFT_FN T add(T a, T b) const { return static_cast<T>(semiring.add(a, b)); }
  WEFT_FN T term(std::int64_t k) const {
    return static_cast<T>(semiring.multiply(convert<T>(values[k]), convert<T>(x[columns[k]])));
  }
  WEFT_FN void store(std::int64_t row, T total) const { y[row] = convert<X>(total); }
};

/// A `RowGroup` without long rows, which leaves some rows as they are.
template <class Group>
struct WantedRows : Group {
  const bool* is_wanted;

  WEFT_FN typename Group::type share(std::int64_t group, int lane, int lanes) const {
    const std::int64_t row = this->rows.first + group;
    if (!is_wanted[row]) return this->fold.zero();
    return this->with_entries(this->fold.zero(), this->at.begin(row) + lane, this->at.end(row), lanes);
  }
  WEFT_FN void store(std::int64_t group, typename Group::type total) const {
    if (is_wanted[this->rows.first + group]) this->fold.store(this->rows.first + group, total);
  }
};

/// The product over a semiring, for the rows that are wanted; any other row of y may keep its value. The matrix is
/// canonical, and `is_wanted` and y lie on the ranks of its rows.
template <class Semiring, SparseMatrix M, class X, class B, class D>
void multiply_wanted_rows(const Semiring& semiring, const M& matrix, const Vector<X, B, D>& x,
                          const Vector<bool, B, D>& is_wanted, Vector<X, B, D>& y) {
  using Index = typename M::index_type;
  using Row = SemiringRow<Semiring, X, storage_t<typename M::precision_type>, Index, X>;
  const auto& storage = Access::storage(matrix);
  const auto& at = storage.indices();
  at_site_of(matrix, [&](auto site) {
    const B& backend = site.backend();
    const OwnEntries<X, 1, B, D> own(site.evaluation, matrix.domain(), operand(x));
    HaloExchange(backend, Access::halo(matrix).get(), own.data())
        .run_rows(at.rows, [&](IndexRange rows, const X* from) {
          const Row row{semiring, at.columns, storage.values(backend), from, first_own(y)};
          if (rows.size() == 0 || storage.longest_row() >= chunk_entries) {
            return fold_rows(backend, at, storage.longest_row(), rows, row);
          }
          Engine<B>::fold_groups(
              backend, rows.size(), 1 + at.entries / at.rows,
              WantedRows<RowGroup<Index, Row>>{{at, rows, row, nullptr, false}, first_own(is_wanted)});
        });
    return true;
  });
}

/// `Leaf` holds a sparse matrix. The products have the precision of x.
template <class Semiring, class Leaf>
class SemiringOperator {
  using M = typename Leaf::held_type;

 public:
  SemiringOperator(const Semiring& semiring, const Leaf& matrix) : semiring_(semiring), matrix_(matrix) {}

  auto domain() const { return matrix_.get().domain(); }
  auto range() const { return matrix_.get().range(); }

  template <Dense X, Dense Y>
  void apply(const X& x, Y&& y) const {
    using Stored = storage_t<precision_of<X>>;
    using Row =
        SemiringRow<Semiring, compute_of<X>, storage_t<typename M::precision_type>, typename M::index_type, Stored>;
    static_assert(Complex<Stored> || !Complex<value_t<M>>,
                  "weft: over a semiring, a complex matrix needs a complex vector");
    using Entry = real_of<compute_of<values_of<M>>>;
    static_assert(
        std::is_same_v<Entry, real_t<X>> || (!Floating<Entry> && (Floating<Stored> || sizeof(Entry) <= sizeof(Stored))),
        "weft: the operands have different precisions; use cast<P>() or a Precision");
    const auto& backend = y.space().backend();
    // Duplicates are one entry, whatever the semiring would make of them.
    std::optional<M> summed;
    if (!Access::storage(matrix_.get()).structure()->is_canonical) summed = eval(M(matrix_.get(), backend));
    const M& matrix = summed ? *summed : matrix_.get();
    const auto& storage = Access::storage(matrix);
    const auto& at = storage.indices();
    const auto* const values = storage.values(backend);
    apply_to_own_entries(*this, x, y, [&](const Stored* own, Stored* result) {
      HaloExchange(backend, Access::halo(matrix).get(), own)
          .run_rows(at.rows, [&](IndexRange rows, const Stored* from) {
            fold_rows(backend, at, storage.longest_row(), rows, Row{semiring_, at.columns, values, from, result});
          });
    });
  }

 private:
  Semiring semiring_;
  Leaf matrix_;
};

}  // namespace detail

struct MinPlus : detail::Tropical<detail::Min> {};
struct MaxPlus : detail::Tropical<detail::Max> {};

/// The operator whose product with x has, in each row, `semiring.add` over `semiring.multiply(entry, x[j])` of the
/// stored entries, beginning with `semiring.zero()`.
template <class Semiring, detail::SparseExpression E>
auto over(const Semiring& semiring, E&& A) {
  if constexpr (detail::SparseMatrix<E>) {
    return detail::SemiringOperator(semiring, detail::operand(std::forward<E>(A)));
  } else {
    return over(semiring, eval(A));
  }
}

}  // namespace weft
