// Misuse of formulas, each of which must be refused with one sentence. This file is compiled without OpenMP.

#include <complex>
#include <weft/weft.hpp>

using Vec = weft::Vector<double>;

void use(Vec& x, const Vec& y, const weft::Vector<float>& narrow, const weft::Vector<std::complex<double>>& z,
         const weft::Csr<double>& A) {
#ifdef FAULT_backend_needs_flag  // error: the OpenMP backend needs OpenMP; compile with -fopenmp
  weft::Vector<double, weft::OpenMP> parallel(3);
#endif
#ifdef FAULT_named_reduction  // error: a named expression would repeat its reduction at each use
  auto r0 = norm(x);
  double first = r0;
#endif
#ifdef FAULT_named_reduction_in_operator  // error: a named expression would repeat its reduction at each use
  auto scaled = A / norm(x);
  x = scaled * y;
#endif
#ifdef FAULT_mixed_precisions  // error: the operands have different precisions; use cast<P>() or a Precision
  x = y + narrow;
#endif
#ifdef FAULT_assigned_precision  // error: the two sides of the assignment have different precisions
  x = narrow;
#endif
#ifdef FAULT_complex_to_real  // error: a complex value does not become real by itself
  x = y + z;
#endif
#ifdef FAULT_widened_integers  // error: a floating-point number never widens an integer array
  x = 0.5 * weft::iota(3);
#endif
#ifdef FAULT_named_axis_reduction  // error: a named expression would repeat its reduction
  const auto totals = sum(weft::Matrix<double>(2, 3), 0);
  x = totals;
#endif
#ifdef FAULT_star_between_vectors  // error: * between vectors is not entry-wise; use multiply() or dot()
  x = y * y;
#endif
#ifdef FAULT_slice_of_rvalue  // error: deleted
  auto dangling = Vec(3).slice(0, 2);
#endif
#ifdef FAULT_constant_target  // error: into() needs a writable array, view or Scalar that outlives the statement
  fuse(into(y) = x);
#endif
#ifdef FAULT_no_adjoint  // error: this operator has no apply_adjoint, so it cannot be transposed
  x = transpose(weft::make_operator(x.space(), [](auto in, auto out) { out = in; })) * y;
#endif
}
