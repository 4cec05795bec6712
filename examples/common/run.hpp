// What surrounds each example: starting the ranks, --help, and turning errors into messages.
#pragma once

#include <exception>
#include <iostream>
#include <string>

#include "arguments.hpp"
#include "platform.hpp"

namespace example {

/// Returns the exit status: that of the body, 2 for a wrong command line, or 3 for another error.
inline int run(int argc, char** argv, const char* help, int (*body)(Arguments&)) {
  const weft::Environment<D> environment(argc, argv);
  const bool speaks = environment.rank() == 0;
  // Reductions are collective, so all ranks run the statements that print, and all but one are silenced.
  if (!speaks) std::cout.setstate(std::ios::badbit);
  std::cout << std::unitbuf;  // mpirun may kill this rank as soon as another has failed

  try {
    Arguments arguments(argc, argv);
    if (!arguments.flag("--help") && !arguments.flag("-h")) return body(arguments);
    std::cout << help;
    return 0;
  } catch (const UsageError& error) {
    if (speaks) std::cerr << error.what() << "; try --help\n";
    return 2;
  } catch (const std::exception& error) {
    std::cerr << std::string(error.what()) + '\n';  // on any rank, since it may be the only one that fails
    return 3;
  }
}

}  // namespace example
