# The programs of scripts/stress. The label of a test is the NAME that selects it, and stress_<NAME> builds what it needs.

add_library(counting_heap OBJECT heap.cpp)
target_link_libraries(counting_heap PRIVATE weft::weft weft_warnings)

# For a program with a main of its own, since the headers of support/ refer to doctest.
file(CONFIGURE OUTPUT doctest_runtime.cpp CONTENT "#define DOCTEST_CONFIG_IMPLEMENT\n#include <doctest/doctest.h>\n")
add_library(doctest_runtime OBJECT ${CMAKE_CURRENT_BINARY_DIR}/doctest_runtime.cpp)
target_link_libraries(doctest_runtime PUBLIC doctest_support)

# add_stress_program(<name> <Backend> SOURCES <file>... LINK <target>...) makes stress_<name>_<backend>. Sets `program`
# to that, `test` to <name>/<backend>, and `needs` to what weft_add_test must know of the backend.
function(add_stress_program name backend)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "SOURCES;LINK")
  string(TOLOWER ${backend} suffix)
  set(program stress_${name}_${suffix})
  set(test ${name}/${suffix})
  set(needs "")
  if(backend STREQUAL "Cuda")
    weft_wrap_as_cuda(arg_SOURCES ${arg_SOURCES})
    set(needs NEEDS_GPU)
  endif()
  weft_add_program(${program} SOURCES ${arg_SOURCES} LINK weft::openmp ${arg_LINK})
  target_compile_definitions(${program} PRIVATE WEFT_TEST_BACKEND=${backend})
  if(NOT TARGET stress_${name})
    add_custom_target(stress_${name})
  endif()
  add_dependencies(stress_${name} ${program})
  return(PROPAGATE program test needs)
endfunction()

set(backends OpenMP)
if(WEFT_CUDA)
  list(APPEND backends Cuda)
endif()

foreach(backend IN LISTS backends)
  add_stress_program(allocation ${backend} SOURCES allocation_failure.cpp LINK doctest_main counting_heap)
  weft_add_test(${test} ${needs} COMMAND ${program})

  add_stress_program(threads ${backend} SOURCES concurrent_solves.cpp LINK doctest_main)
  weft_add_test(${test} ${needs} COMMAND ${program})

  add_stress_program(growth ${backend} SOURCES growth.cpp LINK doctest_runtime weft::out_of_core counting_heap)
  weft_add_test(${test} ${needs} COMMAND ${program} ENVIRONMENT OMP_NUM_THREADS=1)

  add_stress_program(soak ${backend} SOURCES soak.cpp ../support/distributed_main.cpp
                     LINK doctest_support weft::mpi counting_heap)
  target_compile_definitions(${program} PRIVATE WEFT_TEST_DISTRIBUTED)
endforeach()

add_stress_program(threads Serial SOURCES concurrent_solves.cpp LINK doctest_main)
weft_add_test(${test} COMMAND ${program})
# clang-tidy reads a file once for each compile command.
set_target_properties(${program} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

weft_add_test(soak/openmp_2 RANKS 2 COMMAND stress_soak_openmp)
weft_add_test(soak/openmp_4 RANKS 4 COMMAND stress_soak_openmp ENVIRONMENT WEFT_SOAK_CYCLES=5000)
if(WEFT_CUDA)
  target_link_libraries(stress_soak_cuda PRIVATE weft::nccl)
  weft_add_test(soak/cuda_1 NEEDS_GPU RANKS 1 COMMAND stress_soak_cuda)
  # Few cycles, since ranks that share a GPU take turns on it. Staged, since NCCL is slow to start a communicator.
  weft_add_test(soak/cuda_2 NEEDS_GPU RANKS 2 COMMAND stress_soak_cuda
                ENVIRONMENT WEFT_TEST_STAGED=1 WEFT_SOAK_CYCLES=500)
endif()

weft_add_program(planted_race SOURCES planted_race.cpp LINK weft::openmp)
if(CMAKE_CXX_FLAGS_CHECK MATCHES "-fsanitize=thread")
  set(files suite/storage.cpp suite/threads.cpp unit/matrix_market_read.cpp unit/pool.cpp unit/storage.cpp)
  list(TRANSFORM files PREPEND ${PROJECT_SOURCE_DIR}/tests/)
  weft_write_unit(unit threaded_parts ${files})
  add_stress_program(tsan OpenMP SOURCES ${unit} LINK doctest_main weft::out_of_core)
  add_dependencies(stress_tsan stress_threads_openmp planted_race)
  weft_add_test(tsan/threaded_parts COMMAND ${program})
  weft_add_test(tsan/concurrent_solves COMMAND stress_threads_openmp)
  foreach(place pass threads)
    weft_add_test(tsan/planted_in_${place} COMMAND planted_race ${place}
                  PROPERTIES PASS_REGULAR_EXPRESSION "ThreadSanitizer: data race")
  endforeach()
endif()
