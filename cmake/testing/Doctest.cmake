# Programs made of doctest cases. Each source file is one CTest test.

find_path(WEFT_DOCTEST_INCLUDE_DIR doctest/doctest.h HINTS ENV CPLUS_INCLUDE_PATH REQUIRED)
add_library(doctest_support INTERFACE)
target_include_directories(doctest_support SYSTEM INTERFACE ${WEFT_DOCTEST_INCLUDE_DIR})
target_include_directories(doctest_support INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
# Makes an assertion one function call, which takes much less time to compile.
target_compile_definitions(doctest_support INTERFACE DOCTEST_CONFIG_SUPER_FAST_ASSERTS)
target_compile_definitions(doctest_support INTERFACE WEFT_TEST_FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/data")
target_compile_definitions(doctest_support INTERFACE $<$<BOOL:${WEFT_TEST_FULL}>:WEFT_TEST_FULL>)
target_link_libraries(doctest_support INTERFACE weft::io weft::fft weft::lapack $<TARGET_NAME_IF_EXISTS:weft::npz>)

add_library(doctest_main OBJECT support/main.cpp)
target_link_libraries(doctest_main PUBLIC doctest_support)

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
    set(main support/distributed_main.cpp)
    list(APPEND arg_LINK doctest_support weft::mpi)
  else()
    file(GLOB suite_files CONFIGURE_DEPENDS suite/*.cpp ${name}/*.cpp ${name}/*.cu)
    set(main "")
    list(APPEND arg_LINK doctest_main)
  endif()
  weft_drop_without_libzip(suite_files)
  weft_join_sources(sources ${target} ${suite_files} SHARED ${CMAKE_CURRENT_SOURCE_DIR}/support/solving.cpp)
  list(APPEND sources ${main})
  if(arg_AS_CUDA)
    weft_wrap_as_cuda(sources ${sources})
  endif()
  weft_add_program(${target} SOURCES ${sources} LINK ${arg_LINK})
  target_compile_definitions(${target} PRIVATE ${definitions})
  return(PROPAGATE suite_files)
endfunction()
