# How weft builds its own examples, tests and benchmarks. None of this reaches a user's targets.

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

# Clang's -Wconversion includes sign conversions and GCC's does not; this makes them agree.
set(weft_warning_flags -Wall -Wextra -Wconversion -Wno-sign-conversion)
list(TRANSFORM weft_warning_flags PREPEND -Xcompiler= OUTPUT_VARIABLE nvcc_warning_flags)
add_library(weft_warnings INTERFACE)
target_compile_options(weft_warnings INTERFACE "$<$<COMPILE_LANGUAGE:CXX>:${weft_warning_flags}>"
                                               "$<$<COMPILE_LANGUAGE:CUDA>:${nvcc_warning_flags}>")

# GCC is quicker if it may use a gigabyte before it collects garbage.
add_compile_options($<$<AND:$<CONFIG:Check>,$<COMPILE_LANG_AND_ID:CXX,GNU>>:--param=ggc-min-heapsize=1048576>)

# Builds every program with a CUDA source and no other, so that CI need not compile the host suites twice.
add_custom_target(cuda_programs)
# Takes every CUDA source as far as PTX, which gives nvcc's diagnostics much sooner.
add_custom_target(cuda_ptx)

# Makes <target>_ptx, a part of cuda_ptx, from the target's CUDA sources and with its flags.
function(weft_add_ptx target)
  get_target_property(sources ${target} SOURCES)
  list(FILTER sources INCLUDE REGEX "[.]cu$")
  add_library(${target}_ptx OBJECT EXCLUDE_FROM_ALL ${sources})
  set_target_properties(${target}_ptx PROPERTIES CUDA_PTX_COMPILATION ON CUDA_ARCHITECTURES 90-virtual)
  target_link_libraries(${target}_ptx PRIVATE $<TARGET_PROPERTY:${target},LINK_LIBRARIES>)
  target_compile_definitions(${target}_ptx PRIVATE $<TARGET_PROPERTY:${target},COMPILE_DEFINITIONS>)
  target_include_directories(${target}_ptx PRIVATE $<TARGET_PROPERTY:${target},INCLUDE_DIRECTORIES>)
  target_compile_options(${target}_ptx PRIVATE $<TARGET_PROPERTY:${target},COMPILE_OPTIONS> --Ofast-compile=max)
  add_dependencies(cuda_ptx ${target}_ptx)
endfunction()

# weft_add_program(<name> [NO_PTX] SOURCES <file>... [LINK <target>...]); a .cu source brings weft::cuda with it.
function(weft_add_program name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "NO_PTX" "" "SOURCES;LINK")
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE weft::weft weft_warnings ${arg_LINK})
  if(arg_SOURCES MATCHES "[.]cu(;|$)")
    target_link_libraries(${name} PRIVATE weft::cuda)
    add_dependencies(cuda_programs ${name})
    if(NOT arg_NO_PTX)
      weft_add_ptx(${name})
    endif()
  endif()
endfunction()

# Sets <result> to .cu files that each include one of the given files. CMake gives a file one language per directory,
# and these files are compiled as C++ too.
function(weft_wrap_as_cuda result)
  set(wrappers "")
  foreach(source IN LISTS ARGN)
    cmake_path(ABSOLUTE_PATH source)
    string(REPLACE "${PROJECT_BINARY_DIR}/" "" name ${source})
    string(REPLACE "${PROJECT_SOURCE_DIR}/" "" name ${name})
    file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/as_cuda/${name}.cu CONTENT "#include \"@source@\"\n" @ONLY)
    list(APPEND wrappers ${PROJECT_BINARY_DIR}/as_cuda/${name}.cu)
  endforeach()
  set(${result} ${wrappers} PARENT_SCOPE)
endfunction()
