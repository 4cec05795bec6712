# Part of the benchmarks, or a project of its own, which needs none of their peers.
if(NOT TARGET weft::weft)
  cmake_minimum_required(VERSION 3.25...4.1)
  project(bench_read LANGUAGES CXX)
  set(WEFT_COMPONENTS openmp io)
  add_subdirectory(../.. weft)
endif()

add_executable(bench_read bench_read.cpp)
target_link_libraries(bench_read PRIVATE weft::openmp weft::io $<TARGET_NAME_IF_EXISTS:weft_warnings>)
