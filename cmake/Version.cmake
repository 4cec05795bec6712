# Sets <result> to the version in <weft/version.hpp>, which holds it so that a build without CMake has it too.
function(weft_read_version result)
  cmake_path(SET header NORMALIZE ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../include/weft/version.hpp)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${header})
  file(STRINGS ${header} parts REGEX "^#define WEFT_VERSION_(MAJOR|MINOR|PATCH) ")
  list(TRANSFORM parts REPLACE ".* " "")
  list(JOIN parts . ${result})
  return(PROPAGATE ${result})
endfunction()
