#pragma once

// SciPy's sparse .npz files. Link with libzip and zlib, or with the CMake target weft::npz.

#include "weft/io/npz.hpp"
