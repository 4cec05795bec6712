// Misuse of sparse matrices, each of which must be refused at compile time.

#include <complex>
#include <weft/weft.hpp>

using Csr = weft::Csr<double>;
using Mat = weft::Matrix<double>;

void use(Csr& A, Mat& X, const weft::Csr<float>& narrow, const weft::Csr<std::complex<double>>& Z) {
#ifdef FAULT_plus_number  // error: deleted
  A = A + 1.0;
#endif
#ifdef FAULT_plus_dense  // error: deleted
  X = A + X;
#endif
#ifdef FAULT_dense_product  // error: a product of dense arrays needs BLAS; include <weft/lapack.hpp>
  X = X * transpose(X);
#endif
#ifdef FAULT_mixed_precisions  // error: the operands have different precisions; use cast<P>() or a Precision
  A = A + narrow;
#endif
#ifdef FAULT_assigned_precision  // error: the two sides of the assignment have different precisions
  A = narrow * narrow;
#endif
#ifdef FAULT_complex_to_real  // error: a complex matrix does not become real by itself
  A = A * Z;
#endif
}
