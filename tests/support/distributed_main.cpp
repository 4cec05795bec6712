#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>

#include <optional>

#ifdef WEFT_TEST_SANITIZED
#include <sanitizer/lsan_interface.h>
#endif

#include "support/transport.hpp"

#ifdef WEFT_TEST_SANITIZED
// Open MPI's own thread leaks too.
extern "C" const char* __lsan_default_suppressions() { return "leak:libpmix"; }
#endif

int main(int argc, char** argv) {
  std::optional<weft::Environment<weft::Distributed>> environment;
  {
#ifdef WEFT_TEST_SANITIZED
    const __lsan::ScopedDisabler open_mpi_leaks;
#endif
    environment.emplace(argc, argv);
  }
  test::choose_transport(environment->rank(), environment->size());
  doctest::Context context(argc, argv);
  context.setOption("minimal", environment->rank() > 0);
  const int status = context.run();
#ifdef WEFT_TEST_SANITIZED
  __lsan_do_leak_check();  // now, and not after Open MPI has lost track of its own memory
#endif
  return status;
}
