#include "host/kinds/fit/reference/likelihood.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "host/base/cancellation.hpp"
#include "host/kinds/birth_death/reference/transitions.hpp"

namespace tallywalk {

Likelihood likelihood(const FitModel& model, std::span<const double> values, double operations,
                      double floor) {
  // It bounds the relative error of each probability, and the errors are far under their bounds.
  constexpr double tolerance = 1e-6;
  check_cancellation();
  const Process process = model.process.given(values);
  TransitionSolver transitions(process, tolerance, operations);
  Likelihood found;
  try {
    for (const Change& change : model.counts.changes) {
      found.log += change.repeats * transitions.log_p(change);
      if (!(found.log > floor)) {
        break;
      }
      ++found.explained;
    }
  } catch (const InputError& error) {
    found.fault = error.message();
  } catch (const RunError&) {
    found.too_costly = true;
  }
  found.log = found.explained == model.counts.changes.size() ? found.log : Likelihood::impossible;
  found.cost = operations - transitions.operations_left();
  return found;
}

double log_likelihood(const Fit& fit, const std::vector<double>& values) {
  const FitModel model(fit);
  if (values.size() != model.variables.size()) {
    throw InputError(fmt::format("there are {} values for the variables {}", values.size(),
                                 fmt::join(model.variables, ", ")));
  }
  const Likelihood found = likelihood(model, values, TransitionSolver::max_operations);
  if (found.too_costly) {
    throw RunError(fmt::format("the likelihood would cost more than {:g} operations",
                               TransitionSolver::max_operations));
  }
  return found.log;
}

}  // namespace tallywalk
