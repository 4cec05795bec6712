#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "weft/tensor/sweep/basis.hpp"
#include "weft/tensor/sweep/output.hpp"

namespace weft::detail::sweep {

/// Multiplies what the last site has `carried` into this one's core, and keeps the largest singular vectors of that.
template <class P, class B>
void truncate_site(Worker<P, B>& worker, Output<P, B>& output, int site, Matrix<P, B>& carried) {
  if (site == 0) (carried = Matrix<P, B>(1, 1, worker.backend)) = 1;
  Tensor<P, B> core = output.take(site);
  const std::int64_t left = carried.rows(), right = core.extent(1), legs = core.extent(2);
  Matrix<P, B> unfolded(Access{}, {left * legs, right, worker.backend});
  const std::vector operands{worker.tensor(carried.local().data(), {left, core.extent(0)}), View<Tensor<P, B>>(core)};
  worker.tensor(unfolded.local().data(), {left, legs, right}) = einsum("gl,lrx->gxr", operands);

  if (site + 1 < worker.stack.sites()) {
    const auto parts = svd(unfolded);
    const std::int64_t bond = std::min(worker.options.bond, kept_by(worker.options.cutoff, parts.s));
    Matrix<P, B> kept = parts.U.slice_along(1, 0, bond);
    carried = Matrix<P, B>(adjoint(kept) * unfolded);
    unfolded = std::move(kept);
  }
  const std::vector folded(1, worker.tensor(unfolded.local().data(), {left, legs, unfolded.cols()}));
  worker.tensor(core.local().data(), {left, unfolded.cols(), legs}) = einsum("gxr->grx", folded);
  worker.storage.await(output.put(site, left, unfolded.cols(), core.local().data()));
}

/// Cuts the bonds of a right-canonical train down, from left to right. Only the first device has an `output`.
template <class P, class B>
void truncate(Worker<P, B>& worker, Output<P, B>* output) {
  Matrix<P, B> carried;
  for (int site = 0; site < worker.stack.sites(); ++site) {
    worker.alone([&] {
      if (output != nullptr) truncate_site(worker, *output, site, carried);
      worker.report("truncation", site + 1, worker.stack.sites());
    });
  }
}

}  // namespace weft::detail::sweep
