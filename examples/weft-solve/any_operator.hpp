#pragma once

#include <functional>
#include <memory>
#include <weft/weft.hpp>

namespace weft_solve {

/// Any matrix or preconditioner as one type, so that each solver is compiled once for all of them.
template <class Vec>
struct AnyOperator {
  using In = weft::View<const Vec>;
  using Out = weft::View<Vec>;

  typename Vec::space_type from, to;
  std::function<void(In, Out)> forward, backward;

  /// `op` must outlive the result.
  template <class Op>
  static AnyOperator referring_to(const Op& op) {
    return {op.domain(), op.range(), [&op](In x, Out y) { y = op * x; }, [&op](In x, Out y) { y = adjoint(op) * x; }};
  }

  template <class Op>
  static AnyOperator owning(Op op) {
    const auto kept = std::make_shared<const Op>(std::move(op));
    return {kept->domain(), kept->range(), [kept](In x, Out y) { y = *kept * x; },
            [kept](In x, Out y) { y = adjoint(*kept) * x; }};
  }

  const auto& domain() const { return from; }
  const auto& range() const { return to; }
  void apply(In x, Out y) const { forward(x, y); }
  void apply_adjoint(In x, Out y) const { backward(x, y); }
};

}  // namespace weft_solve
