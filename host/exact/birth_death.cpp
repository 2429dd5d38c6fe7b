// Puts together the exact reference of a birth-death study.
#include "host/exact/closed_form.hpp"
#include "host/exact/forward.hpp"
#include "host/model/ensemble.hpp"

namespace tallywalk {

BirthDeathExact solve(const BirthDeath& model, const Ensemble& ensemble) {
  validate(ensemble);
  const Process process(model, ensemble.stop_at);
  BirthDeathExact exact;
  exact.times = ensemble.times;
  if (const auto linear = process.linear(); linear && ensemble.stop_at.empty()) {
    solve_closed_form(*linear, ensemble.initial, exact);
  } else {
    solve_forward(process, ensemble.initial, exact);
  }
  return exact;
}

}  // namespace tallywalk
