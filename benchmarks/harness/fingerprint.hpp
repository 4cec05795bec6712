#pragma once

#include <cmath>
#include <cstdint>
#include <iterator>

#include <benchmark/benchmark.h>

#include "problems/random.hpp"

namespace bench {

/// A few numbers by which the report compares results M that are never in memory together. The probe is u' M w for
/// fixed random u and w, so a value that is wrong, missing or misplaced moves it.
class Fingerprint {
 public:
  /// Of a vector, or of a matrix row by row.
  template <class Values>
  static Fingerprint dense(const Values& values, Index columns) {
    const double* const data = std::data(values);
    const auto rows = static_cast<Index>(std::ssize(values) / columns);
    return {rows, columns, [&](Index row, const auto& emit) {
              for (Index column = 0; column < columns; ++column) emit(column, data[row * columns + column]);
            }};
  }

  /// Of a square matrix in compressed rows.
  template <class Offset, class Column>
  static Fingerprint sparse(Index rows, const Offset* offsets, const Column* columns, const double* values) {
    return {rows, rows, [&](Index row, const auto& emit) {
              for (Offset k = offsets[row]; k < offsets[row + 1]; ++k) emit(static_cast<Index>(columns[k]), values[k]);
            }};
  }

  void describe(benchmark::UserCounters& counters) const {
    counters["result_entries"] = static_cast<double>(entries_);
    counters["result_out_of_order"] = static_cast<double>(out_of_order_);
    counters["result_norm"] = norm_;
    counters["result_probe"] = probe_;
  }

 private:
  template <class VisitRow>
  Fingerprint(Index rows, Index columns, const VisitRow& visit_row) {
    const HostArray<double> u = random_vector(rows, 3), w = random_vector(columns, 4);
    std::int64_t entries = 0, out_of_order = 0;
    double squares = 0, probe = 0;
#pragma omp parallel for reduction(+ : entries, out_of_order, squares, probe)
    for (Index row = 0; row < rows; ++row) {
      Index last_column = -1;
      double row_squares = 0, row_probe = 0;
      visit_row(row, [&](Index column, double value) {
        const bool in_range = 0 <= column && column < columns;
        ++entries;
        if (!in_range || column <= last_column) ++out_of_order;
        last_column = column;
        row_squares += value * value;
        if (in_range) row_probe += value * w[column];
      });
      squares += row_squares;
      probe += u[row] * row_probe;
    }
    entries_ = entries;
    out_of_order_ = out_of_order;
    norm_ = std::sqrt(squares);
    probe_ = probe;
  }

  std::int64_t entries_, out_of_order_;
  double norm_, probe_;
};

}  // namespace bench
