// weft-solve: solves a sparse linear system from the command line. docs/weft-solve.md is its manual.

#include <exception>
#include <filesystem>
#include <iostream>
#include <span>
#include <stdexcept>
#include <string>
#include <system_error>
#include <weft/io.hpp>

#include "job.hpp"
#include "options.hpp"
#include "request.hpp"

namespace weft_solve {
namespace {

enum ExitStatus { success = 0, not_converged = 1, wrong_command_line = 2, other_error = 3 };

using Info = weft::MatrixMarketInfo;

std::string shape(const Info& info) { return std::to_string(info.rows) + " x " + std::to_string(info.cols); }

bool is_self_adjoint(const Info& info) {
  return info.symmetry == Info::Symmetry::hermitian ||
         (info.symmetry == Info::Symmetry::symmetric && info.field != Info::Field::complex);
}

Info head_of(const std::string& file) {
  std::error_code left_to_the_reader;
  if (Policy().size() == 1 && std::filesystem::is_fifo(file, left_to_the_reader)) {
    throw std::runtime_error(file + ": a pipe cannot be read twice; save the matrix to a file, which may be gzip");
  }
  return weft::matrix_market_info(file, Policy());  // which refuses a pipe if there are several ranks
}

/// Reads only the heads of the files, so that a mistake shows before a long read.
Request make_request(const Options& options) {
  Request request{options};
  if (!options.matrix.empty()) {
    const Info A = head_of(options.matrix);
    if (options.solves && A.rows != A.cols && options.solver != Solver::lsqr) {
      throw std::runtime_error(options.matrix + ": the matrix must be square, but is " + shape(A) +
                               "; for least squares, use --solver lsqr");
    }
    request.is_complex = A.field == Info::Field::complex;
    if (!is_self_adjoint(A)) request.method = Solver::gmres;
  }
  if (!options.rhs.empty()) request.is_complex |= head_of(options.rhs).field == Info::Field::complex;
  request.method = options.solver.value_or(request.method);
  return request;
}

bool solve(const Request& request) {
  return request.backend == Backend::cuda ? solve_on_cuda(request) : solve_on_openmp(request);
}

ExitStatus run(const Options& options) {
  if (options.help) {
    std::cout << help_text;
    return success;
  }
  if (options.version) {
    std::cout << "weft-solve " WEFT_SOLVE_VERSION "\n";
    return success;
  }
  const Request request = make_request(options);
  if (!request.spy.empty()) draw_pattern(request);
  return !request.solves || solve(request) ? success : not_converged;
}

Ending run_command_line(std::span<char* const> words) {
  if (Policy().rank() != 0) std::cout.setstate(std::ios::badbit);  // rank 0 speaks for all
  try {
    return {run(parse_options(words)), ""};
  } catch (const UsageError& error) {
    return {wrong_command_line, "weft-solve: " + std::string(error.what()) + "\nTry 'weft-solve --help'.\n"};
  } catch (const std::exception& error) {
    return {other_error, "weft-solve: " + std::string(error.what()) + '\n'};
  }
}

}  // namespace
}  // namespace weft_solve

int main(int argc, char** argv) { return weft_solve::run_job(argc, argv, weft_solve::run_command_line); }
