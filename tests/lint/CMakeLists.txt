# Units for clang-tidy to read in place of the programs that they join. Nothing builds them. A file that is in no unit
# is read alone, as one must be whose main has no return statement or whose includes are conditional.

# add_unit(<name> <folder> <file or pattern>... [NAMESPACE <one that the files share with their headers>])
function(add_unit name folder)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "NAMESPACE" "")
  list(TRANSFORM arg_UNPARSED_ARGUMENTS PREPEND ${PROJECT_SOURCE_DIR}/${folder}/ OUTPUT_VARIABLE patterns)
  file(GLOB files ${patterns})
  set(start "")
  if(arg_NAMESPACE)
    set(start " namespace ${arg_NAMESPACE} { using namespace ::${arg_NAMESPACE}; }")
  endif()
  weft_write_unit(source ${name} ${files} START "${start}")
  add_library(lint_${name} OBJECT EXCLUDE_FROM_ALL ${source})
  target_link_libraries(lint_${name} PRIVATE weft::openmp weft::mpi doctest_support weft_warnings)
endfunction()

add_unit(examples examples NAMESPACE example
         beamformer/main.cpp blur/main.cpp contraction.cpp factorization/main.cpp fused_cg.cpp heat.cpp matmul.cpp
         multigrid/main.cpp out_of_core.cpp pagerank/main.cpp poisson.cpp power_iteration.cpp quench.cpp
         rydberg/main.cpp solve_file.cpp stream.cpp)
target_compile_definitions(lint_examples PRIVATE WEFT_EXAMPLE_MPI)

add_unit(benchmarks benchmarks NAMESPACE bench
         bench_amg_ranks.cpp bench_cpu.cpp bench_memory.cpp bench_scaling.cpp bench_solvers_cpu.cpp bench_sparse_cpu.cpp
         compile_time/weft_program.cpp)
target_link_libraries(lint_benchmarks PRIVATE bench_distributed_cg)

add_unit(consumers tests/package/consumer uses_*.cpp)

add_unit(stress tests/stress allocation_failure.cpp concurrent_solves.cpp growth.cpp planted_race.cpp)
target_compile_definitions(lint_stress PRIVATE WEFT_TEST_BACKEND=OpenMP)
