#pragma once

#include <cstdint>
#include <iterator>
#include <type_traits>

#include "weft/backend/lists.hpp"
#include "weft/dense/view.hpp"

/// Lists that a rank gives for itself: in host memory, or as a weft vector on the backend.
namespace weft::detail {

template <class L>
concept DenseVector = Dense<L> && (rank_of<L> == 1);
template <class L>
concept ValueList = NumberList<L> || DenseVector<L>;
template <class L>
concept IndexList = IntegerList<L> || (DenseVector<L> && Integer<value_t<L>>);

template <ValueList L>
auto span_of(const L& list) {
  if constexpr (Dense<L>) {
    return list.local();
  } else {
    return std::span(std::data(list), std::size(list));
  }
}

template <ValueList L>
using item_of = kernel_t<typename decltype(span_of(std::declval<const L&>()))::value_type>;

/// The list where the evaluation can read it, in place if it is there.
template <Backend B, ValueList L>
Held<item_of<L>> on_backend(Evaluation<B>& evaluation, const L& list) {
  const auto items = span_of(list);
  if constexpr (Dense<L>) {
    static_assert(std::is_same_v<B, backend_of<L>>,
                  "weft: the operands are on different backends; convert one of them explicitly");
    evaluation.use(list.space().backend());
  } else if constexpr (Engine<B>::is_device) {
    return uploaded(evaluation.backend(), kernel_pointer(items.data()), std::ssize(items));
  }
  return kernel_pointer(items.data());
}

/// The same as `To`.
template <class To, Backend B, class From>
Held<To> converted_list([[maybe_unused]] const B& backend, Held<From> items, [[maybe_unused]] std::int64_t count) {
  static_assert(Complex<To> || !Complex<From>, "weft: complex values do not fit a real matrix");
  if constexpr (std::is_same_v<To, From>) {
    return items;
  } else {
    return transferred<To>(backend, items.data, count, backend);
  }
}

}  // namespace weft::detail
