#pragma once

#include "weft/sparse/formula.hpp"

namespace weft {

/// Repeats the assignment of a sparse formula for new values, without its symbolic work. For one thread at a time.
class SparsePlan {
 public:
  /// `target = formula`. If the operands have the patterns of the last call, and the target that of its result, only
  /// values are computed, and written in place.
  template <detail::SparseMatrix M, detail::SparseExpression E>
  void assign(M& target, const E& formula) {
    detail::assign_formula(target, formula, &memo_);
    memo_.forget_unused();
  }

 private:
  detail::Memo memo_;
};

}  // namespace weft
