# <weft/lapack.hpp>: the eigensolvers. CMake has no module for LAPACK's C interface.
find_path(LAPACKE_INCLUDE_DIR lapacke.h HINTS ${LAPACKE_ROOT} ENV LAPACKE_ROOT PATH_SUFFIXES include openblas)
find_library(LAPACKE_LIBRARY NAMES lapacke openblas HINTS ${LAPACKE_INCLUDE_DIR}/../lib)
if(NOT LAPACKE_INCLUDE_DIR OR NOT LAPACKE_LIBRARY)
  set(problem "weft::lapack needs LAPACKE, which CMake did not find; install liblapacke-dev, or set LAPACKE_ROOT.")
  return()
endif()
weft_define_component(LINK ${LAPACKE_LIBRARY})
target_include_directories(weft::lapack INTERFACE ${LAPACKE_INCLUDE_DIR})
