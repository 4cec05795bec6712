#pragma once

#include <concepts>
#include <cstdint>
#include <span>
#include <type_traits>

#include "weft/dist/map.hpp"

namespace weft {

/// The distribution policy of one process, which holds all entries.
struct Local {
  Local() = default;
  /// Ignores the map, so that one source serves both policies.
  Local(const Map& /*map*/) {}

  int rank() const { return 0; }
  int size() const { return 1; }
  Local with(const Map& /*map*/) const { return {}; }

  friend bool operator==(Local, Local) = default;
};

/// Starts and ends what the distribution `D` needs.
template <class D = Local>
class Environment;

template <>
class Environment<Local> {
 public:
  Environment() = default;
  Environment(int /*argc*/, char** /*argv*/) {}
  Environment(const Environment&) = delete;
  Environment& operator=(const Environment&) = delete;

  int rank() const { return 0; }
  int size() const { return 1; }
};

namespace detail {

class Partition;
class Team;

/// A policy that may have several ranks. `void` is that of an expression which nothing places.
template <class D>
concept Spread = !std::is_void_v<D> && !std::same_as<D, Local>;

/// The door to the parts of a `Spread` policy that are not public:
///
///   placing(d)         the communicator and the map, which for a default `d` are made now
///   chosen(d)          the same, but null for a default `d`
///   partition(d)       what the map became for the extents of a space; null outside a space, or for zero extents
///   make<D>(placing, partition)
struct Ranks {
  template <Spread D>
  static auto placing(const D& distribution) {
    return distribution.placing();
  }
  template <Spread D>
  static const auto& chosen(const D& distribution) {
    return distribution.chosen();
  }
  template <Spread D>
  static const Partition* partition(const D& distribution) {
    return distribution.partition_.get();
  }
  static const Partition* partition(Local) { return nullptr; }

  template <Spread D>
  static Team* team(const D& distribution) {
    return distribution.chosen() ? distribution.chosen()->team.get() : nullptr;
  }
  static Team* team(Local) { return nullptr; }

  template <Spread D, class PlacingPointer, class PartitionPointer>
  static D make(const PlacingPointer& placing, const PartitionPointer& partition) {
    D distribution;
    distribution.partition_ = partition;
    if (!distribution.partition_) distribution.placing_ = placing;
    return distribution;
  }
};

}  // namespace detail
}  // namespace weft
