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
  /// If `may_replay`, all iterations queue the same passes, which are too short for the host to keep up with.
  Batches(Method& method, Course& course, const B& backend, Real scale, bool may_replay)
      : method_(method),
        course_(course),
        backend_(backend),
        scale_(scale),
        aim_(static_cast<Real>(course.aim() * scale)),
        may_replay_(may_replay),
        records_(backend, Engine<B>::is_device ? 1 + most_rounds : 1) {
    const Record empty;
    Engine<B>::upload(backend, current(), &empty, sizeof empty);
  }

  void run(int iterations) {
    if constexpr (Engine<B>::is_device) {
      if (may_replay_ && iterations >= (recording_ ? round : worth_recording)) return replay(iterations / round);
    }
    queue(iterations);
    report(downloaded(backend_, current()), iterations);
  }

 private:
  using Record = BatchRecord<Real>;
  static constexpr int round = 8;  ///< iterations in a recording
  static constexpr int most_rounds = longest_batch / round;
  static constexpr int worth_recording = 32;

  Record* current() const { return records_.data(); }

  void queue(int iterations) {
    for (int k = 0; k < iterations; ++k) {
      method_.queue({course_.cycle_iterations() + k,
                     {aim_, k},
                     {current()->estimates + k, backend_},
                     {&current()->stop, backend_},
                     &current()->stop});
    }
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
  bool may_replay_;
  Buffer<Record> records_;
  std::optional<typename RecordingOf<B>::type> recording_;
};

}  // namespace weft::detail
