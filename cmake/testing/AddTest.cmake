# Open MPI's settings for running more ranks than cores, also as root in a container. Other MPIs ignore them.
set(weft_mpi_environment
    OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
    OMPI_MCA_hwloc_base_binding_policy=none OMPI_MCA_mpi_yield_when_idle=1 OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader
    OMPI_MCA_btl_vader_single_copy_mechanism=none OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1)
# Looking for devices is a third of the time that a job takes to start.
list(APPEND weft_mpi_environment HWLOC_COMPONENTS=-opencl,-gl,-pci,-linuxio)
find_program(WEFT_MPIEXEC NAMES ${MPIEXEC_EXECUTABLE} mpiexec REQUIRED)

# weft_add_test(<label>/<name> [NEEDS_GPU] [RANKS <count>] COMMAND <argument>... [ENVIRONMENT <name>=<value>...]
#               [PROPERTIES <property> <value>...])
# Each test runs in a scratch folder of its own. `ctest -L <label>` selects a group. With RANKS, the command is a target
# and runs under mpiexec; a script finds that program in $MPIEXEC.
function(weft_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "NEEDS_GPU" "RANKS" "COMMAND;ENVIRONMENT;PROPERTIES")
  string(REGEX MATCH "^[^/]+" label ${name})
  set(scratch ${PROJECT_BINARY_DIR}/scratch/${name})
  file(MAKE_DIRECTORY ${scratch})
  if(arg_RANKS)
    list(POP_FRONT arg_COMMAND target)
    list(PREPEND arg_COMMAND ${WEFT_MPIEXEC} -n ${arg_RANKS} $<TARGET_FILE:${target}>)
  endif()
  add_test(NAME ${name} COMMAND ${arg_COMMAND} WORKING_DIRECTORY ${scratch})
  # Three threads split most sizes unevenly. They sleep while waiting because tests share the cores.
  set(environment OMP_NUM_THREADS=3 OMP_WAIT_POLICY=passive MPIEXEC=${WEFT_MPIEXEC} ${weft_mpi_environment}
                  ${arg_ENVIRONMENT})
  if(label MATCHES "^(compile_fail|headers|nvcc|package|precompile)$")
    list(APPEND environment GLIBC_TUNABLES=glibc.malloc.hugetlb=1) # spares a compiler half of its page faults
  endif()
  set_tests_properties(${name} PROPERTIES LABELS ${label} ENVIRONMENT "${environment}" ${arg_PROPERTIES})
  if(arg_RANKS)
    # Ranks poll for each other, so a compiler on the same core would slow them down many times over.
    set_tests_properties(${name} PROPERTIES PROCESSORS ${arg_RANKS})
  endif()
  if(arg_NEEDS_GPU)
    # One at a time, so that a test which fills the device does not starve another.
    set_tests_properties(${name} PROPERTIES RESOURCE_LOCK gpu)
    if(NOT weft_has_gpu)
      set_tests_properties(${name} PROPERTIES DISABLED ON)
    endif()
  endif()
endfunction()

# Removes from the list <files> those that need a missing library: npz* and zip* need libzip, and hdf5* libhdf5.
function(weft_drop_without_libzip files)
  if(NOT TARGET weft::npz)
    list(FILTER ${files} EXCLUDE REGEX "(^|/)(npz|zip)[^/]*$")
  endif()
  if(NOT TARGET weft::hdf5)
    list(FILTER ${files} EXCLUDE REGEX "(^|/)hdf5[^/]*$")
  endif()
  return(PROPAGATE ${files})
endfunction()

# A small symmetric positive definite matrix, for programs that take a file.
set(weft_spd_file ${PROJECT_SOURCE_DIR}/tests/examples/data/spd.mtx)
