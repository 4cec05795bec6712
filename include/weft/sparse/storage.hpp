#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>

#include "weft/core/log.hpp"
#include "weft/sparse/compress.hpp"
#include "weft/sparse/sliced_layout.hpp"

namespace weft {

/// What the products of a sparse matrix run on. All layouts give the same bits.
enum class Layout : std::uint8_t {
  automatic,  ///< `rows` for two products and then `sliced`, so that a one-off product pays for no inspection
  rows,       ///< the compressed rows themselves
  sliced,     ///< a second copy, in which each slice of rows has the encoding that suits it
};

namespace detail {

template <class Index>
struct RowLength {
  const Index* offsets;
  WEFT_FN std::int64_t operator()(std::int64_t row) const { return offsets[row + 1] - offsets[row]; }
};

template <class S, class T>
struct ScaleEntry {
  S* values;
  T factor;
  WEFT_FN void operator()(std::int64_t k) const {
    values[k] = convert<S>(convert<complex_if<real_of<T>, S>>(values[k]) * factor);
  }
};

/// Writes only what has changed, since other threads may be multiplying with the values that have not.
template <class S>
struct RefreshAdjoint {
  const S* values;
  const std::int64_t* order;
  S* adjoint;
  WEFT_FN void operator()(std::int64_t k) const {
    const S value = math::conj(values[order[k]]);
    if (!(adjoint[k] == value)) adjoint[k] = value;
  }
};

template <class S, class Index>
struct ReadyMatrix {
  SparseRows<S, Index> rows;
  SparseSummary summary;
};

/// The engine of all sparse formats: compressed rows, and what products cache about them. Several threads may call its
/// const members at once.
template <class S, class Index, class B>
class SparseStorage {
 public:
  using Arrays = RowArrays<S, Index>;

  /// `writable` is where the values may be written: null if they are the user's and constant.
  WEFT_NOINLINE SparseStorage(const B& backend, Arrays arrays, S* writable, Layout layout)
      : backend_(backend), arrays_(std::move(arrays)), writable_(writable), choice_(layout) {
    if (arrays_.entries == 0) return;
    longest_row_ = reduce_indices<Max>(backend, arrays_.rows.rows, RowLength<Index>{arrays_.rows.offsets});
  }

  static std::unique_ptr<SparseStorage> owning(const B& backend, Arrays arrays, Layout layout = Layout::automatic) {
    S* const values = arrays.values.data();
    return std::make_unique<SparseStorage>(backend, std::move(arrays), values, layout);
  }

  const B& backend() const { return backend_; }
  const Arrays& arrays() const { return arrays_; }
  bool owns_values() const { return arrays_.values.data() == arrays_.rows.values; }

  Layout layout() const {
    const std::lock_guard lock(mutex_);
    return choice_;
  }

  /// The matrix as one product sees it. Only a product that is `counted` can lead to an inspection.
  WEFT_NOINLINE ReadyMatrix<S, Index> for_product(bool counted) const {
    const std::lock_guard lock(mutex_);
    if (!sliced_ && choice_ != Layout::rows && counted) inspect_if_due();
    if (!sliced_) return {arrays_.rows, {arrays_.entries, longest_row_, arrays_.bytes(), "compressed rows"}};
    return {sliced_->over(arrays_.rows), {arrays_.entries, longest_row_, sliced_->product_bytes(), sliced_->name()}};
  }

  /// Likewise the conjugate transpose, on whose rows the products run that would otherwise scatter.
  WEFT_NOINLINE ReadyMatrix<S, Index> for_adjoint_product(bool counted) const {
    const std::lock_guard lock(mutex_);
    if (!adjoint_) {
      Buffer<std::int64_t> order(backend_, arrays_.entries);
      adjoint_ = owning(backend_, adjoint_of(backend_, arrays_, order.data()), choice_);
      if (!owns_values() && choice_ == Layout::rows) adjoint_order_ = std::move(order);
    }
    ReadyMatrix<S, Index> ready = adjoint_->for_product(counted);
    // The user may change the values without saying so, even by an earlier statement of the same `fuse`.
    if (adjoint_order_.data() != nullptr) {
      ready.summary.refresh = refresh_adjoint;
      ready.summary.original = this;
    }
    return ready;
  }

  void use_layout(Layout layout) {
    if (layout == Layout::sliced && !sliced_) sliced_.emplace(backend_, arrays_);
    if (layout == Layout::rows) sliced_.reset();
    if (layout != choice_) forget_adjoint();
    choice_ = layout;
  }

  void values_changed() {
    if (adjoint_order_.data() != nullptr) return;  // nothing is cached that products do not refresh
    sliced_.reset();
    forget_adjoint();
    products_ = 0;
  }

  /// In place throughout, so that a captured graph sees the new values.
  template <class T>
  void scale(T factor) {
    if (arrays_.entries == 0) return;
    if (writable_ == nullptr) fail({"this matrix is a view of constant values, so it cannot be scaled"});
    Engine<B>::for_each(backend_, arrays_.entries, 1, ScaleEntry<S, T>{writable_, factor});
    if (!owns_values() && choice_ != Layout::rows) return values_changed();
    if (sliced_) sliced_->write_records(backend_, arrays_);
    if (adjoint_) adjoint_->scale(math::conj(factor));
  }

  std::int64_t bytes() const {
    const std::lock_guard lock(mutex_);
    const std::int64_t order = adjoint_order_.data() != nullptr ? arrays_.entries * 8 : 0;
    return arrays_.bytes() + (sliced_ ? sliced_->bytes() : 0) + (adjoint_ ? adjoint_->bytes() + order : 0);
  }

 private:
  static constexpr int products_before_inspection = 2;

  void inspect_if_due() const {
    if (choice_ == Layout::automatic && products_++ < products_before_inspection) return;
    try {
      sliced_.emplace(backend_, arrays_);
    } catch (const OutOfMemory& error) {
      log_note({"products with a ", arrays_.rows.rows, " x ", arrays_.rows.cols,
                " matrix stay on its compressed rows, which is slower: ", error.what()});
      choice_ = Layout::rows;
    }
  }

  static void refresh_adjoint(const void* original, const void* backend) {
    const auto& self = *static_cast<const SparseStorage*>(original);
    Engine<B>::for_each(
        *static_cast<const B*>(backend), self.arrays_.entries, 2,
        RefreshAdjoint<S>{self.arrays_.rows.values, self.adjoint_order_.data(), self.adjoint_->writable_});
  }

  void forget_adjoint() {
    adjoint_.reset();
    adjoint_order_ = {};
  }

  B backend_;
  Arrays arrays_;
  S* writable_;
  std::int64_t longest_row_ = 0;

  mutable std::mutex mutex_;
  mutable Layout choice_;
  mutable int products_ = 0;
  mutable std::optional<SlicedLayout<S, Index>> sliced_;
  mutable std::unique_ptr<SparseStorage> adjoint_;
  mutable Buffer<std::int64_t> adjoint_order_;
};

}  // namespace detail
}  // namespace weft
