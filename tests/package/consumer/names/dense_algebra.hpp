#pragma once

#include <weft/fft.hpp>
#include <weft/lapack.hpp>

#include "common.hpp"

namespace names {

template <class = void>
void factorisations() {
  const Mat A{{4, 0}, {0, 9}};
  expect(near(weft::sum(weft::solve(A, Vec{4, 9})), 2) && near(weft::sum(weft::cholesky(A)), 5));
  const weft::Qr qr = weft::qr(A);
  expect(near(weft::norm(qr.Q * qr.R - A), 0));
  const weft::Svd svd = weft::svd(A);
  expect(near(weft::sum(svd.s), 13) && near(weft::sum(svd.U * svd.Vh), 2));
  const weft::Eigh eigh = weft::eigh(A);
  expect(near(weft::min(eigh.values), 4) && near(weft::sum(eigh.vectors), 2));
}

template <class = void>
void contractions() {
  const Mat A{{1, 2}, {3, 4}};
  const weft::EinsumEquation product("ik,kj->ij");
  expect(weft::sum(weft::einsum(product, A, A)).value() == 54);
  const weft::EinsumPath path{{0, 1}};
  const weft::EinsumOptions options{.workspace = 1 << 20, .path = path, .entry_cost = 30};
  const weft::EinsumPlan<double> plan(product, {A.space(), A.space()}, options);
  expect(weft::sum(plan(A, A)).value() == 54 && plan.range().size() == 4 && plan.path() == path);
  expect(plan.flops() > 0 && plan.workspace() <= 1 << 20 && plan.communication() == 0 && plan.slices() == 1);
}

template <class = void>
void eigenvalues() {
  const Csr A = weft::diags<Csr>(Vec(weft::iota(20)) + 1);
  for (const auto which : {weft::Which::largest, weft::Which::largest_magnitude}) {
    const weft::EigenResult top = weft::eigsh(A, 1, weft::EigshOptions{.which = which, .finds_repeats = false});
    expect(near(top.values[0], 20) && top.vectors.size() == 1);
  }
  expect(near(weft::lobpcg(A, 1, weft::LobpcgOptions{.which = weft::Which::smallest}).values[0], 1));
  const weft::SvdResult svd = weft::svds(A, 1, weft::SvdsOptions{.basis = 10});
  expect(near(svd.values[0], 20) && near(weft::dot(svd.left[0], svd.right[0]), 1));
}

template <class = void>
void transforms() {
  const Mat M{{1, 2}, {3, 4}};
  expect(near(weft::norm(weft::ifft(weft::fft(M)) - M), 0) && near(weft::norm(weft::irfft(weft::rfft(M)) - M), 0));
  const weft::ConvolveOptions direct{.mode = weft::ConvolveMode::full, .method = weft::ConvolveMethod::direct};
  expect(weft::convolve(M, M, direct).size() == 9);
  expect(weft::convolve(M, M, {weft::ConvolveMode::same, weft::ConvolveMethod::automatic}).size() == 4);
  expect(near(weft::sum(weft::convolve(M, M, {weft::ConvolveMode::valid, weft::ConvolveMethod::fft})), 20));
}

}  // namespace names
