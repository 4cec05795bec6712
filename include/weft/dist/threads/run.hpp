#pragma once

#include <exception>
#include <memory>
#include <thread>
#include <type_traits>
#include <vector>

#include "weft/dist/on_team.hpp"
#include "weft/dist/threads/link.hpp"

namespace weft::detail {

/// Runs `work` with each rank of a new team, on a thread of its own, of which the caller is the first. Rethrows the
/// first failure once all have stopped.
inline void run_on_threads(int count, FunctionRef<const std::shared_ptr<ThreadTeam>&> work) {
  const auto meeting = std::make_shared<Meeting>(count);
  std::vector<std::shared_ptr<ThreadTeam>> teams;
  for (int rank = 0; rank < count; ++rank) teams.push_back(std::make_shared<ThreadTeam>(rank, count, meeting));
  const auto attempt = [&](FunctionRef<> step) {
    try {
      step();
    } catch (...) {
      meeting->fail_with(std::current_exception());
    }
  };
  const auto run = [&](int rank) {
    attempt([&] { work(teams[rank]); });
    meeting->leave(rank);
  };
  std::vector<std::thread> threads;
  attempt([&] {
    for (int rank = 1; rank < count; ++rank) threads.emplace_back(run, rank);
  });
  run(0);
  for (std::thread& thread : threads) thread.join();
  if (const std::exception_ptr failure = meeting->first_failure()) std::rethrow_exception(failure);
}

/// Runs `work(team, backend)` on `count` threads, each with the backend that `Devices` gives it, and waits for those.
/// The calling thread is rank 0; if it is alone, it keeps `first` and does not wait. The first exception of any rank
/// reaches the caller.
template <Backend B>
void run_on_devices(const B& first, int count,
                    std::type_identity_t<FunctionRef<const std::shared_ptr<Team>&, const B&>> work) {
  if (count < 1) fail({"work needs at least one device, not ", count});
  const auto run = [&](const std::shared_ptr<ThreadTeam>& team, const B& backend) {
    if constexpr (Engine<B>::is_device) team->link = std::make_shared<ThreadLink<B>>(*team, backend);
    work(team, backend);
  };
  if (count == 1) return run_on_threads(1, [&](const std::shared_ptr<ThreadTeam>& team) { run(team, first); });
  const Devices<B> devices(first, count);
  run_on_threads(count, [&](const std::shared_ptr<ThreadTeam>& team) {
    const typename Devices<B>::Seat seat(devices, team->rank());
    run(team, seat.backend());
    seat.backend().wait();
  });
}

}  // namespace weft::detail
