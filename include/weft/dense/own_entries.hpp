#pragma once

#include <cstdint>
#include <type_traits>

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

/// This rank's first own entry of an array whose own entries are consecutive.
template <Dense A>
auto* first_own(A& array) {
  const Partition* const partition = partition_of(array.space());
  return Access::data(array) + (partition != nullptr ? partition->first_owned() : 0);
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
      if (Access::stride(array) == 1 && (has == nullptr || (has->is_consecutive() && has->is_aligned_with(*wanted)))) {
        evaluation.use(array.space().backend());
        data_ = first_own(array);
        return;
      }
    }
    copy_ = Array<P, Rank, B, D>(Access{}, space);
    fuse(into(copy_) = E(tree));
    data_ = first_own(copy_);
  }

  const storage_t<P>* data() const { return data_; }

 private:
  Array<P, Rank, B, D> copy_;
  const storage_t<P>* data_;
};

/// Refuses the operands of a direct call of `op.apply` unless they are as a formula would have brought them.
template <class Op, Dense X, Dense Y>
void check_applied_in_place(const Op& op, const X& x, const Y& y) {
  const auto region = [](const auto& v) {
    return Region::of(Access::data(v), v.space().local_size(), Access::stride(v));
  };
  if (x.size() == op.domain().size() && y.size() == op.range().size() && Access::stride(x) == 1 &&
      Access::stride(y) == 1 && is_same_memory(partition_of(x.space()), partition_of(op.domain())) &&
      is_same_memory(partition_of(y.space()), partition_of(op.range())) && !overlap(region(x), region(y))) {
    return;
  }
  fail({"apply needs separate vectors in the operator's own spaces; write y = op * x for any others"});
}

}  // namespace weft::detail
