// Puts together the exact reference of a birth-death study.
#include <cmath>

#include "host/kinds/birth_death/model/ensemble.hpp"
#include "host/kinds/birth_death/reference/closed_form.hpp"
#include "host/kinds/birth_death/reference/forward.hpp"
#include "host/kinds/birth_death/reference/long_run.hpp"
#include "host/kinds/birth_death/reference/passage.hpp"
#include "host/kinds/birth_death/reference/start.hpp"
#include "host/kinds/birth_death/reference/transitions.hpp"
#include "tallywalk/floating_point.hpp"

namespace tallywalk {
namespace {

void add_laws(const Process& process, const Start& start, BirthDeathExact& exact) {
  for (const std::int64_t state : process.stop_at()) {
    (exact.first_passage ? *exact.first_passage : exact.first_passage.emplace())
        .ends.push_back({.state = state});
  }
  if (const auto linear = closed_form_rates(process)) {
    solve_closed_form(*linear, start, exact);
    if (exact.first_passage) {
      exact.first_passage->ends.front().cdf = exact.extinct;
    }
  } else {
    solve_forward(process, start, exact);
  }
}

void add_transitions(const Process& process, const std::vector<Transition>& wanted,
                     BirthDeathExact& exact) {
  TransitionSolver transitions(process);
  for (const Transition& transition : wanted) {
    const double log_p = transitions.log_p(transition);
    exact.transitions.push_back({transition, std::exp(log_p), log_p});
  }
}

}  // namespace

BirthDeathExact solve(const BirthDeath& model, const Ensemble& ensemble) {
  const FloatingPointScope scope;
  validate(ensemble);
  if (is_uncertain(ensemble)) {
    throw RunError("a study with uncertain parameters has no exact reference", "uncertain",
                   "run it, and its paths are checked against their rates");
  }
  const Process process = Process(model, ensemble.stop_at).starting_at(ensemble.start);
  BirthDeathExact exact;
  exact.times = from_start(ensemble).times;
  add_laws(process, ensemble.initial, exact);
  if (!ensemble.transitions.empty()) {
    add_transitions(process, ensemble.transitions, exact);
  }
  if (exact.first_passage) {
    add_first_passage(process, ensemble.initial, exact);
  }
  if (ensemble.stationary) {
    add_long_run(process, start_pieces(ensemble.initial), exact);
  }
  exact.times = ensemble.times;
  return exact;
}

}  // namespace tallywalk
