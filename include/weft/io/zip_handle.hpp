#pragma once

#include <memory>

namespace weft::detail::zip {

template <auto Release>
struct Releaser {
  void operator()(auto* object) const { Release(object); }
};

/// Owns one of libzip's objects.
template <class T, auto Release>
using Handle = std::unique_ptr<T, Releaser<Release>>;

}  // namespace weft::detail::zip
