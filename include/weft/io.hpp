#pragma once

// Reading and writing files. Link with zlib and threads, or with the CMake target weft::io.

#include "weft/io/matrix_market.hpp"
#include "weft/io/npy.hpp"
#include "weft/io/npy_sink.hpp"
#include "weft/io/npy_source.hpp"
#include "weft/io/spy.hpp"
