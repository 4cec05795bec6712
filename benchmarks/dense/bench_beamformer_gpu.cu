// The beamformer example at its published size, beside its two products in cuBLAS.
#include <exception>
#include <iostream>
#include <weft/cuda.cuh>

#include "dense/beamformer.hpp"
#include "dense/cublas_peer.hpp"

int main() try {
  using namespace bench;
  using std::complex;
  using weft::Cuda;
  constexpr example::BeamSizes sizes{9600, 23040, 10240, 4};
  Cublas cublas;
  std::cout << "| Parts | Time | Tflop/s, and the share of cuBLAS's |\n|---|---|---|\n" << std::flush;
  print_beamformer<Cuda, complex<double>>("`double`", sizes,
                                          cublas.peer<complex<double>>(CUDA_C_64F, CUDA_C_64F, CUBLAS_COMPUTE_64F));
  print_beamformer<Cuda, complex<float>>("`float`", sizes,
                                         cublas.peer<complex<float>>(CUDA_C_32F, CUDA_C_32F, CUBLAS_COMPUTE_32F));
  print_beamformer<Cuda, weft::Precision<complex<float>, weft::tf32>>(
      "TF32", sizes, cublas.peer<complex<float>>(CUDA_C_32F, CUDA_C_32F, CUBLAS_COMPUTE_32F_FAST_TF32));
  print_beamformer<Cuda, weft::complex<weft::float16>>(
      "`float16`", sizes, cublas.peer<float>(CUDA_R_16F, CUDA_R_16F, CUBLAS_COMPUTE_32F), 2);
  return 0;
} catch (const std::exception& error) {
  std::cerr << "bench_beamformer_gpu: " << error.what() << '\n';
  return 1;
}
