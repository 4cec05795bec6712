# weft_add_test(<label>/<name> [NEEDS_GPU] COMMAND <argument>... [PROPERTIES <property> <value>...])
# Each test runs in a scratch folder of its own. `ctest -L <label>` selects a group.
function(weft_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "NEEDS_GPU" "" "COMMAND;PROPERTIES")
  string(REGEX MATCH "^[^/]+" label ${name})
  set(scratch ${PROJECT_BINARY_DIR}/scratch/${name})
  file(MAKE_DIRECTORY ${scratch})
  add_test(NAME ${name} COMMAND ${arg_COMMAND} WORKING_DIRECTORY ${scratch})
  # Three threads split most sizes unevenly. They sleep while waiting because tests share the cores.
  set_tests_properties(${name} PROPERTIES LABELS ${label} ENVIRONMENT "OMP_NUM_THREADS=3;OMP_WAIT_POLICY=passive"
                                          ${arg_PROPERTIES})
  if(arg_NEEDS_GPU)
    # One at a time, so that a test which fills the device does not starve another.
    set_tests_properties(${name} PROPERTIES RESOURCE_LOCK gpu)
    if(NOT weft_has_gpu)
      set_tests_properties(${name} PROPERTIES DISABLED ON)
    endif()
  endif()
endfunction()

# A small symmetric positive definite matrix, for programs that take a file.
set(weft_spd_file ${PROJECT_SOURCE_DIR}/tests/examples/data/spd.mtx)
