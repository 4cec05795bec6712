include(${PROJECT_SOURCE_DIR}/cmake/testing/AddTest.cmake)
include(${PROJECT_SOURCE_DIR}/cmake/testing/Doctest.cmake)
include(${PROJECT_SOURCE_DIR}/cmake/testing/CompileChecks.cmake)
include(${PROJECT_SOURCE_DIR}/cmake/testing/Snippets.cmake)

file(GLOB unit_sources CONFIGURE_DEPENDS unit/*.cpp)
weft_add_doctest(unit_tests LABEL unit SOURCES ${unit_sources} LINK weft::openmp)

# The test matrix: suite/*.cpp is compiled once for each line.
weft_add_suite(Serial)
weft_add_suite(OpenMP LINK weft::openmp)
if(WEFT_CUDA)
  weft_add_suite(Cuda AS_CUDA LINK weft::openmp)
endif()

# clang-tidy reads a file once for each compile command, and the OpenMP suite has the same files.
set_target_properties(suite_serial PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

file(GLOB faulty_sources CONFIGURE_DEPENDS compile_fail/*.cpp)
weft_test_compile_errors(${faulty_sources})
weft_test_headers_alone()

file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/docs/*.md)
weft_test_snippets(${pages})

add_subdirectory(package)
if(WEFT_CUDA)
  add_subdirectory(mixed)
endif()
if(WEFT_BUILD_EXAMPLES)
  add_subdirectory(examples)
endif()
