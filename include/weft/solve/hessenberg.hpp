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

  WEFT_FN static std::int64_t start_of(std::int64_t j) { return j * (j + 4); }

  WEFT_FN T* cosine(std::int64_t j) const { return numbers + start_of(j); }
  WEFT_FN T* sine(std::int64_t j) const { return cosine(j) + 1; }
  /// Entry j of the rotated right-hand side.
  WEFT_FN T* rhs(std::int64_t j) const { return cosine(j) + 2; }
  /// The largest magnitude above the pivot.
  WEFT_FN T* largest(std::int64_t j) const { return cosine(j) + 3; }
  /// Rows 0 to j of the rotated column.
  WEFT_FN T* column(std::int64_t j) const { return cosine(j) + 4; }
  /// dot(v_j, v_i) for i < j, which would be zero but for rounding.
  WEFT_FN T* overlaps(std::int64_t j) const { return column(j) + j + 1; }
};

/// From the inner products of the basis with v_j and with A v_j, finds the coefficients that modified Gram-Schmidt
/// would find one by one (Świrydowicz and others, 2020), and applies the earlier rotations to them.
template <class T>
struct NextColumn {
  ArnoldiSteps<T> steps;
  std::int64_t j;
  const Packed<T>* products;
  T* negated;  ///< the coefficients, as what to add
  const std::int32_t* stop;

  WEFT_FN void operator()(std::int64_t) const {
    if (*stop != 0) return;
    for (std::int64_t i = 0; i < j; ++i) steps.overlaps(j)[i] = math::conj(convert<T>(products[i]));
    T carry(0);
    real_of<T> largest = 0;
    for (std::int64_t i = 0; i <= j; ++i) {
      T h = convert<T>(products[j + 1 + i]);
      for (std::int64_t k = 0; k < i; ++k) h = h + steps.overlaps(i)[k] * negated[k];
      negated[i] = -h;
      if (i > 0) {
        const T c = *steps.cosine(i - 1), s = *steps.sine(i - 1), entry = math::conj(c) * carry + s * h;
        steps.column(j)[i - 1] = entry;
        largest = math::max(largest, math::abs(entry));
        h = c * h - s * carry;
      }
      carry = h;
    }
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
    Buffer<T> grown(backend_, Steps::start_of(columns));
    Engine<B>::copy(backend_, grown.data(), numbers_.data(), bytes_for(Steps::start_of(columns_), sizeof(T)));
    numbers_ = std::move(grown);
    products_ = {backend_, 2 * columns};
    negated_ = {backend_, columns};
    columns_ = columns;
  }

  Steps steps() const { return {numbers_.data()}; }
  ScalarView<T, B> at(T* number) const { return {number, backend_}; }
  Packed<T>* products() const { return products_.data(); }

  /// From `products`. Returns the multiples of the basis that are to be added to the new vector.
  const T* queue_column(std::int64_t j, const std::int32_t* stop) const {
    Engine<B>::for_each(backend_, 1, 1, NextColumn<T>{steps(), j, products(), negated_.data(), stop});
    return negated_.data();
  }

  /// The coefficients that minimise the residual over the first columns. Waits for the backend.
  SmallMatrix<host_t<T>> solve(std::int64_t columns) const {
    std::vector<T> copy(static_cast<std::size_t>(Steps::start_of(columns)));
    download(backend_, copy.data(), numbers_.data(), std::ssize(copy));
    const Steps steps{copy.data()};
    SmallMatrix<host_t<T>> y(columns, 1);
    for (std::int64_t j = columns - 1; j >= 0; --j) {
      const T value = *steps.rhs(j) / steps.column(j)[j];
      for (std::int64_t i = 0; i < j; ++i) *steps.rhs(i) = *steps.rhs(i) - steps.column(j)[i] * value;
      y(j) = value;
    }
    return y;
  }

 private:
  B backend_;
  Buffer<T> numbers_, negated_;
  Buffer<Packed<T>> products_;
  std::int64_t columns_ = 0;
};

}  // namespace weft::detail
