#pragma once

// From the run-time choices of a Request to weft's types, and the solve itself.

#include <chrono>
#include <complex>
#include <cstdint>
#include <iostream>
#include <sstream>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <vector>
#include <weft/io.hpp>
#include <weft/weft.hpp>

#include "job.hpp"
#include "methods.hpp"
#include "plot.hpp"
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
  std::cout << "plan of r = b - A * x and dot(r, r): " << weft::explain(into(r) = b - A * x, into(rr) = dot(r, r));
  if (A.rows() != A.cols()) return;
  std::cout << "plan of a plain CG iteration: "
            << weft::explain(into(q) = A * p, into(pq) = dot(p, q), into(r) -= rr / pq * q, into(next) = dot(r, r),
                             into(x) += rr / pq * p, into(p) = r + next / rr * p, into(rr) = next);
}

/// Collective; rank 0 writes.
inline void write_plot(const Request& request, const std::vector<double>& history, const weft::SolveResult& result) {
  std::ostringstream caption;
  caption << name(request.method) << ", preconditioner " << name(*request.preconditioner) << ": " << result;
  const auto write = [&](weft::detail::OutputFile& file) {
    file.write(convergence_plot(history, title_for(request), caption.str()));
  };
  weft::detail::write_on_first_rank(weft::detail::team_for(Policy()).get(), request.plot, weft::detail::Gzip::by_name,
                                    write);
}

/// Adds each estimate of the residual to `history`, if a plot is wanted.
template <class Single, class Double, class Matrix, class Vec>
weft::SolveResult solve_watched(const Request& request, const Matrix& A, const Vec& b, Vec& x,
                                std::vector<double>& history) {
  ProgressLine progress;
  const auto watch = [&](std::int64_t iteration, double residual) {
    if (!request.plot.empty()) history.push_back(residual);
    if (Policy().rank() == 0) progress.show(iteration, residual);
  };
  const weft::CgOptions limits{.rtol = request.rtol, .max_iterations = request.max_iterations, .monitor = watch};
  if constexpr (std::is_same_v<typename Matrix::precision_type, Double>) {
    if (request.precision == Precision::refined) return solve_refined<Single>(request, A, b, x, limits);
  }
  return solve_directly<Double>(request, A, b, x, limits);
}

template <class MatrixPrecision, class VectorPrecision, class Single, class Double, class B>
bool solve_in(const Request& request) {
  using Matrix = weft::Csr<MatrixPrecision, B, Policy>;
  using Vec = weft::Vector<VectorPrecision, B, Policy>;

  const Policy policy;
  const Matrix A = matrix_for<Matrix>(request);
  const Vec b = right_hand_side<Vec>(request, A);
  Vec x(A.domain());

  std::cout << "matrix: " << A.rows() << " x " << A.cols() << ", " << A.nnz() << " entries, "
            << (request.is_complex ? "complex" : "real") << "\nmethod: " << name(request.method) << ", preconditioner "
            << name(*request.preconditioner) << ", " << name(request.precision) << " precision, backend "
            << name(request.backend);
  if (policy.size() > 1) std::cout << ", " << policy.size() << " ranks";
  std::cout << '\n' << std::flush;

  const auto start = std::chrono::steady_clock::now();
  std::vector<double> history{1};
  const weft::SolveResult result = solve_watched<Single, Double>(request, A, b, x, history);
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;

  std::cout.precision(3);
  std::cout << "result: " << result << "\ntime:   " << time.count() << " s\n";
  if (request.explain) show_plans(A, b, x);  // now that the solve has chosen a layout for A
  std::cout.flush();
  if (result.status == weft::Status::indefinite && policy.rank() == 0) {
    std::cerr << name(request.method) << " met a matrix or preconditioner that is not definite; try --solver gmres\n";
  }
  if (!request.output.empty()) weft::write_matrix_market(request.output, x);
  if (!request.plot.empty()) write_plot(request, history, result);
  return result.converged();
}

template <class Single, class Double, class B>
bool solve_with(const Request& request) {
  if (request.precision == Precision::single) return solve_in<Single, Single, Single, Double, B>(request);
  if (request.precision == Precision::mixed)
    return solve_in<weft::Precision<Single, Double>, Double, Single, Double, B>(request);
  return solve_in<Double, Double, Single, Double, B>(request);
}

template <class B>
bool solve_on(const Request& request) {
  return request.is_complex ? solve_with<std::complex<float>, std::complex<double>, B>(request)
                            : solve_with<float, double, B>(request);
}

}  // namespace weft_solve
