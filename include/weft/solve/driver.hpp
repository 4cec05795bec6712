#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "weft/solve/batches.hpp"
#include "weft/solve/course.hpp"
#include "weft/solve/nullspace.hpp"
#include "weft/solve/system.hpp"

/// What all iterative solvers do around their iterations. A `Method` is built from a `System` and has:
///
///   iterations_are_alike        whether `queue` does the same whatever the index of the iteration
///   iteration_is_one_fuse       optional: whether `queue` is one `fuse` of loops, and also takes a `Repetition`
///   residual()                  the vector in which it is given b - A x
///   cycle_length()              the most iterations between two restarts
///   distance(r_norm, b_norm)    optional: what must meet the tolerance, in place of the norm of that residual
///   start(scale, norm)          begins from that residual, whose norm times `scale` is near 1
///   queue(iteration)            one iteration, which writes the scaled `estimate` and the `stop` word
///   finish(iterations, outcome) brings x up to date
namespace weft::detail {

inline constexpr std::int64_t never_restarts = std::numeric_limits<std::int64_t>::max();

template <template <class> class Method>
inline constexpr bool takes_rectangles = false;

/// A power of two near 1 / norm. Multiplying by it rounds nothing, and keeps squares of the residual within range.
template <class Real>
Real scale_for(Real norm) {
  constexpr int limit = std::numeric_limits<Real>::max_exponent - 2;
  return std::ldexp(Real{1}, -std::clamp(std::ilogb(norm), -limit, limit));
}

template <class Method, class Sys>
void run_cycle(Method& method, const Sys& system, Course& course, typename Sys::Real r_norm) {
  const auto scale = scale_for(r_norm);
  Batches batches(method, course, system.x.space().backend(), scale,
                  Method::iterations_are_alike && system.suits_recording(), !is_several(team_of(system.x.space())));
  method.start(scale, r_norm);
  while (const int batch = course.next_batch(method.cycle_length(), batches.pace())) batches.run(batch);
  method.finish(course.cycle_iterations(), course.outcome());
}

template <template <class> class Method, class Sys, class Rhs, class... Parameters>
SolveResult iterate(const Sys& system, View<const Rhs> b, const Limits& limits, Parameters... parameters) {
  using Real = typename Sys::Real;
  const Real b_norm = norm(b);
  if (!std::isfinite(b_norm)) return {Status::not_finite, 0, std::numeric_limits<double>::quiet_NaN()};
  if (b_norm == 0) {
    system.x = value_t<typename Sys::Vector>{};
    return {Status::converged, 0, 0};
  }

  Method<Sys> method(system, parameters...);
  Course course(limits, b_norm, Sys::epsilon, system.x.size());
  while (true) {
    auto& r = method.residual();
    r = b - system.A * system.x;
    const Real r_norm = norm(r);
    Real distance = r_norm;
    if constexpr (requires { method.distance(r_norm, b_norm); }) distance = method.distance(r_norm, b_norm);
    if (const auto status = course.judge(distance)) return {*status, course.iterations(), double{r_norm} / b_norm};
    run_cycle(method, system, course, distance);
  }
}

/// Solves for the part of b that A can reach, and then judges x by all of b.
template <template <class> class Method, class Op, class Null, class Vec, class M, class Rhs, class... Parameters>
SolveResult iterate(const System<WithNullspace<Op, Null>, Vec, M>& system, View<const Rhs> b, const Limits& limits,
                    Parameters... parameters) {
  using Sys = System<WithNullspace<Op, Null>, Vec, M>;
  const auto& A = held(system.A.op);
  const double b_norm = norm(b).value();
  Vec reachable = system.work_vector();
  reachable = b;
  system.A.project(reachable);
  const double target = std::max(limits.rtol.value_or(std::sqrt(double{Sys::epsilon})) * b_norm, limits.atol);
  const double share = norm(b - reachable).value() / target;
  const Limits inner{0.0, share < 1 ? target * std::sqrt(1 - share * share) : target, limits.max_iterations,
                     limits.monitor};
  const auto solve_with = [&]<class Preconditioner>(const Preconditioner& preconditioner) {
    return iterate<Method>(System<std::remove_cvref_t<decltype(A)>, Vec, Preconditioner>{A, system.x, preconditioner},
                           View<const Vec>(reachable), inner, parameters...);
  };
  SolveResult result;
  if constexpr (Sys::preconditioner_fuses) {
    result = solve_with(system.M);
  } else {
    result = solve_with(Projected<WithNullspace<Op, Null>, M>{system.A, system.M});
  }
  system.A.project(system.x);
  const double r_norm = norm(b - A * system.x).value();
  if (result.converged() && !(r_norm <= target)) result.status = Status::stagnated;
  result.residual = b_norm != 0 ? r_norm / b_norm : 0;
  return result;
}

WEFT_COLD inline void check_system(const char* solver, const OperatorShape& a, const OperatorShape& m, std::int64_t b,
                                   std::int64_t x, bool takes_rectangles) {
  const auto mismatch = [&](const char* name, std::span<const std::int64_t> shape) {
    fail({"shapes do not match in ", solver, ": A is ", shape_text(a), " and ", name, " is ", shape_text(shape)});
  };
  if (a[0] != a[1] && !takes_rectangles) fail({solver, " needs a square operator, but A is ", shape_text(a)});
  if (b != a[0]) mismatch("b", {&b, 1});
  if (x != a[1]) mismatch("x", {&x, 1});
  if (m != OperatorShape{x, x}) mismatch("the preconditioner", m);
}

/// Checks the arguments of a solver and brings them to one form.
template <template <class> class Method, class Op, class Rhs, class X, class M, class... Parameters>
SolveResult solve(const char* solver, const Op& A, Rhs&& b, X&& x, const Limits& limits, const M& preconditioner,
                  Parameters... parameters) {
  static_assert(Assignable<X>, "weft: a solver writes to x, which must be a writable vector or view");
  static_assert(rank_of<X> == 1 && rank_of<Rhs> == 1, "weft: b and x must be vectors; use M.col(j) for a column");
  static_assert(Floating<compute_of<X>>, "weft: a solver needs a floating-point x");
  using Vec = array_for<X>;
  limits.check();
  OperatorShape m_shape{A.domain().size(), A.domain().size()};
  if constexpr (Operator<M>) m_shape = shape_of(preconditioner);

  // b is read at each restart, so it has to be in memory and to stay as it is.
  using Stored = std::conditional_t<Dense<Rhs>, array_for<Rhs>, Vec>;
  static_assert(std::is_same_v<typename Placement<Rhs, X>::backend, backend_of<X>>);
  Stored copy;
  if constexpr (is_spread<X>) copy = Stored(A.range().with(Extents<1>{}));
  const View<const Stored> rhs = [&]() -> View<const Stored> {
    if constexpr (Dense<Rhs>) {
      if (!overlap(region_of(b), region_of(x))) return b;
    }
    // Not a plain copy, which is collective: only the ranks that hold entries see an overlap.
    fuse(into(copy) = std::forward<Rhs>(b));
    return copy;
  }();

  const bool adopts = role_of<X>() == Role::container && x.size() == 0;
  check_system(solver, shape_of(A), m_shape, rhs.size(), adopts ? A.domain().size() : x.size(),
               takes_rectangles<Method>);
  if constexpr (role_of<X>() == Role::container) {
    if (adopts) x = Vec(A.domain());
  }
  SolveResult result;
  evaluate_on<is_spread<X>>(team_of(x.space()), [&] {
    // Work vectors are placed like x. Unless that is like A, they would have to move in every iteration.
    Vec moved;
    if constexpr (is_spread<X>) {
      if (x.space().distribution() != A.domain().distribution()) {
        moved = Vec(x, x.space().backend(), A.domain().distribution());
      }
    }
    const View<Vec> unknowns = moved.size() > 0 ? View<Vec>(moved) : View<Vec>(x);
    result = iterate<Method>(System<Op, Vec, M>{A, unknowns, preconditioner}, rhs, limits, parameters...);
    if constexpr (is_spread<X>) {
      if (moved.size() > 0) fuse(into(x) = moved);
    }
  });
  return result;
}

template <class M>
concept Preconditioner = Operator<M> || std::is_same_v<M, NoPreconditioner>;

}  // namespace weft::detail
