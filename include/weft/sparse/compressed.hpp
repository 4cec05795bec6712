#pragma once

#include <cstdint>
#include <memory>
#include <type_traits>
#include <utility>

#include "weft/dense/operator_algebra.hpp"
#include "weft/sparse/convert.hpp"

namespace weft {
namespace detail {

template <class M>
concept SparseMatrix = std::remove_cvref_t<M>::is_sparse;

enum class Format : std::uint8_t { csr, csc, coo, dia };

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
  }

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

  std::int64_t rows() const { return halo_ ? halo_->frame.rows : storage().arrays().rows.rows; }
  std::int64_t cols() const { return halo_ ? halo_->frame.cols : storage().arrays().rows.cols; }
  /// The stored entries, explicit zeros included.
  std::int64_t nnz() const { return halo_ ? halo_->entries : storage().arrays().entries; }
  /// The space of x in `A * x`.
  space_type domain() const { return {cols(), storage().backend(), distribution(&Frame::domain)}; }
  /// The space of `A * x`.
  space_type range() const { return {rows(), storage().backend(), distribution(&Frame::range)}; }

  template <Number N>
  Derived& operator*=(const N& factor) {
    static_assert(Complex<S> || !Complex<N>, "weft: a real matrix cannot be scaled in place by a complex number");
    static_assert(Floating<S> || !Floating<N>, "weft: a floating-point number never widens an integer matrix");
    change([&] { storage_->scale(convert<complex_if<real_of<compute_t<P>>, N>>(kernel_t<N>(factor))); });
    return static_cast<Derived&>(*this);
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
    static const Storage* const empty = Storage::owning(B{}, {}, Layout::rows).release();
    return *empty;
  }

  D distribution([[maybe_unused]] Partition::Pointer Frame::* side) const {
    if constexpr (Spread<D>) {
      if (halo_ && halo_->frame.*side) return distribution_with<D>(*(halo_->frame.*side));
      if (halo_) return Ranks::make<D>(halo_->frame.placing, nullptr);
    }
    return {};
  }

  template <class F>
  void change(const F& work) {
    if (!storage_) return;
    if constexpr (Spread<D>) {
      on_all_ranks(&halo_->frame.team(), work);
    } else {
      work();
    }
  }

  std::unique_ptr<Storage> storage_;
  std::shared_ptr<const Halo> halo_;  ///< null for `Local`
};

/// A product with a sparse matrix, which is computed inside whatever pass needs it.
template <bool Adjoint>
struct SparseProduct {
  template <class MatrixLeaf, class X>
  struct Result {
    using M = typename MatrixLeaf::held_type;
    using Values = TypedAs<M, typename M::precision_type>;
    using T = complex_if<typename Promotion<Values, X>::type, compute_of<Values>, compute_of<X>>;
    using type = typename DerivedTraits<T, 1, Values, X>::type;
  };
};

template <SparseMatrix M>
struct Multiplier<M> {
  static constexpr bool is_entrywise = false;

  template <bool Adjoint, class MatrixLeaf, class X>
  static auto times(const MatrixLeaf& matrix, const X& x) {
    using Real = typename Promotion<TypedAs<M, typename M::precision_type>, X>::type;
    return make_node(SparseProduct<Adjoint>{}, matrix, with_real_type<Real>(x));
  }
};

/// How a gathered vector is stored: as it is, if it is in memory, and otherwise unrounded.
template <class Term>
struct GatheredAs {
  using type = typename Term::type;
};
template <class T, class S>
struct GatheredAs<Load<T, S>> {
  using type = S;
};

template <bool Adjoint, class MatrixLeaf, class X, class B>
auto lower(const Node<SparseProduct<Adjoint>, MatrixLeaf, X>& node, Context<B> context) {
  using M = typename MatrixLeaf::held_type;
  using T = compute_of<Node<SparseProduct<Adjoint>, MatrixLeaf, X>>;
  Evaluation<B>& evaluation = context.evaluation;
  const M& matrix = at<0>(node.args).get();

  const auto operand = lower(at<1>(node.args), context);
  const OperatorShape shape{Adjoint ? matrix.cols() : matrix.rows(), Adjoint ? matrix.rows() : matrix.cols()};
  check_product_shapes(shape, operand.extents);
  using Stored = typename GatheredAs<decltype(operand.term)>::type;
  const Halo* const halo = Access::halo(matrix).get();
  const Partition* const wanted = halo != nullptr ? (Adjoint ? halo->frame.range : halo->frame.domain).get() : nullptr;
  const auto x = in_memory<Stored>(operand, wanted, evaluation);

  const auto& storage = Access::storage(matrix);
  const bool counted = evaluation.will_run() && !Engine<B>::is_recording(evaluation.backend());
  ReadyMatrix<storage_t<typename M::precision_type>, typename M::index_type> ready;
  if constexpr (Adjoint) {
    ready = storage.for_adjoint_product(counted);
  } else {
    ready = storage.for_product(counted);
  }
  ready.summary.halo = halo;
  ready.summary.is_adjoint = Adjoint;
  evaluation.use(storage.backend());
  const bool has_chunks = ready.summary.longest_row >= chunk_entries;
  T* const chunk_sums = evaluation.template scratch<T>(has_chunks ? ready.summary.entries / chunk_entries : 0);

  using Product = RowProduct<T, storage_t<typename M::precision_type>, typename M::index_type, Stored>;
  return lowered(x.steps,
                 Product{ready.rows, {x.term.data, x.term.stride, x.term.partition}, chunk_sums, ready.summary},
                 Extents<1>(shape[0]));
}

template <class M>
using storage_for =
    SparseStorage<storage_t<typename M::precision_type>, typename M::index_type, typename M::backend_type>;

template <SparseMatrix M>
M matrix_owning(typename storage_for<M>::Arrays arrays, const typename M::backend_type& backend) {
  return M(Access{}, {storage_for<M>::owning(backend, std::move(arrays))});
}

}  // namespace detail

// A format decides which arrays a matrix is exchanged as. All keep compressed rows, so they are equally fast.

/// A sparse matrix in compressed rows.
template <class P, class B = Serial, class D = Local, class Index = std::int32_t>
class Csr : public detail::Compressed<Csr<P, B, D, Index>, P, B, D, Index> {
 public:
  static constexpr detail::Format format = detail::Format::csr;
  using detail::Compressed<Csr, P, B, D, Index>::Compressed;
};

/// A sparse matrix in compressed columns.
template <class P, class B = Serial, class D = Local, class Index = std::int32_t>
class Csc : public detail::Compressed<Csc<P, B, D, Index>, P, B, D, Index> {
 public:
  static constexpr detail::Format format = detail::Format::csc;
  using detail::Compressed<Csc, P, B, D, Index>::Compressed;
};

/// A sparse matrix of (row, column, value) triplets.
template <class P, class B = Serial, class D = Local, class Index = std::int32_t>
class Coo : public detail::Compressed<Coo<P, B, D, Index>, P, B, D, Index> {
 public:
  static constexpr detail::Format format = detail::Format::coo;
  using detail::Compressed<Coo, P, B, D, Index>::Compressed;
};

/// A sparse matrix of diagonals.
template <class P, class B = Serial, class D = Local, class Index = std::int32_t>
class Dia : public detail::Compressed<Dia<P, B, D, Index>, P, B, D, Index> {
 public:
  static constexpr detail::Format format = detail::Format::dia;
  using detail::Compressed<Dia, P, B, D, Index>::Compressed;
};

/// A copy on the same ranks with another map.
template <detail::SparseMatrix M>
[[nodiscard]] M redistribute(const M& matrix, const Map& map) {
  return M(matrix, matrix.range().backend(), matrix.range().distribution().with(map));
}

}  // namespace weft
