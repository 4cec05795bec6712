#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>

#include "weft/core/function_ref.hpp"
#include "weft/core/log.hpp"
#include "weft/sparse/sliced_layout.hpp"

namespace weft {

/// What the products of a sparse matrix run on. All layouts give the same bits.
enum class Layout : std::uint8_t {
  automatic,  ///< `rows` for two products and then `sliced`, so that a one-off product pays for no inspection
  rows,       ///< the compressed rows themselves
  sliced,     ///< a second copy, in which each slice of rows has the encoding that suits it
};

namespace detail {

template <class F, class S, class T>
struct ScaleEntry {
  S* values;
  T factor;

  WEFT_FN void operator()(std::int64_t k) const {
    values[k] = convert<S>(F{}(convert<complex_if<real_of<T>, S>>(values[k]), factor));
  }
};

/// Renews a copy of values that is in another order.
template <class S, class Order, bool Conjugates>
struct RenewCopy {
  const S* values;
  const Order* order;
  S* copy;
  bool is_in_use;  ///< other threads may be multiplying with the values that have not changed, so those are left alone

  WEFT_FN void operator()(std::int64_t k) const {
    const S value = Conjugates ? math::conj(values[order[k]]) : values[order[k]];
    if (!is_in_use || !(copy[k] == value)) copy[k] = value;
  }
};

template <class S, class Index>
struct ReadyMatrix {
  SparseRows<S, Index> rows;
  SparseSummary summary;
};

/// The values of a view.
template <class S>
struct UsersValues {
  const S* values;
  S* writable;                 ///< null if they are constant
  Buffer<std::int64_t> order;  ///< where each entry of the compressed rows is among them; empty if in its own place
};

/// The engine of all sparse formats: compressed rows, and what products cache about them. Several threads may call its
/// const members at once.
template <class S, class Index, class B>
class SparseStorage {
 public:
  using Pattern = typename Structure<Index>::Pointer;

  WEFT_NOINLINE SparseStorage(const B& backend, Pattern structure, Held<S> values, Layout layout)
      : backend_(backend),
        structure_(std::move(structure)),
        owned_(std::move(values.owned)),
        longest_row_(structure_->longest_row(backend)),
        marks_(structure_->row_marks(backend)),
        choice_(layout) {
    const RowIndices<Index>& at = structure_->at;
    arrays_ = {{at.rows, at.cols, at.offsets, at.columns, values.data, nullptr, nullptr}, at.entries};
  }

  static std::unique_ptr<SparseStorage> owning(const B& backend, Pattern structure, Buffer<S> values,
                                               Layout layout = Layout::automatic) {
    return std::make_unique<SparseStorage>(backend, std::move(structure), std::move(values), layout);
  }

  static std::unique_ptr<SparseStorage> viewing(const B& backend, Pattern structure, UsersValues<S> users) {
    Held<S> values = users.values;
    if (users.order.data() != nullptr)
      values = gathered(backend, users.values, users.order.data(), structure->at.entries);
    auto storage = std::make_unique<SparseStorage>(backend, std::move(structure), std::move(values), Layout::rows);
    storage->users_.emplace(std::move(users));
    return storage;
  }

  const B& backend() const { return backend_; }
  const Pattern& structure() const { return structure_; }
  const RowIndices<Index>& indices() const { return structure_->at; }
  std::int64_t longest_row() const { return longest_row_; }
  bool is_view() const { return users_.has_value(); }
  /// Null unless it is a view whose values are in another order.
  const std::int64_t* users_order() const { return users_ ? users_->order.data() : nullptr; }

  /// Up to date, for later work on `backend`.
  const S* values(const B& backend) const {
    copy_users_values(backend, true);
    return arrays_.rows.values;
  }

  Layout layout() const {
    const std::lock_guard lock(mutex_);
    return choice_;
  }

  /// The matrix as one product sees it. Only a product that is `counted` can lead to an inspection.
  WEFT_NOINLINE ReadyMatrix<S, Index> for_product(bool counted) const {
    const std::lock_guard lock(mutex_);
    if (!sliced_ && choice_ != Layout::rows && counted && marks_ == nullptr) inspect_if_due();
    if (sliced_) {
      return {sliced_->over(arrays_.rows), {arrays_.entries, longest_row_, sliced_->product_bytes(), sliced_->name()}};
    }
    ReadyMatrix<S, Index> ready{arrays_.rows, {arrays_.entries, longest_row_, arrays_.bytes(), "compressed rows"}};
    ready.summary.marks = marks_;
    if (marks_ != nullptr) ready.summary.layout = "compressed rows, in runs of entries ahead of the pass";
    if (is_unannounced() && users_order() != nullptr) {
      ready.summary.layout = "a copy by rows, renewed before each product";
      ready.summary.original = this;
      ready.summary.refresh = [](const void* self, const void* backend) {
        static_cast<const SparseStorage*>(self)->values(*static_cast<const B*>(backend));
      };
    }
    return ready;
  }

  /// Likewise the conjugate transpose, on whose rows the products run that would otherwise scatter.
  WEFT_NOINLINE ReadyMatrix<S, Index> for_adjoint_product(bool counted) const {
    const std::lock_guard lock(mutex_);
    if (!adjoint_) {
      const auto& transpose = structure_->transpose(backend_);
      adjoint_ = owning(backend_, transpose.structure, {backend_, arrays_.entries}, choice_);
      adjoint_order_ = transpose.order.data();
      adjoint_->values_vary_ = values_vary_;
      renew_adjoint(backend_, values(backend_), false);
    }
    ReadyMatrix<S, Index> ready = adjoint_->for_product(counted);
    if (is_unannounced() && adjoint_->layout() == Layout::rows) {
      ready.summary.original = this;
      ready.summary.refresh = [](const void* original, const void* where) {
        const auto& self = *static_cast<const SparseStorage*>(original);
        const B& backend = *static_cast<const B*>(where);
        self.renew_adjoint(backend, self.values(backend), true);
      };
    }
    return ready;
  }

  void use_layout(Layout layout) {
    copy_users_values(backend_, false);
    if (layout == Layout::sliced && !sliced_ && marks_ == nullptr) sliced_.emplace(backend_, arrays_, values_vary_);
    if (layout == Layout::rows) sliced_.reset();
    if (layout != choice_) adjoint_.reset();
    choice_ = layout;
  }

  /// Before the first inspection: the layout is to be one that takes new values.
  void expect_new_values() { values_vary_ = true; }

  /// The user has written to the values of a view.
  void values_changed() {
    if (!is_view() || is_unannounced()) return;
    copy_users_values(backend_, false);
    renew_caches(arrays_.rows.values, nullptr);
  }

  /// The values, row by row, to be changed in place. `set_values` must then be given them.
  S* values_to_change() {
    if (users_ && users_->writable == nullptr && arrays_.entries > 0) {
      fail({"this matrix is a view of constant values, so it cannot be scaled or given new ones"});
    }
    copy_users_values(backend_, false);
    return const_cast<S*>(arrays_.rows.values);
  }

  /// Row by row. In place throughout, so that a captured graph sees the new values.
  WEFT_NOINLINE void set_values(const S* values) {
    S* const own = values == arrays_.rows.values ? nullptr : values_to_change();
    renew_caches(values, own);
    write_back();
  }

  /// `F` multiplies or divides. Unlike `set_values`, this keeps the stencils of a matrix that owns its values.
  template <class F, class T>
  void scale(F operation, T factor) {
    Engine<B>::for_each(backend_, arrays_.entries, 1, ScaleEntry<F, S, T>{values_to_change(), factor});
    write_back();
    if (is_view()) return values_changed();
    if (sliced_) sliced_->write_records(backend_, arrays_);
    if (adjoint_) adjoint_->scale(operation, math::conj(factor));
  }

  /// For each entry, the place of its value in the order of a format. It is made once.
  template <class Make>
  const std::int64_t* format_order(const Make& make) {
    if (format_order_.data() == nullptr) format_order_ = make();
    return format_order_.data();
  }

  std::int64_t bytes() const {
    const std::lock_guard lock(mutex_);
    const int orders = int{users_order() != nullptr} + int{format_order_.data() != nullptr};
    return arrays_.bytes() + structure_->cached_bytes(!adjoint_) + orders * arrays_.entries * 8 +
           (sliced_ ? sliced_->bytes() : 0) + (adjoint_ ? adjoint_->bytes() : 0);
  }

 private:
  static constexpr int products_before_inspection = 2;

  /// Whether the user may change the values without saying so, even by an earlier statement of the same `fuse`.
  bool is_unannounced() const { return is_view() && choice_ == Layout::rows; }

  void inspect_if_due() const {
    if (choice_ == Layout::automatic && products_++ < products_before_inspection) return;
    unless_out_of_memory([&] { sliced_.emplace(backend_, arrays_, values_vary_); });
  }

  WEFT_COLD void unless_out_of_memory(FunctionRef<> lay_out) const try { lay_out(); } catch (const OutOfMemory& error) {
    log_note({"products with a ", arrays_.rows.rows, " x ", arrays_.rows.cols,
              " matrix stay on its compressed rows, which is slower: ", error.what()});
    sliced_.reset();
    choice_ = Layout::rows;
    if (is_view() && adjoint_) adjoint_->use_layout(Layout::rows);
  }

  /// Also copies the values to `own`, unless that is null.
  void renew_caches(const S* values, S* own) {
    values_vary_ = true;
    const bool loses_stencils = sliced_ && sliced_->has_stencils();
    if (sliced_ && !loses_stencils) unless_out_of_memory([&] { sliced_->find_sources(backend_, arrays_); });
    // The layout's loop takes a slice at a time, which is too coarse for a long row.
    if (own != nullptr && (!sliced_ || loses_stencils || longest_row_ > chunk_entries)) {
      Engine<B>::copy(backend_, std::exchange(own, nullptr), values, bytes_for(arrays_.entries, sizeof(S)));
    }
    if (loses_stencils) {
      unless_out_of_memory([&] { sliced_.emplace(backend_, arrays_, true); });
    } else if (sliced_) {
      sliced_->renew_values(backend_, arrays_, values, own);
    }
    if (!adjoint_) return;
    renew_adjoint(backend_, values, false);
    adjoint_->renew_caches(adjoint_->owned_.data(), nullptr);
  }

  void renew_adjoint(const B& backend, const S* values, bool is_in_use) const {
    Engine<B>::for_each(backend, arrays_.entries, 2,
                        RenewCopy<S, Index, true>{values, adjoint_order_, adjoint_->owned_.data(), is_in_use});
  }

  void copy_users_values(const B& backend, bool is_in_use) const {
    if (users_order() == nullptr) return;
    Engine<B>::for_each(backend, arrays_.entries, 2,
                        RenewCopy<S, std::int64_t, false>{users_->values, users_order(), owned_.data(), is_in_use});
  }

  void write_back() {
    if (users_order() == nullptr) return;
    Engine<B>::for_each(backend_, arrays_.entries, 2, Scatter<S>{owned_.data(), users_order(), users_->writable});
  }

  B backend_;
  Pattern structure_;
  Buffer<S> owned_;
  RowArrays<S, Index> arrays_;
  std::optional<UsersValues<S>> users_;
  std::int64_t longest_row_;
  const RowMarks* marks_;  ///< unless null, there is never a sliced layout
  bool values_vary_ = false;
  Buffer<std::int64_t> format_order_;

  mutable std::mutex mutex_;
  mutable Layout choice_;
  mutable int products_ = 0;
  mutable std::optional<SlicedLayout<S, Index>> sliced_;
  mutable std::unique_ptr<SparseStorage> adjoint_;
  mutable const Index* adjoint_order_ = nullptr;
};

}  // namespace detail
}  // namespace weft
