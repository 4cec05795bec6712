#pragma once

#include <cstdint>

#include "weft/core/row_indices.hpp"

namespace weft::detail::host {

/// Substitution, row after row.
template <class T, class Index>
class TriangularSolver {
 public:
  template <class B>
  TriangularSolver(const B&, const RowIndices<Index>& at, const T* values, bool is_lower, bool has_unit_diagonal)
      : at_(at), values_(values), is_lower_(is_lower), has_unit_diagonal_(has_unit_diagonal) {}

  template <class B>
  void solve(const B&, const T* b, T* x) const {
    const int diagonals = has_unit_diagonal_ ? 0 : 1;
    for (std::int64_t step = 0; step < at_.rows; ++step) {
      const std::int64_t row = is_lower_ ? step : at_.rows - 1 - step;
      const std::int64_t first = at_.begin(row) + (is_lower_ ? 0 : diagonals);
      const std::int64_t last = at_.end(row) - (is_lower_ ? diagonals : 0);
      T rest = b[row];
      for (std::int64_t k = first; k < last; ++k) rest = rest - values_[k] * x[at_.columns[k]];
      x[row] = has_unit_diagonal_ ? rest : rest / values_[is_lower_ ? last : first - 1];
    }
  }

 private:
  RowIndices<Index> at_;
  const T* values_;
  bool is_lower_, has_unit_diagonal_;
};

}  // namespace weft::detail::host
