#pragma once

#include <complex>

// Otherwise <lapacke.h> includes C's <complex.h>, which defines a macro named I.
#ifndef lapack_complex_float
#define lapack_complex_float std::complex<float>
#endif
#ifndef lapack_complex_double
#define lapack_complex_double std::complex<double>
#endif
#include <lapacke.h>
