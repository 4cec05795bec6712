find_package(benchmark REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(Eigen3 3.4 QUIET NO_MODULE)
find_package(PkgConfig QUIET)
if(PkgConfig_FOUND)
  pkg_check_modules(PETSc QUIET IMPORTED_TARGET PETSc)
endif()

add_library(bench_problems STATIC problems/rmat.cpp problems/sparse_cases.cpp problems/stencil.cpp)
target_include_directories(bench_problems PUBLIC .)
target_compile_features(bench_problems PUBLIC cxx_std_20)
target_link_libraries(bench_problems PUBLIC OpenMP::OpenMP_CXX benchmark::benchmark weft_warnings)

add_library(bench_distributed_cg STATIC contestants/distributed_cg.cpp)
target_link_libraries(bench_distributed_cg PUBLIC bench_problems weft::mpi)
# Public, so that the linker finds the same code in every copy of weft's inline functions.
target_compile_options(bench_distributed_cg PUBLIC -O3 -march=native)

add_subdirectory(einsum)
add_subdirectory(read)

add_executable(bench_scaling bench_scaling.cpp)
target_link_libraries(bench_scaling PRIVATE bench_distributed_cg)

add_executable(bench_memory bench_memory.cpp)
target_link_libraries(bench_memory PRIVATE bench_distributed_cg weft::io)

add_executable(bench_amg_ranks bench_amg_ranks.cpp)
target_link_libraries(bench_amg_ranks PRIVATE bench_problems weft::mpi)
target_compile_options(bench_amg_ranks PRIVATE -O1) # it only counts iterations, and so compiles sooner

if(TARGET weft::openmp)
  add_executable(bench_solvers_cpu bench_solvers_cpu.cpp)
  target_link_libraries(bench_solvers_cpu PRIVATE bench_problems weft::openmp)
  target_compile_options(bench_solvers_cpu PRIVATE -O3 -march=native)
endif()

# These print their own tables.
foreach(name axes operations products)
  add_executable(bench_${name}_cpu dense/bench_${name}_cpu.cpp)
  target_link_libraries(bench_${name}_cpu PRIVATE weft::openmp weft::fft weft::lapack weft_warnings)
  target_include_directories(bench_${name}_cpu PRIVATE .)
  target_compile_options(bench_${name}_cpu PRIVATE -O3 -march=native)
endforeach()

if(Eigen3_FOUND AND TARGET weft::openmp)
  add_library(bench_cpu_peers STATIC contestants/eigen_cg.cpp contestants/eigen_sparse.cpp contestants/openmp_triad.cpp)
  target_link_libraries(bench_cpu_peers PUBLIC bench_problems PRIVATE Eigen3::Eigen)
  # GCC 12 warns about its own AVX-512 intrinsics where Eigen uses them.
  target_compile_options(bench_cpu_peers PUBLIC -O3 -march=native
                                         PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)

  # tiled.cpp uses weft, so it takes the flags of the program that it is in.
  add_executable(bench_cpu bench_cpu.cpp problems/tiled.cpp)
  target_link_libraries(bench_cpu PRIVATE bench_cpu_peers weft::openmp weft::io weft::mpi)

  add_executable(bench_sparse_cpu bench_sparse_cpu.cpp problems/tiled.cpp)
  target_link_libraries(bench_sparse_cpu PRIVATE bench_cpu_peers weft::openmp weft::io)
else()
  message(STATUS "Not building bench_cpu and bench_sparse_cpu: they need Eigen 3.4 (libeigen3-dev) and weft::openmp")
endif()

if(PETSc_FOUND)
  add_executable(bench_petsc bench_petsc.cpp problems/tiled.cpp)
  target_link_libraries(bench_petsc PRIVATE bench_distributed_cg weft::io PkgConfig::PETSc ${CMAKE_DL_LIBS})
else()
  message(STATUS "Not building bench_petsc: it needs PETSc (petsc-dev)")
endif()

if(CMAKE_CUDA_COMPILER AND TARGET weft::cuda AND TARGET weft::io)
  find_package(CUDAToolkit REQUIRED)
  # No -march=native here: these are often compiled on another machine than they run on.
  add_library(bench_gpu_shared OBJECT contestants/cusparse_cg.cpp problems/tiled.cpp)
  target_link_libraries(bench_gpu_shared PUBLIC bench_problems weft::cuda weft::io CUDA::cusparse CUDA::cublas)
  target_compile_options(bench_gpu_shared INTERFACE $<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-fopenmp>)

  add_executable(bench_gpu bench_gpu.cu contestants/cuda_triad.cu)
  target_link_libraries(bench_gpu PRIVATE bench_gpu_shared weft::mpi)

  add_executable(bench_sparse_gpu bench_sparse_gpu.cu contestants/cusparse_sparse.cpp)
  target_link_libraries(bench_sparse_gpu PRIVATE bench_gpu_shared)

  add_executable(bench_solvers_gpu bench_solvers_gpu.cu)
  target_link_libraries(bench_solvers_gpu PRIVATE bench_problems weft::cuda)
  target_compile_options(bench_solvers_gpu PRIVATE -Xcompiler=-fopenmp)

  add_subdirectory(convolve)
  set(programs bench_gpu bench_sparse_gpu bench_solvers_gpu bench_convolve_gpu bench_einsum_gpu)
  foreach(name axes beamformer operations products stream)
    add_executable(bench_${name}_gpu dense/bench_${name}_gpu.cu)
    target_link_libraries(bench_${name}_gpu PRIVATE weft::cuda weft::fft weft::lapack weft_warnings)
    target_include_directories(bench_${name}_gpu PRIVATE .)
    list(APPEND programs bench_${name}_gpu)
  endforeach()

  add_executable(bench_src_gpu out_of_core/bench_src_gpu.cu)
  target_link_libraries(bench_src_gpu PRIVATE bench_problems weft::cuda weft::lapack weft::out_of_core CUDA::cublas)
  target_compile_options(bench_src_gpu PRIVATE -Xcompiler=-fopenmp)
  list(APPEND programs bench_src_gpu)

  add_executable(bench_streamed_gpu out_of_core/bench_streamed_gpu.cu)
  target_link_libraries(bench_streamed_gpu PRIVATE bench_problems weft::cuda weft::out_of_core)
  target_compile_options(bench_streamed_gpu PRIVATE -Xcompiler=-fopenmp)
  list(APPEND programs bench_streamed_gpu)

  add_dependencies(cuda_programs ${programs})

  # They go to PTX as one unit, since reading the headers is most of the work.
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS bench_*gpu.cu)
  list(FILTER sources EXCLUDE REGEX "bench_axes_gpu") # it includes another program
  include(${PROJECT_SOURCE_DIR}/cmake/testing/Units.cmake)
  weft_write_unit(unit gpu_benchmarks ${sources} START " namespace bench { using namespace ::bench; }")
  weft_wrap_as_cuda(unit ${unit})
  add_library(gpu_benchmarks OBJECT EXCLUDE_FROM_ALL ${unit} contestants/cuda_triad.cu dense/bench_axes_gpu.cu)
  target_link_libraries(gpu_benchmarks PRIVATE bench_gpu_shared weft::mpi weft::fft weft::lapack weft::out_of_core)
  weft_add_ptx(gpu_benchmarks)
else()
  message(STATUS "Not building the benchmarks for a GPU: they need weft::cuda and weft::io")
endif()
