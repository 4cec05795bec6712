# Defines the targets weft::<component>, for the source tree and the installed package alike.
#
# A component is one file, components/<name>.cmake, that calls weft_needs for each outside package and then
# weft_define_component. The targets are made on the user's machine, so an installed weft depends on nothing.

file(GLOB weft_known_components RELATIVE ${CMAKE_CURRENT_LIST_DIR}/components
     ${CMAKE_CURRENT_LIST_DIR}/components/*.cmake)
list(TRANSFORM weft_known_components REPLACE "[.]cmake$" "")

# Takes the arguments of find_package. Leaves the component's file if the package is not there.
macro(weft_needs package)
  find_package(${package} QUIET ${ARGN})
  if(NOT ${package}_FOUND)
    set(problem "weft::${component} needs the package ${package}, which CMake did not find.")
    return()
  endif()
endmacro()

function(weft_define_component)
  cmake_parse_arguments(PARSE_ARGV 0 arg "" "" "LINK;OPTIONS")
  add_library(weft::${component} INTERFACE IMPORTED GLOBAL)
  target_link_libraries(weft::${component} INTERFACE weft::weft ${arg_LINK})
  target_compile_options(weft::${component} INTERFACE ${arg_OPTIONS})
  if(CMAKE_VERSION VERSION_LESS 3.25.2) # such as Debian 12's, which does not know that nvcc has C++20
    set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20 CACHE INTERNAL "")
    set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20 CACHE INTERNAL "")
    target_compile_options(weft::${component} INTERFACE $<$<COMPILE_LANG_AND_ID:CUDA,NVIDIA>:-std=c++20>)
  endif()
endfunction()

# Defines weft::<component>, or else says why not in weft_component_problem.
function(weft_load_component component)
  set(problem "")
  if(NOT component IN_LIST weft_known_components)
    list(JOIN weft_known_components ", " known)
    set(problem "weft has no component '${component}'; it has ${known}.")
  elseif(NOT TARGET weft::${component})
    include(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/components/${component}.cmake)
  endif()
  set(weft_component_problem "${problem}" PARENT_SCOPE)
endfunction()

function(weft_require_components)
  foreach(component IN LISTS ARGN)
    weft_load_component(${component})
    if(weft_component_problem)
      message(FATAL_ERROR "${weft_component_problem}")
    endif()
  endforeach()
endfunction()
