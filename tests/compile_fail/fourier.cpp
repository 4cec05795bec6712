// Misuse of transforms and convolution, each of which must be refused at compile time.

#include <complex>
#include <weft/fft.hpp>

void use(weft::Matrix<double>& X, weft::Vector<double>& x, const weft::Matrix<float>& narrow,
         const weft::Matrix<int>& counts, weft::Matrix<std::complex<double>>& Z) {
#ifdef FAULT_integer_transform  // error: a transform computes in float or double
  fft(counts);
#endif
#ifdef FAULT_complex_rfft  // error: rfft takes a real array
  rfft(Z);
#endif
#ifdef FAULT_convolved_vectors  // error: convolve takes two matrices
  convolve(x, x);
#endif
#ifdef FAULT_convolved_precisions  // error: the operands have different precisions
  X = convolve(X, narrow);
#endif
}
