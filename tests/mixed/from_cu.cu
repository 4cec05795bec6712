#include "mixed/work.hpp"
#include "weft/cuda.cuh"

mixed::Work mixed::from_cu() { return work_of_this_file(); }
