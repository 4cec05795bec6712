#pragma once

#include <cstdint>
#include <optional>
#include <ostream>
#include <type_traits>
#include <utility>

#include "weft/eval/scalar.hpp"
#include "weft/sparse/compressed.hpp"
#include "weft/sparse/matrix_product.hpp"
#include "weft/sparse/overlay.hpp"

/// From a formula over sparse matrices to a matrix. All its nodes are computed in one type, and rounded at the end.
namespace weft {
namespace detail {

/// Values in a backend's memory as a vector of precision `P`, so that dense formulas can work on them.
template <class P, Backend B, class S>
auto vector_over(const B& backend, S* values, std::int64_t count) {
  using Owner = std::conditional_t<std::is_const_v<S>, const Vector<P, B>, Vector<P, B>>;
  return View<Owner>(Access{}, reinterpret_cast<typename View<Owner>::element_type*>(values), {count, backend}, 1);
}

/// The rows with the values `formula(values)`.
template <class T, class Where, class F>
OwnRows<T, Where> with_values(Where site, OwnRows<T, Where> rows, const F& formula) {
  on_all_ranks(rows.frame.ranks(), [&] {
    Buffer<T> result = std::move(rows.values.owned);
    if (result.data() == nullptr) result = {site.backend(), rows.entries()};
    vector_over<host_t<T>>(site.backend(), result.data(), rows.entries()) =
        formula(operand(vector_over<host_t<T>>(site.backend(), rows.values.data, rows.entries())));
    rows.values = std::move(result);
  });
  return rows;
}

template <class T, class Where, SparseMatrix M>
OwnRows<T, Where> rows_of(Where site, const M& matrix) {
  static_assert(std::is_same_v<typename M::backend_type, typename Where::backend_type>,
                "weft: the operands are on different backends; convert one of them explicitly");
  static_assert(std::is_same_v<typename M::distribution_type, typename Where::distribution_type>,
                "weft: the operands have different distributions; convert one of them explicitly");
  return own_rows<T>(site, Access::storage(matrix), Access::halo(matrix));
}

template <class T, class Where, class F, class Op, class Factor>
OwnRows<T, Where> rows_of(Where site, const Scaled<F, Op, Factor>& node) {
  const auto scale_by = [&](const auto& factor) {
    return with_values(site, rows_of<T>(site, held(node.op)),
                       [&](const auto& values) { return map_promoted(F{}, values, factor); });
  };
  if constexpr (is_literal<Factor>) {
    return scale_by(node.factor);
  } else {
    // Its formula may be one of all ranks, but the values are this rank's affair.
    const Scalar<host_t<compute_of<Factor>>, typename Where::backend_type> factor = Factor(node.factor);
    return scale_by(operand(factor));
  }
}

template <class T, class Where, class Op, bool Conjugates>
OwnRows<T, Where> rows_of(Where site, const Transposed<Op, Conjugates>& node) {
  OwnRows<T, Where> rows = transposed(site, rows_of<T>(site, held(node.op)));
  if constexpr (Conjugates && Complex<T>) {
    return with_values(site, std::move(rows), [](const auto& values) { return conjugated(values); });
  } else {
    return rows;
  }
}

// In these two the left operand is named, since ranks must make their calls in one order whatever the compiler prefers.
template <class T, class Where, class Left, class Right>
OwnRows<T, Where> rows_of(Where site, const Composed<Left, Right>& node) {
  const OwnRows<T, Where> left = rows_of<T>(site, held(node.left));
  return multiplied(site, left, rows_of<T>(site, held(node.right)));
}

template <class T, class Where, class F, class Left, class Right>
OwnRows<T, Where> rows_of(Where site, const Summed<F, Left, Right>& node) {
  const OwnRows<T, Where> left = rows_of<T>(site, held(node.left));
  return overlaid<F>(site, left, rows_of<T>(site, held(node.right)));
}

template <SparseMatrix M, class T, class Where>
M matrix_from(Where site, OwnRows<T, Where> rows) {
  return M(Access{}, share_from<storage_t<typename M::precision_type>>(site, std::move(rows)));
}

/// The matrix `M` with the rows `work(site, rows)`, where `rows` are those of a formula as `T`.
template <SparseMatrix M, class T, SparseExpression E, class F>
M derived_matrix(const E& e, const F& work) {
  return at_site_of(first_matrix(e), [&](auto site) { return matrix_from<M>(site, work(site, rows_of<T>(site, e))); });
}

/// The type in which entries that only move are handled.
template <SparseExpression E>
using entry_t = std::conditional_t<SparseMatrix<E>, storage_t<precision_of<values_of<E>>>, compute_of<values_of<E>>>;

template <class M, class E>
void assign_formula(M& target, const E& e, Memo* memo) {
  using T = compute_of<values_of<E>>;
  using To = compute_t<typename M::precision_type>;
  static_assert(Complex<To> || !Complex<T>, "weft: a complex matrix does not become real by itself");
  static_assert(std::is_same_v<real_of<To>, real_of<T>> || (Floating<To> && !Floating<T>),
                "weft: the two sides of the assignment have different precisions; use cast<P>() or a Precision");
  const bool adopts = target.rows() == 0 || target.cols() == 0;
  if (!adopts && shape_of(target) != shape_of(e)) fail_shapes("an assignment", shape_of(target), shape_of(e));
  const typename M::backend_type home = first_matrix(e).range().backend();
  const auto work = [&](site_for<M> site) -> std::optional<M> {
    auto rows = rows_of<T>(site, e);
    if (!adopts) rows = placed_in(site, std::move(rows), frame_of(target));
    if (memo != nullptr && local_form(site, rows).structure == Access::storage(target).structure()) {
      const auto values = held_as<storage_t<typename M::precision_type>>(home, rows.values.data, rows.entries());
      Access::storage_to_change(target).set_values(values.data);
      return std::nullopt;
    }
    return matrix_from<M>(site, std::move(rows));
  };
  std::optional<M> result = at_site<site_for<M>>(home, work, memo);
  if (!result) return;
  if (!adopts && !(target.range().backend() == home)) result = M(*result, target.range().backend());
  if (memo != nullptr) Access::storage_to_change(*result).expect_new_values();
  if (!adopts && !Access::storage(target).is_view()) result->use_layout(Access::storage(target).layout());
  target = std::move(*result);
}

/// A formula as a matrix that owns canonical rows. A matrix that does is only borrowed.
template <SparseExpression E>
class Formed {
 public:
  explicit Formed(const E& e) {
    if constexpr (SparseMatrix<E>) {
      if (Access::storage(e).structure()->is_canonical && !Access::storage(e).is_view()) matrix_ = &e;
    }
    if (matrix_ == &copy_) assign_formula(copy_, e, nullptr);
  }
  Formed(const Formed&) = delete;
  Formed& operator=(const Formed&) = delete;

  const matrix_for<E>& operator*() const { return *matrix_; }
  const matrix_for<E>* operator->() const { return matrix_; }

 private:
  matrix_for<E> copy_;
  const matrix_for<E>* matrix_ = &copy_;
};

}  // namespace detail

/// A formula as a matrix, in the format of its first operand. Also of a view, the rows are sorted and have no
/// duplicates.
template <detail::SparseExpression E>
[[nodiscard]] detail::matrix_for<E> eval(const E& e) {
  detail::matrix_for<E> result;
  detail::assign_formula(result, e, nullptr);
  return result;
}

template <detail::SparseFormula E, class... Root>
[[nodiscard]] auto to_host(const E& formula, Root... root) {
  return to_host(eval(formula), root...);
}

template <detail::SparseFormula E>
std::ostream& operator<<(std::ostream& out, const E& formula) {
  return out << eval(formula);
}

template <detail::SparseMatrix M, detail::SparseExpression E>
M& operator+=(M& matrix, E&& e) {
  return matrix = matrix + std::forward<E>(e);
}

template <detail::SparseMatrix M, detail::SparseExpression E>
M& operator-=(M& matrix, E&& e) {
  return matrix = matrix - std::forward<E>(e);
}

}  // namespace weft
