#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <type_traits>

#include "weft/core/extents.hpp"
#include "weft/dist/local.hpp"
#include "weft/dist/partition.hpp"

namespace weft {

template <int Rank, class B, class D>
class Space;

namespace detail {

template <Spread D>
D distribution_with(const Partition& partition) {
  return Ranks::make<D>(partition.placing(), partition.shared_from_this());
}

/// The policy with its map applied to these extents, unless it has been already. Zero extents need no ranks at all.
template <class D>
D applied_to(const D& distribution, [[maybe_unused]] std::span<const std::int64_t> extents) {
  if constexpr (Spread<D>) {
    if (std::all_of(extents.begin(), extents.end(), [](std::int64_t extent) { return extent == 0; })) {
      return Ranks::make<D>(Ranks::chosen(distribution), nullptr);
    }
    const Partition* const known = Ranks::partition(distribution);
    if (known == nullptr || !known->has_extents(extents)) {
      return distribution_with<D>(*Partition::make(Ranks::placing(distribution), extents));
    }
  }
  return distribution;
}

template <class... Arguments>
inline constexpr int integers_among = (0 + ... + int{Integer<Arguments>});

template <class B, class D, class... Arguments>
inline constexpr bool is_place = sizeof...(Arguments) == 0;
template <class B, class D, class First, class... Rest>
inline constexpr bool is_place<B, D, First, Rest...> =
    Integer<First> ? is_place<B, D, Rest...>
                   : std::is_convertible_v<First, B> && sizeof...(Rest) <= 1 && (std::is_convertible_v<Rest, D> && ...);

/// The extents of an array that is neither a vector nor a matrix, and then optionally a backend and a distribution.
template <int Rank, class B, class D, class... Arguments>
concept ExtentsAndPlace = Rank > 2 && may_match(Rank, integers_among<Arguments...>) && is_place<B, D, Arguments...>;

template <bool IsCollective, int Rank, class B, class D, class... Arguments>
Space<Rank, B, D> space_from(const Arguments&... arguments);

}  // namespace detail

/// Extents plus placement: all that is needed to make an array that can be combined with another.
template <int Rank, class B, class D>
class Space {
 public:
  using backend_type = B;
  using distribution_type = D;

  Space() = default;
  Space(const Extents<Rank>& extents, const B& backend, const D& distribution = {})
      : extents_(extents), backend_(backend), distribution_(detail::applied_to(distribution, extents)) {}

  template <int OtherRank>
    requires(Rank == dynamic)
  Space(const Space<OtherRank, B, D>& other) : Space(other.extents(), other.backend(), other.distribution()) {}

  template <detail::Integer Size>
    requires(Rank == 1)
  Space(Size size, const B& backend = {}, const D& distribution = {})
      : Space(Extents<Rank>(size), backend, distribution) {}

  template <detail::Integer Rows, detail::Integer Cols>
    requires(Rank == 2)
  Space(Rows rows, Cols cols, const B& backend = {}, const D& distribution = {})
      : Space(Extents<Rank>(rows, cols), backend, distribution) {}

  template <class... Arguments>
    requires detail::ExtentsAndPlace<Rank, B, D, Arguments...>
  Space(const Arguments&... arguments) : Space(detail::space_from<false, Rank, B, D>(arguments...)) {}

  const Extents<Rank>& extents() const { return extents_; }
  std::int64_t extent(int axis) const { return extents_[static_cast<int>(checked(axis))]; }
  std::int64_t size() const { return extents_.size(); }
  const B& backend() const { return backend_; }
  const D& distribution() const { return distribution_; }

  /// The same placement with other extents.
  template <int OtherRank>
  Space<OtherRank, B, D> with(const Extents<OtherRank>& extents) const {
    return {extents, backend_, distribution_};
  }

  /// The same extents, backend and ranks with another map.
  Space with(const Map& map) const { return {extents_, backend_, distribution_.with(map)}; }

  /// The entries of this rank's memory, its overlap included.
  std::int64_t local_size() const { return partition() != nullptr ? partition()->held() : size(); }

  /// The shape of that memory, which is row-major.
  Extents<Rank> local_extents() const {
    if (partition() == nullptr) return extents_;
    return detail::extents_from<Rank>(extents_.order(),
                                      [&](int a) { return partition()->share(static_cast<std::size_t>(a)).held; });
  }

  /// The local indices along an axis that are this rank's own, and not its overlap.
  IndexRange owned(int axis = 0) const {
    const std::size_t a = checked(axis);
    if (partition() == nullptr) return {0, extents_[axis]};
    return {partition()->share(a).before, partition()->share(a).before + partition()->share(a).owned};
  }

  std::int64_t global_index(std::int64_t local, int axis = 0) const {
    const std::size_t a = checked(axis);
    const std::int64_t held = partition() != nullptr ? partition()->share(a).held : extents_[axis];
    if (local < 0 || local >= held) detail::fail({"the local index ", local, " is not among this rank's ", held});
    return partition() != nullptr ? partition()->global_index(a, local) : local;
  }

  /// Nothing if this rank does not hold that index, not even in its overlap.
  std::optional<std::int64_t> local_index(std::int64_t global, int axis = 0) const {
    check_index(global, axis);
    return partition() != nullptr ? partition()->local_index(checked(axis), global) : global;
  }

  /// The rank that owns an entry; if several do, the first in the map.
  template <detail::Integer... Indices>
    requires(detail::may_match(Rank, sizeof...(Indices)))
  int owner(Indices... indices) const {
    const std::int64_t all[] = {static_cast<std::int64_t>(indices)...};
    if (std::ssize(all) != extents_.order()) {
      detail::fail({sizeof...(Indices), " indices do not name an entry of the shape ", detail::shape_text(extents_)});
    }
    for (int axis = 0; axis < std::ssize(all); ++axis) check_index(all[axis], axis);
    return partition() != nullptr ? partition()->owner(all) : 0;
  }

  friend bool operator==(const Space&, const Space&) = default;

 private:
  const detail::Partition* partition() const { return detail::Ranks::partition(distribution_); }

  std::size_t checked(int axis) const {
    detail::check_axis(extents_, axis);
    return static_cast<std::size_t>(axis);
  }

  void check_index(std::int64_t index, int axis) const {
    checked(axis);
    if (index >= 0 && index < extents_[axis]) return;
    detail::fail({"the index ", index, " is not within axis ", axis, " of the shape ", detail::shape_text(extents_)});
  }

  Extents<Rank> extents_;
  // Without the attribute an empty one has a byte that is never written, and g++ warns when it is passed on.
  [[no_unique_address]] B backend_;
  [[no_unique_address]] D distribution_;
};

namespace detail {

template <int Rank, class B, class D>
const Partition* partition_of(const Space<Rank, B, D>& space) {
  return Ranks::partition(space.distribution());
}

template <int Rank, class B, class D>
Team* team_of(const Space<Rank, B, D>& space) {
  return Ranks::team(space.distribution());
}

/// Null for `Local`.
template <class D>
std::shared_ptr<Team> team_for([[maybe_unused]] const D& distribution) {
  if constexpr (Spread<D>) {
    return Ranks::placing(distribution)->team;
  } else {
    return nullptr;
  }
}

/// That of a matrix whose rows are whole, and placed like the entries of a vector.
template <class B, class D>
Space<2, B, D> with_columns(const Space<1, B, D>& space, std::int64_t columns) {
  const Extents<2> extents(space.size(), columns);
  if constexpr (Spread<D>) {
    const Partition* const partition = partition_of(space);
    if (partition == nullptr) return {extents, space.backend(), space.distribution().with(Map())};
    return {extents, space.backend(), distribution_with<D>(*partition->widened(columns))};
  } else {
    return space.with(extents);
  }
}

/// The space of a new array with the user's extents. Collective even if they are zero or negative on some ranks.
template <class B, class D, Integer... Sizes>
Space<sizeof...(Sizes), B, D> agreed_space(const B& backend, const D& distribution, Sizes... sizes) {
  if constexpr (Spread<D>) {
    const std::int64_t extents[] = {static_cast<std::int64_t>(sizes)...};
    agree_on_extents(*Ranks::placing(distribution)->team, extents);
  }
  return {Extents<sizeof...(Sizes)>(sizes...), backend, distribution};
}

template <int Rank, class B, class D>
Space<Rank, B, D> agreed_space(const B& backend, const D& distribution, const Extents<Rank>& extents) {
  if constexpr (Spread<D>) agree_on_extents(*Ranks::placing(distribution)->team, extents);
  return {extents, backend, distribution};
}

template <bool IsCollective, int Rank, class B, class D, class... Arguments>
Space<Rank, B, D> space_from(const Arguments&... arguments) {
  constexpr std::size_t count = integers_among<Arguments...>;
  std::array<std::int64_t, count> sizes{};
  std::optional<B> backend;
  D distribution;
  std::size_t next = 0;
  const auto take = [&]<class Argument>([[maybe_unused]] const Argument& argument) {
    if constexpr (Integer<Argument>) {
      sizes[next++] = static_cast<std::int64_t>(argument);
    } else if constexpr (std::is_convertible_v<Argument, B>) {
      backend.emplace(argument);
    } else if constexpr (std::is_convertible_v<Argument, D>) {
      distribution = argument;
    }
  };
  (take(arguments), ...);
  if constexpr (IsCollective && Spread<D>) agree_on_extents(*Ranks::placing(distribution)->team, sizes);
  return {Extents<Rank>(sizes), backend ? *backend : B{}, distribution};
}

/// Runs a step of set-up that does not communicate. If it fails on one rank of the space, it fails on all.
template <int Rank, class B, class D, class F>
void set_up([[maybe_unused]] const Space<Rank, B, D>& space, const F& work,
            [[maybe_unused]] Fingerprint fingerprint = {"the shape or the Map of an array"}) {
  if constexpr (Spread<D>) {
    if (const Partition* const partition = partition_of(space)) {
      partition->add_to(fingerprint);
      return on_all_ranks(&partition->team(), work, fingerprint);
    }
  }
  work();
}

}  // namespace detail
}  // namespace weft
