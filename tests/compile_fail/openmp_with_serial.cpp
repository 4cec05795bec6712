// Backends never mix silently.

#include <weft/weft.hpp>

void use(weft::Vector<double>& serial, weft::Vector<double, weft::OpenMP>& parallel) {
#ifdef FAULT_in_a_formula  // error: the operands are on different backends; convert one of them explicitly
  serial = serial + parallel;
#endif
#ifdef FAULT_across_statements  // error: the operands are on different backends; convert one of them explicitly
  fuse(into(serial) = 0, into(parallel) = 0);
#endif
}
