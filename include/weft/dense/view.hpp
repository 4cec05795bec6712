#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <span>
#include <type_traits>
#include <utility>

#include "weft/dense/shares.hpp"
#include "weft/eval/fuse.hpp"

namespace weft {

template <class P, int Rank, class B = Serial, class D = Local>
class Array;
template <class A>
class View;
template <class A>
class StridedView;

namespace detail {

/// The types and the shape that arrays and views share.
template <class P, int Rank, class B, class D>
class Shaped {
  static_assert(Rank >= 1 && room_for<Rank> <= most_axes, "weft: an array has from 1 to 64 axes");

 public:
  using value_type = host_t<storage_t<P>>;
  using precision_type = P;
  using backend_type = B;
  using distribution_type = D;
  using space_type = Space<Rank, B, D>;
  using traits = Traits<P, Rank, B, D, Typing::array>;
  static constexpr int rank = Rank;

  const space_type& space() const { return space_; }
  std::int64_t size() const { return space_.size(); }
  /// The number of axes.
  int order() const { return space_.extents().order(); }
  std::int64_t extent(int axis) const { return space_.extent(axis); }
  std::int64_t rows() const { return space_.extents()[0]; }
  /// One for a vector.
  std::int64_t cols() const { return order() == 1 ? 1 : space_.extents()[order() - 1]; }

 protected:
  Shaped() = default;
  explicit Shaped(const space_type& space) : space_(space) {}

  space_type space_;
};

template <class A>
using ShapedLike = Shaped<typename A::precision_type, A::rank, typename A::backend_type, typename A::distribution_type>;

/// An array or a view: entries that are in memory.
template <class T>
concept Dense = Expression<T> && (rank_of<T> > 0) && (role_of<T>() != Role::node);

template <Dense V>
Region region_of(const V& v) {
  return Region::of(Access::data(v), v.space().local_size(), Access::stride(v));
}

template <class R>
using element_of = std::remove_cvref_t<decltype(*std::data(std::declval<const R&>()))>;

/// Consecutive numbers in host memory, such as a `std::vector` or a `std::span`.
template <class R>
concept IntegerList = Integer<element_of<R>>;
template <class R>
concept NumberList = Number<element_of<R>>;

/// The container that holds the value of `E`.
template <class E>
using array_for = Array<precision_of<E>, rank_of<E>, backend_for<E>,
                        typename Consensus<typename traits_of<E>::distribution, Local>::type>;

}  // namespace detail

/// Entries of an array `A`, or of the user's own memory, which must outlive the view. `View<const A>` only reads.
/// Copying a view gives another view of the same entries; assigning to one writes them.
template <class A>
class View : public detail::ShapedLike<A> {
  using Base = detail::ShapedLike<A>;
  using Owner = std::remove_const_t<A>;
  using Line = Array<typename A::precision_type, 1, typename A::backend_type, typename A::distribution_type>;
  using LineView = View<std::conditional_t<std::is_const_v<A>, const Line, Line>>;

 public:
  using element_type = std::conditional_t<std::is_const_v<A>, const typename A::value_type, typename A::value_type>;
  static constexpr detail::Role role = detail::Role::view;
  static constexpr bool is_writable = !std::is_const_v<A>;

  View(A& array) : View(detail::Access{}, array.local().data(), array.space(), 1) {}
  View(const Owner&&) = delete;
  View(const View&) = default;
  template <std::same_as<Owner> Writable>
    requires(!is_writable)
  View(const View<Writable>& other) : View(detail::Access{}, other.data_, other.space(), other.stride_) {}
  View(detail::Access, element_type* data, const typename Base::space_type& space, std::int64_t stride)
      : Base(space), data_(data), stride_(stride) {}
  ~View() = default;

  // NOLINTBEGIN(misc-unconventional-assign-operator, bugprone-unhandled-self-assignment)
  const View& operator=(const View& other) const {
    fuse(into(*this) = other);
    return *this;
  }
  template <detail::Operand E>
  const View& operator=(E&& e) const {
    fuse(into(*this) = std::forward<E>(e));
    return *this;
  }
  /// Copies all values, row by row, from host memory.
  template <detail::NumberList List>
  const View& operator=(const List& values) const {
    return *this = Owner(this->space(), values);
  }
  const View& operator=(std::initializer_list<typename A::value_type> values) const {
    return *this = std::span(values.begin(), values.size());
  }
  // NOLINTEND(misc-unconventional-assign-operator, bugprone-unhandled-self-assignment)

  /// Exchanges the entries. `std::swap`, called by that name, would assign each view to the other.
  friend void swap(const View& a, const View& b)  // NOLINT(performance-noexcept-swap, bugprone-exception-escape)
    requires is_writable
  {
    Owner kept;
    fuse(into(kept) = a, into(a) = b, into(b) = kept);
  }
  /// Or `std::swap` would be the better match for two variables.
  friend void swap(View& a, View& b)  // NOLINT(performance-noexcept-swap, bugprone-exception-escape)
    requires is_writable
  {
    swap(std::as_const(a), std::as_const(b));
  }

  /// Copies each entry of the overlap from its owner. The overlap is a cache, so a constant view may refresh it too.
  void sync() const {
    detail::sync_overlap(this->space(), detail::Memory::at(data_, stride_), detail::Width::of<element_type>());
  }

  /// The memory of this rank, where the backend computes.
  std::span<element_type> local() const {
    if (stride_ != 1 && this->size() > 1) {
      detail::fail({"local() needs consecutive entries, but this view's are ", stride_, " apart; copy it to a Vector"});
    }
    return {data_, static_cast<std::size_t>(this->space().local_size())};
  }

  /// The entries of a vector, or the rows of a matrix, from `first` up to but not including `last`.
  View slice(std::int64_t first, std::int64_t last) const {
    if (first < 0 || first > last || last > this->rows()) {
      detail::fail({"slice(", first, ", ", last, ") is not within the shape ", shape_text()});
    }
    return part<View>(detail::slice_of(this->space(), first, last));
  }

  /// Every `step`-th of those.
  StridedView<A> slice(std::int64_t first, std::int64_t last, std::int64_t step) const {
    return slice_along(0, first, last, step);
  }

  /// The same along any axis.
  StridedView<A> slice_along(int axis, std::int64_t first, std::int64_t last, std::int64_t step = 1) const {
    return StridedView<A>(*this).slice_along(axis, first, last, step);
  }

  LineView row(std::int64_t i) const
    requires(A::rank == 2)
  {
    if (i < 0 || i >= this->rows()) detail::fail({"row ", i, " is not within the shape ", shape_text()});
    return part<LineView>(detail::line_of(this->space(), 0, i));
  }

  LineView col(std::int64_t j) const
    requires(A::rank == 2)
  {
    if (j < 0 || j >= this->cols()) detail::fail({"column ", j, " is not within the shape ", shape_text()});
    return part<LineView>(detail::line_of(this->space(), 1, j));
  }

 private:
  friend detail::Access;
  template <class>
  friend class View;

  template <class Result, class Space>
  Result part(const detail::Part<Space>& at) const {
    return {detail::Access{}, at.space.local_size() > 0 ? data_ + at.first * stride_ : nullptr, at.space,
            at.stride * stride_};
  }

  element_type* data() const { return data_; }
  std::int64_t stride() const { return stride_; }
  std::string shape_text() const { return detail::shape_text(this->space().extents()); }

  element_type* data_;
  std::int64_t stride_;
};

/// The user's own memory, row-major and where the backend of `A` computes, as an operand: each rank's
/// `space.local_size()` entries. Nothing is copied.
template <detail::Dense A>
  requires(!std::is_const_v<A>)
View<A> view(typename A::value_type* data, const typename A::space_type& space) {
  detail::set_up(space, [&] { detail::check_users_memory(space.backend(), data, space.local_size(), "data"); });
  return {detail::Access{}, data, space, 1};
}

template <detail::Dense A>
View<const A> view(const typename A::value_type* data, const typename A::space_type& space) {
  detail::set_up(space, [&] { detail::check_users_memory(space.backend(), data, space.local_size(), "data"); });
  return {detail::Access{}, data, space, 1};
}

}  // namespace weft
