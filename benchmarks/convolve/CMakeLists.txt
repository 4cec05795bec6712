# Part of the benchmarks, or a project of its own, which needs none of their peers.
if(NOT TARGET weft::weft)
  cmake_minimum_required(VERSION 3.25...4.1)
  set(CMAKE_CUDA_ARCHITECTURES native CACHE STRING "")
  project(bench_convolve LANGUAGES CXX CUDA)
  set(WEFT_COMPONENTS cuda fft)
  add_subdirectory(../.. weft)
endif()

add_executable(bench_convolve_gpu ${CMAKE_CURRENT_SOURCE_DIR}/bench_convolve_gpu.cu)
target_link_libraries(bench_convolve_gpu PRIVATE weft::cuda weft::fft $<TARGET_NAME_IF_EXISTS:weft_warnings>)
