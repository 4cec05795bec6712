#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "weft/backend/verbatim.hpp"
#include "weft/eval/lattice.hpp"

/// Between the leaves of a term and their lattices.
namespace weft::detail {

/// Whether an evaluation of `E` may have several ranks. One that nothing places takes those of its company.
template <class E>
inline constexpr bool may_spread = !std::is_same_v<typename traits_of<E>::distribution, Local>;

inline Lattice lattice_on(Memory memory, Width width, Shape shape, const Partition* partition) {
  if (partition != nullptr && is_several(&partition->team())) return {memory, width, *partition};
  return {memory, width, shape};
}

template <class T, class S>
Lattice lattice_of(const Load<T, S>& load, Shape shape) {
  return lattice_on(Memory::at(load.data, load.stride), Width::of<S>(), shape, load.partition);
}

template <class T, class S>
Lattice lattice_of(const TransposedLoad<T, S>& load, Shape shape) {
  const std::int64_t stored[] = {load.rows, load.cols};
  const int swapped[] = {1, 0};
  return with_axes(lattice_on(Memory::at(load.data), Width::of<S>(), stored, load.partition), swapped, stored, shape);
}

template <class T, class S, int Rank, bool IsReshaped>
Lattice lattice_of(const StridedLoad<T, S, Rank, IsReshaped>& load, Shape /*shape*/) {
  if (load.lattice != nullptr) return *load.lattice;
  Lattice lattice(Memory::at(load.data), Width::of<S>(), Shape(load.extents, static_cast<std::size_t>(load.order)));
  std::copy_n(load.strides, load.order, lattice.strides);
  return lattice;
}

/// A lattice with more axes than the leaf has room for must be consecutive.
template <class T, class S, int Rank, bool IsReshaped>
void look_through(StridedLoad<T, S, Rank, IsReshaped>& load, const Lattice& lattice) {
  load.data = reinterpret_cast<const S*>(lattice.data);
  if (std::cmp_less_equal(lattice.order, room_for<Rank>)) {
    load.order = lattice.order;
    std::copy_n(lattice.extents, lattice.order, load.extents);
    std::copy_n(lattice.strides, lattice.order, load.strides);
  } else {
    load.order = 1;
    load.extents[0] = lattice.count();
    load.strides[0] = 1;
  }
  load.offsets = Offsets<Rank>::of(load.order, load.extents, load.strides);
}

template <class S, class T, int Rank, bool IsReshaped>
  requires Narrow<real_of<S>>
WEFT_FN WEFT_INLINE auto with_verbatim_copy(const StoreStep<S, StridedLoad<T, S, Rank, IsReshaped>>& step) {
  using Verbatim = StridedLoad<S, S, Rank, IsReshaped>;
  return StoreStep<S, Verbatim>{{step.term.data, 0, {}, {}, step.term.offsets}, step.length, step.destination};
}

/// The owners of a broadcast, unless the rest of its formula has any.
WEFT_COLD inline Partition::Pointer owners_of_repeats(const Lattice& lattice, Shape shape) {
  Regrid regrid(*lattice.owners);
  for (std::size_t a = 0; a < shape.size(); ++a) {
    if (lattice.repeats(a) && (a == 0 || lattice.owners->axis(a).parts > 1)) {
      return even_partition(lattice.owners->placing()->team, shape);
    }
    lattice.repeats(a) ? regrid.add_whole(shape[a]) : regrid.keep(a);
  }
  return regrid.finish();
}

template <class Leaf, class B>
Leaf leaf_on(Evaluation<B>& evaluation, const Lattice& lattice, Shape shape) {
  Leaf load{};
  look_through(load, lattice);
  if (lattice.owners) {
    load.lattice = keep(evaluation, lattice);
    load.partition =
        (lattice.repeated != 0 ? *keep(evaluation, owners_of_repeats(lattice, shape)) : lattice.owners).get();
  }
  return load;
}

/// A broadcast is so much smaller than its formula that it goes wherever the rest is.
template <class T, class S, int Rank, bool IsReshaped>
Supply supply_of(const StridedLoad<T, S, Rank, IsReshaped>& load) {
  return {load.partition, load.lattice != nullptr && load.lattice->repeated != 0 ? 0 : std::int64_t{sizeof(S)}};
}

/// A lattice on entries that every rank has, since nothing placed them, as one on several ranks.
template <class B>
WEFT_COLD Lattice on_every_rank(Workshop<B>& workshop, const Lattice& lattice, const Partition& home) {
  const Lattice copy(workshop.temporary(lattice.count(), lattice.width), lattice.width, lattice.shape());
  copy_lattice(workshop, lattice, copy);
  return {{copy.data, 1}, lattice.width, *home.collected(-1)};
}

/// Makes entry i of a leaf this rank's i-th own entry of `home`.
template <class B, class T, class S, int Rank, bool IsReshaped>
void align_leaf(Workshop<B>& workshop, StridedLoad<T, S, Rank, IsReshaped>& load, const Partition& home) {
  const Lattice lattice = lattice_of(load, {});
  look_through(load, brought(workshop, lattice.owners ? lattice : on_every_rank(workshop, lattice, home), home));
}

template <class B, class T, class S>
void align_leaf(Workshop<B>& workshop, Load<T, S>& load, const Partition& home) {
  const Memory memory = workshop.brought(WholeArray::of(load, 0), &home);
  load = {reinterpret_cast<const S*>(memory.data), memory.stride};
}

template <class B, class T, class S>
void align_leaf(Workshop<B>& workshop, TransposedLoad<T, S>& load, const Partition& home) {
  const Partition& stored = home.transposed();
  const Memory memory = workshop.brought({Memory::at(load.data), Width::of<S>(), 0, load.partition}, &stored);
  load = {reinterpret_cast<const S*>(memory.data), stored.share(0).owned, stored.share(1).owned};
}

/// The same for all leaves of a term without products, in a routine.
template <class B, class Term>
void align_term(Workshop<B>& workshop, Term& term, const Partition& home) {
  for_each_leaf(term, [&]<class Leaf>([[maybe_unused]] const Leaf& leaf) {
    if constexpr (Leaf::usage.positions > 0) count_within(const_cast<Leaf&>(leaf), home);
    if constexpr (Leaf::usage.regions > 0) align_leaf(workshop, const_cast<Leaf&>(leaf), home);
  });
}

/// Where a formula is best computed, until the end of the evaluation. Null on one rank, and while no rank is known.
template <class Steps, class Term, int Rank, class B>
const Partition* home_of(const Lowered<Steps, Term, Rank>& x, Evaluation<B>& evaluation) {
  if (!is_several(evaluation.team())) return nullptr;
  if (const Partition* const natural = natural_partition(x.term)) return natural;
  return keep(evaluation, even_partition(evaluation.shared_team(), x.extents))->get();
}

/// In a temporary if `IsNeeded`, and otherwise as it is.
template <bool IsNeeded, class Steps, class Term, int Rank, class B>
auto stored_if(const Lowered<Steps, Term, Rank>& x, [[maybe_unused]] Evaluation<B>& evaluation) {
  if constexpr (IsNeeded) {
    return in_memory<typename Term::type>(x, home_of(x, evaluation), evaluation);
  } else {
    return x;
  }
}

/// What a routine reads through a term without products.
template <class Term>
class Reads {
 public:
  Reads(const Term& term, std::int64_t length)
      : footprints_(tuple_of(StoreStep<std::byte, Term>{term, length, {nullptr, 1}})) {
    for (const Read& read : all()) {
      regions_[count_++] = read.region;
      bytes_ += read.bytes;
    }
  }

  std::span<const Read> all() const { return footprints_.steps()[0].reads; }
  std::span<const Region> regions() const { return {regions_, count_}; }
  std::int64_t bytes() const { return bytes_; }

 private:
  Footprints<Tuple<StoreStep<std::byte, Term>>> footprints_;
  Region regions_[1 + Term::usage.regions];
  std::size_t count_ = 0;
  std::int64_t bytes_ = 0;
};

}  // namespace weft::detail
