#pragma once

#include <cstdint>
#include <type_traits>
#include <utility>

#include "weft/backend/block_product.hpp"
#include "weft/dist/halo_exchange.hpp"
#include "weft/eval/routine.hpp"
#include "weft/sparse/storage.hpp"
#include "weft/sparse/traits.hpp"

/// The product of a sparse matrix and a dense one, which is a pass of its own.
namespace weft::detail {

template <bool Adjoint>
struct SparseTimesBlock {
  template <class MatrixLeaf, class X>
  struct Result {
    using type = typename DerivedTraits<compute_of<X>, 2, values_of<MatrixLeaf>, X>::type;
  };
};

template <class T, bool Adjoint, class S, class Index, class B, class D>
struct BlockCall {
  const SparseStorage<S, Index, B>* storage;
  const Halo* halo;
  Space<2, B, D> from, to;

  WEFT_NOINLINE void operator()(const Load<T, T>& input, const Destination& output) const {
    const B& backend = to.backend();
    const std::int64_t width = to.extents()[1];
    ReadyMatrix<S, Index> ready;
    if constexpr (Adjoint) {
      ready = storage->for_adjoint_product(false);
    } else {
      ready = storage->for_product(false);
    }
    const auto& [matrix, summary] = ready;
    if (summary.refresh != nullptr) summary.refresh(summary.original, &backend);
    const RowIndices<Index> at{matrix.rows, matrix.cols, summary.entries, matrix.offsets, matrix.columns};
    T* y = static_cast<T*>(output.data);
    const auto run = [&](IndexRange rows, const T* x) {
      multiply_block(backend, BlockProduct<T, S, Index>{at, ready.rows.values, rows, width, x, y},
                     ready.summary.longest_row);
    };
    if constexpr (Spread<D>) {
      if (halo != nullptr && halo->is_needed()) {
        return abort_on_exception(halo->frame.team(), [&] {
          if constexpr (Adjoint) {
            const Buffer<T> sums(backend, halo->sums_entries() * width);
            T* const result = std::exchange(y, sums.data());
            run({0, at.rows}, input.data);
            return_sums(sums.data(), result);
          } else {
            HaloExchange(backend, halo, input.data, width).run_rows(at.rows, run);
          }
        });
      }
    }
    run({0, at.rows}, input.data);
  }

  void return_sums(T* sums, T* result) const {
    const std::int64_t width = to.extents()[1];
    Channel channel(halo->frame.team(), to.backend());
    halo->post_back(channel, sums, width);
    channel.exchange("returns sums to their owners");
    halo->add_back(to.backend(), sums, width);
    Engine<B>::copy(to.backend(), result, sums, bytes_for(halo->own() * width, sizeof(T)));
  }
};

/// The call that writes the product, whose destination is still open.
template <class T, bool Adjoint, class MatrixLeaf, class X, class B>
  requires std::is_same_v<T, compute_of<X>>
auto lower_call(std::type_identity<T>, const Node<SparseTimesBlock<Adjoint>, MatrixLeaf, X>& node,
                Evaluation<B>& evaluation) {
  using M = typename MatrixLeaf::held_type;
  using Call = BlockCall<T, Adjoint, storage_t<typename M::precision_type>, typename M::index_type, B,
                         typename M::distribution_type>;
  const M& matrix = at<0>(node.args).get();
  const auto operand = lower(at<1>(node.args), Context<B>{evaluation});
  auto domain = matrix.domain(), range = matrix.range();
  if constexpr (Adjoint) std::swap(domain, range);
  check_product_shapes({range.size(), domain.size()}, operand.extents);
  evaluation.use(range.backend());
  const auto widened = [&](const auto& space) {
    return with_columns(decltype(domain)(space.extents(), evaluation.backend(), space.distribution()),
                        operand.extents[1]);
  };
  const Call call{&Access::storage(matrix), Access::halo(matrix).get(), widened(domain), widened(range)};
  const auto x = in_memory<T>(operand, partition_of(call.from), evaluation);
  return lowered(
      x.steps,
      CallStep<T, decltype(x.term), Call>{
          x.term, call.from.size(), call, call.to.size(), {}, partition_of(call.from), partition_of(call.to)},
      call.to.extents());
}

template <bool Adjoint, class MatrixLeaf, class X, class B, bool Transposed>
auto lower(const Node<SparseTimesBlock<Adjoint>, MatrixLeaf, X>& node, Context<B, Transposed> context) {
  using T = compute_of<X>;
  return into_temporary<T>(lower_call(std::type_identity<T>{}, node, context.evaluation), context);
}

}  // namespace weft::detail
