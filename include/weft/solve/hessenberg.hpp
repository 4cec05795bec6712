#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "weft/core/small_matrix.hpp"
#include "weft/eval/scalar.hpp"
#include "weft/plan/epilogue.hpp"

namespace weft::detail {

/// What GMRES keeps of each step, one step after another.
template <class T>
struct ArnoldiSteps {
  T* numbers;
  T* rotations;  ///< apart, since one thread reads them all in each step

  WEFT_FN static std::int64_t start_of(std::int64_t j) { return j * (j + 2); }

  /// Entry j of the rotated right-hand side.
  WEFT_FN T* rhs(std::int64_t j) const { return numbers + start_of(j); }
  /// The largest magnitude above the pivot.
  WEFT_FN T* largest(std::int64_t j) const { return rhs(j) + 1; }
  /// Rows 0 to j of the rotated column.
  WEFT_FN T* column(std::int64_t j) const { return rhs(j) + 2; }
  /// Row j of the inverse of the lower triangle of all dot(v_j, v_i), before the diagonal. Only rounding makes it
  /// differ from zero.
  WEFT_FN T* correction(std::int64_t j) const { return column(j) + j + 1; }

  WEFT_FN T* cosine(std::int64_t j) const { return rotations + 2 * j; }
  WEFT_FN T* sine(std::int64_t j) const { return cosine(j) + 1; }
};

/// From the inner products of the basis with v_j and with A v_j, finds the coefficients that modified Gram-Schmidt
/// would find one by one (Świrydowicz and others, 2020).
template <class T>
struct NextCoefficients {
  ArnoldiSteps<T> steps;
  std::int64_t j;
  const Packed<T>* products;
  T* negated;  ///< the coefficients, as what to add
  const std::int32_t* stop;

  WEFT_FN T overlap(std::int64_t i) const { return math::conj(convert<T>(products[i])); }
  WEFT_FN T projection(std::int64_t i) const { return convert<T>(products[j + 1 + i]); }

  /// For each i < j, in any order.
  WEFT_FN void operator()(std::int64_t i) const {
    if (*stop != 0) return;
    T h = projection(i), correction = overlap(i);
    for (std::int64_t k = 0; k < i; ++k) h = h + steps.correction(i)[k] * projection(k);
    for (std::int64_t k = i + 1; k < j; ++k) correction = correction + overlap(k) * steps.correction(k)[i];
    negated[i] = -h;
    steps.correction(j)[i] = -correction;
  }
};

/// Finds the last coefficient, and applies the earlier rotations to all.
template <class T>
struct NextColumn {
  NextCoefficients<T> from;

  WEFT_FN void operator()(std::int64_t) const {
    const auto [steps, j, products, negated, stop] = from;
    if (*stop != 0) return;
    T last = from.projection(j);
    for (std::int64_t i = 0; i < j; ++i) last = last + from.overlap(i) * negated[i];
    T carry = j > 0 ? -negated[0] : last;
    real_of<T> largest = 0;
    for (std::int64_t i = 0; i < j; ++i) {
      const T c = *steps.cosine(i), s = *steps.sine(i), h = i + 1 < j ? -negated[i + 1] : last;
      const T entry = math::conj(c) * carry + s * h;
      steps.column(j)[i] = entry;
      largest = math::max(largest, math::abs(entry));
      carry = c * h - s * carry;
    }
    negated[j] = -last;
    steps.column(j)[j] = carry;
    *steps.largest(j) = largest;
  }
};

/// The small problem of GMRES, in the backend's memory: the QR factorisation of a Hessenberg matrix by Givens
/// rotations. It grows with the columns that are used, so a generous `restart` costs nothing.
template <class T, class B>
class RotatedHessenberg {
  using Steps = ArnoldiSteps<T>;

 public:
  explicit RotatedHessenberg(const B& backend) : backend_(backend) {}

  void reserve_column(std::int64_t j) {
    if (j < columns_) return;
    const std::int64_t columns = std::max<std::int64_t>(32, 2 * columns_);
    grow(numbers_, Steps::start_of(columns_), Steps::start_of(columns));
    grow(rotations_, 2 * columns_, 2 * columns);
    products_ = {backend_, 2 * columns};
    negated_ = {backend_, columns};
    columns_ = columns;
  }

  Steps steps() const { return {numbers_.data(), rotations_.data()}; }
  ScalarView<T, B> at(T* number) const { return {number, backend_}; }
  Packed<T>* products() const { return products_.data(); }

  /// From `products`. Returns the multiples of the basis that are to be added to the new vector.
  const T* queue_column(std::int64_t j, const std::int32_t* stop) const {
    const NextCoefficients<T> coefficients{steps(), j, products(), negated_.data(), stop};
    Engine<B>::for_each(backend_, j, j, coefficients);
    Engine<B>::for_each(backend_, 1, 1, NextColumn<T>{coefficients});
    return negated_.data();
  }

  /// The coefficients that minimise the residual over the first columns. Waits for the backend.
  SmallMatrix<host_t<T>> solve(std::int64_t columns) const {
    std::vector<T> copy(static_cast<std::size_t>(Steps::start_of(columns)));
    download(backend_, copy.data(), numbers_.data(), std::ssize(copy));
    const Steps steps{copy.data(), nullptr};
    SmallMatrix<host_t<T>> y(columns, 1);
    for (std::int64_t j = columns - 1; j >= 0; --j) {
      const T value = *steps.rhs(j) / steps.column(j)[j];
      for (std::int64_t i = 0; i < j; ++i) *steps.rhs(i) = *steps.rhs(i) - steps.column(j)[i] * value;
      y(j) = value;
    }
    return y;
  }

 private:
  void grow(Buffer<T>& buffer, std::int64_t kept, std::int64_t size) const {
    Buffer<T> grown(backend_, size);
    Engine<B>::copy(backend_, grown.data(), buffer.data(), bytes_for(kept, sizeof(T)));
    buffer = std::move(grown);
  }

  B backend_;
  Buffer<T> numbers_, rotations_, negated_;
  Buffer<Packed<T>> products_;
  std::int64_t columns_ = 0;
};

}  // namespace weft::detail
