#pragma once

#include "weft/plan/steps.hpp"

namespace weft::detail {

/// The step, except that a copy between narrow arrays of one type moves the bits. That is faster than the way through
/// `float`, and keeps the infinities of `float8_e5m2`, to which no float rounds.
template <class Step>
WEFT_FN WEFT_INLINE Step with_verbatim_copy(const Step& step) {
  return step;
}

template <class S, class T>
  requires Narrow<real_of<S>>
WEFT_FN WEFT_INLINE StoreStep<S, Load<S, S>> with_verbatim_copy(const StoreStep<S, Load<T, S>>& step) {
  return {{step.term.data, step.term.stride}, step.length, step.destination};
}

}  // namespace weft::detail
