#pragma once

#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <optional>
#include <span>
#include <type_traits>
#include <utility>

#include "weft/dense/fourier/transformer.hpp"

namespace weft {
namespace detail {

/// The axes of a transform, as the user has listed them for one call.
class TransformAxes {
 public:
  /// None. Without this, nvcc would take `{}` for `{0}`.
  TransformAxes() = default;
  TransformAxes(std::initializer_list<int> axes) : TransformAxes(std::span(axes.begin(), axes.size())) {}

  template <IntegerList List>
  TransformAxes(const List& axes) {
    // One more than any array has is enough to find the fault.
    for (const auto axis : axes) {
      if (count_ <= most_axes) listed_[count_++] = static_cast<std::int64_t>(axis);
    }
  }

  static TransformAxes all() {
    TransformAxes axes;
    axes.is_all_ = true;
    return axes;
  }

  /// Checks the arguments. Without a `length`, an inverse real transform takes the even one that fits.
  WEFT_NOINLINE TransformRequest request(Transform::Kind kind, std::span<const std::int64_t> extents,
                                         std::optional<std::int64_t> length) const {
    const std::int64_t rank = std::ssize(extents);
    TransformRequest request{kind};
    for (std::int64_t k = 0; k < (is_all_ ? rank : count_); ++k) {
      const std::int64_t axis = is_all_ ? k : listed_[k];
      if (axis < -rank || axis >= rank)
        fail({"the shape ", shape_text(extents), " has no axis ", axis, " to transform"});
      request.last = static_cast<int>(axis < 0 ? axis + rank : axis);
      if ((request.axes >> request.last & 1) != 0) fail({"axis ", request.last, " is listed twice in a transform"});
      request.axes |= AxisSet{1} << request.last;
    }
    if (kind == Transform::Kind::forward || kind == Transform::Kind::inverse) return request;
    if (request.axes == 0) fail({"rfft and irfft need at least one axis"});
    request.length = extents.data()[request.last];
    if (kind == Transform::Kind::from_real) return request;
    if (!length && request.length == 1) fail({"irfft needs the length of its result where the spectrum has one entry"});
    request.length = length.value_or(2 * math::max<std::int64_t>(request.length - 1, 0));
    if (request.length < 0) fail({"irfft cannot give a result of length ", request.length});
    return request;
  }

 private:
  std::int64_t listed_[most_axes + 1]{};
  int count_ = 0;
  bool is_all_ = false;
};

/// The precision of a transform of an array with the precision `P`. Integers are no storage for a spectrum.
template <class P, bool IsComplex>
struct TransformedPrecision {
  template <class T>
  using Like = host_t<std::conditional_t<IsComplex, complex<real_of<T>>, real_of<T>>>;
  using Compute = Like<compute_t<P>>;
  using Storage = Like<std::conditional_t<std::is_integral_v<real_of<storage_t<P>>>, compute_t<P>, storage_t<P>>>;
  using type =
      std::conditional_t<std::is_same_v<compute_t<Storage>, kernel_t<Compute>>, Storage, Precision<Storage, Compute>>;
};

template <class Result, class In, int Rank, class B, class D>
Result transformed(const Space<Rank, B, D>& space, const In* entries, Transform::Kind kind, const TransformAxes& axes,
                   std::optional<std::int64_t> length) {
  TransformRequest request{kind};
  Fingerprint fingerprint{"the array, the axes or the length of a transform"};
  on_all_ranks(
      team_of(space),
      [&] {
        request = axes.request(kind, space.extents(), length);
        fingerprint.add(static_cast<int>(kind)).add(request.axes).add(request.last).add(request.length);
        if (const Partition* const partition = partition_of(space)) partition->add_to(fingerprint);
      },
      fingerprint);
  const auto extent = [&](int a) {
    if (a != request.last || kind == Transform::Kind::forward || kind == Transform::Kind::inverse)
      return space.extents()[a];
    return kind == Transform::Kind::from_real && request.length > 0 ? request.length / 2 + 1 : request.length;
  };
  const Space<Rank, B, D> target = resized_space(space, extents_from<Rank>(space.extents().order(), extent), cut_anew);
  using Out = compute_t<typename Result::precision_type>;
  return filled_by<Result, Out>(target, [&](Out* result) {
    if (space.size() == 0) return Engine<B>::for_each(space.backend(), target.local_size(), 1, ClearEntry<Out>{result});
    Transformer<real_of<In>, B>(space.backend(), space.extents(), partition_if_several(space), entries,
                                partition_if_several(target), result)
        .run(request);
  });
}

template <Transform::Kind Kind, class E>
auto transformed(E&& x, const TransformAxes& axes, std::optional<std::int64_t> length = {}) {
  using Real = real_of<compute_of<E>>;
  constexpr bool is_refused = Kind == Transform::Kind::from_real && Complex<compute_of<E>>;
  static_assert(LibraryNumber<Real>, "weft: a transform computes in float or double; use cast<P>() on the array");
  static_assert(!is_refused, "weft: rfft takes a real array; use fft, or real() of the array");
  if constexpr (LibraryNumber<Real> && !is_refused) {
    using B = backend_for<E>;
    using D = typename array_for<E>::distribution_type;
    using P = typename TransformedPrecision<precision_of<E>, Kind != Transform::Kind::to_real>::type;
    using In = std::conditional_t<Kind == Transform::Kind::from_real, Real, complex<Real>>;
    const PlainInput<In, rank_of<E>, B, D> input(std::forward<E>(x));
    return transformed<Array<P, rank_of<E>, B, D>>(input.space(), input.data(), Kind, axes, length);
  }
}

}  // namespace detail

/// The discrete Fourier transform along the listed axes, such as `{0, 2}` or `{-1}`, or else along all. It is unscaled.
template <detail::ArrayExpression E>
[[nodiscard]] auto fft(E&& x, const detail::TransformAxes& axes = detail::TransformAxes::all()) {
  return detail::transformed<detail::Transform::Kind::forward>(std::forward<E>(x), axes);
}

/// The inverse of `fft`, which divides by the number of points.
template <detail::ArrayExpression E>
[[nodiscard]] auto ifft(E&& x, const detail::TransformAxes& axes = detail::TransformAxes::all()) {
  return detail::transformed<detail::Transform::Kind::inverse>(std::forward<E>(x), axes);
}

/// The `fft` of a real array, with only the first n / 2 + 1 entries along the axis that is listed last.
template <detail::ArrayExpression E>
[[nodiscard]] auto rfft(E&& x, const detail::TransformAxes& axes = detail::TransformAxes::all()) {
  return detail::transformed<detail::Transform::Kind::from_real>(std::forward<E>(x), axes);
}

/// The inverse of `rfft`, for a real array that has `length` entries along the axis that is listed last.
template <detail::ArrayExpression E, detail::Integer Length>
[[nodiscard]] auto irfft(E&& x, Length length, const detail::TransformAxes& axes = detail::TransformAxes::all()) {
  return detail::transformed<detail::Transform::Kind::to_real>(std::forward<E>(x), axes,
                                                               static_cast<std::int64_t>(length));
}

/// The same for an even length.
template <detail::ArrayExpression E>
[[nodiscard]] auto irfft(E&& x, const detail::TransformAxes& axes = detail::TransformAxes::all()) {
  return detail::transformed<detail::Transform::Kind::to_real>(std::forward<E>(x), axes);
}

}  // namespace weft
