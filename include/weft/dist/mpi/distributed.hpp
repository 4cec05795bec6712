#pragma once

#include <mpi.h>

#include <memory>

#include "weft/dist/mpi/registry.hpp"
#include "weft/dist/on_team.hpp"

namespace weft {

/// The distribution policy of the ranks of an MPI communicator, among which a `Map` spreads the entries. weft works on
/// a duplicate of the communicator, which it makes once, collectively; the application may then free its own.
class Distributed : public detail::TeamAndMap<Distributed> {
 public:
  /// Blocks of the first axis, over `MPI_COMM_WORLD`.
  Distributed() = default;
  Distributed(const Map& map) : Distributed(MPI_COMM_WORLD, map) {}

  Distributed(MPI_Comm communicator, const Map& map = {}) { choose(team_of(communicator), map); }

  int rank() const { return chosen() ? chosen()->team->rank() : detail::mpi::rank_in(world()); }
  int size() const { return chosen() ? chosen()->team->size() : detail::mpi::size_of(world()); }

 private:
  friend TeamAndMap;

  static MPI_Comm world() {
    detail::mpi::check_running();
    return MPI_COMM_WORLD;
  }

  static std::shared_ptr<detail::Team> team_of(MPI_Comm communicator) {
    detail::mpi::check_running();
    return detail::mpi::Registry::instance().team_of(communicator);
  }

  static std::shared_ptr<detail::Team> usual_team() { return team_of(MPI_COMM_WORLD); }
};

}  // namespace weft
