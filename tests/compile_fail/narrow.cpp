// Narrow types where they have no meaning, each of which must be refused with one sentence.

#include <complex>
#include <weft/io/npy.hpp>
#include <weft/weft.hpp>

void use(const weft::Vector<weft::bfloat16>& x) {
#ifdef FAULT_tf32_as_storage  // error: tf32 stores nothing; write Precision<float, tf32>
  weft::Vector<weft::tf32> y(3);
#endif
#ifdef FAULT_no_numpy_dtype  // error: NumPy has no dtype for these values
  weft::write_npy("x.npy", x);
#endif
}
