# Programs made of doctest cases. Each source file is one CTest test.

find_path(WEFT_DOCTEST_INCLUDE_DIR doctest/doctest.h HINTS ENV CPLUS_INCLUDE_PATH REQUIRED)
add_library(doctest_main OBJECT support/main.cpp)
target_include_directories(doctest_main SYSTEM PUBLIC ${WEFT_DOCTEST_INCLUDE_DIR})
target_include_directories(doctest_main PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
# Makes an assertion one function call, which takes much less time to compile.
target_compile_definitions(doctest_main PUBLIC DOCTEST_CONFIG_SUPER_FAST_ASSERTS)
target_link_libraries(doctest_main PUBLIC weft::io)

# weft_add_doctest(<target> LABEL <label> [AS_CUDA] SOURCES <file>... [LINK <target>...])
function(weft_add_doctest target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "AS_CUDA" "LABEL" "SOURCES;LINK")
  set(compiled ${arg_SOURCES})
  set(needs "")
  if(arg_AS_CUDA)
    weft_wrap_as_cuda(compiled ${arg_SOURCES})
    set(needs NEEDS_GPU)
  endif()
  weft_add_program(${target} SOURCES ${compiled} LINK doctest_main ${arg_LINK})

  foreach(source IN LISTS arg_SOURCES)
    cmake_path(RELATIVE_PATH source OUTPUT_VARIABLE file)
    string(REGEX REPLACE "^(unit|suite)/|[.][a-z]+$" "" name ${file})
    weft_add_test(${arg_LABEL}/${name} ${needs} COMMAND ${target} --source-file=*/tests/${file}
                  PROPERTIES SKIP_REGULAR_EXPRESSION "test cases: +0 ")
  endforeach()
endfunction()

# weft_add_suite(<Backend> [AS_CUDA] [LINK <target>...]) makes suite_<backend> from suite/ and the backend's own folder.
function(weft_add_suite backend)
  string(TOLOWER ${backend} name)
  file(GLOB sources CONFIGURE_DEPENDS suite/*.cpp ${name}/*.cpp ${name}/*.cu)
  weft_add_doctest(suite_${name} LABEL ${name} SOURCES ${sources} ${ARGN})
  target_compile_definitions(suite_${name} PRIVATE WEFT_TEST_BACKEND=${backend})
endfunction()
