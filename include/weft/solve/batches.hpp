#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "weft/solve/course.hpp"
#include "weft/solve/progress.hpp"

namespace weft::detail {

template <class B>
struct RecordingOf {
  using type = std::nullptr_t;
};
template <class B>
  requires Engine<B>::is_device
struct RecordingOf<B> {
  using type = typename Engine<B>::Recording;
};

/// Runs the iterations of one cycle in batches, and tells the `Course` of them.
template <class Method, class Real, class B>
class Batches {
 public:
  /// If `may_replay`, all iterations queue the same passes, which are too short for the host to keep up with. If
  /// `is_alone`, no other rank takes part.
  Batches(Method& method, Course& course, const B& backend, Real scale, bool may_replay, bool is_alone)
      : method_(method),
        course_(course),
        backend_(backend),
        scale_(scale),
        aim_(static_cast<Real>(course.aim() * scale)),
        may_replay_(may_replay),
        may_repeat_(can_repeat && is_alone),
        records_(backend, Engine<B>::is_device ? 1 + most_rounds : 1) {
    const Record empty;
    Engine<B>::upload(backend, current(), &empty, sizeof empty);
  }

  Pace pace() const { return may_repeat_ ? Pace::unwatched : Engine<B>::is_device ? Pace::ahead : Pace::in_step; }

  void run(int iterations) {
    if constexpr (can_repeat) {
      // A batch that was sized for this is too long to queue.
      if (may_repeat_) return void(may_repeat_ = repeat(iterations));
    }
    if constexpr (Engine<B>::is_device) {
      if (may_replay_ && iterations >= (recording_ ? round : worth_recording)) return replay(iterations / round);
    }
    queue(iterations);
    report(downloaded(backend_, current()), iterations);
  }

 private:
  using Record = BatchRecord<Real>;
  static constexpr bool can_repeat = Engine<B>::is_device && requires { requires Method::iteration_is_one_fuse; };
  static constexpr int round = 8;  ///< iterations in a recording
  static constexpr int most_rounds = longest_batch / round;
  static constexpr int worth_recording = 32;

  Record* current() const { return records_.data(); }

  Iteration<Real, B> iteration(int k, Real* estimate) const {
    std::int32_t* const stop = &current()->stop;
    return {course_.cycle_iterations() + k, {aim_, k}, {estimate, backend_}, {stop, backend_}, stop};
  }

  void queue(int iterations) {
    for (int k = 0; k < iterations; ++k) method_.queue(iteration(k, current()->estimates + k));
  }

  bool repeat(int iterations) {
    Record* const on_device = current();
    const Rounds<Real> rounds{iterations, &on_device->stop, &on_device->earlier, &on_device->latest,
                              on_device->estimates};
    int passes = 0;
    method_.queue(Repetition<Real, B>{iteration(0, &on_device->latest), rounds, passes});
    if (passes == 0) return false;
    const Record record = downloaded(backend_, on_device);
    counters.passes += std::int64_t{passes} * record.iterations(iterations);
    report(record, iterations);
    return true;
  }

  /// Each round writes the same record, so a copy is set aside after it.
  void replay(int rounds) {
    if (!recording_) recording_.emplace(backend_, [this] { queue(round); });
    for (int r = 1; r <= rounds; ++r) {
      recording_->replay();
      Engine<B>::copy(backend_, current() + r, current(), sizeof(Record));
    }
    Record copies[most_rounds];
    download(backend_, copies, current() + 1, rounds);
    for (int r = 0; r < rounds && course_.outcome() == Outcome::running; ++r) report(copies[r], round);
  }

  void report(const Record& record, int queued) {
    for (int k = 0; k < record.iterations(queued); ++k) {
      course_.count_iteration(static_cast<double>(record.estimates[k] / scale_));
    }
    course_.end_batch(record.outcome());
  }

  Method& method_;
  Course& course_;
  B backend_;
  Real scale_, aim_;
  bool may_replay_, may_repeat_;
  Buffer<Record> records_;
  std::optional<typename RecordingOf<B>::type> recording_;
};

}  // namespace weft::detail
