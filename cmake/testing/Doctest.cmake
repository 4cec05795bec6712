# Programs made of doctest cases. Each source file is one CTest test.

find_path(WEFT_DOCTEST_INCLUDE_DIR doctest/doctest.h HINTS ENV CPLUS_INCLUDE_PATH REQUIRED)
add_library(doctest_support INTERFACE)
target_include_directories(doctest_support SYSTEM INTERFACE ${WEFT_DOCTEST_INCLUDE_DIR})
target_include_directories(doctest_support INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
# Makes an assertion one function call, which takes much less time to compile.
target_compile_definitions(doctest_support INTERFACE DOCTEST_CONFIG_SUPER_FAST_ASSERTS)
target_compile_definitions(doctest_support INTERFACE WEFT_TEST_FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/data")
target_link_libraries(doctest_support INTERFACE weft::io weft::lapack $<TARGET_NAME_IF_EXISTS:weft::npz>)

add_library(doctest_main OBJECT support/main.cpp)
target_link_libraries(doctest_main PUBLIC doctest_support)

# The files of a suite need the same kernels, so compiling several as one unit takes half the time.
cmake_host_system_information(RESULT cores QUERY NUMBER_OF_LOGICAL_CORES)
set(WEFT_TEST_UNITS ${cores} CACHE STRING "How many units each suite is compiled as; 0 for one for each file")

# Sets <result> to the units that hold the files, each file in a namespace of its own.
function(weft_join_sources result target)
  set(${result} ${ARGN})
  if(WEFT_TEST_UNITS GREATER 0)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})
    list(LENGTH ARGN total)
    set(count 0)
    set(${result} "")
    foreach(source IN LISTS ARGN)
      # Neighbours stay together, since files with like names share the most.
      math(EXPR unit "${count} * ${WEFT_TEST_UNITS} / ${total}")
      math(EXPR count "${count} + 1")
      # Headers come first, so that including them again within the namespace does nothing.
      file(STRINGS ${source} includes REGEX "^#include ")
      list(APPEND includes_${unit} ${includes})
      list(APPEND bodies_${unit} "namespace file_${count} {" "#include \"${source}\"" "}")
      list(APPEND units ${unit})
    endforeach()
    list(REMOVE_DUPLICATES units)
    foreach(unit IN LISTS units)
      list(REMOVE_DUPLICATES includes_${unit})
      list(JOIN includes_${unit} "\n" head)
      list(JOIN bodies_${unit} "\n" body)
      set(path ${CMAKE_CURRENT_BINARY_DIR}/units/${target}_${unit}.cpp)
      file(CONFIGURE OUTPUT ${path} CONTENT "@head@\n@body@\n" @ONLY)
      list(APPEND ${result} ${path})
    endforeach()
  endif()
  return(PROPAGATE ${result})
endfunction()

# Makes a CTest test, <label>/<file>, of each file's cases, with the doctest OPTIONS. Further arguments go to
# weft_add_test.
function(weft_test_each_file target label files)
  cmake_parse_arguments(PARSE_ARGV 3 arg "" "OPTIONS" "")
  foreach(source IN LISTS files)
    cmake_path(RELATIVE_PATH source OUTPUT_VARIABLE file)
    cmake_path(GET source STEM name)
    weft_add_test(${label}/${name} ${arg_UNPARSED_ARGUMENTS} COMMAND ${target} --source-file=*/tests/${file} ${arg_OPTIONS}
                  PROPERTIES SKIP_REGULAR_EXPRESSION "test cases: +0 ")
  endforeach()
endfunction()

# weft_add_suite(<Backend> [DISTRIBUTED] [AS_CUDA] [LINK <target>...]) makes suite_<backend> from suite/ and the
# backend's own folder, or suite_<backend>_distributed from suite/ and distributed/. Sets suite_files to those files.
function(weft_add_suite backend)
  cmake_parse_arguments(PARSE_ARGV 1 arg "DISTRIBUTED;AS_CUDA" "" "LINK")
  string(TOLOWER ${backend} name)
  set(target suite_${name})
  set(definitions WEFT_TEST_BACKEND=${backend})
  if(arg_DISTRIBUTED)
    string(APPEND target _distributed)
    list(APPEND definitions WEFT_TEST_DISTRIBUTED)
    file(GLOB suite_files CONFIGURE_DEPENDS suite/*.cpp distributed/*.cpp)
    set(support support/solving.cpp support/distributed_main.cpp)
    list(APPEND arg_LINK doctest_support weft::mpi)
  else()
    file(GLOB suite_files CONFIGURE_DEPENDS suite/*.cpp ${name}/*.cpp ${name}/*.cu)
    set(support support/solving.cpp)
    list(APPEND arg_LINK doctest_main)
  endif()
  weft_drop_without_libzip(suite_files)
  weft_join_sources(sources ${target} ${suite_files})
  list(APPEND sources ${support})
  if(arg_AS_CUDA)
    weft_wrap_as_cuda(sources ${sources})
  endif()
  weft_add_program(${target} SOURCES ${sources} LINK ${arg_LINK})
  target_compile_definitions(${target} PRIVATE ${definitions})
  return(PROPAGATE suite_files)
endfunction()
