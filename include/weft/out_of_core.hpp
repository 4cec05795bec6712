#pragma once

// Problems that fit neither the GPU nor host memory. Link with threads, or with the CMake target weft::out_of_core.

#include "weft/storage/budgets.hpp"
#include "weft/storage/memory_watch.hpp"
#include "weft/storage/report.hpp"
#include "weft/storage/resources.hpp"
#include "weft/storage/source.hpp"
#include "weft/storage/storage.hpp"
#include "weft/storage/streamed/csr.hpp"
#include "weft/storage/streamed/product.hpp"
#include "weft/tensor/sweep/src.hpp"
#include "weft/tensor/train/files.hpp"
#include "weft/tensor/train/measures.hpp"
#include "weft/weft.hpp"
