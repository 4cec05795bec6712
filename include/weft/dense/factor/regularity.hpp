#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "weft/dense/factor/entries.hpp"

/// The libraries report only a pivot of exactly zero, which rounding denies to most singular matrices.
namespace weft::detail::factor {

template <class T>
WEFT_FN double size_of(T value) {
  return math::max<double>(math::abs(math::real(value)), math::abs(math::imag(value)));
}

/// An entry above a pivot or, with its multiplier, the term that elimination has subtracted from the pivot.
template <class T>
struct TermOfPivot {
  Entries<const T> lu;
  bool with_multiplier;

  WEFT_FN double operator()(std::int64_t pivot, std::int64_t k) const {
    return k < pivot ? size_of(lu(k, pivot)) * (with_multiplier ? size_of(lu(pivot, k)) : 1) : 0;
  }
};

/// The size of a pivot beside the sum of those, up to 1.
template <class T>
struct StoreShare {
  Entries<const T> lu;
  double* shares;

  WEFT_FN void operator()(std::int64_t pivot, double terms) const {
    const double size = size_of(lu(pivot, pivot));
    shares[pivot] = size > terms ? 1 : size > 0 && size <= terms ? size / terms : 0;
  }
};

struct IsAtMost {
  const double* shares;
  double limit;

  WEFT_FN std::int64_t operator()(std::int64_t k) const { return shares[k] <= limit; }
};

/// A sum with twice the digits of `W`.
template <class W>
struct LongSum {
  W high, low;

  WEFT_FN static LongSum product(double a, W b) {
    // With the zero, no compiler merges this product into a later sum.
    const auto rounded = [&](double part) { return std::fma(a, part, 0.0); };
    const auto rest = [&](double part) { return std::fma(a, part, -rounded(part)); };
    if constexpr (Complex<W>) {
      return {{rounded(b.real()), rounded(b.imag())}, {rest(b.real()), rest(b.imag())}};
    } else {
      return {rounded(b), rest(b)};
    }
  }

  friend WEFT_FN LongSum operator+(LongSum a, LongSum b) {
    const W sum = a.high + b.high, of_b = sum - a.high;
    return {sum, (a.high - (sum - of_b)) + (b.high - of_b) + (a.low + b.low)};
  }
};

struct AddLong {
  template <class Total>
  WEFT_FN static Total identity() {
    return {};
  }
  template <class Total>
  WEFT_FN Total operator()(Total a, Total b) const {
    return a + b;
  }
};

template <class T, class S>
struct ExactTerm {
  using W = complex_if<double, T>;
  Entries<const S> matrix;
  const T* x;

  WEFT_FN LongSum<W> operator()(std::int64_t i, std::int64_t j) const {
    const W a = convert<W>(convert<T>(matrix(i, j))), factor = convert<W>(x[j]);
    const LongSum<W> term = LongSum<W>::product(math::real(a), factor);
    if constexpr (Complex<S>) {
      return term + LongSum<W>::product(a.imag(), {-factor.imag(), factor.real()});
    } else {
      return term;
    }
  }
};

template <class T>
struct SubtractLong {
  T* from;

  template <class W>
  WEFT_FN void operator()(std::int64_t i, LongSum<W> total) const {
    from[i] = convert<T>(convert<W>(from[i]) - total.high - total.low);
  }
};

template <class S>
struct SizeOfEntry {
  Entries<const S> matrix;

  WEFT_FN double operator()(std::int64_t i, std::int64_t j) const { return size_of(matrix(i, j)); }
};

/// A right-hand side on the scale of the rows, with no pattern that a matrix might share.
template <class T>
struct StoreProbe {
  T *x, *residual;

  WEFT_FN void operator()(std::int64_t i, double row_size) const {
    const auto place = static_cast<double>(i + 1);
    x[i] = residual[i] = convert<T>(row_size * std::sin(place * place));
  }
};

/// Judges LU factors in two steps, of which the second is needed only if some pivot is small beside its column.
template <class T, Backend B>
class Regularity {
 public:
  /// Sets `*has_doubts`, in the backend's memory, without waiting.
  Regularity(const B& backend, const Panel<T>& lu, const Pivots& pivots, std::int64_t* has_doubts)
      : backend_(backend), lu_(lu), pivots_(pivots), shares_(shares_of_pivots(false)) {
    queue_reduction<Max>(backend, lu.rows, IsAtMost{shares_.data(), std::cbrt(epsilon)}, has_doubts);
  }

  /// The pivot at which the matrix turned out singular, if it did. Waits for the backend.
  template <class S>
  std::optional<std::int64_t> lost_pivot(Entries<const S> matrix, int* code) const {
    // Unlike the first measure, this one does not take a small row for cancellation.
    const std::vector<double> surviving = on_host(shares_of_pivots(true).data());
    for (std::size_t k = 0; k < surviving.size(); ++k) {
      if (surviving[k] <= 2 * epsilon) return static_cast<std::int64_t>(k);
    }
    if (finds_a_digit(matrix, code)) return std::nullopt;
    const std::vector<double> shares = on_host(shares_.data());
    return std::min_element(shares.begin(), shares.end()) - shares.begin();
  }

 private:
  static constexpr double epsilon = math::epsilon<real_of<T>>;

  Buffer<double> shares_of_pivots(bool with_multipliers) const {
    const Entries<const T> factors = entries_of(lu_).constant();
    Buffer<double> shares(backend_, lu_.rows);
    fold_lines<Sum>(backend_, lu_.rows, lu_.rows, TermOfPivot<T>{factors, with_multipliers},
                    StoreShare<T>{factors, shares.data()});
    return shares;
  }

  /// Solves for a probe, and then for its exact residual, which gives the error. For a singular matrix that is as large
  /// as the solution, since no x removes the part of the probe that is outside its range.
  template <class S>
  bool finds_a_digit(Entries<const S> matrix, int* code) const {
    const std::int64_t n = lu_.rows;
    Panel<T> x(backend_, n, 1), error(backend_, n, 1);
    fold_lines<Max>(backend_, n, n, SizeOfEntry<S>{matrix}, StoreProbe<T>{x.data(), error.data()});
    Lapack<B>::substitute(backend_, lu_, pivots_, x, code);
    fold_lines<AddLong>(backend_, n, n, ExactTerm<T, S>{matrix, x.data()}, SubtractLong<T>{error.data()});
    Lapack<B>::substitute(backend_, lu_, pivots_, error, code);
    return largest(error) < largest(x) / 2;
  }

  /// Infinite if an entry is a NaN.
  double largest(const Panel<T>& vector) const {
    double most = 0;
    for (const T value : on_host(vector.data())) {
      most = std::max(most, math::is_finite(value) ? size_of(value) : math::highest<double>);
    }
    return most;
  }

  template <class Value>
  std::vector<Value> on_host(const Value* data) const {
    std::vector<Value> values(static_cast<std::size_t>(lu_.rows));
    download(backend_, values.data(), data, lu_.rows);
    return values;
  }

  B backend_;
  const Panel<T>& lu_;
  const Pivots& pivots_;
  Buffer<double> shares_;
};

}  // namespace weft::detail::factor
