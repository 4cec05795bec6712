// Building, changing values, solving and destroying, over and over, on communicators that come and go.

#include <doctest/doctest.h>
#include <malloc.h>

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <optional>
#include <weft/mpi.hpp>
#include <weft/storage/host_limits.hpp>

#include "heap.hpp"
#include "pools.hpp"
#include "problems.hpp"

namespace {

std::int64_t communicators = 0;

}  // namespace

// MPI's profiling interface shows the communicators that weft makes for itself, too.
extern "C" int MPI_Comm_dup(MPI_Comm original, MPI_Comm* made) {
  ++communicators;
  return PMPI_Comm_dup(original, made);
}

extern "C" int MPI_Comm_split(MPI_Comm original, int colour, int key, MPI_Comm* made) {
  ++communicators;
  return PMPI_Comm_split(original, colour, key, made);
}

extern "C" int MPI_Comm_free(MPI_Comm* communicator) {
  --communicators;
  return PMPI_Comm_free(communicator);
}

namespace {

using Csr = test::Csr<>;
using Vec = test::Vec<>;

/// The most of each, after any cycle of a stretch.
struct Usage {
  std::int64_t objects = 0, heap = 0, live = 0, cached = 0, resident = 0, communicators = 0;

  void sample() {
    objects = std::max(objects, test::heap::blocks());
    live = std::max(live, test::live_in_pools());
    cached = std::max(cached, test::cached_in_pools());
    communicators = std::max(communicators, ::communicators);
  }

  /// These are slow to ask for, and include what MPI holds.
  void sample_process() {
    const auto info = mallinfo2();
    heap = std::max(heap, static_cast<std::int64_t>(info.uordblks + info.hblkhd));
    resident = std::max(resident, weft::detail::storage::number_in("/proc/self/status", "VmRSS:").value() * 1024);
  }

  void print(const char* stretch) const {
    std::printf("rank %d, %s: %ld objects, heap %ld, pools %ld live and %ld cached, resident %ld, %ld communicators\n",
                test::rank(), stretch, objects, heap, live, cached, resident, communicators);
  }
};

/// In turn: all ranks backwards, the even and the odd ones, and the two halves.
MPI_Comm split(std::int64_t cycle) {
  const int rank = test::rank(), colours[] = {0, rank % 2, 2 * rank / test::ranks()};
  MPI_Comm part = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, colours[cycle % 3], -rank, &part);
  return part;
}

/// Whether both solutions were right. Every row sums to `shift`, so they are constants.
bool run_cycle(std::int64_t cycle) {
  const std::int64_t side = 4 + cycle % 5;
  MPI_Comm part = split(cycle);
  const weft::Distributed ranks(part);
  // weft's objects may outlive the application's communicator, or it them.
  const bool frees_early = cycle % 2 == 0;
  if (frees_early) MPI_Comm_free(&part);
  bool is_right = true;
  {
    weft::Assembler<Csr> assembler(side * side, side * side, {}, ranks);
    Csr A;
    std::optional<weft::Amg<Csr>> amg;
    for (const double shift : {100.0, 200.0}) {
      test::add_diffusion(assembler, side, shift);
      assembler.finish(A);
      Vec b(A.range()), x(A.domain());
      b = shift;
      x = weft::uniform<double>(A.rows());
      if (cycle % 49 == 0) {
        amg ? amg->update(A) : void(amg.emplace(A, weft::AmgOptions{.cycle = {.direct_rows = 8}}));
        is_right &= cg(A, b, x, {.rtol = 1e-6}, *amg).converged();
      } else {
        is_right &= cg(A, b, x, {.rtol = 1e-6}, weft::Jacobi(A)).converged();
      }
      is_right &= norm(x - 1).value() < 1e-4;
    }
  }
  if (!frees_early) MPI_Comm_free(&part);
  return is_right;
}

}  // namespace

TEST_CASE("memory stays flat") {
  const char* const given = std::getenv("WEFT_SOAK_CYCLES");
  const std::int64_t cycles = given != nullptr ? std::atoll(given) : 100000;
  REQUIRE(cycles >= 10);
  // The first tenth fills the caches, and the second is the measure for the rest.
  Usage early, late;
  std::int64_t wrong = 0;
  for (std::int64_t cycle = 0; cycle < cycles; ++cycle) {
    wrong += run_cycle(cycle) ? 0 : 1;
    Usage& usage = cycle < cycles / 5 ? early : late;
    if (cycle < cycles / 10) continue;
    usage.sample();
    if (cycle % (1 + cycles / 1000) == 0) usage.sample_process();
  }
  early.print("second tenth");
  late.print("from then on");

  CHECK(wrong == 0);
  CHECK(late.live == 0);
  // A team is closed when a later one is made and all ranks have left it, so a few are open at any time.
  CHECK(late.communicators <= early.communicators + 8);
  CHECK(late.objects <= early.objects + 32);
  // Over 100,000 cycles, these are less than a leak of 16 bytes in each.
  constexpr std::int64_t slack = 1 << 20;
  CHECK(late.cached <= early.cached + slack);
  CHECK(late.heap <= early.heap + slack);
  CHECK(late.resident <= early.resident + slack);
}
