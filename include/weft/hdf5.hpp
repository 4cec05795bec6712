#pragma once

// Data sets of HDF5 files as sources. Link with libhdf5, or with the CMake target weft::hdf5.

#include "weft/io/hdf5_source.hpp"
