#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <type_traits>
#include <utility>

#include "weft/backend/gemm/multiply.hpp"
#include "weft/storage/memory_watch.hpp"
#include "weft/storage/streamed/product_plan.hpp"
#include "weft/storage/streamed/sink.hpp"
#include "weft/storage/streamed/tile_writer.hpp"

namespace weft {
namespace detail::streamed {

/// One product of two tiles. The depth runs fastest, and then the side along which a kept factor is reused.
struct TileStep {
  std::int64_t i, k, j;
  std::int64_t result;  ///< how many tiles of the result come before

  TileStep(const Tiling& tiling, std::int64_t step)
      : k(step % tiling.depth.count()), result(step / tiling.depth.count()) {
    const bool goes_down = tiling.kept == Tiling::Kept::b;
    i = goes_down ? result % tiling.rows.count() : result / tiling.cols.count();
    j = goes_down ? result / tiling.rows.count() : result % tiling.cols.count();
  }
};

/// The tiles of a factor, which take turns in its slots.
template <class T>
class Factor {
 public:
  const TileOrder order;

  Factor(const AnySource<T>& source, const Tiling& tiling, Tiling::Kept which, T* slots)
      : order(which == Tiling::Kept::a ? order_of(tiling.rows, tiling.depth) : order_of(tiling.depth, tiling.cols)),
        tiles_(TiledSource<T>{source, order}),
        is_a_(which == Tiling::Kept::a),
        is_reused_(tiling.reuses(which)),
        depth_count_(tiling.depth.count()),
        slot_count_(tiling.slots_of(which)),
        slots_(slots) {}

  static TileOrder order_of(Tiling::Side down, Tiling::Side across) {
    return {down.extent, across.extent, down.tile, across.tile};
  }

  T* end() const { return slots_ + slot_count_ * order.tile_rows * order.tile_cols; }

  T* tile(const TileStep& step) const {
    const std::int64_t panel = !is_reused_ ? step.result : is_a_ ? step.i : step.j;
    return slots_ + (panel * depth_count_ + step.k) % slot_count_ * order.tile_rows * order.tile_cols;
  }

  /// The slot is not that of the step before, so this may be called before that one is queued.
  template <class Store>
  Ticket fetch(Store& storage, const TileStep& step) const {
    const std::int64_t i = is_a_ ? step.i : step.k, j = is_a_ ? step.k : step.j;
    const bool is_there = is_reused_ && (is_a_ ? step.j : step.i) > 0;
    return is_there ? Ticket{} : storage.load(tile(step), tiles_, order.first(i, j), order.height(i) * order.width(j));
  }

 private:
  AnySource<T> tiles_;
  bool is_a_, is_reused_;
  std::int64_t depth_count_, slot_count_;
  T* slots_;
};

/// Returns the seconds for which the backend stalled.
template <class T, Backend B>
WEFT_NOINLINE double multiply_tiles(const B& backend, const AnySource<T>& left, const AnySource<T>& right,
                                    TileWriter::Write write, const Tiling& tiling, const Budgets& budgets,
                                    const ProgressCallback& progress) {
  using K = kernel_t<T>;
  const std::int64_t staging = room_in<B>(budgets).staging;
  const Buffer<std::byte> workspace(backend, tiling.workspace_bytes);
  const Buffer<T> slots(backend, static_cast<std::int64_t>(tiling.entries_held()));
  const Factor<T> a(left, tiling, Tiling::Kept::a, slots.data()), b(right, tiling, Tiling::Kept::b, a.end());
  Storage<B> storage(backend, budgets.scratch_dir, staging);
  std::unique_ptr<CopyQueues> queues;
  if constexpr (Engine<B>::is_device) queues = std::make_unique<DeviceQueues<B>>(backend);
  TileWriter writer(std::move(queues), staging, Factor<T>::order_of(tiling.rows, tiling.cols), sizeof(T), write);

  const auto fetch = [&](const TileStep& step) {
    const Ticket of_a = a.fetch(storage, step);
    return std::pair(of_a, b.fetch(storage, step));
  };
  const std::int64_t steps = tiling.rows.count() * tiling.depth.count() * tiling.cols.count();
  auto arriving = fetch({tiling, 0});
  for (std::int64_t s = 0; s < steps; ++s) {
    tell(progress, "product", s, steps);
    const TileStep step(tiling, s);
    const auto needed = arriving;
    if (s + 1 < steps) arriving = fetch({tiling, s + 1});
    if (step.k == 0 && tiling.result_slots() == 1) writer.finish();
    storage.await(needed.first);
    storage.await(needed.second);
    const std::int64_t rows = a.order.height(step.i), depth = a.order.width(step.k), cols = b.order.width(step.j);
    T* const c = b.end() + step.result % tiling.result_slots() * tiling.rows.tile * tiling.cols.tile;
    Gemm<K, K, K, K> gemm{{1, rows, cols, depth},
                          Matrices<const K>::packed(kernel_pointer(a.tile(step)), rows, depth),
                          Matrices<const K>::packed(kernel_pointer(b.tile(step)), depth, cols).transposed(),
                          Matrices<K>::packed(kernel_pointer(c), rows, cols),
                          {convert<K>(1)},
                          {convert<K>(step.k > 0 ? 1 : 0)}};
    gemm.arena = {workspace.data(), tiling.workspace_bytes};
    multiply_dense(backend, gemm);
    if (step.k + 1 == tiling.depth.count()) writer.start(reinterpret_cast<std::byte*>(c), step.i, step.j);
  }
  writer.finish();
  storage.finish();
  tell(progress, "product", steps, steps);
  return storage.stalled() + writer.stalled();
}

}  // namespace detail::streamed

/// Writes the product of two matrices to an `NpySink`, a tile at a time. All three may be larger than the memory that
/// it is given. On a CPU it needs <weft/lapack.hpp>.
template <Source Left, Source Right, detail::streamed::SinkOf<typename Left::value_type> Sink,
          detail::Backend B = Serial>
  requires detail::streamed::BlasNumber<typename Left::value_type> &&
           std::same_as<typename Left::value_type, typename Right::value_type>
RunReport streamed_product(Left a, Right b, const Sink& result, const StreamedProductOptions& options = {},
                           const B& backend = {}) {
  using namespace detail;
  using T = typename Left::value_type;
  const AnySource<T> left(std::move(a)), right(std::move(b));
  const Extents<dynamic>&of_a = left.extents(), &of_b = right.extents();
  if (of_a.order() != 2 || of_b.order() != 2 || of_a[1] != of_b[0]) fail_shapes("a product of matrices", of_a, of_b);
  const Budgets budgets = budgets_for(options.resources, backend);
  const auto layout = streamed::lay_out_product(of_a[0], of_a[1], of_b[1], sizeof(T), streamed::room_in<B>(budgets));

  backend.wait();
  const Stopwatch stopwatch;
  const MemoryWatch<B> watch(streamed::with_empty_caches(backend), budgets);
  auto opened = open_sink(result, streamed::ResultOf<T>{{of_a[0], of_b[1]}});
  const auto write = [&](std::int64_t position, const std::byte* entries, std::int64_t count) {
    opened.write(position, std::span(reinterpret_cast<const T*>(entries), static_cast<std::size_t>(count)));
  };
  double stalled = 0;
  if (of_a[0] > 0 && of_b[1] > 0) {
    stalled = streamed::multiply_tiles(backend, left, right, write, layout.tiling, budgets, options.progress);
  }
  opened.commit();
  return {{{"product", stopwatch.seconds()}}, stalled, watch.device_peak(), watch.host_peak(), 0};
}

/// The same into host memory, row-major, which neither source may read.
template <Source Left, Source Right, detail::Backend B = Serial>
RunReport streamed_product(Left a, Right b, std::span<typename Left::value_type> result,
                           const StreamedProductOptions& options = {}, const B& backend = {}) {
  return streamed_product(std::move(a), std::move(b), detail::streamed::MemorySink<typename Left::value_type>{result},
                          options, backend);
}

}  // namespace weft
