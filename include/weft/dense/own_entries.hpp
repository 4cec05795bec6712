#pragma once

#include <cstdint>
#include <type_traits>

#include "weft/backend/lists.hpp"
#include "weft/dense/array.hpp"

/// Dense operands of the operations that run outside a pass.
namespace weft::detail {

/// The extents of a tree, which is checked but not run.
template <class E>
Extents<rank_of<E>> extents_of(const E& tree) {
  Evaluation<backend_for<E>> evaluation(/*will_run=*/false);
  find_home(tree, evaluation);
  return lower(tree, Context<backend_for<E>>{evaluation}).extents;
}

/// This rank's first own entry of an array that has no overlap between its own entries.
template <Dense A>
auto* first_own(A& array) {
  const Partition* const partition = partition_of(array.space());
  return Access::data(array) + (partition != nullptr ? partition->first_owned() * Access::stride(array) : 0);
}

template <class S>
struct StridedEntry {
  const S* entries;
  std::int64_t stride;

  WEFT_FN S operator()(std::int64_t k) const { return entries[k * stride]; }
};

/// Its own entries one after another. The stride of a column differs between ranks, so this must not communicate.
template <Dense A>
Held<storage_t<precision_of<A>>> consecutive_entries(const backend_of<A>& backend, const A& array,
                                                     bool copies = false) {
  using S = storage_t<precision_of<A>>;
  if (Access::stride(array) == 1 && !copies) return first_own(array);
  const Partition* const partition = partition_of(array.space());
  return tabulated<S>(backend, partition != nullptr ? partition->owned() : array.size(), 1,
                      StridedEntry<S>{first_own(array), Access::stride(array)});
}

/// The precision in which a tree is stored: `Otherwise` if it adapts to its company.
template <class E, class Otherwise>
using stored_precision = std::conditional_t<typing_of<E> == Typing::array, precision_of<E>, Otherwise>;

/// The entries of a tree that this rank owns in a space, one after another: in place if they are there already. The
/// tree has the extents of the space, or none. Collective.
template <class P, int Rank, class B, class D>
class OwnEntries {
 public:
  template <class E>
  OwnEntries(Evaluation<B>& evaluation, const Space<Rank, B, D>& space, const E& tree) {
    if constexpr (requires { requires std::is_same_v<array_for<typename E::held_type>, Array<P, Rank, B, D>>; }) {
      const auto& array = tree.get();
      const Partition *const has = partition_of(array.space()), *const wanted = partition_of(space);
      evaluation.join(has);
      if (has == nullptr || (has->is_consecutive() && has->is_aligned_with(*wanted))) {
        evaluation.use(array.space().backend());
        entries_ = consecutive_entries(evaluation.backend(), array);
        return;
      }
    }
    copy_ = Array<P, Rank, B, D>(Access{}, space);
    fuse(into(copy_) = E(tree));
    entries_ = first_own(copy_);
  }

  const storage_t<P>* data() const { return entries_.data; }

 private:
  Array<P, Rank, B, D> copy_;
  Held<storage_t<P>> entries_;
};

/// For the `apply` of an operator: `f(x, y)` gets this rank's own entries of each, consecutive and apart.
template <class Op, Dense X, Dense Y, class F>
void apply_to_own_entries(const Op& op, const X& x, Y& y, const F& f) {
  using S = storage_t<precision_of<Y>>;
  if (x.size() != op.domain().size() || y.size() != op.range().size() ||
      !is_same_memory(partition_of(x.space()), partition_of(op.domain())) ||
      !is_same_memory(partition_of(y.space()), partition_of(op.range()))) {
    fail({"apply needs vectors in the operator's own spaces; write y = op * x for any others"});
  }
  const auto& backend = y.space().backend();
  const auto input = consecutive_entries(backend, x, overlap(region_of(x), region_of(y)));
  if (Access::stride(y) == 1) return f(input.data, first_own(y));
  const std::int64_t count = y.space().owned().size();
  const Buffer<S> output(backend, count);
  f(input.data, output.data());
  copy_entries<S>(backend, output.data(), {first_own(y), Access::stride(y)}, Launch{0, 1, count, count, nullptr});
}

}  // namespace weft::detail
