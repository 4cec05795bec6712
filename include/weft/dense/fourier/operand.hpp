#pragma once

#include <cstdint>
#include <memory>
#include <type_traits>
#include <utility>
#include <vector>

#include "weft/dense/array.hpp"

/// Between the arrays of the user and the plain memory, in the type that is computed with, of a transform.
namespace weft::detail {

/// This rank's entries of an expression as consecutive values of type `T`: in place if they are that already.
template <class T, int Rank, class B, class D>
class PlainInput {
 public:
  /// An expression that nothing places goes where the empty space `home` is.
  template <Expression E>
  explicit PlainInput(E&& e, const Space<Rank, B, D>& home = {}) {  // NOLINT(bugprone-forwarding-reference-overload)
    if constexpr (Dense<E>) {
      if (Access::stride(e) == 1) {
        take(e.space(), Access::data(e));
        return;
      }
    }
    if constexpr (role_of<E>() != Role::container) {
      if constexpr (std::is_void_v<backend_of<E>>) evaluated_ = Evaluated(Access{}, home);
      fuse(into(evaluated_) = cast<host_t<T>>(std::forward<E>(e)));
      take(evaluated_.space(), Access::data(evaluated_));
    }
  }

  const Space<Rank, B, D>& space() const { return space_; }
  const T* data() const { return data_; }

 private:
  using Evaluated = Array<host_t<T>, Rank, B, D>;

  template <class Stored>
  void take(const Space<Rank, B, D>& space, const Stored* entries) {
    space_ = space;
    if constexpr (std::is_same_v<Stored, T>) {
      data_ = entries;
    } else {
      evaluated_ = Evaluated(Access{}, space);
      T* const converted = Access::data(evaluated_);
      Engine<B>::for_each(space.backend(), space.local_size(), 1, ConvertEntry<T, Stored>{converted, entries});
      data_ = converted;
    }
  }

  Evaluated evaluated_;
  Space<Rank, B, D> space_;
  const T* data_ = nullptr;
};

/// A new array with the entries of type `T` that `fill(memory)`, which may communicate, leaves in this rank's memory.
template <class Result, class T, class Fill>
Result filled_by(const typename Result::space_type& space, const Fill& fill) {
  using Stored = storage_t<typename Result::precision_type>;
  Result result(Access{}, space);
  if (space.size() == 0) return result;
  Team* const team = team_of(space);
  abort_if_stranded(team, [&] {
    if constexpr (std::is_same_v<Stored, T>) {
      fill(Access::data(result));
    } else {
      const Buffer<T> unrounded(space.backend(), space.local_size());
      fill(unrounded.data());
      Engine<typename Result::backend_type>::for_each(space.backend(), space.local_size(), 1,
                                                      ConvertEntry<Stored, T>{Access::data(result), unrounded.data()});
    }
  });
  return result;
}

/// The partition of a space whose entries are on several ranks, and otherwise null.
template <int Rank, class B, class D>
const Partition* partition_if_several(const Space<Rank, B, D>& space) {
  return is_several(team_of(space)) ? partition_of(space) : nullptr;
}

/// The same ranks and copies with other axes.
inline Partition::Pointer with_axes(const Partition& partition, std::vector<Axis> axes) {
  return std::make_shared<Partition>(partition.placing(),
                                     RankGrid{std::move(axes), partition.grid().copies, partition.grid().ranks});
}

/// An axis with another extent, on which each index that was there before keeps its owner.
inline Axis with_same_owners(Axis axis, std::int64_t extent) {
  for (std::int64_t& bound : axis.bounds) bound = bound == axis.extent ? extent : math::min(bound, extent);
  if (!axis.bounds.empty()) axis.bounds[0] = 0;
  axis.extent = extent;
  return axis;
}

/// A space with other extents, whose axes are `resized(axis, extent)` where they change.
template <int Rank, class B, class D>
Space<Rank, B, D> resized_space(const Space<Rank, B, D>& space, const Extents<Rank>& extents,
                                [[maybe_unused]] Axis (*resized)(Axis, std::int64_t)) {
  if (extents == space.extents()) return space;
  if constexpr (Spread<D>) {
    if (const Partition* const partition = partition_of(space)) {
      std::vector<Axis> axes = partition->grid().axes;
      for (int a = 0; a < extents.order(); ++a) {
        if (axes.data()[a].extent != extents[a]) axes.data()[a] = resized(axes.data()[a], extents[a]);
      }
      return {extents, space.backend(), distribution_with<D>(*with_axes(*partition, std::move(axes)))};
    }
  }
  return space.with(extents);
}

}  // namespace weft::detail
