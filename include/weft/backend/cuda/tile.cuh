#pragma once

#include <cstdint>
#include <type_traits>

#include "weft/backend/cuda/product.cuh"
#include "weft/plan/steps.hpp"

/// One step on one warp's tile. Entry i always belongs to the same thread, so steps need no barrier between them.
namespace weft::detail::gpu {

struct Side {
  template <class F, class... Args>
  __device__ WEFT_INLINE static auto call(const F& f, const Args&... args) {
    return f(args...);
  }

  template <class T>
  __device__ WEFT_INLINE static T* cell(T* scalar) {
    return scalar;
  }
};

template <int Strips>
struct Stage {
  static constexpr int strips = Strips;
  std::int64_t first, end;

  template <class Term>
  __device__ WEFT_INLINE auto leaf(const Term& term) const {
    if constexpr (ProductTerm<Term>) {
      return multiply_tile<Strips>(term, first);
    } else {
      return term;
    }
  }

  template <class F, class... Args>
  __device__ WEFT_INLINE Apply<F, Args...> branch(const F& op, const Args&... args) const {
    return {op, {{args}...}};
  }
};

struct AtEntry {
  std::int64_t i;
  int strip;

  template <class T, int Strips>
  __device__ WEFT_INLINE T leaf(const Staged<T, Strips>& product) const {
    return product.by_strip[strip];
  }

  template <class Term>
  __device__ WEFT_INLINE typename Term::type leaf([[maybe_unused]] const Term& term) const {
    if constexpr (is_constant<Term>) {
      return term.value;
    } else {
      return convert<typename Term::type>(term[i]);
    }
  }

  template <class F, class... Args>
  __device__ WEFT_INLINE typename Apply<F, Constant<Args>...>::type branch(const F& op, const Args&... args) const {
    return op(args...);
  }
};

/// A tile of several strips is whole; a single strip ends early if it reaches `end`.
template <class Step, class Staging, class Total>
__device__ WEFT_INLINE void run_tile([[maybe_unused]] const Step& step, [[maybe_unused]] const Staging& stage,
                                     [[maybe_unused]] Total& total) {
  if constexpr (runs_in_loop<Step>) {
    constexpr int strips = Staging::strips;
    const auto term = fold(step.term, stage);
    const std::int64_t i = stage.first + lane_index();
    if (strips == 1 && i >= stage.end) return;

    // All loads come before the first store, which the compiler would not move them across.
    typename decltype(step.term)::type values[strips];
#pragma unroll
    for (int s = 0; s < strips; ++s) {
      const AtEntry entry{i + s * strip_rows, s};
      values[s] = fold(term, entry);
    }
#pragma unroll
    for (int s = 0; s < strips; ++s) {
      if constexpr (Step::kind == StepKind::store) {
        using S = typename Step::stored;
        static_cast<S*>(step.destination.data)[(i + s * strip_rows) * step.destination.stride] = convert<S>(values[s]);
      } else {
        total = typename Step::fold_type{}(total, values[s]);
      }
    }
  }
}

}  // namespace weft::detail::gpu
