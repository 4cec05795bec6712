#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <deque>
#include <mutex>
#include <random>
#include <weft/backend/copy_queues.hpp>
#include <weft/backend/engine.hpp>
#include <weft/backend/host/mapped_pages.hpp>

namespace test {

/// A device whose queues advance at random, and otherwise only as far as someone waits, so that a missing order between
/// them gives wrong bytes on a machine without a GPU.
class Simulation {
 public:
  using Queue = weft::detail::CopyQueues::Queue;

  /// Passed once the queue has run that many steps.
  struct Mark {
    Queue queue = Queue::compute;
    std::int64_t steps = 0;
  };

  struct Step {
    void* to = nullptr;
    const void* from = nullptr;
    std::size_t bytes = 0;
    Mark after{};
  };

  void add(Queue queue, const Step& step) {
    lane(queue).waiting.push_back(step);
    if (random_() % 4 == 0) reach(end_of(static_cast<Queue>(random_() % 3)));
  }

  Mark end_of(Queue queue) { return {queue, lane(queue).done + std::ssize(lane(queue).waiting)}; }
  bool has_passed(Mark mark) { return lane(mark.queue).done >= mark.steps; }

  void reach(Mark mark) {
    for (Lane& queue = lane(mark.queue); queue.done < mark.steps; ++queue.done, queue.waiting.pop_front()) {
      const Step& step = queue.waiting.front();
      reach(step.after);
      if (step.bytes > 0) std::memcpy(step.to, step.from, step.bytes);
    }
  }

  std::mutex mutex;
  int pins = 0;

 private:
  struct Lane {
    std::deque<Step> waiting;
    std::int64_t done = 0;
  };

  Lane& lane(Queue queue) { return lanes_[static_cast<int>(queue)]; }

  std::array<Lane, 3> lanes_;
  std::minstd_rand random_;
};

struct SimulatedDevice {
  Simulation* simulation;
};

}  // namespace test

namespace weft::detail {

template <>
struct Engine<test::SimulatedDevice> {
  using B = test::SimulatedDevice;
  static constexpr bool is_device = true;

  static Block allocate(const B&, std::size_t bytes) { return host::pool().acquire({bytes}); }

  static void copy(const B& b, void* to, const void* from, std::size_t bytes) {
    const std::lock_guard lock(b.simulation->mutex);
    b.simulation->add(CopyQueues::Queue::compute, {to, from, bytes});
  }

  static void download(const B& b, void* to, const void* from, std::size_t bytes) {
    copy(b, to, from, bytes);
    const std::lock_guard lock(b.simulation->mutex);
    b.simulation->reach(b.simulation->end_of(CopyQueues::Queue::compute));
  }
  static constexpr auto upload = download;
};

template <>
class DeviceQueues<test::SimulatedDevice> final : public CopyQueues {
 public:
  explicit DeviceQueues(const test::SimulatedDevice& device) : simulation_(*device.simulation) {}

  void adopt_thread() noexcept override {}
  void look_for_failures() override {}
  double seconds_between(Event, Event) override { return 0; }

  void copy(Queue queue, void* to, const void* from, std::int64_t bytes) override {
    const std::lock_guard lock(simulation_.mutex);
    simulation_.add(queue, {to, from, static_cast<std::size_t>(bytes)});
  }

  void pin(Block& block) noexcept override {
    const std::lock_guard lock(simulation_.mutex);
    ++simulation_.pins;
    block.free = [](void* data, std::size_t bytes) { host::unmap_pages(data, bytes); };
  }

  Event make_event(bool) override {
    const std::lock_guard lock(simulation_.mutex);
    return reinterpret_cast<Event>(&marks_.emplace_back());
  }

  void record(Event event, Queue queue) override {
    const std::lock_guard lock(simulation_.mutex);
    mark(event) = simulation_.end_of(queue);
  }

  void order(Event event, Queue queue) override {
    const std::lock_guard lock(simulation_.mutex);
    simulation_.add(queue, {.after = mark(event)});
  }

  bool has_passed(Event event) override {
    const std::lock_guard lock(simulation_.mutex);
    return simulation_.has_passed(mark(event));
  }

  void wait_for(Event event) override {
    const std::lock_guard lock(simulation_.mutex);
    simulation_.reach(mark(event));
  }

 private:
  static test::Simulation::Mark& mark(Event event) { return *reinterpret_cast<test::Simulation::Mark*>(event); }

  test::Simulation& simulation_;
  std::deque<test::Simulation::Mark> marks_;
};

}  // namespace weft::detail
