#pragma once

// Problems that fit neither the GPU nor host memory. Link with threads, as the CMake target weft::weft does.

#include "weft/storage/report.hpp"
#include "weft/storage/resources.hpp"
#include "weft/storage/source.hpp"
#include "weft/weft.hpp"
