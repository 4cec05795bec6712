# Reads a matrix and solves it, from a project outside this tree that has weft from the archive or from git.

find_package(Git QUIET)
if(NOT Git_FOUND)
  message(STATUS "weft: leaving out the tests of FetchContent, which need git")
endif()

# add_main_job(<label> <way> <variant> [OPTIONS <CMake option>...] [PROPERTIES <property> <value>...])
function(add_main_job label way variant)
  cmake_parse_arguments(PARSE_ARGV 3 arg "" "" "OPTIONS;PROPERTIES")
  if(way STREQUAL "git" AND NOT Git_FOUND)
    return()
  endif()
  weft_add_test(${label}/main_job/${way}/${variant} COMMAND
    ${CMAKE_CURRENT_SOURCE_DIR}/run ${way} ${CMAKE_COMMAND} ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR}
    -G ${CMAKE_GENERATOR} -DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER} -DVERSION=${PROJECT_VERSION}
    -DVARIANT=${variant} -DMATRIX=${weft_spd_file} ${arg_OPTIONS}
    PROPERTIES ${arg_PROPERTIES})
endfunction()

add_main_job(package archive cpu)
add_main_job(package git mpi)
if(WEFT_TEST_FULL)
  add_main_job(package archive mpi)
  add_main_job(package git cpu)
endif()

if(WEFT_CUDA)
  set(with_nvcc OPTIONS -DCMAKE_CUDA_COMPILER=${CMAKE_CUDA_COMPILER})
  if(weft_has_gpu)
    list(APPEND with_nvcc -DCMAKE_CUDA_ARCHITECTURES=native PROPERTIES RESOURCE_LOCK gpu)
  else() # kernels that will not run need not be optimised
    list(APPEND with_nvcc -DBUILD_ONLY=ON -DCMAKE_CUDA_ARCHITECTURES=90-virtual -DCMAKE_CUDA_FLAGS=--Ofast-compile=max)
  endif()
  add_main_job(nvcc archive cuda ${with_nvcc})
  if(WEFT_TEST_FULL OR weft_has_gpu)
    add_main_job(nvcc git cuda ${with_nvcc})
  endif()
endif()
