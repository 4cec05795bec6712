#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "weft/dist/regrid.hpp"
#include "weft/eval/routine.hpp"

/// Slices, permutations, broadcasts and other shapes of an array in memory, whatever its type and rank. Making one
/// moves nothing: if the ranks do not hold its entries as a grid, it lists the moves that `fetch` will make.
namespace weft::detail {

using Shape = std::span<const std::int64_t>;

/// For each axis of a result, the axis of the operand that it is, or -1 if it is new.
using AxisSources = std::span<const int>;

struct Lattice {
  struct Fetch;

  std::byte* data = nullptr;
  Width width{};
  int order = 0;
  std::int64_t extents[most_axes], strides[most_axes];  ///< of this rank's own entries

  // The rest is empty on one rank.
  Partition::Pointer owners;
  std::uint64_t repeated = 0;           ///< a bit for each broadcast axis, whose extent here and in `owners` is 1
  std::shared_ptr<const Fetch> filled;  ///< by this, unless the entries are there already

  /// All of a row-major array on one rank.
  WEFT_NOINLINE Lattice(Memory memory, Width entry, Shape shape)
      : data(memory.data), width(entry), order(static_cast<int>(shape.size())) {
    std::int64_t stride = memory.stride;
    for (std::size_t a = shape.size(); a-- > 0; stride *= shape[a]) {
      extents[a] = shape[a];
      strides[a] = stride;
    }
  }

  /// This rank's own entries of an array on several.
  WEFT_NOINLINE Lattice(Memory memory, Width entry, const Partition& partition)
      : data(memory.from(partition.first_owned(), entry).data),
        width(entry),
        order(static_cast<int>(partition.axes())),
        owners(partition.bare().shared_from_this()) {
    for (std::size_t a = 0; a < partition.axes(); ++a) {
      extents[a] = partition.share(a).owned;
      strides[a] = partition.share(a).pitch * memory.stride;
    }
  }

  Shape shape() const { return {extents, static_cast<std::size_t>(order)}; }
  bool repeats(std::size_t a) const { return (repeated >> a & 1) != 0; }

  std::int64_t count() const {
    std::int64_t entries = 1;
    for (const std::int64_t extent : shape()) entries *= extent;
    return entries;
  }

  Box box() const {
    Box box;
    box.count = count();
    for (int a = 0; a < order; ++a) {
      if (extents[a] == 1) continue;
      box.counts[box.axes] = extents[a];
      box.walks[box.axes++] = {strides[a], nullptr};
    }
    return box;
  }

  bool is_consecutive() const { return count() == 0 || box().is_consecutive_in({data, 1}); }
  Read read() const { return strided_read(data, width.bytes, count(), order, extents, strides); }
};

struct Lattice::Fetch {
  Lattice from, to;
};

/// Keeps an object until the end of the evaluation.
template <class T, class B>
const T* keep(Evaluation<B>& evaluation, T object) {
  Adoption& kept = evaluation.unless_committed(
      {[](const Adoption& adoption, bool) { delete static_cast<T*>(adoption.earlier_space); }, nullptr, nullptr});
  return static_cast<T*>(kept.earlier_space = new T(std::move(object)));
}

/// The same entries in a temporary with other owners.
template <class B>
WEFT_NOINLINE Lattice copied(Evaluation<B>& evaluation, const Lattice& lattice, const Partition& owners) {
  const auto* const memory = evaluation.template temporary<std::byte>(owners.held() * lattice.width.bytes);
  Lattice copy(Memory::at(memory), lattice.width, owners);
  copy.filled = std::make_shared<const Lattice::Fetch>(Lattice::Fetch{lattice, copy});
  return copy;
}

/// `count` indices of axis a: `first`, `first + step` and so on.
template <class B>
WEFT_NOINLINE void slice(Evaluation<B>& evaluation, Lattice& lattice, std::size_t a, std::int64_t first,
                         std::int64_t count, std::int64_t step) {
  const auto narrow = [&](std::int64_t skipped, std::int64_t kept, std::int64_t spacing) {
    lattice.extents[a] = kept;
    if (lattice.count() > 0) lattice.data += skipped * lattice.strides[a] * lattice.width.bytes;
    lattice.strides[a] *= spacing;
  };
  if (!lattice.owners) return narrow(first, count, step);
  if (count == lattice.owners->axis(a).extent) return;

  const std::int64_t last = count > 0 ? first + (count - 1) * step + 1 : first;
  const int part = lattice.owners->share(a).part;
  const std::int64_t skipped = lattice.owners->axis(a).owned_below(part, first);
  Axis axis = lattice.owners->axis(a).sliced(first, last);
  lattice.owners = with_axis(*lattice.owners, a, axis);
  narrow(skipped, lattice.owners->share(a).owned, 1);
  if (step == 1) return;

  // No grid says who owns every few indices of a cyclic axis.
  if (axis.is_cyclic()) {
    axis = Axis::even(axis.extent, axis.parts);
    lattice = copied(evaluation, lattice, *with_axis(*lattice.owners, a, axis));
  }
  const std::int64_t start = axis.bound(part);
  axis.extent = count;
  for (std::int64_t& bound : axis.bounds) bound = math::ceil_div(bound, step);
  lattice.owners = with_axis(*lattice.owners, a, axis);
  narrow(axis.bound(part) * step - start, lattice.owners->share(a).owned, step);
}

/// With its axes in another order, and repeated along those that are new or that grow `from` 1 `to` another extent.
WEFT_NOINLINE inline Lattice with_axes(const Lattice& lattice, AxisSources sources, Shape from, Shape to) {
  Lattice result = lattice;
  result.order = static_cast<int>(to.size());
  result.repeated = 0;
  for (std::size_t a = 0; a < to.size(); ++a) {
    const bool is_new = sources[a] < 0;
    const auto source = static_cast<std::size_t>(sources[a]);
    const bool repeats = is_new || from[source] != to[a] || lattice.repeats(source);
    result.strides[a] = repeats ? 0 : lattice.strides[source];
    result.extents[a] = !lattice.owners ? to[a] : is_new ? 1 : lattice.extents[source];
    if (repeats && lattice.owners) result.repeated |= std::uint64_t{1} << a;
  }
  if (!lattice.owners) return result;
  Regrid regrid(*lattice.owners);
  for (const int source : sources) source < 0 ? regrid.add_whole(1) : regrid.keep(static_cast<std::size_t>(source));
  result.owners = regrid.finish();
  return result;
}

/// With other extents, on several ranks. The result is consecutive.
template <class B>
WEFT_NOINLINE Lattice with_shape(Evaluation<B>& evaluation, Lattice lattice, Shape from, Shape to, std::int64_t size) {
  const auto relabel = [&](const Partition::Pointer& owners) {
    if (!lattice.is_consecutive()) lattice = copied(evaluation, lattice, *lattice.owners);
    auto filled = std::move(lattice.filled);
    lattice = Lattice({lattice.data, 1}, lattice.width, *owners);
    lattice.filled = std::move(filled);
  };
  const auto evenly = [&](Shape shape) { return even_partition(evaluation.shared_team(), shape); };
  if (size == 0) return {{nullptr, 1}, lattice.width, *evenly(to)};
  if (lattice.repeated != 0) lattice = copied(evaluation, lattice, *evenly(from));
  Partition::Pointer owners = reshaped(*lattice.owners, to);
  if (!owners) {
    // As one long vector, whose cuts then shift to where the new shape can have them.
    const Shape line(&size, 1);
    if (!reshaped(*lattice.owners, line)) lattice = copied(evaluation, lattice, *evenly(from));
    relabel(reshaped(*lattice.owners, line));
    owners = evenly(to);
    lattice = copied(evaluation, lattice, *reshaped(*owners, line));
  }
  relabel(owners);
  return lattice;
}

template <class B>
Lattice temporary_lattice(Workshop<B>& workshop, Width width, const Partition& owners) {
  return {workshop.temporary(owners.held(), width), width, owners};
}

/// Between lattices with the same extents on this rank.
template <class B>
WEFT_NOINLINE void copy_lattice(Workshop<B>& workshop, const Lattice& from, const Lattice& to) {
  workshop.pass(", copies strided entries", to.count(), 2 * to.count() * to.width.bytes,
                [&] { copy_box(workshop.backend(), {from.data, 1}, from.box(), {to.data, 1}, to.box(), to.width); });
}

/// Between lattices with the same extents on all ranks together.
template <class B>
WEFT_NOINLINE void move_lattice(Workshop<B>& workshop, const char* what, const Lattice& from, const Lattice& to) {
  if (from.owners->is_aligned_with(*to.owners)) return copy_lattice(workshop, from, to);
  const Lattice source = from.is_consecutive() ? from : temporary_lattice(workshop, from.width, *from.owners);
  const Lattice target = to.is_consecutive() ? to : temporary_lattice(workshop, to.width, *to.owners);
  if (!from.is_consecutive()) copy_lattice(workshop, from, source);
  workshop.move(what, {source.data, 1}, *from.owners, {target.data, 1}, *to.owners, to.width);
  if (!to.is_consecutive()) copy_lattice(workshop, target, to);
}

template <class B>
WEFT_NOINLINE void fetch(Workshop<B>& workshop, const Lattice& lattice);

/// The entries that this rank owns in `home`. Of a broadcast, only one of each travels.
template <class B>
WEFT_NOINLINE Lattice brought(Workshop<B>& workshop, const Lattice& lattice, const Partition& home) {
  fetch(workshop, lattice);
  Partition::Pointer wanted = home.bare().shared_from_this();
  if (lattice.repeated != 0) {
    Regrid regrid(home);
    for (std::size_t a = 0; a < home.axes(); ++a) lattice.repeats(a) ? regrid.add_whole(1) : regrid.keep(a);
    wanted = regrid.finish();
  }
  const bool is_here = lattice.owners->is_aligned_with(*wanted);
  Lattice result = is_here ? lattice : temporary_lattice(workshop, lattice.width, *wanted);
  if (!is_here) move_lattice(workshop, "moves an operand", lattice, result);
  for (std::size_t a = 0; a < home.axes(); ++a) {
    result.extents[a] = home.share(a).owned;
    if (lattice.repeats(a)) result.strides[a] = 0;
  }
  result.owners = home.bare().shared_from_this();
  return result;
}

/// Fills the temporaries that a lattice looks into.
template <class B>
void fetch(Workshop<B>& workshop, const Lattice& lattice) {
  if (!lattice.filled) return;
  const Lattice &from = lattice.filled->from, &to = lattice.filled->to;
  if (from.repeated != 0) return copy_lattice(workshop, brought(workshop, from, *to.owners), to);
  fetch(workshop, from);
  move_lattice(workshop, "moves an operand", from, to);
}

/// The reverse, once a slice has been written.
template <class B>
void put_back(Workshop<B>& workshop, const Lattice& lattice) {
  for (const Lattice::Fetch* last = lattice.filled.get(); last != nullptr; last = last->from.filled.get()) {
    move_lattice(workshop, "moves a result", last->to, last->from);
  }
}

}  // namespace weft::detail
