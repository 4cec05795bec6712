// A table of the time and the error of each factorisation and transform, in each precision that has it.
#pragma once

#include <algorithm>
#include <complex>
#include <cstdio>
#include <string>
#include <type_traits>
#include <weft/fft.hpp>
#include <weft/lapack.hpp>

#include "harness/stopwatch.hpp"

namespace bench {

/// The best of three calls after a first, and the distance of the result from that of the unrounded operand.
template <class P, class Exact, class B, class Operation>
void print_cell(const weft::Matrix<Exact, B>& exact, const Operation& operation) {
  const weft::Matrix<P, B> operand(exact);
  const auto result = operation(operand);
  double least = 1e30;
  for (int round = 0; round < 3; ++round) {
    B{}.wait();
    least = std::min(least, seconds_of([&] {
                       operation(operand);
                       B{}.wait();
                     }));
  }
  std::printf(least < 0.1 ? " %.3g" : " %.0f", 1e3 * least);
  if constexpr (!std::is_same_v<P, Exact>) {
    const auto reference = operation(exact);
    const decltype(reference) widened(result);
    std::printf(" (%.0e)", (norm(widened - reference) / norm(reference)).value());
  }
  std::printf(" |");
}

template <class B>
void print_operations(int order, int side) {
  using Complex = std::complex<double>;
  std::printf("Milliseconds, and in brackets the error against `double`.\n\n");
  std::printf(
      "| Operation | `double` | `float` | `float16` | complex `double` | complex `float` "
      "|\n|---|---|---|---|---|---|\n");
  weft::Matrix<double, B> real;
  weft::Matrix<Complex, B> complex;
  const auto row = [&](const std::string& name, auto takes_narrow, const auto& operation) {
    std::printf("| %s |", name.c_str());
    print_cell<double>(real, operation);
    print_cell<float>(real, operation);
    if constexpr (takes_narrow) {
      print_cell<weft::float16>(real, operation);
    } else {
      std::printf(" |");
    }
    print_cell<Complex>(complex, operation);
    print_cell<std::complex<float>>(complex, operation);
    std::printf("\n");
    std::fflush(stdout);
  };

  const auto definite = [&]<class T>(T) {
    const weft::Matrix<T, B> factor = weft::normal<T>({order, 2 * order}, 1);
    return weft::Matrix<T, B>(factor * adjoint(factor));
  };
  real = definite(0.0);
  complex = definite(Complex());
  const std::string square = ", n = " + std::to_string(order), image = ", " + std::to_string(side) + "²";
  constexpr std::false_type wide;
  row("`solve`" + square, wide, [&](const auto& A) { return solve(A, weft::ones(order)); });
  row("`cholesky`" + square, wide, [](const auto& A) { return cholesky(A); });
  row("`qr`" + square, wide, [](const auto& A) { return qr(A).R; });
  row("`svd`" + square, wide, [](const auto& A) { return svd(A).s; });
  row("`eigh`" + square, wide, [](const auto& A) { return eigh(A).values; });

  real = weft::Matrix<double, B>(weft::normal({side, side}, 2));
  complex = weft::Matrix<Complex, B>(weft::normal<Complex>({side, side}, 3));
  row("`fft`" + image, std::true_type{}, [](const auto& X) { return fft(X); });
  row("`convolve`" + image + " with 32²", std::true_type{},
      [](const auto& X) { return convolve(X, weft::ones(32, 32)); });
}

}  // namespace bench
