// The compatibility test: uses each name of docs/reference.md, as a program written for weft 0.1 does. Add to it, but
// do not adapt it to a change of the library.
//
// Each part is a template that depends on nothing. So its calls are checked even if nothing instantiates it, which
// takes a small part of the time that compiling their bodies does.

#include "names/arrays.hpp"
#include "names/dense_algebra.hpp"
#include "names/files.hpp"
#include "names/out_of_core.hpp"
#include "names/ranks.hpp"
#include "names/solvers.hpp"
#include "names/sparse.hpp"

static_assert(WEFT_VERSION == WEFT_VERSION_MAJOR * 10000 + WEFT_VERSION_MINOR * 100 + WEFT_VERSION_PATCH);

int main(int argc, char** argv) {
  const weft::Environment<weft::Distributed> environment(argc, argv);
#ifdef RUN_EVERY_PART
  using namespace names;
  number_types(), arrays(), formulas(), statements(), errors();
  sparse_building(), sparse_algebra(), reassembly();
  solvers(), preconditioners(), time_integration();
  factorisations(), contractions(), eigenvalues(), transforms();
  files(), streaming(), trains(), ranks();
#endif
  return environment.size() == 1 && names::failures == 0 ? 0 : 1;
}
