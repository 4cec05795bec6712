# Has `cpack` make weft-<version>.tar.gz of what Install.cmake installs. It holds no binary, so it names no system.
set(CPACK_GENERATOR TGZ)
set(CPACK_PACKAGE_FILE_NAME weft-${PROJECT_VERSION})
set(CPACK_SOURCE_GENERATOR TGZ)
set(CPACK_SOURCE_IGNORE_FILES "/[.]git(/|$)" "^${PROJECT_SOURCE_DIR}/build" "^${PROJECT_BINARY_DIR}/")
set(CPACK_VERBATIM_VARIABLES ON)
include(CPack)
