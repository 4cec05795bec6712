#pragma once

// The solver that a Request names.

#include <complex>
#include <type_traits>
#include <weft/weft.hpp>

#include "any_operator.hpp"
#include "preconditioners.hpp"
#include "request.hpp"

namespace weft_solve {

template <class Options>
Options as(const weft::CgOptions& limits) {
  return {.rtol = limits.rtol, .max_iterations = limits.max_iterations, .monitor = limits.monitor};
}

template <class Vec>
weft::SolveResult iterate(const Request& request, const AnyOperator<Vec>& A, const Vec& b, Vec& x,
                          const weft::CgOptions& limits, const AnyOperator<Vec>& M) {
  const Solver method = request.method;
  if (method == Solver::cg) return weft::cg(A, b, x, limits, M);
  if (method == Solver::single_reduction_cg) return weft::single_reduction_cg(A, b, x, limits, M);
  if (method == Solver::minres) return weft::minres(A, b, x, as<weft::MinresOptions>(limits), M);
  if (method == Solver::bicgstab) return weft::bicgstab(A, b, x, as<weft::BicgstabOptions>(limits), M);
  if (method == Solver::bicg) return weft::bicg(A, b, x, as<weft::BicgOptions>(limits), M);
  if (method == Solver::cgs) return weft::cgs(A, b, x, as<weft::CgsOptions>(limits), M);
  if (method == Solver::lsqr) return weft::lsqr(A, b, x, as<weft::LsqrOptions>(limits), M);
  auto options = as<weft::GmresOptions>(limits);
  if (request.restart) options.restart = *request.restart;
  return method == Solver::gmres ? weft::gmres(A, b, x, options, M) : weft::fgmres(A, b, x, options, M);
}

/// In the precision of A and x. The commonest case is compiled for its own types, so that its passes fuse.
template <class Wide, class Matrix, class Vec>
weft::SolveResult solve_directly(const Request& request, const Matrix& A, const Vec& b, Vec& x,
                                 const weft::CgOptions& limits) {
  if constexpr (std::is_same_v<Wide, double>) {
    if (request.method == Solver::cg && request.preconditioner == Preconditioner::none) {
      return weft::cg(A, b, x, limits);
    }
    if (request.method == Solver::cg && request.preconditioner == Preconditioner::jacobi) {
      return weft::cg(A, b, x, limits, with_advice([&] { return weft::Jacobi(A); }));
    }
  }
  return iterate(request, AnyOperator<Vec>::referring_to(A), b, x, limits, preconditioner_for<Wide, Vec>(request, A));
}

/// By refinement, over rough solves in `Narrow` numbers.
template <class Narrow, class Matrix, class Vec>
weft::SolveResult solve_refined(const Request& request, const Matrix& A, const Vec& b, Vec& x,
                                const weft::CgOptions& limits) {
  using NarrowVec = weft::Vector<Narrow, typename Vec::backend_type, typename Vec::distribution_type>;
  const weft::Csr<Narrow, typename Vec::backend_type, typename Vec::distribution_type> rounded(A);
  const auto rounded_a = AnyOperator<NarrowVec>::referring_to(rounded);
  const auto M = preconditioner_for<weft::value_t<Vec>, NarrowVec>(request, A);
  const auto inner = [&](const NarrowVec& r, NarrowVec& d) { return iterate(request, rounded_a, r, d, {}, M); };
  return weft::refine(AnyOperator<Vec>::referring_to(A), b, x, as<weft::RefineOptions>(limits), inner);
}

}  // namespace weft_solve
