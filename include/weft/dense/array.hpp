#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <memory>
#include <span>
#include <type_traits>
#include <utility>

#include "weft/backend/algorithms.hpp"
#include "weft/dense/strided_view.hpp"

namespace weft {
namespace detail {

/// An expression of that rank, which copying and moving an `A` do not already cover.
template <class E, class A, int Rank>
concept SourceFor = !std::is_same_v<std::remove_cvref_t<E>, A> && Expression<E> && (may_match(rank_of<E>, Rank));

template <class... Arguments>
inline constexpr bool lists_values = false;
template <class First, class... Rest>
inline constexpr bool lists_values<First, Rest...> = Integer<First> ? lists_values<Rest...> : NumberList<First>;

template <class E, class P, class B, class D>
concept StoredOtherwise = Dense<E> && !(std::is_same_v<precision_of<E>, P> && std::is_same_v<backend_of<E>, B> &&
                                        std::is_same_v<typename traits_of<E>::distribution, D>);

/// The backend or the distribution that a conversion of an object with `source` gets if the user does not say.
template <class B, class SourceB>
B same_or_default([[maybe_unused]] const SourceB& source) {
  if constexpr (std::is_same_v<B, SourceB>) {
    return source;
  } else {
    return {};
  }
}

}  // namespace detail

/// A dense, row-major array that owns its entries, with precision `P`, on the backend `B`, distributed as `D`.
template <class P, int Rank, class B, class D>
class Array : public detail::Shaped<P, Rank, B, D> {
  using Base = detail::Shaped<P, Rank, B, D>;
  using Stored = detail::storage_t<P>;
  using Engine = detail::Engine<B>;

 public:
  using typename Base::space_type;
  using typename Base::value_type;
  static constexpr detail::Role role = detail::Role::container;
  static constexpr bool is_writable = true;

  Array() = default;

  /// Zeros.
  explicit Array(const space_type& space) : Array(detail::Access{}, space) { *this = value_type{}; }
  template <detail::Integer Size>
    requires(Rank == 1)
  explicit Array(Size size, const B& backend = {}, const D& distribution = {})
      : Array(detail::agreed_space(backend, distribution, size)) {}
  template <detail::Integer Rows, detail::Integer Cols>
    requires(Rank == 2)
  explicit Array(Rows rows, Cols cols, const B& backend = {}, const D& distribution = {})
      : Array(detail::agreed_space(backend, distribution, rows, cols)) {}
  /// The same for more axes: all extents, and then optionally a backend and a distribution.
  template <class... Arguments>
    requires detail::ExtentsAndPlace<Rank, B, D, Arguments...>
  explicit Array(const Arguments&... arguments) : Array(detail::space_from<true, Rank, B, D>(arguments...)) {}

  template <int OtherRank>
    requires(detail::may_match(OtherRank, Rank))
  explicit Array(const Extents<OtherRank>& extents, const B& backend = {}, const D& distribution = {})
      : Array(detail::agreed_space(backend, distribution, detail::with_rank<Rank>(extents))) {}

  /// A copy of all values, row by row, from a `std::span`, a `std::vector` or the like in host memory.
  template <detail::NumberList List>
  Array(const space_type& space, const List& values) : Base(space) {
    static_assert(detail::Complex<Stored> || !detail::Complex<detail::element_of<List>>,
                  "weft: a complex value does not become real by itself; use real(), imag() or abs()");
    const auto take_share = [&] {
      if (std::ssize(values) != space.size()) {
        detail::fail({std::size(values), " values do not fill the shape ", detail::shape_text(space.extents())});
      }
      buffer_ = detail::share_of<Stored>(space, detail::kernel_pointer(std::data(values)));
    };
    detail::set_up(space, take_share,
                   detail::fingerprint_of_list(detail::team_of(space), std::data(values), std::ssize(values)));
  }

  template <detail::NumberList List>
    requires(Rank == 1)
  explicit(!std::is_same_v<detail::element_of<List>, value_type>)
      Array(const List& values, const B& backend = {}, const D& distribution = {})
      : Array(detail::agreed_space(backend, distribution, std::size(values)), values) {}
  template <detail::Integer Rows, detail::Integer Cols, detail::NumberList List>
    requires(Rank == 2)
  Array(Rows rows, Cols cols, const List& values, const B& backend = {}, const D& distribution = {})
      : Array(detail::agreed_space(backend, distribution, rows, cols), values) {}
  template <detail::Integer First, class... Arguments>
    requires(Rank > 2 && detail::may_match(Rank, 1 + detail::integers_among<Arguments...>) &&
             detail::lists_values<Arguments...>)
  Array(First first, const Arguments&... arguments)
      : Array(detail::space_from<true, Rank, B, D>(first, arguments...),
              detail::at<detail::integers_among<Arguments...>>(detail::Tuple<const Arguments&...>{{arguments}...})) {}

  Array(std::initializer_list<value_type> values)
    requires(detail::may_match(Rank, 1))
      : Array(space_type(values.size()), std::span(values.begin(), values.size())) {}
  Array(std::initializer_list<std::initializer_list<value_type>> rows)
    requires(Rank == 2)
      : Base(space_type(rows.size(), rows.size() > 0 ? rows.begin()->size() : 0)) {
    const detail::Team* const team = detail::team_of(this->space());
    detail::Fingerprint fingerprint = detail::fingerprint_of_list<value_type>(team, nullptr, 0);
    for (const auto& values : rows) fingerprint.add_list(team, values.begin(), std::ssize(values));
    const auto take_share = [&] {
      const detail::Buffer<value_type> all(Serial{}, this->size());
      std::int64_t i = 0;
      for (const auto& values : rows) {
        if (std::ssize(values) != this->cols()) {
          detail::fail({"row ", i, " has ", values.size(), " values, but row 0 has ", this->cols()});
        }
        std::copy(values.begin(), values.end(), all.data() + i++ * this->cols());
      }
      buffer_ = detail::share_of<Stored>(this->space(), detail::kernel_pointer(all.data()));
    };
    detail::set_up(this->space(), take_share, fingerprint);
  }

  template <detail::Number N>
    requires(!detail::may_match(Rank, 1))
  Array(std::initializer_list<N>) {
    static_assert(detail::never<N>, "weft: braces mean values, row by row; for a shape write Matrix(rows, cols)");
  }

  // NOLINTBEGIN(bugprone-forwarding-reference-overload)
  template <class E>
    requires detail::SourceFor<E, Array, Rank>
  Array(E&& e) {
    fuse(into(*this) = std::forward<E>(e));
  }

  /// Converts from another precision, backend or distribution policy. A `Local` source is the same on every rank.
  template <class E>
    requires detail::SourceFor<E, Array, Rank> && detail::StoredOtherwise<E, P, B, D>
  explicit Array(E&& other) : Array(other, detail::same_or_default<B>(other.space().backend())) {}
  // NOLINTEND(bugprone-forwarding-reference-overload)

  template <detail::Dense Other>
    requires(Other::rank == Rank)
  Array(const Other& other, const B& backend)
      : Array(other, backend, detail::same_or_default<D>(other.space().distribution())) {}

  template <detail::Dense Other>
    requires(Other::rank == Rank)
  Array(const Other& other, const B& backend, const D& distribution)
      : Base(space_type(other.space().extents(), backend, distribution)) {
    static_assert(detail::Complex<Stored> || !detail::Complex<typename Other::value_type>,
                  "weft: a complex value does not become real by itself; use real(), imag() or abs()");
    if constexpr (Other::role == detail::Role::view) {
      if (detail::Access::stride(other) != 1) {
        *this = Array(detail::array_for<Other>(other), backend, this->space().distribution());
        return;
      }
    }
    convert(other.space(), detail::Access::data(other));
  }

  /// The entries of a sparse matrix or formula, and zeros.
  template <class Sparse>
    requires(Rank == 2 && !detail::Expression<Sparse> && requires(const Sparse& sparse) { to_dense(sparse); })
  explicit Array(const Sparse& sparse) : Array(to_dense(sparse)) {}

  /// Entries that are not initialised.
  Array(detail::Access, const space_type& space) : Base(space) {
    detail::set_up(space, [&] { buffer_ = detail::memory_for<Stored>(space); });
  }

  Array(const Array& other) : Array(detail::Access{}, other.space()) { copy_entries(other); }
  Array(Array&& other) noexcept : Base(other.space()), buffer_(std::move(other.buffer_)) {
    other.space_ = other.space_.with(Extents<Rank>{});
  }
  ~Array() = default;

  /// Keeps its memory, and so its views, if the spaces are equal.
  Array& operator=(const Array& other) {
    if (this->space() != other.space()) {
      *this = Array(other);
    } else if (this != &other) {
      copy_entries(other);
    }
    return *this;
  }
  Array& operator=(Array&& other) noexcept {
    Array taken(std::move(other));
    std::swap(this->space_, taken.space_);
    std::swap(buffer_, taken.buffer_);
    return *this;
  }
  template <detail::Operand E>
    requires(!std::is_same_v<std::remove_cvref_t<E>, Array>)
  Array& operator=(E&& e) {
    fuse(into(*this) = std::forward<E>(e));
    return *this;
  }

  /// Values from the host are assigned like a formula: the space is kept, and only an empty array adopts a shape.
  template <detail::NumberList List>
  Array& operator=(const List& values) {
    if constexpr (detail::may_match(Rank, 1)) {
      if (this->order() == 1) return take_entries(Array(this->space().with(Extents<Rank>(std::size(values))), values));
    }
    return take_entries(Array(this->space(), values));
  }
  /// Except that `x = {}` empties x.
  Array& operator=(
      std::initializer_list<std::conditional_t<Rank == 2, std::initializer_list<value_type>, value_type>> values) {
    if (values.size() == 0) return *this = Array(detail::Access{}, this->space().with(Extents<Rank>{}));
    if constexpr (Rank != 2) {
      return *this = std::span(values.begin(), values.size());
    } else {
      return take_entries(Array(Array<P, Rank>(values), this->space().backend(), this->space().distribution()));
    }
  }

  /// Copies each entry of the overlap from its owner.
  void sync() const { View<const Array>(*this).sync(); }

  /// The memory of this rank, where the backend computes.
  std::span<value_type> local() & { return {data(), local_size()}; }
  std::span<const value_type> local() const& { return {data(), local_size()}; }
  void local() const&& = delete;

  /// The entries of a vector, or the rows of a matrix, from `first` up to but not including `last`.
  auto slice(std::int64_t first, std::int64_t last) & { return View<Array>(*this).slice(first, last); }
  auto slice(std::int64_t first, std::int64_t last) const& { return View<const Array>(*this).slice(first, last); }
  void slice(std::int64_t, std::int64_t) const&& = delete;

  /// Every `step`-th of those.
  auto slice(std::int64_t first, std::int64_t last, std::int64_t step) & { return slice_along(0, first, last, step); }
  auto slice(std::int64_t first, std::int64_t last, std::int64_t step) const& {
    return slice_along(0, first, last, step);
  }
  void slice(std::int64_t, std::int64_t, std::int64_t) const&& = delete;

  /// The same along any axis.
  auto slice_along(int axis, std::int64_t first, std::int64_t last, std::int64_t step = 1) & {
    return View<Array>(*this).slice_along(axis, first, last, step);
  }
  auto slice_along(int axis, std::int64_t first, std::int64_t last, std::int64_t step = 1) const& {
    return View<const Array>(*this).slice_along(axis, first, last, step);
  }
  void slice_along(int, std::int64_t, std::int64_t, std::int64_t = 1) const&& = delete;

  auto row(std::int64_t i) & { return View<Array>(*this).row(i); }
  auto row(std::int64_t i) const& { return View<const Array>(*this).row(i); }
  void row(std::int64_t) const&& = delete;

  auto col(std::int64_t j) & { return View<Array>(*this).col(j); }
  auto col(std::int64_t j) const& { return View<const Array>(*this).col(j); }
  void col(std::int64_t) const&& = delete;

 private:
  friend detail::Access;

  value_type* data() const { return reinterpret_cast<value_type*>(buffer_.data()); }
  static std::int64_t stride() { return 1; }
  std::size_t local_size() const { return static_cast<std::size_t>(this->space().local_size()); }

  /// Not collective, since `explain` does this too.
  void reshape_uninitialised(const space_type& space) {
    buffer_ = detail::memory_for<Stored>(space);
    this->space_ = space;
  }

  template <class SourceB, class SourceD, class From>
  void convert(const Space<Rank, SourceB, SourceD>& source, const From* entries) {
    const space_type& space = this->space();
    if constexpr (!std::is_same_v<SourceD, D>) {
      detail::Buffer<From> all;
      detail::collect(source, entries, -1, [&](std::int64_t count) { return (all = {Serial{}, count}).data(); });
      detail::set_up(space, [&] { buffer_ = detail::share_of<Stored>(space, all.data()); });
    } else if (source.distribution() == space.distribution()) {
      detail::set_up(space, [&] {
        buffer_ = detail::transferred<Stored>(space.backend(), entries, space.local_size(), source.backend());
      });
    } else if constexpr (detail::Spread<D>) {
      Array unmoved;
      unmoved.space_ = {source.extents(), space.backend(), source.distribution()};
      unmoved.convert(source, entries);
      *this = Array(detail::Access{}, space);
      take_entries(unmoved).sync();
    }
  }

  Array& take_entries(const Array& other) {
    fuse(into(*this) = other);
    return *this;
  }

  void copy_entries(const Array& other) {
    Engine::copy(this->space().backend(), data(), other.data(), local_size() * sizeof(Stored));
  }

  detail::Buffer<Stored> buffer_;
};

template <class P, class B = Serial, class D = Local>
using Vector = Array<P, 1, B, D>;
template <class P, class B = Serial, class D = Local>
using Matrix = Array<P, 2, B, D>;
template <class P, class B = Serial, class D = Local>
using Tensor = Array<P, dynamic, B, D>;

}  // namespace weft
