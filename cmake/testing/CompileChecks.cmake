# Tests that only run the compiler.

# Sets <result> to a syntax-only compile command. OpenMP and MPI are on only for a file whose <name> asks for them.
function(weft_syntax_command result name)
  set(${result} ${CMAKE_CXX_COMPILER} -std=c++20 -fsyntax-only -I${PROJECT_SOURCE_DIR}/include)
  if(name MATCHES "openmp")
    list(APPEND ${result} -fopenmp)
  endif()
  if(name MATCHES "(^|/)mpi")
    get_target_property(folders MPI::MPI_CXX INTERFACE_INCLUDE_DIRECTORIES)
    list(TRANSFORM folders PREPEND -isystem)
    list(APPEND ${result} ${folders} -DOMPI_SKIP_MPICXX)
  endif()
  if(name MATCHES "(^|/)(npz|zip)")
    list(APPEND ${result} -idirafter ${LIBZIP_INCLUDE_DIR})
  endif()
  list(APPEND ${result} -idirafter ${LAPACKE_INCLUDE_DIR} -idirafter ${FFTW_INCLUDE_DIR})
  return(PROPAGATE ${result})
endfunction()

# Each `#ifdef FAULT_name  // error: sentence` in the given files is a test that the compiler's first error holds that
# sentence. Each file must also compile with no fault on, or its faults would prove nothing.
function(weft_test_compile_errors)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})
  foreach(source IN LISTS ARGN)
    cmake_path(GET source STEM stem)
    weft_syntax_command(compile ${stem})
    weft_add_test(compile_fail/${stem}/no_fault COMMAND ${compile} ${source})

    file(READ ${source} text)
    string(REGEX MATCHALL "#ifdef FAULT_[A-Za-z0-9_]+" faults "${text}")
    list(TRANSFORM faults REPLACE "#ifdef FAULT_" "")
    list(REMOVE_DUPLICATES faults)
    foreach(fault IN LISTS faults)
      weft_add_test(compile_fail/${stem}/${fault} COMMAND ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/expect-compile-error
                                                          ${source} FAULT_${fault} ${compile})
    endforeach()
  endforeach()
endfunction()

# Each header must compile alone and without warnings.
function(weft_test_headers_alone)
  set(root ${PROJECT_SOURCE_DIR}/include/weft)
  file(GLOB_RECURSE headers CONFIGURE_DEPENDS RELATIVE ${root} ${root}/*.hpp)
  weft_drop_without_libzip(headers)
  foreach(header IN LISTS headers)
    weft_syntax_command(compile ${header})
    weft_add_test(headers/${header} COMMAND ${compile} ${weft_warning_flags} -Werror -include ${root}/${header}
                                            -x c++ /dev/null)
  endforeach()
endfunction()

# The same for the .cuh files, as a part of the target cuda_ptx.
function(weft_compile_cuda_headers_alone)
  file(GLOB_RECURSE headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/include/weft/*.cuh)
  weft_wrap_as_cuda(sources ${headers})
  add_library(cuda_headers OBJECT EXCLUDE_FROM_ALL ${sources})
  target_link_libraries(cuda_headers PRIVATE weft::nccl weft_warnings)
  weft_add_ptx(cuda_headers)
endfunction()
