#pragma once

#include <cstdint>
#include <set>
#include <vector>

#include "common.hpp"

namespace names {

template <class = void>
void solvers() {
  const Csr A = weft::laplacian<Csr>({8});
  const Vec b = A * weft::ones(8);
  Vec x(A.domain());
  const auto solved = [&](const weft::SolveResult& result) {
    const bool is_right = result.converged() && near(weft::sum(x), 8);
    x = 0;
    return is_right;
  };
  std::int64_t heard = 0;
  const weft::Monitor monitor = [&](std::int64_t iteration, double) { heard = iteration; };
  const weft::CgOptions options{.rtol = 1e-10, .atol = 0, .max_iterations = 50, .monitor = monitor};
  const weft::SolveResult result = weft::cg(A, b, x, options);
  expect(solved(result) && result.iterations == heard && result.residual <= 1e-10);
  expect(result.status == weft::Status::converged);
  const std::set failed{weft::Status::iteration_limit, weft::Status::stagnated, weft::Status::breakdown,
                        weft::Status::indefinite, weft::Status::not_finite};
  expect(!failed.contains(result.status));

  expect(solved(weft::single_reduction_cg(A, b, x, options)));
  expect(solved(weft::minres(A, b, x, weft::MinresOptions{.rtol = 1e-10})));
  expect(solved(weft::bicgstab(A, b, x, weft::BicgstabOptions{.rtol = 1e-10})));
  expect(solved(weft::cgs(A, b, x, weft::CgsOptions{.rtol = 1e-10})));
  expect(solved(weft::bicg(A, b, x, weft::BicgOptions{.rtol = 1e-10})));
  expect(solved(weft::gmres(A, b, x, weft::GmresOptions{.rtol = 1e-10, .restart = 8})));
  expect(solved(weft::fgmres(A, b, x)));
  expect(solved(weft::lsqr(A, b, x, weft::LsqrOptions{.rtol = 1e-10})));
  const weft::Csr<float> rough(A);
  const auto inner = [&](const auto& r, auto& d) { return weft::cg(rough, r, d); };
  expect(solved(weft::refine(A, b, x, weft::RefineOptions{.rtol = 1e-10}, inner)));

  const Csr free_ends = weft::diags<Csr>({{-1}, {1}, {-1}}, {-1, 0, 1}, 2, 2);
  Vec load{1, 3};
  weft::with_nullspace(free_ends).project(load);
  expect(near(weft::max(load), 1));

  const weft::PowerResult power = weft::power_iteration(free_ends, load, weft::PowerOptions{.rtol = 1e-10});
  expect(near(power.value, 2));
}

template <class = void>
void preconditioners() {
  const Csr A = weft::laplacian<Csr>({8});
  const Vec b = A * weft::ones(8);
  const auto helps = [&](const weft::LinearOperator auto& M) { return weft::dot(b, M * b).value() > 0; };

  weft::Jacobi jacobi(A);
  jacobi.update(A);
  Vec y(jacobi.range()), z(jacobi.domain());
  jacobi.apply(b, y);
  jacobi.apply_adjoint(b, z);
  expect(weft::sum(y).value() == 1 && weft::sum(z).value() == 1);
  expect(helps(weft::make_operator(A.domain(), [](weft::View<const Vec> in, weft::View<Vec> out) { out = in; })));
  expect(helps(weft::BlockJacobi(A, 2)));
  expect(helps(weft::Chebyshev(A, weft::ChebyshevOptions{.degree = 2, .smallest = 0.1, .largest = 2})));
  expect(helps(weft::Ilu0(A)) && helps(weft::Ic0(A, weft::IncompleteOptions{.shift = 0.1})));

  const weft::MultigridOptions cycle{
      .smoother = weft::Smoother::chebyshev, .sweeps = 1, .radius_steps = 0, .direct_rows = 4};
  const weft::AmgOptions options{
      .block_size = 1, .strength = 0.1, .max_levels = 2, .rows_per_rank = 100, .over_correction = 1, .cycle = cycle};
  const weft::Amg amg(A, options);
  expect(helps(amg) && amg.levels() == 2 && amg.complexity() > 1);
  expect(helps(weft::Multigrid(A, std::vector{weft::eye<Csr>(8, 4)}, {.smoother = weft::Smoother::jacobi})));
}

inline void decay(double /*t*/, weft::View<const Vec> y, weft::View<Vec> dydt) { dydt = -y; }
inline double above_half(double /*t*/, weft::View<const Vec> y) { return weft::sum(y).value() - 0.5; }

template <class = void>
void time_integration() {
  Vec y{1};
  const weft::IvpOptions options{.method = weft::RungeKutta::dop853,
                                 .rtol = 1e-9,
                                 .atol = 1e-9,
                                 .first_step = 0.1,
                                 .max_step = 0.5,
                                 .max_steps = 100,
                                 .t_eval = {0.25},
                                 .dense_output = true};
  const weft::Event<Vec> halved{.function = above_half, .terminal = true, .direction = -1};
  const weft::IvpResult<Vec> result = weft::solve_ivp(decay, 0, 9, y, options, {halved});
  const weft::IvpResult<Vec>::Occurrence& found = result.events.at(0);
  expect(result.status == weft::TimeStatus::event && found.event == 0 && near(found.t, std::log(2)));
  expect(near(weft::sum(found.y), 0.5) && near(weft::sum(result.samples[0] - result.at(0.25)), 0));
  expect(result.evaluations > result.steps + result.rejected_steps);
  for (const auto method : {weft::RungeKutta::rk23, weft::RungeKutta::rk45}) {
    expect(weft::solve_ivp(decay, 0, 1, y, {.method = method, .equal_steps = 3}).steps == 3);
  }

  y = 1;
  const weft::TimeResult grown = weft::expm_multiply(weft::eye<Csr>(1), 1.0, y, weft::ExpmOptions{.basis = 5});
  expect(grown.succeeded() && grown.status == weft::TimeStatus::finished && near(weft::sum(y), std::exp(1)));
  const std::set failed{weft::TimeStatus::step_limit, weft::TimeStatus::step_too_small, weft::TimeStatus::not_finite};
  expect(!failed.contains(grown.status));
}

}  // namespace names
