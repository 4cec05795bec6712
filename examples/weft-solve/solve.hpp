#pragma once

// From the run-time choices of a Request to weft's types, and the solve itself.

#include <chrono>
#include <complex>
#include <iostream>
#include <stdexcept>
#include <string>
#include <weft/io.hpp>
#include <weft/weft.hpp>

#include "job.hpp"
#include "progress_line.hpp"
#include "request.hpp"

namespace weft_solve {

template <class Matrix>
Matrix matrix_for(const Request& request) {
  const Policy policy(request.partition == Partition::balanced ? weft::Map::balanced() : weft::Map::block());
  return request.matrix.empty() ? weft::laplacian<Matrix>(request.grid, {}, policy)
                                : weft::read_matrix_market<Matrix>(request.matrix, {}, policy);
}

template <class Vec, class Matrix>
Vec right_hand_side(const Request& request, const Matrix& A) {
  if (request.rhs.empty()) {
    Vec ones(A.domain());
    ones = weft::ones(A.cols());
    return A * ones;
  }
  Vec b = weft::read_matrix_market<Vec>(request.rhs, {}, A.range().distribution());
  if (b.size() != A.rows()) {
    throw std::runtime_error(request.rhs + ": the right-hand side has " + std::to_string(b.size()) +
                             " entries, but the matrix has " + std::to_string(A.rows()) + " rows");
  }
  return b;
}

template <class Matrix, class Vec>
void show_plans(const Matrix& A, const Vec& b, Vec& x) {
  Vec p(A.domain()), q(A.range()), r(A.range());
  weft::scalar_t<Vec> rr, pq, next;
  std::cout << "plan of r = b - A * x and dot(r, r): " << weft::explain(into(r) = b - A * x, into(rr) = dot(r, r))
            << "plan of a plain CG iteration: "
            << weft::explain(into(q) = A * p, into(pq) = dot(p, q), into(r) -= rr / pq * q, into(next) = dot(r, r),
                             into(x) += rr / pq * p, into(p) = r + next / rr * p, into(rr) = next);
}

template <class Matrix, class Vec, class... Preconditioner>
weft::SolveResult iterate(const Request& request, const Matrix& A, const Vec& b, Vec& x, const Preconditioner&... M) {
  ProgressLine progress;
  const auto with_request = [&](auto options) {
    options.rtol = request.rtol;
    options.max_iterations = request.max_iterations;
    if (Policy().rank() == 0) options.monitor = progress.monitor();
    return options;
  };
  if (request.method == Solver::cg) return weft::cg(A, b, x, with_request(weft::CgOptions{}), M...);
  if (request.method == Solver::bicgstab) return weft::bicgstab(A, b, x, with_request(weft::BicgstabOptions{}), M...);
  weft::GmresOptions options = with_request(weft::GmresOptions{});
  if (request.restart) options.restart = *request.restart;
  return weft::gmres(A, b, x, options, M...);
}

template <class Matrix>
auto make_jacobi(const Matrix& A) {
  try {
    return weft::Jacobi(A);
  } catch (const weft::OutOfMemory&) {
    throw;
  } catch (const weft::Error& error) {
    throw std::runtime_error(std::string(error.what()) + "; try --precond none");
  }
}

template <class MatrixPrecision, class VectorPrecision, class B>
bool solve_in(const Request& request) {
  using Matrix = weft::Csr<MatrixPrecision, B, Policy>;
  using Vec = weft::Vector<VectorPrecision, B, Policy>;

  const Policy policy;
  const Matrix A = matrix_for<Matrix>(request);
  const Vec b = right_hand_side<Vec>(request, A);
  Vec x(A.domain());

  std::cout << "matrix: " << A.rows() << " x " << A.cols() << ", " << A.nnz() << " entries, "
            << (request.is_complex ? "complex" : "real") << "\nmethod: " << name(request.method) << ", preconditioner "
            << name(request.preconditioner) << ", " << name(request.precision) << " precision, backend "
            << name(request.backend);
  if (policy.size() > 1) std::cout << ", " << policy.size() << " ranks";
  std::cout << '\n' << std::flush;

  const auto start = std::chrono::steady_clock::now();
  const weft::SolveResult result = request.preconditioner == Preconditioner::jacobi
                                       ? iterate(request, A, b, x, make_jacobi(A))
                                       : iterate(request, A, b, x);
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;

  std::cout.precision(3);
  std::cout << "result: " << result << "\ntime:   " << time.count() << " s\n";
  if (request.explain) show_plans(A, b, x);  // now that the solve has chosen a layout for A
  std::cout.flush();
  if (result.status == weft::Status::indefinite && policy.rank() == 0) {
    std::cerr << "cg needs a positive definite matrix; try --solver gmres\n";
  }
  if (!request.output.empty()) weft::write_matrix_market(request.output, x);
  return result.converged();
}

template <class Single, class Double, class B>
bool solve_with(const Request& request) {
  if (request.precision == Precision::single) return solve_in<Single, Single, B>(request);
  if (request.precision == Precision::mixed) return solve_in<weft::Precision<Single, Double>, Double, B>(request);
  return solve_in<Double, Double, B>(request);
}

template <class B>
bool solve_on(const Request& request) {
  return request.is_complex ? solve_with<std::complex<float>, std::complex<double>, B>(request)
                            : solve_with<float, double, B>(request);
}

}  // namespace weft_solve
