#pragma once

#include <cstdint>
#include <vector>
#include <weft/io.hpp>
#include <weft/lapack.hpp>
#include <weft/out_of_core.hpp>

#include "common.hpp"

namespace names {

template <class = void>
void streaming() {
  const weft::Bytes budget("64 MB");
  const weft::Resources resources{.gpu_memory = budget, .host_memory = budget, .scratch_dir = ".", .devices = 1};
  bool has_ended = false;
  const weft::ProgressCallback progress = [&](const weft::RunProgress& now) {
    has_ended = !now.pass.empty() && now.done == now.total;
  };

  const std::vector<int> offsets{0, 2, 4}, columns{0, 1, 0, 1};
  const Values values{4, 1, 1, 3};
  const weft::StreamedCsrOptions options{.resources = resources, .vectors = 4, .progress = progress};
  const weft::StreamedCsr<double> A(2, weft::MemorySource(offsets, 3), weft::MemorySource(columns, 4),
                                    weft::MemorySource(values, 4), options);
  expect(weft::to_host(A.diagonal()) == Values{4, 3} && has_ended && A.report().host_peak <= budget.count());
  const weft::StreamedCsrPlan blocks = weft::plan_streamed_csr<double>(2, 2, 4, options);
  expect(blocks.tiers == A.plan().tiers && blocks.block_bytes > 0 && blocks.vector_bytes > 0);
  expect(blocks.tiers[0] == weft::Tier::host && blocks.streamed_bytes == 0);
  expect(blocks.tiers[0] != weft::Tier::device && blocks.tiers[0] != weft::Tier::disk);

  const weft::AnySource<double> M = weft::MemorySource(values, {2, 2});
  static_assert(weft::Source<weft::AnySource<double>>);
  const weft::StreamedProductOptions budgets{.resources = resources};
  const weft::RunReport report = weft::streamed_product(M, M, weft::NpySink("square.npy"), budgets);
  const weft::RunReport::Pass& pass = report.passes.at(0);
  expect(weft::sum(weft::read_npy<Mat>("square.npy")).value() == 41 && !pass.name.empty());
  expect(pass.seconds <= report.seconds() && report.stalled >= 0 && report.device_peak + report.disk_peak == 0);
  const weft::StreamedProductPlan tiles = weft::plan_streamed_product<double>(2, 2, 2, budgets);
  expect(tiles.tile_rows == 2 && tiles.tile_depth == 2 && tiles.tile_cols == 2);
  expect(tiles.reads_of_a == 1 && tiles.reads_of_b == 1 && tiles.bytes_read == 64);
}

template <class = void>
void trains() {
  using Train = weft::TensorTrain<double>;
  const weft::Tensor<double> identity = weft::reshape(Vec{1, 0, 0, 1}, {1, 1, 2, 2});
  const weft::Tensor<double> spin = weft::reshape(Vec{3, 4}, {1, 1, 2});
  const Train H(std::vector(3, identity)), psi(std::vector(3, spin));
  expect(psi.sites() == 3 && psi.is_mps() && psi.shape(0)[2] == 2 && psi.bonds().size() == 2);
  expect(psi.source(0).extents().size() == psi.core(0).size());
  weft::save_train("psi", psi);
  expect(near(weft::norm(weft::open_train<Train>("psi")), 125));

  const weft::SrcOptions options{.bond = 2,
                                 .cutoff = 1e-12,
                                 .oversampling = 2,
                                 .path = weft::SrcPath::by_layer,
                                 .seed = 1,
                                 .sketch = {},
                                 .resources = {.host_memory = "64 MB"},
                                 .output_dir = {}};
  const weft::SrcResult<Train> result = weft::src({H, psi}, options);
  expect(near(weft::distance(result.train, weft::apply(H, psi, options)), 0) && !result.report.passes.empty());
  expect(near(weft::distance(weft::compress(psi, {.bond = 2, .path = weft::SrcPath::cheapest}), psi), 0));
  const weft::SrcPlan plan = weft::plan_src({H, psi}, options);
  const weft::SrcPlan::Batches batches = plan.batches;
  expect(batches == result.plan.batches && plan.columns > 0 && plan.prefetches);
  expect(batches.environment > 0 && batches.projection > 0 && batches.first_site > 0);
}

}  // namespace names
