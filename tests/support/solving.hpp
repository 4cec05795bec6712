#pragma once

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <optional>

#include "support/entries.hpp"

/// The solvers behind plain functions. Each is slow to compile, so solving.cpp does that once for all files.
namespace test {

enum class Method : std::uint8_t { cg, bicgstab, gmres };
inline constexpr Method methods[] = {Method::cg, Method::bicgstab, Method::gmres};

inline doctest::String toString(Method method) {
  return method == Method::cg ? "cg" : method == Method::bicgstab ? "bicgstab" : "gmres";
}

struct Options {
  std::optional<double> rtol{};
  double atol = 0;
  std::optional<std::int64_t> max_iterations{};
  std::int64_t restart = 30;
  weft::Monitor monitor{};
  bool jacobi = false;
};

template <class... Preconditioner>
weft::SolveResult call(Method method, const auto& A, const auto& b, auto& x, const Options& o,
                       const Preconditioner&... M) {
  if (method == Method::cg) return weft::cg(A, b, x, {o.rtol, o.atol, o.max_iterations, o.monitor}, M...);
  if (method == Method::bicgstab) return weft::bicgstab(A, b, x, {o.rtol, o.atol, o.max_iterations, o.monitor}, M...);
  return weft::gmres(A, b, x, {o.rtol, o.atol, o.max_iterations, o.restart, o.monitor}, M...);
}

weft::SolveResult solve(Method method, const Csr<>& A, const Vec<>& b, Vec<>& x, const Options& options = {});
weft::SolveResult solve(Method method, const Csr<Complex>& A, const Vec<Complex>& b, Vec<Complex>& x,
                        const Options& options = {});

/// Any operator as one type, so that a solver is compiled once for all. `multiply` gets a y of zeros.
struct Opaque {
  Vec<>::space_type space;
  std::function<void(const Vec<>& x, Vec<>& y)> multiply;

  const auto& domain() const { return space; }
  const auto& range() const { return space; }
  void apply(weft::View<const Vec<>> x, weft::View<Vec<>> y) const {
    Vec<> product(y.space());
    multiply(x, product);
    y = product;
  }
};

/// ‖b − Ax‖ / ‖b‖ by a plain loop.
inline double plain_residual(const Entries& A, const Numbers& b, const Numbers& x) {
  const Numbers product = plain_product(A, x);
  double unit = 0, r_squares = 0, b_squares = 0;
  for (const Complex& value : b) unit = std::max(unit, std::abs(value));
  for (int i = 0; i < A.rows; ++i) {
    r_squares += std::norm((b[i] - product[i]) / unit);
    b_squares += std::norm(b[i] / unit);
  }
  return std::sqrt(r_squares / b_squares);
}

struct Solved : weft::SolveResult {
  Numbers x;
  double plain_residual;
};

/// From lists on the host, with a starting guess of zeros unless one is given.
template <class P = double>
Solved solve(Method method, const Entries& A, const Numbers& b, const Options& options = {}, Numbers guess = {}) {
  guess.resize(A.cols);
  Vec<P> x = vector_from<P>(guess);
  const weft::SolveResult result = solve(method, matrix_from<Csr<P>>(A), vector_from<P>(b), x, options);
  const Numbers solution = widened(to_host(x));
  return {result, solution, plain_residual(A, b, solution)};
}

}  // namespace test
