#pragma once

#include <cmath>
#include <cstdint>
#include <optional>
#include <type_traits>
#include <utility>

#include "weft/solve/jacobi.hpp"
#include "weft/sparse/functions.hpp"

namespace weft {

struct ChebyshevOptions {
  int degree = 3;  ///< the products with A in one application
  std::optional<double>
      smallest{};  ///< of the eigenvalues of D⁻¹A that are to be damped; by default it suits the degree
  std::optional<double> largest{};  ///< no eigenvalue may exceed it; by default Gershgorin's bound
};

/// The preconditioner of a fixed number of Chebyshev iterations on D⁻¹A, for a definite A, of which it holds a copy.
/// Write `Chebyshev(A)`: `M` is deduced.
template <detail::SparseMatrix M>
class Chebyshev {
  using Real = real_t<M>;

 public:
  explicit Chebyshev(const M& A, const ChebyshevOptions& options = {}) : options_(options) {
    if (options.degree < 1) detail::fail({"degree must be at least 1, but is ", options.degree});
    update(A);
  }

  /// Takes the matrix again. If this throws, the preconditioner is as it was.
  void update(const M& A) {
    auto inverse = detail::checked_inverse_diagonal("Chebyshev", A);
    const double bound = A.rows() > 0 ? max(multiply(abs(inverse), abs(A) * ones(A.cols()))).value() : 1;
    if (!std::isfinite(bound)) detail::fail({"Chebyshev cannot use a matrix with entries that are not finite"});
    const double largest = options_.largest.value_or(bound), steps = options_.degree + 1;
    const double smallest = options_.smallest.value_or(largest / (2 * steps * steps));
    if (!(0 < smallest && smallest < largest && std::isfinite(largest))) {
      detail::fail({"Chebyshev needs 0 < smallest < largest"});
    }
    A_ = A;
    inverse_ = std::move(inverse);
    centre_ = (largest + smallest) / 2;
    radius_ = (largest - smallest) / 2;
  }

  const auto& domain() const { return inverse_.space(); }
  const auto& range() const { return inverse_.space(); }

  template <detail::Dense X, detail::Dense Y>
  void apply(const X& b, Y&& x) const {
    iterate(A_, detail::operand(inverse_), b, x);
  }

  template <detail::Dense X, detail::Dense Y>
  void apply_adjoint(const X& b, Y&& x) const {
    iterate(adjoint(A_), conj(inverse_), b, x);
  }

 private:
  /// The iterates take turns in two vectors, such that the last lands in x.
  template <class Op, class Diagonal, class X, class Y>
  void iterate(const Op& A, const Diagonal& inverse, const X& b, Y& x) const {
    using Vec = detail::array_for<Y>;
    Vec other(detail::Access{}, x.space());
    const View<Vec> iterates[] = {View<Vec>(x), View<Vec>(other)};
    iterates[options_.degree % 2] = multiply(inverse, b) * static_cast<Real>(1 / centre_);
    double rho = radius_ / centre_;
    for (int k = options_.degree; k > 0; --k) {
      const double next_rho = 1 / (2 * centre_ / radius_ - rho);
      const auto momentum = static_cast<Real>(next_rho * rho), push = static_cast<Real>(2 * next_rho / radius_);
      const View<Vec>&now = iterates[k % 2], &next = iterates[1 - k % 2];
      if (k == options_.degree) {
        next = (1 + momentum) * now + push * multiply(inverse, b - A * now);
      } else {
        next = now + momentum * (now - next) + push * multiply(inverse, b - A * now);
      }
      rho = next_rho;
    }
  }

  ChebyshevOptions options_;
  M A_;
  Vector<detail::not_narrow_t<typename M::precision_type>, typename M::backend_type, typename M::distribution_type>
      inverse_;
  double centre_ = 0, radius_ = 0;
};

}  // namespace weft
