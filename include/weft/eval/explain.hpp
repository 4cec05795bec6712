#pragma once

#include <cstddef>
#include <string>
#include <utility>

#include "weft/eval/formula_text.hpp"
#include "weft/eval/plan.hpp"
#include "weft/eval/routine.hpp"
#include "weft/eval/spread_pass.hpp"
#include "weft/eval/statements.hpp"
#include "weft/plan/passes.hpp"

namespace weft {
namespace detail {

template <bool IsSpread, class B, std::size_t... I, class... Steps>
void explain_pass(Plan& plan, [[maybe_unused]] Evaluation<B>& evaluation,
                  IndexedTuple<std::index_sequence<I...>, Steps...>& pass, FormulaText& text) {
  const std::string formulas[] = {text.of(at<I>(pass))...};
  const auto describe = [&](std::size_t first, std::size_t last) {
    const Footprints<Tuple<Steps...>> footprints(pass);
    describe_launches(plan, footprints.steps().first(last), first, formulas);
  };
  if constexpr (IsSpread && touches_arrays<Tuple<Steps...>>) {
    if (is_several(evaluation.team())) {
      return spread_pass(
          evaluation, pass, nullptr, &plan, [](const Launch&) {},
          [&](std::size_t first, std::size_t last, FunctionRef<const Launch&>) { describe(first, last); });
    }
  }
  describe(0, sizeof...(Steps));
}

template <bool IsSpread, class B, AnyRoutine Step>
void explain_pass(Plan& plan, Evaluation<B>& evaluation, IndexedTuple<std::index_sequence<0>, Step>& pass,
                  FormulaText& /*text*/) {
  run_routine(evaluation, at<0>(pass), &plan);
}

}  // namespace detail

/// The plan of `fuse(statements...)`, without running it, changing an operand or communicating.
template <detail::AnyStatement... Statements>
[[nodiscard]] Plan explain(const Statements&... statements) {
  detail::Evaluation<detail::backend_for<Statements...>> evaluation(/*will_run=*/false);
  const auto steps = detail::lower_statements(evaluation, statements...);
  Plan plan;
  detail::FormulaText text;
  detail::for_each_pass(
      steps, [&](auto& pass) { detail::explain_pass<detail::is_spread<Statements...>>(plan, evaluation, pass, text); });
  plan.temporaries += evaluation.temporaries();
  plan.details += text.legend();
  return plan;
}

}  // namespace weft
