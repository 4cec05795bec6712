#pragma once

#include <initializer_list>
#include <memory>
#include <utility>
#include <vector>

#include "weft/tensor/sweep/job.hpp"

namespace weft {
namespace detail::sweep {

/// It runs where the first train says.
template <class P, class B, class D>
Job<P, B> job_for(const std::vector<TensorTrain<P, B, D>>& stack, const SrcOptions& options) {
  if (stack.empty()) fail({"src: the stack is empty"});
  const std::shared_ptr<Team> ranks = team_for(stack[0].distribution());
  if (ranks) ranks->check_open();
  return {stack, options, stack[0].backend(), is_several(ranks.get()) ? ranks : nullptr};
}

}  // namespace detail::sweep

/// What `src` would do. It reads no core.
template <class P, class B, class D>
[[nodiscard]] SrcPlan plan_src(const std::vector<TensorTrain<P, B, D>>& stack, const SrcOptions& options) {
  return detail::sweep::job_for(stack, options).plan();
}

template <class P, class B, class D>
[[nodiscard]] SrcPlan plan_src(std::initializer_list<TensorTrain<P, B, D>> stack, const SrcOptions& options) {
  return plan_src(std::vector(stack), options);
}

/// The product of a stack of trains, the first of which is the leftmost factor, compressed by successive randomized
/// compression. An MPS may be the last, or the first, which is not conjugated.
template <class P, class B, class D>
[[nodiscard]] SrcResult<TensorTrain<P, B, D>> src(const std::vector<TensorTrain<P, B, D>>& stack,
                                                  const SrcOptions& options) {
  auto job = detail::sweep::job_for(stack, options);
  return {{job.run(), stack[0].backend(), stack[0].distribution()}, job.plan(), job.report()};
}

template <class P, class B, class D>
[[nodiscard]] SrcResult<TensorTrain<P, B, D>> src(std::initializer_list<TensorTrain<P, B, D>> stack,
                                                  const SrcOptions& options) {
  return src(std::vector(stack), options);
}

template <class P, class B, class D>
[[nodiscard]] TensorTrain<P, B, D> apply(const TensorTrain<P, B, D>& mpo, const TensorTrain<P, B, D>& train,
                                         const SrcOptions& options) {
  return src({mpo, train}, options).train;
}

template <class P, class B, class D>
[[nodiscard]] TensorTrain<P, B, D> compress(const TensorTrain<P, B, D>& train, const SrcOptions& options) {
  return src({train}, options).train;
}

}  // namespace weft
