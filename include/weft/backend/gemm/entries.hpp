#pragma once

#include <cstdint>
#include <type_traits>

#include "weft/backend/gemm/gemm.hpp"

/// The entries that are copied on their way into and out of a BLAS.
namespace weft::detail {

inline constexpr int limb_bits = 16;

/// In how many pieces an `S` is multiplied for a result of type `T`.
template <class T, class S>
inline constexpr int limbs_of = Floating<T> ? 1 : static_cast<int>(sizeof(real_of<S>) + 1) / 2;

/// Sums of integers wrap around, as other integer arithmetic does.
template <class T>
using total_t = std::conditional_t<Floating<T>, T, complex_if<std::uint64_t, T>>;

template <class T, class Sum>
WEFT_FN WEFT_INLINE total_t<T> as_total(Sum sum) {
  if constexpr (Floating<T>) {
    return convert<T>(sum);
  } else {
    // A sum of limbs is in range, and so needs none of the care that `convert` takes.
    const auto wrapped = [](auto part) { return static_cast<std::uint64_t>(static_cast<std::int64_t>(part)); };
    if constexpr (Complex<T>) {
      return {wrapped(math::real(sum)), wrapped(math::imag(sum))};
    } else {
      return wrapped(sum);
    }
  }
}

/// A limb of a factor as `W`, and zeros past its edges.
template <class W, class T, class S>
struct FactorEntry {
  Matrices<const S> source;
  std::int64_t rows, cols;
  int limb = 0;

  WEFT_FN WEFT_INLINE W operator()(std::int64_t b, std::int64_t i, std::int64_t j) const {
    // Loads under a condition would be issued one after another.
    const bool is_within = i < rows && j < cols;
    const S loaded = *(is_within ? &source(b, i, j) : source.data), entry = is_within ? loaded : S{};
    if constexpr (Complex<S>) {
      const auto imaginary = part(entry.imag());
      return W(part(entry.real()), source.is_conjugated ? static_cast<real_of<W>>(-imaginary) : imaginary);
    } else {
      return W(part(entry));
    }
  }

  WEFT_FN WEFT_INLINE real_of<W> part(real_of<S> x) const {
    if constexpr (std::is_same_v<real_of<W>, real_of<S>>) {
      return x;
    } else if constexpr (limbs_of<T, S> == 1) {
      return static_cast<real_of<W>>(x);
    } else {
      const auto rest = x >> (limb * limb_bits);  // the last limb keeps the sign
      return static_cast<real_of<W>>(limb + 1 == limbs_of<T, S> ? rest : rest & 0xffff);
    }
  }
};

/// What has been summed so far, and the sums of one more call, which are worth `scale` each. Either may be null.
template <class T, class Sum>
struct RunningTotal {
  Matrices<const total_t<T>> earlier;
  Matrices<const Sum> sums;
  std::uint64_t scale = 1;

  WEFT_FN WEFT_INLINE total_t<T> operator()(std::int64_t b, std::int64_t i, std::int64_t j) const {
    if (sums.data == nullptr) return {};
    const total_t<T> sum = as_total<T>(sums(b, i, j));
    if constexpr (Floating<T>) {
      return sum;
    } else {
      return earlier.data != nullptr ? earlier(b, i, j) + sum * scale : sum * scale;
    }
  }
};

/// The sum, in the order of the depth, of `count` partial results in one row each.
template <class T>
struct SumOfParts {
  const T* parts;
  std::int64_t count, length;

  WEFT_FN total_t<T> operator()(std::int64_t /*b*/, std::int64_t /*i*/, std::int64_t j) const {
    total_t<T> total = as_total<T>(parts[j]);
    for (std::int64_t p = 1; p < count; ++p) total = total + as_total<T>(parts[p * length + j]);
    return total;
  }
};

/// alpha total + beta c, rounded once.
template <class T, class SC, class Total>
struct ResultEntry {
  Total total;
  Matrices<SC> c;
  Weight<T> alpha, beta;

  WEFT_FN WEFT_INLINE SC operator()(std::int64_t b, std::int64_t i, std::int64_t j) const {
    total_t<T> result = total(b, i, j);
    // Multiplying by a complex one would turn an infinity into a NaN.
    if (!(alpha.get() == convert<T>(1))) result = as_total<T>(alpha.get()) * result;
    if constexpr (Complex<T> == Complex<SC>) {
      if (!(beta.get() == T{})) result = result + as_total<T>(beta.get()) * as_total<T>(c(b, i, j));
    }
    return convert<SC>(convert<T>(result));
  }
};

/// The real matrix that does to interleaved parts what the complex `source` does to their numbers: each entry x + iy
/// becomes the block with the rows (x, -y) and (y, x).
template <class S>
struct RealBlockEntry {
  Matrices<const S> source;

  WEFT_FN WEFT_INLINE real_of<S> operator()(std::int64_t b, std::int64_t i, std::int64_t j) const {
    const S entry = source(b, i >> 1, j >> 1);
    const real_of<S> y = ((j & 1) != 0) != source.is_conjugated ? real_of<S>(-entry.imag()) : entry.imag();
    return ((i ^ j) & 1) == 0 ? entry.real() : y;
  }
};

}  // namespace weft::detail
