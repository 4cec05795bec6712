set(here ${CMAKE_CURRENT_SOURCE_DIR})
set(weft_solve $<TARGET_FILE:weft-solve>)

weft_add_test(examples/solve_file COMMAND solve_file ${weft_spd_file})
weft_add_test(examples/fused_cg COMMAND fused_cg)
weft_add_test(examples/weft-solve/command_line COMMAND ${here}/command_line.sh ${weft_solve})
weft_add_test(examples/weft-solve/openmp COMMAND ${here}/solves.sh ${weft_solve} openmp)
weft_add_test(examples/weft-solve/ranks COMMAND ${here}/ranks.sh ${weft_solve} openmp ENVIRONMENT OMP_NUM_THREADS=1
              PROPERTIES PROCESSORS 3)

if(WEFT_CUDA)
  weft_add_test(examples/weft-solve/cuda_ranks NEEDS_GPU COMMAND ${here}/ranks.sh ${weft_solve} cuda
                PROPERTIES PROCESSORS 3)
  weft_add_test(examples/weft-solve/cuda NEEDS_GPU COMMAND ${here}/solves.sh ${weft_solve} cuda)
  weft_add_test(examples/demo NEEDS_GPU COMMAND demo)
else()
  weft_add_test(examples/demo COMMAND demo)
endif()

set(needs "")
if(WEFT_CUDA)
  set(needs NEEDS_GPU)
  weft_add_test(examples/thrust_views NEEDS_GPU COMMAND example_thrust_views)

  get_property(sources GLOBAL PROPERTY weft_example_sources)
  weft_write_unit(unit examples ${sources} START " namespace example { using namespace ::example; }")
  weft_wrap_as_cuda(unit ${unit})
  add_library(examples OBJECT EXCLUDE_FROM_ALL ${unit})
  target_link_libraries(examples PRIVATE weft::openmp weft::io weft::fft weft::lapack weft::out_of_core weft::nccl
                                         weft_warnings)
  target_compile_definitions(examples PRIVATE WEFT_EXAMPLE_MPI WEFT_EXAMPLE_NCCL)
  weft_add_ptx(examples)
endif()
if(TARGET example_eigen_views)
  weft_add_test(examples/eigen_views COMMAND example_eigen_views)
endif()

# With WEFT_TEST_DATA empty, example_pagerank takes its built-in graph.
foreach(name power_iteration poisson factorization pagerank stream matmul beamformer blur contraction out_of_core)
  weft_add_test(examples/${name}/reference ${needs} COMMAND example_${name} ENVIRONMENT WEFT_TEST_DATA=)
  weft_add_test(examples/${name}/ranks ${needs} RANKS 3 COMMAND example_${name}
                ENVIRONMENT WEFT_TEST_DATA= OMP_NUM_THREADS=1)
  weft_add_test(examples/${name}/arguments ${needs} COMMAND ${here}/${name}.sh $<TARGET_FILE:example_${name}>)
endforeach()
foreach(name multigrid heat rydberg quench)
  weft_add_test(examples/${name}/reference ${needs} COMMAND example_${name})
  weft_add_test(examples/${name}/ranks ${needs} RANKS 2 COMMAND example_${name} ENVIRONMENT OMP_NUM_THREADS=1)
endforeach()
weft_add_test(examples/quench/arguments ${needs} COMMAND ${here}/quench.sh $<TARGET_FILE:example_quench>)
weft_add_test(examples/contraction/grid ${needs} RANKS 4 COMMAND example_contraction --cut cEGil
              ENVIRONMENT OMP_NUM_THREADS=1)
weft_add_test(examples/pagerank/real_graph ${needs} RANKS 3 COMMAND example_pagerank ENVIRONMENT OMP_NUM_THREADS=1
              PROPERTIES SKIP_REGULAR_EXPRESSION "built-in graph")
