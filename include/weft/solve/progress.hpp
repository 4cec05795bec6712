#pragma once

#include <cstdint>

#include "weft/eval/repeat.hpp"
#include "weft/eval/scalar.hpp"

/// Convergence is tested where the backend computes. The host queues a batch of iterations without waiting, and the
/// iterations after the one that decides to stop do nothing.
namespace weft::detail {

/// What a method makes of its own recurrences. Only the true residual can say that a solve has converged.
enum class Outcome : std::uint8_t { running, small_residual, breakdown, indefinite, not_finite };

inline constexpr int longest_batch = 128;

/// Turns the findings of one iteration into the word that stops a batch: its outcome, and how many iterations count.
template <class Real>
struct Judge {
  static constexpr int outcomes = 8;
  Real aim;  ///< for the residual estimate
  std::int32_t earlier_iterations;

  /// For a finding before the iteration has changed the solution.
  WEFT_FN std::int32_t before_update(Outcome outcome) const { return word(outcome, earlier_iterations); }
  WEFT_FN std::int32_t after_update(Outcome outcome) const { return word(outcome, earlier_iterations + 1); }

  WEFT_FN std::int32_t operator()(Real estimate) const {
    if (!math::is_finite(estimate)) return after_update(Outcome::not_finite);
    return after_update(estimate <= aim ? Outcome::small_residual : Outcome::running);
  }

  WEFT_FN static std::int32_t word(Outcome outcome, std::int32_t iterations) {
    return outcome == Outcome::running ? 0 : iterations * outcomes + static_cast<std::int32_t>(outcome);
  }
};

/// What a batch leaves for the host to read.
template <class Real>
struct BatchRecord {
  std::int32_t stop = 0;
  std::int32_t earlier = 0;  ///< iterations that the word does not count, of a `Repetition`
  Real latest{};
  Real estimates[longest_batch]{};

  Outcome outcome() const { return static_cast<Outcome>(stop % Judge<Real>::outcomes); }
  int iterations(int queued) const { return stop != 0 ? earlier + stop / Judge<Real>::outcomes : queued; }
};

/// What a method needs to queue one iteration.
template <class Real, class B>
struct Iteration {
  std::int64_t index;  ///< since the last restart
  Judge<Real> judge;
  ScalarView<Real, B> estimate;
  ScalarView<std::int32_t, B> stop;
  const std::int32_t* stop_word;

  template <AnyStatement... Statements>
  void fuse(const Statements&... statements) const {
    fuse_until(stop_word, statements...);
  }
};

/// Stands for a whole batch of iterations, to a method that makes a single call of `fuse` for each.
template <class Real, class B>
struct Repetition : Iteration<Real, B> {
  Rounds<Real> rounds;
  int& passes;  ///< of an iteration, or 0 if the batch has to be queued after all

  template <AnyStatement... Statements>
  void fuse(const Statements&... statements) const {
    passes = try_to_repeat(rounds, statements...);
  }
};

}  // namespace weft::detail
