// Number types that no library factors, which must be refused at compile time.

#include <weft/lapack.hpp>

void use(const weft::Matrix<weft::float16>& narrow, const weft::Matrix<int>& integers) {
#ifdef FAULT_narrow  // error: a factorisation needs float or double
  const auto factors = qr(narrow);
#endif
#ifdef FAULT_integer  // error: a factorisation needs float or double
  const auto x = solve(integers, integers);
#endif
}
