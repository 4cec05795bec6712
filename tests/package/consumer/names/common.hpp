#pragma once

#include <cmath>
#include <iostream>
#include <source_location>
#include <vector>
#include <weft/weft.hpp>

namespace names {

using Vec = weft::Vector<double>;
using Mat = weft::Matrix<double>;
using Csr = weft::Csr<double>;
using Values = std::vector<double>;

inline int failures = 0;

inline void expect(bool holds, const std::source_location& where = std::source_location::current()) {
  if (holds) return;
  ++failures;
  std::cerr << where.file_name() << ':' << where.line() << ": this does not hold\n";
}

inline bool near(double value, double expected) { return std::abs(value - expected) < 1e-6; }

}  // namespace names
