// Dense products on the CPU, beside BLAS.
#include <cblas.h>

#include <exception>
#include <iostream>
#include <weft/lapack.hpp>

#include "dense/products.hpp"

namespace bench {
namespace {

template <class T, auto Gemm, auto Gemv>
bool call_blas(const GemmCall& call) {
  const auto [batch, m, n, k, transposes_b, alpha, beta, all_a, all_b, all_c] = call;
  const T weights[] = {static_cast<T>(static_cast<float>(alpha)), static_cast<T>(static_cast<float>(beta))};
  const auto weight = [&](int which) {
    if constexpr (std::is_floating_point_v<T>) {
      return weights[which];
    } else {
      return &weights[which];
    }
  };
  for (std::int64_t member = 0; member < batch; ++member) {
    const T* const a = static_cast<const T*>(all_a) + member * m * k;
    const T* const b = static_cast<const T*>(all_b) + member * k * n;
    T* const c = static_cast<T*>(all_c) + member * m * n;
    if (n == 1) {
      Gemv(CblasRowMajor, CblasNoTrans, m, k, weight(0), a, k, b, 1, weight(1), c, 1);
    } else {
      Gemm(CblasRowMajor, CblasNoTrans, transposes_b ? CblasTrans : CblasNoTrans, m, n, k, weight(0), a, k, b,
           transposes_b ? k : n, weight(1), c, n);
    }
  }
  return true;
}

template <class P, class Out = P>
void print_row(const char* name, double tolerance, const Peer& peer = {}) {
  ProductRow<weft::OpenMP, P, Out>::print(name, {2048, 512, 64, 1e9}, tolerance, peer);
}

}  // namespace
}  // namespace bench

int main() try {
  using namespace bench;
  using std::complex;
  std::cout << "Gflop/s, and the speed-up over BLAS where it has the type.\n\n" << std::flush;
  print_product_heading({2048, 512, 64, 1e9});
  print_row<double>("`double`", 1e-14, call_blas<double, cblas_dgemm, cblas_dgemv>);
  print_row<float>("`float`", 1e-5, call_blas<float, cblas_sgemm, cblas_sgemv>);
  print_row<weft::float16>("`float16`", 1e-3);
  print_row<weft::bfloat16>("`bfloat16`", 1e-2);
  print_row<weft::float8_e4m3, weft::bfloat16>("`float8_e4m3`", 0.1);
  print_row<weft::float8_e5m2, weft::bfloat16>("`float8_e5m2`", 0.2);
  print_row<std::int8_t, std::int32_t>("`int8_t`", 0);
  print_row<std::int16_t, std::int32_t>("`int16_t`", 0);
  print_row<std::int32_t>("`int32_t`", 0);
  print_row<complex<double>>("complex `double`", 1e-14, call_blas<complex<double>, cblas_zgemm, cblas_zgemv>);
  print_row<complex<float>>("complex `float`", 1e-5, call_blas<complex<float>, cblas_cgemm, cblas_cgemv>);
  print_row<weft::complex<weft::float16>>("complex `float16`", 1e-3);
} catch (const std::exception& error) {
  std::cerr << "bench_products_cpu: " << error.what() << '\n';
  return 1;
}
