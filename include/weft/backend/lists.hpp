#pragma once

#include <cstdint>
#include <type_traits>
#include <utility>

#include "weft/backend/algorithms.hpp"
#include "weft/backend/positions.hpp"
#include "weft/core/extents.hpp"
#include "weft/core/row_indices.hpp"

/// Lists in a backend's memory: gathering, filtering and sorting them.
namespace weft::detail {

/// How many neighbouring items one call of a loop takes. A GPU wants one for each thread.
template <Backend B>
inline constexpr std::int64_t grain_of = Engine<B>::is_device ? 1 : 1024;

template <class T>
struct List {
  Buffer<T> items;
  std::int64_t count = 0;

  T* data() const { return items.data(); }
};

/// Constant items in a backend's memory, which are either borrowed or owned.
template <class T>
struct Held {
  const T* data = nullptr;
  Buffer<T> owned{};

  Held() = default;
  Held(const T* borrowed) : data(borrowed) {}
  Held(Buffer<T> buffer) : data(buffer.data()), owned(std::move(buffer)) {}
};

/// The items as `To`, in place if they are already.
template <class To, Backend B, class From>
Held<To> held_as([[maybe_unused]] const B& backend, const From* items, [[maybe_unused]] std::int64_t count) {
  if constexpr (std::is_same_v<To, From>) {
    return items;
  } else {
    return transferred<To>(backend, items, count, backend);
  }
}

template <class T, class F>
struct WriteItem {
  T* to;
  F item;

  WEFT_FN void operator()(std::int64_t k) const { to[k] = convert<T>(item(k)); }
};

/// item(0), ..., item(count - 1), each of which touches about `cost` entries.
template <class T, Backend B, class F>
Buffer<T> tabulated(const B& backend, std::int64_t count, std::int64_t cost, const F& item) {
  Buffer<T> items(backend, count);
  Engine<B>::for_each(backend, count, cost, WriteItem<T, F>{items.data(), item});
  return items;
}

template <class F>
struct ZeroAtEnd {
  F item;
  std::int64_t count;

  WEFT_FN std::int64_t operator()(std::int64_t k) const { return k < count ? std::int64_t{item(k)} : 0; }
};

/// The sums of the first 0, 1, ..., `count` items.
template <Backend B, class F>
Buffer<std::int64_t> running_sums(const B& backend, std::int64_t count, std::int64_t cost, const F& item) {
  Buffer<std::int64_t> sums = tabulated<std::int64_t>(backend, count + 1, cost, ZeroAtEnd<F>{item, count});
  Engine<B>::exclusive_scan(backend, sums.data(), count + 1);
  return sums;
}

struct CountFrom {
  std::int64_t first;

  WEFT_FN std::int64_t operator()(std::int64_t k) const { return first + k; }
};

template <class T>
struct Shifted {
  const T* items;
  std::int64_t shift;

  WEFT_FN std::int64_t operator()(std::int64_t k) const { return items[k] + shift; }
};

template <class T, class Order>
struct Gathered {
  const T* items;
  const Order* order;

  WEFT_FN T operator()(std::int64_t k) const { return items[order[k]]; }
};

/// items[order[0]], items[order[1]], ...
template <Backend B, class T, class Order>
Buffer<T> gathered(const B& backend, const T* items, const Order* order, std::int64_t count) {
  return tabulated<T>(backend, count, 4, Gathered<T, Order>{items, order});
}

template <class T>
struct Scatter {
  const T* items;
  const std::int64_t* order;
  T* to;

  WEFT_FN void operator()(std::int64_t k) const { to[order[k]] = items[k]; }
};

struct Invert {
  const std::int64_t* order;
  std::int64_t* places;

  WEFT_FN void operator()(std::int64_t k) const { places[order[k]] = k; }
};

/// The place in a sorted list of each value of another.
template <class T, class Value>
struct PlaceIn {
  const T* sorted;
  std::int64_t count;
  const Value* values;  ///< null for 0, 1, 2, ...

  WEFT_FN std::int64_t operator()(std::int64_t k) const {
    return first_not_below(sorted, 0, count, values != nullptr ? values[k] : k);
  }
};

template <class Predicate, std::int64_t Grain>
struct CountKept {
  Predicate keeps;
  std::int64_t count;

  WEFT_FN std::int64_t operator()(std::int64_t run) const {
    std::int64_t kept = 0;
    for (std::int64_t k = run * Grain; k < math::min(count, (run + 1) * Grain); ++k) kept += keeps(k);
    return kept;
  }
};

template <class Predicate, std::int64_t Grain>
struct ListKept {
  Predicate keeps;
  const std::int64_t* starts;
  std::int64_t* kept;

  WEFT_FN void operator()(std::int64_t run) const {
    for (std::int64_t k = run * Grain, next = starts[run]; next < starts[run + 1]; ++k) {
      if (Grain == 1 || keeps(k)) kept[next++] = k;
    }
  }
};

/// The indices below `count` for which the predicate holds, in order. Waits for the backend.
template <Backend B, class Predicate>
List<std::int64_t> indices_where(const B& backend, std::int64_t count, const Predicate& keeps) {
  constexpr std::int64_t grain = grain_of<B>;
  const std::int64_t runs = math::ceil_div(count, grain);
  const Buffer<std::int64_t> starts = running_sums(backend, runs, grain, CountKept<Predicate, grain>{keeps, count});
  const std::int64_t total = downloaded(backend, starts.data() + runs);
  List<std::int64_t> kept{{backend, total}, total};
  Engine<B>::for_each(backend, runs, grain, ListKept<Predicate, grain>{keeps, starts.data(), kept.data()});
  return kept;
}

/// Positions by row and then column. Those that are equal keep their order.
template <class Index>
struct SortedEntries {
  Buffer<std::int64_t> starts;  ///< of the rows, and the end of the last
  Buffer<Index> columns;
  Buffer<std::int64_t> order;  ///< where each was

  template <Backend B>
  SortedEntries(const B& backend, const Positions<Index>& at)
      : starts(backend, at.rows + 1), columns(backend, at.count), order(backend, at.count) {
    Engine<B>::sort_entries(backend, at, starts.data(), columns.data(), order.data());
    ++counters.sorts;
  }
};

struct BucketOf {
  const std::int64_t* keys;
  std::int64_t width;

  WEFT_FN std::int64_t operator()(std::int64_t k) const { return keys[k] / width; }
};

/// Keys from 0 up to `extent`, sorted, as the columns of the result. Memory does not depend on the extent.
template <Backend B>
SortedEntries<std::int64_t> sorted_keys(const B& backend, const std::int64_t* keys, std::int64_t count,
                                        std::int64_t extent) {
  const std::int64_t width = 1 + extent / (count + 1);
  const Buffer<std::int64_t> buckets = tabulated<std::int64_t>(backend, count, 4, BucketOf{keys, width});
  return {backend, {1 + extent / width, extent, count, buckets.data(), keys}};
}

template <class T>
struct IsOutside {
  const T* items;
  std::int64_t first, last;

  WEFT_FN bool operator()(std::int64_t k) const { return items[k] < first || items[k] >= last; }
};

struct DiffersFromPrevious {
  const std::int64_t* items;

  WEFT_FN bool operator()(std::int64_t k) const { return k == 0 || items[k] != items[k - 1]; }
};

/// The items, all below `extent`, that are not within a range: in order, and each once.
template <Backend B, class T>
List<std::int64_t> distinct_outside(const B& backend, const T* items, std::int64_t count, IndexRange range,
                                    std::int64_t extent) {
  List<std::int64_t> list = indices_where(backend, count, IsOutside<T>{items, range.first, range.last});
  list.items = tabulated<std::int64_t>(backend, list.count, 4, Gathered<T, std::int64_t>{items, list.data()});
  list.items = sorted_keys(backend, list.data(), list.count, extent).columns;
  const List<std::int64_t> firsts = indices_where(backend, list.count, DiffersFromPrevious{list.data()});
  return {gathered(backend, list.data(), firsts.data(), firsts.count), firsts.count};
}

template <class I>
struct IsNoIndex {
  const I* indices;
  std::int64_t extent;

  WEFT_FN bool operator()(std::int64_t k) const {
    const auto index = static_cast<std::int64_t>(indices[k]);
    return index < 0 || index >= extent;
  }
};

/// Refuses the first index that is not below the extent. The list's first is number `first` of the user's.
template <Backend B, class I>
void check_indices(const B& backend, const char* name, const I* indices, std::int64_t count, std::int64_t extent,
                   std::int64_t first = 0) {
  const std::int64_t k = first_where(backend, count, IsNoIndex<I>{indices, extent});
  if (k == count) return;
  fail({name, "[", first + k, "] is ", downloaded(backend, indices + k), ", but must be at least 0 and less than ",
        extent});
}

}  // namespace weft::detail
