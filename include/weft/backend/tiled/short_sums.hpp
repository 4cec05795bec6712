#pragma once

#include <cstdint>

#include "weft/backend/gemm/entries.hpp"
#include "weft/backend/tiled/modes.hpp"

namespace weft::detail {

inline constexpr std::int64_t most_tiled_depth = 32;

/// c = alpha * sum over `summed` of op(a) op(b) + beta * c, computed in `T` and rounded once. A beta of zero ignores c,
/// which overlaps neither factor. The extents of `summed` multiply to a depth from 1 to `most_tiled_depth`.
template <class T, class S, class SC>
struct ShortSums {
  const S* a;  ///< the larger factor
  const S* b;  ///< null if there is only one
  SC* c;
  bool conjugates_a, conjugates_b;
  Modes kept, summed;
  Weight<T> alpha, beta;
};

/// The arithmetic of `ShortSums`. It conjugates b and the whole sum in place of a, which is read far more often.
template <class T, class S, class SC>
struct SumArithmetic {
  /// Real factors have a real sum, whatever the weights are.
  using Factor = complex_if<real_of<T>, S>;
  using Sum = total_t<Factor>;

  Weight<T> alpha, beta;
  real_of<Sum> b_sign, sum_sign;  ///< of their imaginary parts

  static SumArithmetic of(const ShortSums<T, S, SC>& sums) {
    const auto sign = [](bool conjugates) { return static_cast<real_of<Sum>>(conjugates ? -1 : 1); };
    return {sums.alpha, sums.beta, sign(sums.conjugates_a != sums.conjugates_b), sign(sums.conjugates_a)};
  }

  /// With the weights read from their cells.
  WEFT_FN WEFT_INLINE SumArithmetic resolved() const { return {{alpha.get()}, {beta.get()}, b_sign, sum_sign}; }
  WEFT_FN WEFT_INLINE bool reads_c() const { return !(beta.get() == T{}); }
  WEFT_FN WEFT_INLINE bool is_unweighted() const { return alpha.get() == convert<T>(1) && !reads_c(); }

  /// Adding to this changes no term, not even a negative zero.
  WEFT_FN WEFT_INLINE static Sum empty() { return -Sum{}; }
  WEFT_FN WEFT_INLINE static Sum left(const S& entry) { return as_total<Factor>(entry); }
  WEFT_FN WEFT_INLINE Sum right(const S& entry) const { return with_sign(left(entry), b_sign); }

  /// sum + x y, in an order that needs only fused multiply-adds.
  WEFT_FN WEFT_INLINE static Sum add_product(Sum sum, Sum x, Sum y) {
    if constexpr (Complex<Sum>) {
      return {sum.real() + x.real() * y.real() - x.imag() * y.imag(),
              sum.imag() + x.real() * y.imag() + x.imag() * y.real()};
    } else {
      return sum + x * y;
    }
  }

  /// What `finish` does if `is_unweighted()`.
  WEFT_FN WEFT_INLINE SC rounded(Sum sum) const { return convert<SC>(convert<T>(with_sign(sum, sum_sign))); }

  /// `old` is read only if `reads_c()`.
  WEFT_FN WEFT_INLINE SC finish(Sum sum, SC* old) const {
    const Known total{as_total<T>(with_sign(sum, sum_sign))};
    return ResultEntry<T, SC, Known>{total, {old}, alpha, beta}(0, 0, 0);
  }

 private:
  /// A branch here would double the code of each loop around it.
  WEFT_FN WEFT_INLINE static Sum with_sign(Sum x, [[maybe_unused]] real_of<Sum> sign) {
    if constexpr (Complex<Sum>) {
      return {x.real(), x.imag() * sign};
    } else {
      return x;
    }
  }

  struct Known {
    total_t<T> total;
    WEFT_FN WEFT_INLINE total_t<T> operator()(std::int64_t, std::int64_t, std::int64_t) const { return total; }
  };
};

}  // namespace weft::detail
