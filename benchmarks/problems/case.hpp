#pragma once

#include <functional>
#include <string>

namespace bench {

/// One row of a table. Its problem is built only if the row is run.
template <class Problem>
struct Case {
  std::string name;
  std::function<Problem()> make_problem;
};

/// Thrown by a case whose input is absent. Unlike any other exception it is no failure.
struct Skipped {
  std::string reason;
};

}  // namespace bench
