// Threads as ranks: their messages and reductions, and what a failure of one does to the others.

#include <doctest/doctest.h>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <memory>
#include <numeric>
#include <stdexcept>
#include <thread>
#include <vector>
#include <weft/dist/threads/run.hpp>

#include "support/backend.hpp"

namespace {

using doctest::Contains;
using test::B;
using weft::Map;
using weft::detail::Buffer;
using weft::detail::OnTeam;
using weft::detail::run_on_devices;
using weft::detail::Team;
using Channel = weft::detail::Channel<B>;
using Shared = const std::shared_ptr<Team>&;
using Values = std::vector<double>;
using Space = weft::Space<2, B, OnTeam>;

Buffer<double> on(const B& backend, const Values& values) {
  return weft::detail::uploaded(backend, values.data(), std::ssize(values));
}

Values values_in(const B& backend, const Buffer<double>& buffer, std::int64_t count) {
  Values values(count);
  weft::detail::download(backend, values.data(), buffer.data(), count);
  return values;
}

/// The global position of each entry that this rank holds.
Values positions_in(const Space& space) {
  Values positions;
  for (std::int64_t i = 0; i < space.local_extents()[0]; ++i) {
    for (std::int64_t j = 0; j < space.local_extents()[1]; ++j) {
      positions.push_back(static_cast<double>(space.global_index(i, 0) * space.extent(1) + space.global_index(j, 1)));
    }
  }
  return positions;
}

void meet(Team& team) {
  weft::detail::on_all_ranks(&team, [] {});
}

TEST_CASE("the caller is rank 0, and the others have threads and backends of their own") {
  CHECK(weft::detail::Devices<B>::visible() >= 1);
  CHECK(weft::detail::Devices<B>::address(B{}).empty() != test::on_device);
  CHECK_THROWS_WITH_AS(run_on_devices(B{}, 0, [](Shared, const B&) {}), Contains("at least one device"), weft::Error);
  CHECK_THROWS_WITH_AS(Space(2, 2), Contains("needs a team"), weft::Error);
  for (int count = 1; count <= 4; ++count) {
    std::vector<std::thread::id> threads(count);
    std::vector<B> backends(count);
    run_on_devices(B{}, count, [&](Shared team, const B& backend) {
      const OnTeam ranks = OnTeam(team).with(Map::cyclic());
      CHECK(ranks.size() == count);
      threads[ranks.rank()] = std::this_thread::get_id();
      backends[ranks.rank()] = backend;
    });
    CHECK(threads[0] == std::this_thread::get_id());
    for (int rank = 0; rank < count; ++rank) {
      CHECK(std::count(threads.begin(), threads.end(), threads[rank]) == 1);
      CHECK(std::count(backends.begin(), backends.end(), backends[rank]) == (test::on_device ? 1 : count));
      CHECK((backends[rank] == B{}) == (count == 1 || !test::on_device));
    }
  }
}

#ifdef _OPENMP
TEST_CASE("ranks share out the threads of OpenMP") {
  const int usual = omp_get_max_threads();
  omp_set_num_threads(5);
  std::vector<int> shares(3);
  weft::detail::run_on_devices(weft::OpenMP{}, 3,
                               [&](Shared team, const weft::OpenMP&) { shares[team->rank()] = omp_get_max_threads(); });
  CHECK(shares == std::vector{2, 2, 1});
  CHECK(omp_get_max_threads() == 5);
  omp_set_num_threads(usual);
}
#endif

TEST_CASE("threads reduce in rank order, and gather") {
  const auto term = [](int rank, int i) { return 1.0 / (3 + 7 * rank + i); };
  for (int count = 1; count <= 4; ++count) {
    run_on_devices(B{}, count, [&](Shared team, const B& backend) {
      const int me = team->rank();
      for (const int length : {0, 1, 3, 1001}) {
        Values mine(length), sums(length), all;
        for (int rank = 0; rank < count; ++rank) {
          for (int i = 0; i < length; ++i) {
            mine[i] = term(me, i);
            sums[i] += all.emplace_back(term(rank, i));
          }
        }
        const Buffer<double> values = on(backend, mine), gathered(backend, std::ssize(all));
        Channel channel(*team, backend);
        channel.all_gather(values.data(), gathered.data(), mine.size() * sizeof(double));
        channel.sum({values.data(), mine.size()});
        CHECK(values_in(backend, values, length) == sums);
        CHECK(values_in(backend, gathered, std::ssize(all)) == all);
      }

      std::int64_t extremes[] = {me, -me};
      team->max(extremes);
      CHECK(extremes[0] == count - 1);
      CHECK(extremes[1] == 0);
      std::vector<std::int64_t> outgoing(count), incoming(count);
      std::iota(outgoing.begin(), outgoing.end(), 10 * me);
      team->all_to_all(outgoing.data(), incoming.data());
      for (int peer = 0; peer < count; ++peer) CHECK(incoming[peer] == 10 * peer + me);
    });
  }
}

TEST_CASE("messages between threads match in order, and their memory is free again after the exchange") {
  constexpr std::int64_t length = 1 << 15, bytes = length * sizeof(double);
  for (int count = 2; count <= 4; ++count) {
    run_on_devices(B{}, count, [&](Shared team, const B& backend) {
      const int me = team->rank(), next = (me + 1) % count, previous = (me + count - 1) % count;
      const auto values_of = [](int rank) {
        Values values(length);
        std::iota(values.begin(), values.end(), rank * length);
        return values;
      };
      Buffer<double> held = on(backend, values_of(me)), arriving(backend, length);
      // Round the ring twice and one step further, without waiting for the backend.
      for (int step = 0; step <= 2 * count; ++step) {
        Channel channel(*team, backend);
        channel.send(next, held.data(), 8);
        channel.receive(previous, arriving.data(), 8);
        channel.receive(previous, arriving.data() + 1, bytes - 8);
        channel.send(next, held.data() + 1, bytes - 8);
        channel.exchange("ring");
        weft::detail::Engine<B>::copy(backend, held.data(), arriving.data(), bytes);
      }
      CHECK(values_in(backend, held, length) == values_of(previous));
    });
  }
}

TEST_CASE("entries move between any two maps of threads") {
  using weft::detail::Memory;
  using weft::detail::partition_of;
  const Map maps[] = {Map(), Map{Map::whole(), Map::block()}, Map::block_cyclic(2), Map::replicated(), Map::whole()};
  for (int count = 1; count <= 4; ++count) {
    run_on_devices(B{}, count, [&](Shared team, const B& backend) {
      for (const Map& source : maps) {
        for (const Map& target : maps) {
          const Space from(7, 3, backend, OnTeam(team, source)), to = from.with(target);
          const Buffer<double> before = on(backend, positions_in(from)), after(backend, to.local_size());
          Channel channel(*team, backend);
          weft::detail::Move<B>::between(backend, *partition_of(from), *partition_of(to), weft::detail::Wanted::owned)
              .run(channel, "move", Memory::at(before.data()), Memory::at(after.data()), {8, 8});
          CHECK(values_in(backend, after, to.local_size()) == positions_in(to));
        }
      }
    });
  }
}

TEST_CASE("the exception of one thread stops the others, and reaches the caller as it was thrown") {
  for (int count = 1; count <= 4; ++count) {
    for (int failing = 0; failing < count; ++failing) {
      std::atomic<int> finished = 0;
      const auto within_an_exchange = [&](Shared team, const B& backend) {
        const Buffer<double> sent = on(backend, Values(100)), received(backend, 100);
        Channel channel(*team, backend);
        weft::detail::abort_on_exception(*team, [&] {
          channel.send((team->rank() + 1) % count, sent.data(), 800);
          channel.receive((team->rank() + count - 1) % count, received.data(), 800);
          channel.start("ring");
          if (team->rank() == failing) throw std::out_of_range("the cause");
          channel.finish();
        });
        ++finished;
      };
      CHECK_THROWS_WITH_AS(run_on_devices(B{}, count, within_an_exchange), "the cause", std::out_of_range);

      const auto between_calls = [&](Shared team, const B&) {
        meet(*team);
        if (team->rank() == failing) throw 7;
        meet(*team);
        ++finished;
      };
      CHECK_THROWS_AS(run_on_devices(B{}, count, between_calls), int);
      CHECK(finished == 0);
    }
  }
}

TEST_CASE("a team of threads carries on after a failure that its ranks have agreed on") {
  for (int count = 1; count <= 4; ++count) {
    run_on_devices(B{}, count, [&](Shared team, const B&) {
      const auto allocate = [&] {
        if (team->rank() == count - 1) throw weft::OutOfMemory("too much");
      };
      CHECK_THROWS_WITH_AS(weft::detail::on_all_ranks(team.get(), allocate), Contains("too much"), weft::OutOfMemory);
      CHECK(team->gathered(team->rank()).back() == count - 1);
    });
  }
}

TEST_CASE("threads that do not make the same calls fail, and none hangs") {
  const auto one_leaves = [](Shared team, const B&) {
    if (team->rank() != 1) meet(*team);
  };
  CHECK_THROWS_WITH_AS(run_on_devices(B{}, 3, one_leaves), Contains("rank 1 has left"), weft::Error);

  const auto other_lengths = [](Shared team, const B&) {
    Values values(1 + team->rank());
    team->sum(values);
  };
  CHECK_THROWS_WITH_AS(run_on_devices(B{}, 3, other_lengths), Contains("not making the same call"), weft::Error);

  const auto unsent = [](Shared team, const B& backend) {
    const Buffer<double> received(backend, 1);
    Channel channel(*team, backend);
    if (team->rank() == 0) channel.receive(1, received.data(), 8);
    channel.exchange("nothing");
  };
  CHECK_THROWS_WITH_AS(run_on_devices(B{}, 2, unsent), "rank 1 sends 0 bytes where rank 0 expects 8", weft::Error);

  const auto swallowed = [](Shared team, const B&) {
    if (team->rank() == 1) CHECK_THROWS_WITH(team->abort("the cause"), "the cause");
    for (int again = 0; again < 2; ++again) CHECK_THROWS_WITH(meet(*team), "a rank has failed: the cause");
  };
  CHECK_THROWS_WITH_AS(run_on_devices(B{}, 2, swallowed), "the cause", weft::Error);
}

}  // namespace
