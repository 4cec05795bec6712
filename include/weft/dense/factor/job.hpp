#pragma once

#include <cstdint>

#include "weft/dense/factor/copies.hpp"

namespace weft::detail::factor {

/// One factorisation on one rank, in numbers of type `T`. What may go wrong is noted in the backend's memory, so that
/// the host waits only once, at the end.
template <class T, Backend B>
class Job {
 public:
  struct Findings {
    std::int64_t grades[2];   ///< of the matrix and of the right-hand side
    std::int64_t has_doubts;  ///< about the pivots of `solve`
    int code;                 ///< LAPACK's
  };

  Job(const char* name, const B& backend) : name_(name), backend_(backend), findings_(backend, 1) {}

  Findings* findings() const { return findings_.data(); }
  int* code() const { return &findings()->code; }

  /// Looks at the matrix or, the second time, at the right-hand side, which is row-major. With these changes, a library
  /// gets zeros in place of an operand that is not finite, on which it might never end.
  template <class S>
  Changes<T> screen(Entries<const S> operand, Keep keep = Keep::all) {
    std::int64_t* const grade = findings()->grades + operands_;
    widths_[operands_++] = operand.cols;
    queue_reduction<Max>(backend_, operand.rows * operand.cols,
                         GradeOfEntry<T, S>{operand.data, operand.column_step, keep == Keep::lower ? operand.rows : 0},
                         grade);
    return {.grade = grade};
  }

  /// The same, and the largest entry comes near 1, so that no library's squares overflow or vanish.
  template <class S>
  Changes<T> screen_and_scale(Entries<const S> matrix, Keep keep = Keep::all) {
    return {.keep = keep, .grade = screen(matrix, keep).grade, .scaling = -1};
  }

  /// Undoes that scaling.
  template <class Number = T>
  Changes<Number> unscaled() const {
    return {.grade = findings()->grades, .scaling = 1};
  }

  template <class S>
  Panel<T> load(Entries<const S> operand, const Changes<T>& changes) const {
    Panel<T> panel(backend_, operand.rows, operand.cols);
    copy(backend_, entries_of(panel), operand, changes);
    return panel;
  }

  /// Waits for the backend, and refuses operands that are not finite.
  Findings finish() const {
    const Findings found = downloaded(backend_, findings());
    for (int k = 0; k < operands_; ++k) {
      if (found.grades[k] <= Grade::highest_finite) continue;
      const std::int64_t position = Grade::position_of(found.grades[k]);
      fail({name_, " needs finite numbers, but the ", k == 0 ? "matrix" : "right-hand side",
            " has a NaN or an Inf in row ", position / widths_[k], ", column ", position % widths_[k]});
    }
    if (found.code < 0) fail({"the library behind ", name_, " refused its argument ", -found.code});
    return found;
  }

  /// The same for an iteration, whose code says whether it converged.
  void finish_iteration() const {
    if (const int code = finish().code; code != 0) fail({name_, " did not converge; the library's code is ", code});
  }

 private:
  const char* name_;
  B backend_;
  Buffer<Findings> findings_;
  int operands_ = 0;
  std::int64_t widths_[2]{};
};

}  // namespace weft::detail::factor
