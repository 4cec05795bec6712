#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include "weft/backend/rounds.hpp"
#include "weft/eval/statements.hpp"
#include "weft/plan/passes.hpp"
#include "weft/plan/splits.hpp"

namespace weft::detail {

/// The length of all loops, if each entry can stay with one thread through all passes. Otherwise 0.
inline std::int64_t common_length(std::span<const Footprint> steps) {
  std::int64_t length = 0;
  for (const Footprint& step : steps) {
    if (step.kind == StepKind::scalar) continue;
    if (length != 0 && step.length != length) return 0;
    length = step.length;
    for (const Footprint& other : steps) {
      const auto is_shifted = [&](const Read& read) { return !read.gathered && clash(other.write, read); };
      if (clash(other.write, {step.write}) || std::any_of(step.reads.begin(), step.reads.end(), is_shifted)) return 0;
    }
  }
  return length;
}

/// Has a device repeat `fuse(statements...)` without the host, for operands on one rank. Returns the passes of a round,
/// or 0 with nothing done if they do not suit that.
template <class Watched, AnyStatement... Statements>
int try_to_repeat(const Rounds<Watched>& rounds, const Statements&... statements) {
  using B = backend_for<Statements...>;
  Evaluation<B> evaluation;
  const auto steps = lower_statements(evaluation, statements...);
  std::int64_t length = common_length(Footprints<std::remove_const_t<decltype(steps)>>(steps).steps());
  for_each_pass(steps, [&]<class Pass>(const Pass& pass) {
    const Footprints<Pass> footprints(pass);
    if (next_launch(footprints.steps(), 0).last != Pass::size || needs_temporary(footprints.steps()[0])) length = 0;
  });
  const auto passes = passes_in(steps);
  if (length == 0 || !Engine<B>::repeat(evaluation.backend(), passes, length, rounds)) return 0;
  evaluation.commit();
  return passes.size;
}

}  // namespace weft::detail
