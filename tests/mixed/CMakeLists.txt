# At -O0 little is inlined, so the linker keeps one compiler's copy of each template, and link order decides whose.
add_library(mixed_cpp OBJECT from_cpp.cpp)
add_library(mixed_cu OBJECT from_cu.cu)
add_library(mixed_checks OBJECT same_results.cpp)
foreach(part mixed_cpp mixed_cu mixed_checks)
  target_link_libraries(${part} PRIVATE weft::openmp weft::cuda weft_warnings doctest_main)
  target_compile_options(${part} PRIVATE -O0)
endforeach()
# nvcc refuses a second -O level.
set(CMAKE_CUDA_FLAGS_CHECK "")
set(CMAKE_CUDA_FLAGS_RELEASE "")

function(add_link_order first second)
  set(program mixed_${first}_first)
  weft_add_program(${program} LINK weft::openmp weft::cuda doctest_main
                   SOURCES $<TARGET_OBJECTS:mixed_${first}> $<TARGET_OBJECTS:mixed_${second}>
                           $<TARGET_OBJECTS:mixed_checks>)
  add_dependencies(cuda_programs ${program})
  weft_add_test(nvcc/${program} COMMAND ${program})
endfunction()

add_link_order(cpp cu)
add_link_order(cu cpp)

weft_add_program(narrow_headers SOURCES narrow_headers.cpp LINK weft::cuda doctest_main)
add_dependencies(cuda_programs narrow_headers)
weft_add_test(nvcc/narrow_headers COMMAND narrow_headers)
