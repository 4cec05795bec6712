#pragma once

#include <complex>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "weft/backend/host/pack_functions.hpp"
#include "weft/backend/host/product.hpp"
#include "weft/backend/host/strided_tile.hpp"
#include "weft/plan/steps.hpp"

/// One step on one tile. The steps of a pass take turns on each tile, so what one writes the next finds in cache.
namespace weft::detail::host {

/// A sparse product that has been computed for this tile.
template <class T>
struct Staged {
  using type = T;
  static constexpr Usage usage{};
  const T* data;

  WEFT_INLINE const T& operator[](std::int64_t i) const { return data[i & (tile_entries - 1)]; }
};

template <int Products>
struct Stage {
  static constexpr std::size_t product_bytes = tile_entries * sizeof(std::complex<long double>);

  std::int64_t first;
  int count;
  int used = 0;
  alignas(64) std::byte memory[Products * product_bytes];

  WEFT_INLINE Stage(std::int64_t first_entry, int entries) : first(first_entry), count(entries) {}

  template <class Term>
  WEFT_INLINE auto leaf(const Term& term) {
    if constexpr (ProductTerm<Term>) {
      if (term.ready != nullptr) return Staged<typename Term::type>{term.ready + first};
      auto* const out = reinterpret_cast<typename Term::type*>(memory + product_bytes * used++);
      multiply_slice(term, first, count, out);
      return Staged<typename Term::type>{out};
    } else {
      return term;
    }
  }

  template <class F, class... Args>
  WEFT_INLINE Apply<F, Args...> branch(const F& op, const Args&... args) {
    return {op, {{args}...}};
  }
};

template <class Term>
inline constexpr bool fits_packs = false;
template <Packable T>
inline constexpr bool fits_packs<Constant<T>> = true;
template <Packable T>
inline constexpr bool fits_packs<Staged<T>> = true;
template <Packable T, PackStorage S>
inline constexpr bool fits_packs<Load<T, S>> = true;
template <class F, class... Args>
inline constexpr bool fits_packs<Apply<F, Args...>> =
    (Packable<typename Apply<F, Args...>::type> || std::is_same_v<F, Square>) && (fits_packs<Args> && ...);

struct AtEntry {
  std::int64_t i;

  template <class Term>
  WEFT_INLINE typename Term::type leaf([[maybe_unused]] const Term& term) const {
    if constexpr (is_constant<Term>) {
      return term.value;
    } else {
      return convert<typename Term::type>(term[i]);
    }
  }

  template <class F, class... Args>
  WEFT_INLINE auto branch(const F& op, const Args&... args) const {
    return kernel_t<std::remove_cvref_t<decltype(op(args...))>>(op(args...));
  }
};

struct AtPack {
  std::int64_t i;

  template <class Term>
  WEFT_INLINE Pack<typename Term::type> leaf(const Term& term) const {
    if constexpr (is_constant<Term>) {
      return Pack<typename Term::type>::all(term.value);
    } else if constexpr (is_load<Term>) {
      prefetch_ahead(term.data, i);
      return Pack<typename Term::type>::load(term.data + i);
    } else {
      return Pack<typename Term::type>::load(&term[i]);
    }
  }

  template <class F, class... Args>
  WEFT_INLINE auto branch(const F& op, const Args&... args) const {
    return on_packs(op, args...);
  }
};

template <class Visitor, class Term>
WEFT_INLINE auto evaluate(const Term& term, std::int64_t i) {
  const Visitor visitor{i};
  return fold(term, visitor);
}

template <class Term>
WEFT_INLINE bool is_contiguous(const Term& term) {
  bool contiguous = true;
  for_each_leaf(term, [&]<class Leaf>([[maybe_unused]] const Leaf& leaf) {
    if constexpr (is_load<Leaf>) contiguous &= leaf.stride == 1;
  });
  return contiguous;
}

// Terms are passed by value, so that the compiler knows that no store changes their pointers.

template <class S, class Term>
WEFT_INLINE void store_tile(const Term term, const Destination destination, std::int64_t i, std::int64_t last) {
  S* const out = static_cast<S*>(destination.data);
  if constexpr (fits_packs<Term> && PackStorage<S>) {
    if (destination.stride == 1 && is_contiguous(term)) {
      for (; i + pack_lanes <= last; i += pack_lanes) {
        prefetch_ahead<true>(out, i);
        evaluate<AtPack>(term, i).store(out + i);
      }
    }
  } else if constexpr (std::is_same_v<Term, Load<S, S>> && Narrow<real_of<S>>) {
    if (destination.stride == 1 && term.stride == 1) {
      std::memmove(out + i, term.data + i, static_cast<std::size_t>(last - i) * sizeof(S));
      return;
    }
  }
  for (; i < last; ++i) out[i * destination.stride] = convert<S>(evaluate<AtEntry>(term, i));
}

template <class Fold, class Term>
WEFT_INLINE typename Term::type reduce_tile(const Term term, std::int64_t i, std::int64_t last) {
  using T = typename Term::type;
  T total = Fold::template identity<T>();
  if constexpr (fits_packs<Term>) {
    if (is_contiguous(term)) {
      auto totals = Pack<T>::all(total);
      for (; i + pack_lanes <= last; i += pack_lanes) totals = on_packs(Fold{}, totals, evaluate<AtPack>(term, i));
      total = fold_lanes<Fold>(totals);
    }
  }
  for (; i < last; ++i) total = Fold{}(total, evaluate<AtEntry>(term, i));
  return total;
}

template <class Step, class Term>
WEFT_INLINE void run_term([[maybe_unused]] const Step& step, const Term& term, std::int64_t first, std::int64_t last,
                          [[maybe_unused]] void* total) {
  if constexpr (strided_leaves<Term> > 0) {
    Gatherer<strided_leaves<Term>> gatherer(first, last);
    run_term(step, fold(term, gatherer), first, last, total);
  } else if constexpr (Step::kind == StepKind::store) {
    store_tile<typename Step::stored>(term, step.destination, first, last);
  } else {
    auto& so_far = *static_cast<typename Step::type*>(total);
    so_far = typename Step::fold_type{}(so_far, reduce_tile<typename Step::fold_type>(term, first, last));
  }
}

template <class Step>
void run_tile(const void* erased_step, std::int64_t first, std::int64_t last, void* total) {
  const Step& step = *static_cast<const Step*>(erased_step);
  if constexpr (usage_of<Step>.products > 0) {
    Stage<usage_of<Step>.products> stage(first, static_cast<int>(last - first));
    run_term(step, fold(step.term, stage), first, last, total);
  } else {
    run_term(step, step.term, first, last, total);
  }
}

}  // namespace weft::detail::host
