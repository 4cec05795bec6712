#pragma once

#include <cstdio>
#include <string>

#include "../examples/beamformer/model.hpp"
#include "dense/products.hpp"

namespace bench {

/// The whole beamformer beside nothing but its two products, called directly. A peer for real types gets those of twice
/// the depth and columns, which have as many flops.
template <class B, class P>
void print_beamformer(const char* name, const example::BeamSizes& sizes, const Peer& peer, int parts = 1) {
  using Model = example::Beamformer<P, B>;
  Model model(sizes);
  const auto form = [&] { model.form_beams(model.steering); };
  typename Model::Batch doubled;
  if (parts == 2) doubled = weft::normal<P>({sizes.frequencies, sizes.sensors, 2 * sizes.beams}, 1);
  const typename Model::Batch& weights = parts == 1 ? model.steering : doubled;
  typename Model::Batch beams(model.sources.space());
  const auto batch = static_cast<int>(sizes.frequencies), m = static_cast<int>(sizes.snapshots);
  const auto sensors = static_cast<int>(parts * sizes.sensors), count = static_cast<int>(parts * sizes.beams);
  const auto direct = [&] {
    const void* const v = weights.local().data();
    peer({batch, m, sensors, count, true, 1, 1, model.sources.local().data(), v, model.heard.local().data()});
    peer({batch, m, count, sensors, false, 1, 0, model.heard.local().data(), v, beams.local().data()});
  };
  const Times times = time_both([] { B{}.wait(); }, form, direct, 3);
  std::printf("| %s | %.0f ms | %s |\n", name, 1e3 * times.weft, cell(sizes.flops() / 1e12, times).c_str());
  std::fflush(stdout);
}

}  // namespace bench
