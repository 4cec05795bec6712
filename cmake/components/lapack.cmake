# <weft/lapack.hpp>: dense products, factorisations and the eigensolvers. CMake has no module for the C interfaces.
find_path(LAPACKE_INCLUDE_DIR lapacke.h HINTS ${LAPACKE_ROOT} ENV LAPACKE_ROOT PATH_SUFFIXES include openblas)
find_library(LAPACKE_LIBRARY NAMES lapacke openblas HINTS ${LAPACKE_INCLUDE_DIR}/../lib)
find_library(CBLAS_LIBRARY NAMES openblas cblas blas HINTS ${LAPACKE_INCLUDE_DIR}/../lib)
if(NOT LAPACKE_INCLUDE_DIR OR NOT LAPACKE_LIBRARY OR NOT CBLAS_LIBRARY)
  string(CONCAT problem "weft::lapack needs LAPACKE and CBLAS, which CMake did not find; install liblapacke-dev and "
                        "libopenblas-openmp-dev, or set LAPACKE_ROOT.")
  return()
endif()
weft_define_component(LINK ${LAPACKE_LIBRARY} ${CBLAS_LIBRARY})
target_include_directories(weft::lapack INTERFACE ${LAPACKE_INCLUDE_DIR})
