# <weft/npz.hpp>: SciPy's sparse .npz files. It brings weft::io.
weft_load_component(io)
if(weft_component_problem)
  set(problem "${weft_component_problem}")
  return()
endif()

# Debian's CMake package of libzip stops the whole configuration unless its command-line tools are installed too.
find_path(LIBZIP_INCLUDE_DIR zip.h HINTS ${LIBZIP_ROOT} ENV LIBZIP_ROOT PATH_SUFFIXES include)
find_library(LIBZIP_LIBRARY zip HINTS ${LIBZIP_INCLUDE_DIR}/../lib)
if(CMAKE_DISABLE_FIND_PACKAGE_libzip OR NOT LIBZIP_INCLUDE_DIR OR NOT LIBZIP_LIBRARY)
  set(problem "weft::npz needs libzip, which CMake did not find; install libzip-dev, or set LIBZIP_ROOT.")
  return()
endif()
weft_define_component(LINK weft::io ${LIBZIP_LIBRARY})
target_include_directories(weft::npz INTERFACE ${LIBZIP_INCLUDE_DIR})
