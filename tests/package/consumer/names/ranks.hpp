#pragma once

#include <weft/mpi.hpp>

#include "common.hpp"

namespace names {

/// On one rank.
template <class = void>
void ranks() {
  using weft::Map;
  weft::log_exchanges(false);
  const weft::Distributed world(MPI_COMM_WORLD);
  weft::Vector<double, weft::Serial, weft::Distributed> x(4, {}, world.with(Map::block().with_overlap(1, 1)));
  x = weft::iota(4);
  x.sync();

  const auto& space = x.space();
  const weft::IndexRange owned = space.owned();
  expect(owned.first == 0 && owned.last == 4 && owned.end() - owned.begin() == 4);
  expect(space.local_size() == 4 && space.local_extents()[0] == 4 && space.owner(3) == space.distribution().rank());
  expect(space.global_index(2) == 2 && space.local_index(2) == 2);
  for (const Map& map : {weft::Map::cyclic(), Map::block_cyclic(2), Map::replicated(), Map::whole().on({0}),
                         Map::sizes({4}), Map::my_size(4), Map::balanced().with_domain(Map::block())}) {
    expect(weft::to_host(weft::redistribute(x, map)) == Values{0, 1, 2, 3});
  }
}

}  // namespace names
