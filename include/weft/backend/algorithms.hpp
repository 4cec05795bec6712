#pragma once

#include <cstdint>
#include <memory>
#include <type_traits>

#include "weft/backend/buffer.hpp"
#include "weft/expr/reductions.hpp"
#include "weft/plan/steps.hpp"

/// Loops over plain memory, for the set-up code of the layers above.
namespace weft::detail {

/// Call k adds up column k, from the first row on.
struct AddRows {
  const double* terms;
  double* totals;
  std::int64_t pitch;
  int rows;

  WEFT_FN void operator()(std::int64_t k) const {
    double total = terms[k];
    for (int row = 1; row < rows; ++row) total += terms[row * pitch + k];
    totals[k] = total;
  }
};

/// `Fold` over f(0), ..., f(count - 1), into the backend's memory and without waiting.
template <class Fold, Backend B, class F>
void queue_reduction(const B& backend, std::int64_t count, const F& f, typename Apply<F, Position>::type* result) {
  const ReduceStep<Fold, Apply<F, Position>> step{{f, {}}, count, result};
  Engine<B>::run(backend, tuple_of(step), Launch{0, 1, count, count, nullptr});
}

/// The same as a value. Waits for the backend.
template <class Fold, Backend B, class F>
auto reduce_indices(const B& backend, std::int64_t count, const F& f) {
  const Buffer<typename Apply<F, Position>::type> result(backend, 1);
  queue_reduction<Fold>(backend, count, f, result.data());
  return downloaded(backend, result.data());
}

template <class Predicate>
struct IndexIf {
  Predicate holds;
  std::int64_t otherwise;
  WEFT_FN std::int64_t operator()(std::int64_t i) const { return holds(i) ? i : otherwise; }
};

/// The least index for which the predicate holds, or `count`. Waits for the backend.
template <Backend B, class Predicate>
std::int64_t first_where(const B& backend, std::int64_t count, const Predicate& holds) {
  return math::min(count, reduce_indices<Min>(backend, count, IndexIf<Predicate>{holds, count}));
}

template <class To, class From>
struct ConvertEntry {
  To* to;
  const From* from;
  WEFT_FN void operator()(std::int64_t i) const { to[i] = convert<To>(from[i]); }
};

/// A copy on `backend` of entries that are in the memory of `source`.
template <class To, Backend B, class From, Backend SourceB>
Buffer<To> transferred(const B& backend, const From* data, std::int64_t count, const SourceB& source) {
  const std::size_t bytes = bytes_for(count, sizeof(From));
  if constexpr (!std::is_same_v<To, From>) {
    const Buffer<To> converted(source, count);
    Engine<SourceB>::for_each(source, count, 1, ConvertEntry<To, From>{converted.data(), data});
    return transferred<To>(backend, converted.data(), count, source);
  } else if constexpr (!Engine<SourceB>::is_device) {
    return uploaded(backend, data, count);
  } else {
    Buffer<To> copy(backend, count);
    if constexpr (!Engine<B>::is_device) {
      download(source, copy.data(), data, count);
    } else {
      if (!(source == backend)) source.wait();
      Engine<B>::copy(backend, copy.data(), data, bytes);
      if (!(source == backend)) backend.wait();
    }
    return copy;
  }
}

}  // namespace weft::detail
