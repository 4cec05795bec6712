#pragma once

#include <string>

namespace test {

/// A file that tests/data/numpy/make.py has written.
inline std::string numpy_file(const std::string& name) { return WEFT_TEST_FIXTURES "/numpy/" + name; }

}  // namespace test
