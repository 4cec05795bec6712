#pragma once

#include <cstddef>
#include <cstdint>

#include "weft/core/philox.hpp"
#include "weft/expr/entrywise.hpp"
#include "weft/expr/generators.hpp"

namespace weft {
namespace detail {

template <template <class> class Draw, class P, int Rank>
auto drawn(const Extents<Rank>& extents, std::uint64_t seed) {
  static_assert(Floating<storage_t<P>>, "weft: random arrays have a floating-point precision");
  return cast<P>(map_entries(Draw<storage_t<P>>{seed}, Iota<Extents<Rank>>{extents}));
}

}  // namespace detail

/// Lazy random entries in [0, 1), which depend on the seed and their row-major position alone.
template <class P = double, std::size_t Rank>
auto uniform(const detail::AnyExtent (&extents)[Rank], std::uint64_t seed = 0) {
  return detail::drawn<detail::Uniform, P>(detail::extents_in(extents), seed);
}

template <class P = double, int Rank>
auto uniform(const Extents<Rank>& extents, std::uint64_t seed = 0) {
  return detail::drawn<detail::Uniform, P>(extents, seed);
}

template <class P = double, detail::Integer Size>
auto uniform(Size size, std::uint64_t seed = 0) {
  const detail::AnyExtent extents[] = {size};
  return uniform<P>(extents, seed);
}

/// The same from the normal distribution with mean 0 and variance 1.
template <class P = double, std::size_t Rank>
auto normal(const detail::AnyExtent (&extents)[Rank], std::uint64_t seed = 0) {
  return detail::drawn<detail::Normal, P>(detail::extents_in(extents), seed);
}

template <class P = double, int Rank>
auto normal(const Extents<Rank>& extents, std::uint64_t seed = 0) {
  return detail::drawn<detail::Normal, P>(extents, seed);
}

template <class P = double, detail::Integer Size>
auto normal(Size size, std::uint64_t seed = 0) {
  const detail::AnyExtent extents[] = {size};
  return normal<P>(extents, seed);
}

}  // namespace weft
