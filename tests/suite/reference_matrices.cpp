// Solves with public matrices, against the iteration counts of SciPy.

#include <doctest/doctest.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <optional>
#include <string>

#include "support/data.hpp"
#include "support/solving.hpp"
#include "weft/io.hpp"

namespace {

using test::Complex;
using test::Entries;
using test::Method;
using test::Numbers;
using test::Solved;

// s3rmt3m3 takes tens of thousands of iterations: minutes under a sanitizer, or on ranks that share cores.
bool skips_longest() {
#ifdef WEFT_TEST_SANITIZED
  return true;
#else
  return test::is_distributed;
#endif
}

#ifdef WEFT_TEST_FULL
constexpr bool is_full = true;
#else
constexpr bool is_full = false;
#endif

Entries read(const std::string& path) { return test::entries_of(weft::read_matrix_market<test::Csr<Complex>>(path)); }

/// Under another order of summation, BiCGSTAB takes a quite different number of iterations for these.
bool is_erratic(const std::string& file) {
  return file.starts_with("1138_bus") || file.starts_with("bcsstk13") || file.starts_with("s3rmt3m3");
}

void check_solve(Method method, const test::Reference& reference, const Entries& A, std::optional<int> expected) {
  if (!expected) return;
  CAPTURE(method);
  const Numbers b = test::plain_product(A, Numbers(A.cols, 1));
  const test::Options options{.rtol = 1e-8, .max_iterations = 40000, .jacobi = true};
  const Solved solved =
      reference.is_complex() ? test::solve<Complex>(method, A, b, options) : test::solve(method, A, b, options);
  CAPTURE(solved.iterations);
  CAPTURE(*expected);
  CHECK(solved.status == weft::Status::converged);
  CHECK(solved.plain_residual <= 1.001e-8);
  if (method != Method::bicgstab) {
    CHECK(std::abs(solved.iterations - *expected) <= std::max(2, *expected / 50));
  } else if (!is_erratic(reference.file)) {
    CHECK(solved.iterations <= *expected * 3 / 2 + 2);
  }
}

}  // namespace

TEST_CASE("public matrices: the solvers take as many iterations as SciPy's" * test::many_exchanges() *
          test::needs_data()) {
  for (const test::Reference& reference : test::references("matrices")) {
    if (!reference.cg && !reference.bicgstab && !reference.gmres30) continue;
    if ((skips_longest() || !is_full) && reference.file.starts_with("s3rmt3m3")) continue;
    CAPTURE(reference.file);
    const Entries A = read(reference.path);
    check_solve(Method::cg, reference, A, reference.cg);
    check_solve(Method::bicgstab, reference, A, reference.bicgstab);
    check_solve(Method::gmres, reference, A, reference.gmres30);
  }
}

TEST_CASE("public matrices: a tolerance that rounding puts out of reach is not claimed" * test::many_exchanges() *
          test::needs_data()) {
  if (skips_longest()) return;
  const Entries A = read(test::data_folder() + "/matrices/s3rmt3m3.mtx.gz");
  const Solved solved = test::solve(Method::cg, A, Numbers(A.rows, 1), {.rtol = 1e-8, .jacobi = true});
  CAPTURE(solved.iterations);
  CHECK(solved.status == weft::Status::stagnated);
  CHECK(solved.residual > 1e-8);
  CHECK(solved.plain_residual < 1e-5);
  CHECK(solved.iterations < 32000);
}

TEST_CASE("public matrices: what a method cannot solve ends with a reason" * test::many_exchanges() *
          test::needs_data()) {
  const std::string folder = test::data_folder() + "/matrices/";
  const Entries indefinite = read(folder + "OPF_3754.mtx.gz"), skew = read(folder + "plsk1919.mtx.gz");
  const Numbers b(indefinite.rows, 1);
  CHECK(test::solve(Method::cg, indefinite, b).status == weft::Status::indefinite);
  CHECK_THROWS_WITH_AS(test::solve(Method::gmres, indefinite, b, {.jacobi = true}), doctest::Contains("diagonal"),
                       weft::Error);
  const Solved solved = test::solve(Method::bicgstab, skew, test::plain_product(skew, Numbers(skew.rows, 1)));
  CAPTURE(solved.iterations);
  CHECK(solved.status == weft::Status::breakdown);
  CHECK(solved.residual <= 1);
}
