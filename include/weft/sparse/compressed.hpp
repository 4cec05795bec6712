#pragma once

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <span>
#include <type_traits>
#include <utility>

#include "weft/sparse/convert.hpp"
#include "weft/sparse/format_order.hpp"
#include "weft/sparse/product.hpp"
#include "weft/sparse/user_lists.hpp"

namespace weft {
namespace detail {

// The hooks through which other headers make a matrix from a formula, from a dense matrix, and without its zeros.
template <class M, class E>
void assign_formula(M& target, const E& e, Memo* memo);
template <class M, class E>
M nonzeros_of_dense(const E& e);
template <class M>
M without_zeros(const M& matrix);

/// The memory of a `Csr`, where its backend computes.
template <class Value, class Index>
struct RowSpans {
  std::span<const Index> offsets, columns;
  std::span<const Value> values;
};

/// All that the sparse formats have in common. `Derived` is the class that derives from it.
template <class Derived, class P, class B, class D, class Index>
class Compressed : public AppliedAsFormula<Derived> {
  static_assert(std::is_signed_v<Index> && Integer<Index> && sizeof(Index) >= 4,
                "weft: the Index of a sparse matrix is std::int32_t or std::int64_t");
  using S = storage_t<P>;
  using Storage = SparseStorage<S, Index, B>;

 public:
  using value_type = host_t<S>;
  using precision_type = P;
  using backend_type = B;
  using distribution_type = D;
  using index_type = Index;
  using space_type = Space<1, B, D>;
  static constexpr bool is_sparse = true;

  /// 0 x 0.
  Compressed() = default;

  /// Without entries.
  template <Integer Rows, Integer Cols>
  explicit Compressed(Rows row_count, Cols column_count, const B& backend = {}, const D& distribution = {})
      : Compressed(Access{}, empty_share<S, Site<B, D, Index>>(
                                 backend, Frame(static_cast<std::int64_t>(row_count),
                                                static_cast<std::int64_t>(column_count), distribution))) {}

  /// Converts from another format, precision, backend, index type or policy. A `Local` source is the same on every
  /// rank.
  template <SparseMatrix Other>
    requires(!std::is_same_v<Other, Derived>)
  explicit Compressed(const Other& other) : Compressed(other, same_or_default<B>(other.range().backend())) {}

  template <SparseMatrix Other>
  Compressed(const Other& other, const B& backend)
      : Compressed(other, backend, same_or_default<D>(other.range().distribution())) {}

  template <SparseMatrix Other>
  Compressed(const Other& other, const B& backend, const D& distribution)
      : Compressed(Access{}, converted_share<P, Index, typename Other::distribution_type>(
                                 backend, distribution, Access::storage(other), Access::halo(other))) {
    static_assert(Complex<S> || !Complex<typename Other::value_type>,
                  "weft: a complex matrix does not become real by itself");
    if constexpr (requires { requires Other::format == Format::dia; } && Derived::format != Format::dia) {
      *this = without_zeros(Derived(Access{}, {std::move(storage_), std::move(halo_)}));
    }
  }

  template <SparseFormula E>
  Compressed(E&& formula) {  // NOLINT(bugprone-forwarding-reference-overload)
    Derived formed;
    assign_formula(formed, formula, nullptr);
    *this = std::move(formed);
  }

  /// The entries of a dense matrix that are not zero.
  template <ArrayExpression E>
    requires(rank_of<E> == 2)
  explicit Compressed(E&& dense)  // NOLINT(bugprone-forwarding-reference-overload)
      : Compressed(static_cast<Compressed&&>(nonzeros_of_dense<Derived>(operand(std::forward<E>(dense))))) {}

  Compressed(Access, Share<S, Index, B> share) : storage_(std::move(share.storage)), halo_(std::move(share.halo)) {}

  /// The copy of a view owns its entries.
  Compressed(const Compressed& other) : Compressed(other, other.storage().backend()) {}
  Compressed(Compressed&&) noexcept = default;
  Compressed& operator=(const Compressed& other) {
    if (this != &other) *this = Compressed(other);
    return *this;
  }
  Compressed& operator=(Compressed&&) noexcept = default;
  ~Compressed() = default;

  std::int64_t rows() const { return halo_ ? halo_->frame.rows : storage().indices().rows; }
  std::int64_t cols() const { return halo_ ? halo_->frame.cols : storage().indices().cols; }
  /// The stored entries, explicit zeros included.
  std::int64_t nnz() const { return halo_ ? halo_->entries : local_nnz(); }
  /// Those of this rank.
  std::int64_t local_nnz() const { return storage().indices().entries; }
  /// The space of x in `A * x`.
  space_type domain() const {
    return halo_ ? halo_->frame.domain_space<D>(storage().backend()) : space_type(cols(), storage().backend());
  }
  /// The space of `A * x`.
  space_type range() const {
    return halo_ ? halo_->frame.range_space<D>(storage().backend()) : space_type(rows(), storage().backend());
  }

  template <Number N>
  Derived& operator*=(const N& factor) {
    return scale(Times{}, factor);
  }

  template <Number N>
  Derived& operator/=(const N& divisor) {
    return scale(Divide{}, divisor);
  }

  /// New values for this rank's entries, in the order of the format: by row, by column, or by ascending diagonal.
  template <ValueList V = std::initializer_list<value_type>>
  void set_values(const V& values) {
    Evaluation<B> evaluation;
    evaluation.offer(storage().backend(), Pull::array);
    Held<S> by_row;
    on_all_ranks(halo_ ? halo_->frame.ranks() : nullptr, [&] {
      const std::int64_t count = std::ssize(span_of(values));
      if (count != local_nnz())
        fail({"set_values needs a value for each of ", local_nnz(), " entries, but has ", count});
      if (count == 0) return;
      storage_->values_to_change();
      by_row = converted_list<S>(evaluation.backend(), on_backend(evaluation, values), count);
      if constexpr (Derived::format == Format::csc || Derived::format == Format::dia) {
        const auto order = [&] { return places_in_format(*storage_, halo_.get(), Derived::format); };
        by_row = gathered(evaluation.backend(), by_row.data, storage_->format_order(order), count);
      }
    });
    if (by_row.data != nullptr) storage_->set_values(by_row.data);
  }

  /// Pins the layout. `Layout::sliced` inspects the matrix now.
  void use_layout(Layout layout) {
    change([&] { storage_->use_layout(layout); });
  }

  /// Tells a view whose layout is not `Layout::rows` that the user has written to its values.
  void values_changed() {
    if (storage_) storage_->values_changed();
  }

  /// This rank's memory for the entries and for all that products have cached.
  std::int64_t bytes() const { return storage().bytes() + (halo_ ? halo_->bytes() : 0); }

 private:
  friend Access;

  const Storage& storage() const {
    if (storage_) return *storage_;
    static const Storage* const empty =
        Storage::owning(B{}, Structure<Index>::make(0, 0, 0, {}, {}, false), {}, Layout::rows).release();
    return *empty;
  }

  template <class F, class N>
  Derived& scale(F operation, const N& factor) {
    static_assert(Complex<S> || !Complex<N>, "weft: a real matrix cannot be scaled in place by a complex number");
    static_assert(Floating<S> || !Floating<N>, "weft: a floating-point number never widens an integer matrix");
    change([&] { storage_->scale(operation, convert<complex_if<real_of<compute_t<P>>, N>>(kernel_t<N>(factor))); });
    return static_cast<Derived&>(*this);
  }

  template <class F>
  void change(const F& work) {
    if (storage_) on_all_ranks(halo_ ? halo_->frame.ranks() : nullptr, work);
  }

  std::unique_ptr<Storage> storage_;
  std::shared_ptr<const Halo> halo_;  ///< null for `Local`
};

template <class M>
using storage_for =
    SparseStorage<storage_t<typename M::precision_type>, typename M::index_type, typename M::backend_type>;

/// Collective for a matrix that was never given a shape.
template <SparseMatrix M>
Frame frame_of(const M& matrix) {
  return frame_of<typename M::distribution_type>(Access::storage(matrix), Access::halo(matrix).get());
}

}  // namespace detail

// A format decides which arrays a matrix is exchanged as. All keep compressed rows, so they are equally fast.
// Assigning a formula keeps the maps, and only an empty matrix adopts a shape.

/// A sparse matrix in compressed rows.
template <class P, class B = Serial, class D = Local, class Index = std::int32_t>
class Csr : public detail::Compressed<Csr<P, B, D, Index>, P, B, D, Index> {
 public:
  static constexpr detail::Format format = detail::Format::csr;
  using detail::Compressed<Csr, P, B, D, Index>::Compressed;

  template <detail::SparseFormula E>
  Csr& operator=(const E& formula) {
    detail::assign_formula(*this, formula, nullptr);
    return *this;
  }

  /// The compressed rows themselves, until the matrix is assigned to or destroyed.
  detail::RowSpans<detail::host_t<detail::storage_t<P>>, Index> local() const&
    requires(!detail::Spread<D>)
  {
    const auto& storage = detail::Access::storage(*this);
    const auto entries = static_cast<std::size_t>(this->nnz());
    return {{storage.indices().offsets, static_cast<std::size_t>(storage.structure()->offset_count())},
            {storage.indices().columns, entries},
            {reinterpret_cast<const value_t<Csr>*>(storage.values(storage.backend())), entries}};
  }
  void local() const&& = delete;
};

/// A sparse matrix in compressed columns.
template <class P, class B = Serial, class D = Local, class Index = std::int32_t>
class Csc : public detail::Compressed<Csc<P, B, D, Index>, P, B, D, Index> {
 public:
  static constexpr detail::Format format = detail::Format::csc;
  using detail::Compressed<Csc, P, B, D, Index>::Compressed;

  template <detail::SparseFormula E>
  Csc& operator=(const E& formula) {
    detail::assign_formula(*this, formula, nullptr);
    return *this;
  }
};

/// A sparse matrix of (row, column, value) triplets.
template <class P, class B = Serial, class D = Local, class Index = std::int32_t>
class Coo : public detail::Compressed<Coo<P, B, D, Index>, P, B, D, Index> {
 public:
  static constexpr detail::Format format = detail::Format::coo;
  using detail::Compressed<Coo, P, B, D, Index>::Compressed;

  template <detail::SparseFormula E>
  Coo& operator=(const E& formula) {
    detail::assign_formula(*this, formula, nullptr);
    return *this;
  }
};

/// A sparse matrix of diagonals.
template <class P, class B = Serial, class D = Local, class Index = std::int32_t>
class Dia : public detail::Compressed<Dia<P, B, D, Index>, P, B, D, Index> {
 public:
  static constexpr detail::Format format = detail::Format::dia;
  using detail::Compressed<Dia, P, B, D, Index>::Compressed;

  template <detail::SparseFormula E>
  Dia& operator=(const E& formula) {
    detail::assign_formula(*this, formula, nullptr);
    return *this;
  }
};

/// A copy on the same ranks with another map.
template <detail::SparseMatrix M>
[[nodiscard]] M redistribute(const M& matrix, const Map& map) {
  return M(matrix, matrix.range().backend(), matrix.range().distribution().with(map));
}

}  // namespace weft
