# Builds and runs users' projects, in each way that they can get weft: consumer/ links each component, and main_job/
# solves a system outside this tree.

set(prefix ${CMAKE_CURRENT_BINARY_DIR}/prefix)
weft_add_test(package/clean COMMAND ${CMAKE_COMMAND} -E rm -rf ${prefix} PROPERTIES FIXTURES_SETUP weft_absent)
weft_add_test(package/install COMMAND ${CMAKE_COMMAND} --install ${PROJECT_BINARY_DIR} --prefix ${prefix}
              PROPERTIES FIXTURES_REQUIRED weft_absent FIXTURES_SETUP weft_installed)

# add_consumer(<test name> <way> <components, with commas> [OPTIONS <CMake option>...] [FAILS_WITH <pattern>])
function(add_consumer name way components)
  cmake_parse_arguments(PARSE_ARGV 3 arg "" "FAILS_WITH" "OPTIONS")
  weft_add_test(${name} COMMAND
    ${CMAKE_CTEST_COMMAND} --build-and-test ${CMAKE_CURRENT_SOURCE_DIR}/consumer build
    --build-generator ${CMAKE_GENERATOR}
    --build-options --fresh -DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER} -DCMAKE_PREFIX_PATH=${prefix}
                    -DWAY=${way} -DWEFT_SOURCE=${PROJECT_SOURCE_DIR} -DCOMPONENTS=${components}
                    -DVERSION=${PROJECT_VERSION} ${arg_OPTIONS}
    --test-command ${CMAKE_CTEST_COMMAND} --output-on-failure --no-tests=error
    PROPERTIES FIXTURES_REQUIRED weft_installed)
  if(arg_FAILS_WITH)
    set_tests_properties(${name} PROPERTIES PASS_REGULAR_EXPRESSION "${arg_FAILS_WITH}")
  endif()
endfunction()

set(no_libraries ZLIB Threads OpenMP CUDAToolkit MPI libzip doctest)
list(TRANSFORM no_libraries REPLACE ".+" "-DCMAKE_DISABLE_FIND_PACKAGE_\\0=ON")

add_consumer(package/find_package/without_libraries find_package "" OPTIONS ${no_libraries})
add_consumer(package/add_subdirectory/without_libraries add_subdirectory "" OPTIONS ${no_libraries})
if(WEFT_TEST_FULL) # other tests link these components too, but not each alone
  add_consumer(package/find_package/with_components find_package openmp,io,mpi)
  add_consumer(package/add_subdirectory/with_components add_subdirectory openmp,io,mpi)
  if(TARGET weft::hdf5)
    add_consumer(package/find_package/out_of_core find_package hdf5,out_of_core)
  endif()
endif()

add_consumer(package/find_package/dense find_package fft,lapack)
add_consumer(package/find_package/missing_library find_package io OPTIONS ${no_libraries}
             FAILS_WITH "weft::io needs the package ZLIB")
add_consumer(package/find_package/other_version find_package "" OPTIONS -DVERSION=0.0
             FAILS_WITH "weftConfig.cmake, version: ${PROJECT_VERSION}")
add_consumer(package/find_package/unknown_component find_package zip FAILS_WITH "weft has no component 'zip'")
add_consumer(package/add_subdirectory/missing_library add_subdirectory io OPTIONS ${no_libraries} -DWEFT_COMPONENTS=io
             FAILS_WITH "weft::io needs the package ZLIB")

add_consumer(package/find_package/missing_libzip find_package npz OPTIONS -DCMAKE_DISABLE_FIND_PACKAGE_libzip=ON
             FAILS_WITH "weft::npz needs libzip")
if(TARGET weft::npz)
  add_consumer(package/find_package/npz find_package npz OPTIONS -DLIBZIP_ROOT=${LIBZIP_INCLUDE_DIR}/..)
endif()

if(TARGET weft::npz AND TARGET weft::hdf5)
  weft_syntax_command(compile mpi)
  list(APPEND compile -idirafter ${LIBZIP_INCLUDE_DIR} -idirafter ${HDF5_HEADER_DIR} -fopenmp)
  find_program(WEFT_CLANG_QUERY NAMES clang-query-19)
  if(WEFT_CLANG_QUERY)
    list(POP_FRONT compile)
    weft_add_test(package/names COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check-names ${WEFT_CLANG_QUERY} ${compile})
  else()
    message(STATUS "weft: not comparing docs/reference.md with the headers, which needs clang-query-19")
    weft_add_test(package/names COMMAND ${compile} ${CMAKE_CURRENT_SOURCE_DIR}/consumer/uses_every_name.cpp)
  endif()
  if(WEFT_TEST_FULL)
    add_consumer(package/find_package/every_name find_package fft,hdf5,lapack,mpi,npz,openmp,out_of_core
                 OPTIONS -DEVERY_NAME=ON -DLIBZIP_ROOT=${LIBZIP_INCLUDE_DIR}/..)
    set_tests_properties(package/find_package/every_name PROPERTIES TIMEOUT 1800)
  endif()
endif()

if(WEFT_CUDA)
  set(nvcc -DCMAKE_CUDA_COMPILER=${CMAKE_CUDA_COMPILER} -DCMAKE_CUDA_ARCHITECTURES=90)
  set(components nccl) # the main job links weft::cuda
  if(WEFT_TEST_FULL)
    set(components cuda,nccl)
  endif()
  add_consumer(nvcc/find_package find_package ${components}
               OPTIONS ${nvcc} -DCMAKE_CXX_STANDARD=20 -DCMAKE_CXX_STANDARD_REQUIRED=ON)
  add_consumer(nvcc/unmarked_functor find_package cuda OPTIONS ${nvcc} -DCMAKE_CUDA_FLAGS=-DWITHOUT_WEFT_FN
               FAILS_WITH "error[^\n]*calling a[^\n]* __host__ function")
endif()

add_subdirectory(main_job)
