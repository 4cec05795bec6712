#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <type_traits>
#include <utility>
#include <vector>

#include "weft/sparse/named_rows.hpp"
#include "weft/storage/memory_watch.hpp"
#include "weft/storage/streamed/block_ring.hpp"
#include "weft/storage/streamed/csr_blocks.hpp"

namespace weft {
namespace detail::streamed {

template <class T, class S>
struct AddEarlierPart {
  const S* earlier;
  S* sum;

  WEFT_FN void operator()(std::int64_t) const { *sum = convert<S>(convert<T>(*earlier) + convert<T>(*sum)); }
};

template <class T, class S, class Index>
struct AddDiagonal {
  NamedRows<Index> rows;
  const S* values;
  S* diagonal;

  WEFT_FN void operator()(std::int64_t row) const {
    S& entry = diagonal[rows.first_row + row];
    entry = convert<S>(convert<T>(entry) + rows.template get<T>(values, row, 0));
  }
};

/// The blocks of a `StreamedCsr`, and the account of what has been done with them.
template <class P, class B, class Index>
class CsrStream {
  using S = storage_t<P>;

 public:
  using Rows = SparseRows<S, Index>;

  const B backend;
  const CsrShape shape;

  WEFT_NOINLINE CsrStream(const CsrShape& of, const Indices& offsets, const Indices& columns,
                          const AnySource<host_t<S>>& values, const StreamedCsrOptions& options, const Budgets& budgets,
                          const B& where)
      : backend(where),
        shape(of),
        layout_(lay_out_csr(shape, options.vectors, room_in<B>(budgets))),
        progress_(options.progress),
        watch_(with_empty_caches(backend), budgets),
        scratch_(backend, layout_.blocking.scratch_bytes),
        ring_(backend, layout_.plan, budgets) {
    const Stopwatch cutting;
    blocks_ = cut_into_blocks(offsets, shape, layout_.blocking, progress_);
    passes_.push_back({"offsets", cutting.seconds()});
    const Stopwatch loading;
    load(offsets, checked_columns<Index>(columns, shape.cols), values);
    passes_.push_back({"blocks", loading.seconds()});
    passes_.push_back({"products"});
  }

  const StreamedCsrPlan& plan() const { return layout_.plan; }

  RunReport report() {
    const std::lock_guard lock(mutex_);
    Storage<B>& storage = ring_.storage();
    return {passes_, storage.stalled(), watch_.device_peak(), watch_.host_peak(), storage.disk_peak()};
  }

  /// Waits for the backend before and after, so that the time is that of the product.
  WEFT_NOINLINE void sweep(const char* pass, FunctionRef<const CsrBlock&, const Rows&> visit) {
    const std::lock_guard lock(mutex_);
    if (std::exchange(is_sweeping_, true)) fail({"the progress callback cannot use the matrix that calls it"});
    const std::unique_ptr<bool, void (*)(bool*)> until_return(&is_sweeping_, [](bool* flag) { *flag = false; });
    backend.wait();
    const Stopwatch stopwatch;
    ring_.go_round([&](std::size_t b, const std::byte* memory) {
      tell(progress_, pass, static_cast<std::int64_t>(b), std::ssize(blocks_));
      const CsrBlock& block = blocks_[b];
      if (block.rows.size() == 0) return;
      visit(block, {block.rows.size(), shape.cols, reinterpret_cast<const Index*>(memory + block.offsets_at(shape)),
                    reinterpret_cast<const Index*>(memory + block.columns_at(shape)),
                    reinterpret_cast<const S*>(memory), nullptr, nullptr});
    });
    backend.wait();
    passes_.back().seconds += stopwatch.seconds();
    tell(progress_, pass, std::ssize(blocks_), std::ssize(blocks_));
  }

  /// Each block is the pass that `y = A * x` is for a view of compressed rows, but with nothing to check or to cache.
  template <class T, class X, class Y>
  void multiply(const Load<T, X>& x, Y* y, std::int64_t stride) {
    static_assert(sizeof(T) <= CsrBlocking::widest_sum);
    Y* const earlier = reinterpret_cast<Y*>(scratch_.data());
    T* const chunk_sums = reinterpret_cast<T*>(scratch_.data() + CsrBlocking::widest_sum);
    sweep("product", [&](const CsrBlock& block, const Rows& rows) {
      Y* const first = y + block.rows.first * stride;
      const StoreStep<Y, RowProduct<T, S, Index, X>> step{{rows,
                                                           x,
                                                           block.longest_row >= chunk_entries ? chunk_sums : nullptr,
                                                           {block.entries.size(), block.longest_row}},
                                                          rows.rows,
                                                          {first, stride}};
      if (block.continues_row) Engine<B>::copy(backend, earlier, first, sizeof(Y));
      ++counters.passes;
      Engine<B>::run(backend, tuple_of(step), Launch{0, 1, rows.rows, rows.rows + block.entries.size(), nullptr});
      if (block.continues_row) Engine<B>::for_each(backend, 1, 1, AddEarlierPart<T, Y>{earlier, first});
    });
  }

 private:
  void load(const Indices& offsets, const AnySource<Index>& columns, const AnySource<host_t<S>>& values) {
    Storage<B>& storage = ring_.storage();
    for (std::size_t b = 0; b < blocks_.size(); ++b) {
      tell(progress_, "blocks", static_cast<std::int64_t>(b), std::ssize(blocks_));
      const CsrBlock& block = blocks_[b];
      ring_.fill(b, block.bytes(shape), [&](std::byte* memory) {
        const auto indices_at = [&](std::int64_t at) { return reinterpret_cast<Index*>(memory + at); };
        storage.load(reinterpret_cast<host_t<S>*>(memory), values, block.entries.first, block.entries.size());
        storage.load(indices_at(block.columns_at(shape)), columns, block.entries.first, block.entries.size());
        return storage.load(indices_at(block.offsets_at(shape)), block.own_offsets<Index>(offsets), block.rows.first,
                            block.rows.size() + 1);
      });
    }
    storage.finish();
    tell(progress_, "blocks", std::ssize(blocks_), std::ssize(blocks_));
  }

  const CsrLayout layout_;
  const ProgressCallback progress_;
  const MemoryWatch<B> watch_;
  const Buffer<std::byte> scratch_;
  BlockRing<B> ring_;
  std::vector<CsrBlock> blocks_;
  std::vector<RunReport::Pass> passes_;
  std::recursive_mutex mutex_;  ///< the callback may ask for the report
  bool is_sweeping_ = false;
};

}  // namespace detail::streamed

/// A sparse matrix as a `LinearOperator`, which may be larger than the memory that it is given. The blocks of rows that
/// fit stay where the backend computes, and each product streams the others from host memory and from disk. Copies
/// share the blocks.
template <class P, class B = Serial, class Index = std::int32_t>
class StreamedCsr {
  static_assert(std::is_same_v<Index, std::int32_t> || std::is_same_v<Index, std::int64_t>,
                "weft: the Index of a sparse matrix is std::int32_t or std::int64_t");
  using S = detail::storage_t<P>;
  using Stream = detail::streamed::CsrStream<P, B, Index>;

 public:
  using value_type = detail::host_t<S>;
  using precision_type = P;
  using backend_type = B;
  using index_type = Index;

  /// Reads and checks the compressed rows, whose sources it needs no longer. Offsets and columns are integers of any
  /// type; `Index` must hold `cols`. Rows may be unsorted and hold duplicates.
  template <detail::streamed::IndexSource Offsets, detail::streamed::IndexSource Columns>
  StreamedCsr(std::int64_t cols, Offsets offsets, Columns columns, const AnySource<value_type>& values,
              const StreamedCsrOptions& options = {}, const B& backend = {})
      : stream_(read(cols, detail::streamed::widened(std::move(offsets)), detail::streamed::widened(std::move(columns)),
                     values, options, backend)) {}

  std::int64_t rows() const { return stream_->shape.rows; }
  std::int64_t cols() const { return stream_->shape.cols; }
  std::int64_t nnz() const { return stream_->shape.entries; }
  Space<1, B, Local> domain() const { return {cols(), stream_->backend}; }
  Space<1, B, Local> range() const { return {rows(), stream_->backend}; }

  const StreamedCsrPlan& plan() const { return stream_->plan(); }
  /// Of the construction and all products so far. The peaks include the arrays that were made since.
  RunReport report() const { return stream_->report(); }

  /// Returns once y is written.
  template <detail::Dense X, detail::Dense Y>
  void apply(const X& x, Y&& y) const {
    using namespace detail;
    static_assert(rank_of<X> == 1 && rank_of<Y> == 1 && Assignable<Y>,
                  "weft: a streamed matrix multiplies a vector, and writes to one");
    static_assert(!is_spread<X> && !is_spread<Y>, "weft: a streamed matrix and its vectors are Local");
    using T = compute_of<Combined<TypedAs<StreamedCsr, P>, X>>;
    check_product_shapes(shape_of(*this), x.space().extents());
    if (y.size() != rows()) fail_shapes("an assignment", y.space().extents(), range().extents());
    if (overlap(region_of(x), region_of(y))) fail({"apply needs x and y to be apart; write y = A * x"});
    for (const B& other : {x.space().backend(), y.space().backend()}) {
      if (!(other == stream_->backend)) Engine<B>::order(other, stream_->backend);
    }
    using Stored = storage_t<precision_of<X>>;
    auto* const result = const_cast<storage_t<precision_of<Y>>*>(Access::data(y));
    stream_->template multiply<T, Stored>({Access::data(x), Access::stride(x)}, result, Access::stride(y));
  }

  /// Streams the matrix once.
  Vector<P, B> diagonal() const {
    using namespace detail;
    Vector<P, B> sums(std::min(rows(), cols()), stream_->backend);
    stream_->sweep("diagonal", [&](const streamed::CsrBlock& block, const typename Stream::Rows& own) {
      const RowIndices<Index> at{own.rows, own.cols, block.entries.size(), own.offsets, own.columns};
      const streamed::AddDiagonal<compute_t<P>, S, Index> add{
          {at, column_names(nullptr, own.cols), block.rows.first, false}, own.values, Access::data(sums)};
      const std::int64_t count = std::clamp<std::int64_t>(sums.size() - block.rows.first, 0, own.rows);
      Engine<B>::for_each(stream_->backend, count, 1 + at.entries / at.rows, add);
    });
    return sums;
  }

 private:
  static std::shared_ptr<Stream> read(std::int64_t cols, const detail::streamed::Indices& offsets,
                                      const detail::streamed::Indices& columns, const AnySource<value_type>& values,
                                      const StreamedCsrOptions& options, const B& backend) {
    detail::streamed::check_lists(offsets.extents(), columns.extents(), values.extents());
    const auto shape =
        detail::streamed::CsrShape::of<P, Index>(offsets.extents().size() - 1, cols, values.extents().size());
    return std::make_shared<Stream>(shape, offsets, columns, values, options,
                                    detail::budgets_for(options.resources, backend), backend);
  }

  std::shared_ptr<Stream> stream_;
};

}  // namespace weft
