#include "mixed/work.hpp"

mixed::Work mixed::from_cpp() { return work_of_this_file(); }
