// Dense products on a GPU, beside cuBLAS.
#include <exception>
#include <iostream>
#include <weft/cuda.cuh>

#include "dense/cublas_peer.hpp"
#include "dense/products.hpp"

namespace bench {
namespace {

constexpr ProductSizes sizes{8192, 512, 256, 1e12};
bool all_right = true;

template <class P, class Out = P>
void print_row(const char* name, double tolerance, const Peer& peer = {}) try {
  ProductRow<weft::Cuda, P, Out>::print(name, sizes, tolerance, peer);
} catch (const std::exception& error) {
  std::cerr << name << ": " << error.what() << '\n';
  all_right = false;
}

/// Rows and columns of a result with more than 2^31 entries, and a sum over as many.
void check_large() {
  using Half = weft::Matrix<weft::float16, weft::Cuda>;
  using Vec = weft::Vector<float, weft::Cuda>;
  constexpr int n = 50'000;
  const Half A = weft::normal<weft::float16>({n, 64}, 1), B = weft::normal<weft::float16>({64, n}, 2), C = A * B;
  const weft::Vector<weft::float16, weft::Cuda> x = weft::normal<weft::float16>(n, 3);
  const Vec direct = C * x, by_factors = A * (B * x);
  const double error = norm(direct - by_factors) / norm(by_factors);
  std::cout << "\n(A B) x with 2.5e9 entries in `float16` differs from A (B x) by " << error << ".\n";
  all_right &= error < 1e-3;
}

}  // namespace
}  // namespace bench

int main() try {
  using namespace bench;
  using std::complex;
  using weft::Precision;
  Cublas cublas;
  constexpr auto single = CUBLAS_COMPUTE_32F, tensor = CUBLAS_COMPUTE_32F_FAST_TF32, twice = CUBLAS_COMPUTE_64F;
  std::cout << "Tflop/s, and the speed-up over cuBLAS " << loaded_version(cublasGetProperty)
            << " where it takes the operands.\n\n"
            << std::flush;
  print_product_heading(sizes);
  print_row<double>("`double`", 1e-14, cublas.peer<double>(CUDA_R_64F, CUDA_R_64F, twice));
  print_row<float>("`float`", 1e-5, cublas.peer<float>(CUDA_R_32F, CUDA_R_32F, single));
  print_row<Precision<float, weft::tf32>>("TF32", 1e-3, cublas.peer<float>(CUDA_R_32F, CUDA_R_32F, tensor));
  print_row<weft::float16>("`float16`", 1e-3, cublas.peer<float>(CUDA_R_16F, CUDA_R_16F, single));
  print_row<weft::bfloat16>("`bfloat16`", 1e-2, cublas.peer<float>(CUDA_R_16BF, CUDA_R_16BF, single));
  print_row<weft::float8_e4m3, weft::bfloat16>("`float8_e4m3`", 0.1,
                                               cublas.peer<float>(CUDA_R_8F_E4M3, CUDA_R_16BF, single));
  print_row<weft::float8_e5m2, weft::bfloat16>("`float8_e5m2`", 0.2);
  print_row<std::int8_t, std::int32_t>("`int8_t`", 0, cublas.peer<int>(CUDA_R_8I, CUDA_R_32I, CUBLAS_COMPUTE_32I));
  print_row<std::int16_t, std::int32_t>("`int16_t`", 0);
  print_row<std::int32_t>("`int32_t`", 0);
  print_row<complex<double>>("complex `double`", 1e-14, cublas.peer<complex<double>>(CUDA_C_64F, CUDA_C_64F, twice));
  print_row<complex<float>>("complex `float`", 1e-5, cublas.peer<complex<float>>(CUDA_C_32F, CUDA_C_32F, single));
  print_row<Precision<complex<float>, weft::tf32>>("complex TF32", 1e-3,
                                                   cublas.peer<complex<float>>(CUDA_C_32F, CUDA_C_32F, tensor));
  print_row<weft::complex<weft::float16>>("complex `float16`", 1e-3);
  check_large();
  return all_right ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << "bench_products_gpu: " << error.what() << '\n';
  return 1;
}
