#include "host/kinds/finite_chain/reference/analysis.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "host/kinds/finite_chain/model/chain_states.hpp"
#include "host/kinds/finite_chain/reference/equilibrium.hpp"
#include "host/kinds/finite_chain/reference/first_passage.hpp"
#include "host/kinds/finite_chain/reference/law_step.hpp"
#include "host/kinds/finite_chain/reference/laws.hpp"
#include "host/kinds/finite_chain/reference/long_run.hpp"
#include "tallywalk/errors.hpp"
#include "tallywalk/floating_point.hpp"

namespace tallywalk {
namespace {

constexpr std::uint32_t max_states_in_matrices = 64;

std::vector<double> stationary_start(const std::shared_ptr<const ChainModel>& model) {
  if (model->is_metropolis()) {
    std::vector<std::uint32_t> states(model->size());
    std::iota(states.begin(), states.end(), 0);
    return target_on(*model, states);
  }
  FiniteChainExact exact;
  add_classes(Transitions(model), exact);
  const Classes classes = stationary_classes(*model, exact);
  if (classes.size() > 1) {
    throw InputError(
        fmt::format("initial is \"stationary\", but the chain has {} recurrent classes, "
                    "each with a stationary law of its own",
                    classes.size()),
        "initial", "start from a state, or from { weights = [...] }");
  }
  if (classes[0]->stationary.empty()) {
    throw RunError("initial is \"stationary\", but that law would cost too much to compute",
                   "initial", "start from a state, with a warm-up");
  }
  return joined_stationary_laws(classes, model->size());
}

void add_metropolis(const Transitions& chain, FiniteChainExact& exact) {
  exact.target = chain.target();
  exact.acceptance_rate = chain.acceptance_rate();
  if (!exact.acceptance_rate) {
    exact.notes.emplace_back("The exact acceptance rate is left out: the proposal is too wide.");
  }
  for (std::uint32_t i = 0; i < chain.size() && chain.size() <= max_states_in_matrices; ++i) {
    auto& acceptances = exact.acceptance_matrix.emplace_back();
    auto& transitions = exact.transition_matrix.emplace_back();
    for (std::uint32_t j = 0; j < chain.size(); ++j) {
      acceptances.push_back(acceptance(chain.model(), i, j));
      transitions.push_back(chain.matrix()->at(i, j));
    }
  }
}

/// Returns the Markov chain that moves as `model` does until it reaches one of the stop states.
std::shared_ptr<const ChainModel> stopped_chain(const ChainModel& model) {
  const SparseRows metropolis =
      model.is_metropolis() ? metropolis_rows(model, 0, model.size()) : SparseRows();
  return std::make_shared<const ChainModel>(
      ChainModel{.states = model.states,
                 .matrix = with_absorbing_states(model.is_metropolis() ? metropolis : model.matrix,
                                                 model.stop_states),
                 .start = model.start,
                 .stop_states = model.stop_states});
}

void add_first_passage(const ChainModel& stopped, FiniteChainExact& exact) {
  try {
    exact.first_passage = find_first_passage(stopped);
  } catch (const RunError& error) {
    exact.notes.push_back(fmt::format("The first passage is left out: {}.", error.message()));
  }
}

std::string why_not_converged(const ChainModel& model, const CommunicatingClass& recurrent,
                              const FiniteChainExact& exact) {
  if (recurrent.period > 1) {
    return fmt::format("the chain has period {}, so its law cycles for ever", recurrent.period);
  }
  std::string reason =
      fmt::format("the law after the warm-up is not yet within {} of the {}", converged_distance,
                  model.is_metropolis() ? "target" : "stationary law");
  const auto& [steps, values] = exact.distance;
  const auto near =
      std::ranges::find_if(values, [](double value) { return value < converged_distance; });
  if (near != values.end()) {
    reason += fmt::format("; warmup = {} would do", steps[near - values.begin()]);
  } else if (exact.mixing_time) {
    reason += fmt::format("; the mixing time is {} steps", *exact.mixing_time);
  }
  return reason;
}

std::optional<Convergence> convergence(const ChainModel& model, const Classes& classes,
                                       std::optional<double> distance,
                                       const FiniteChainExact& exact) {
  using Status = Convergence::Status;
  if (classes.size() > 1 && model.is_metropolis()) {
    return {{Status::failed, distance,
             fmt::format(
                 "the proposal cannot reach all of the target, which falls into {} separate parts",
                 classes.size())}};
  }
  if (classes.size() > 1) {
    return {{Status::failed, std::nullopt,
             fmt::format("the chain has {} recurrent classes, so it has no unique stationary law",
                         classes.size())}};
  }
  if (!distance) {
    return std::nullopt;
  }
  return *distance < converged_distance
             ? Convergence{Status::proved, distance}
             : Convergence{Status::failed, distance, why_not_converged(model, *classes[0], exact)};
}

}  // namespace

std::shared_ptr<const ChainModel> prepare_chain(const FiniteChain& chain,
                                                const ChainEnsemble& ensemble) {
  const auto model = std::make_shared<ChainModel>(make_chain_model(chain, ensemble));
  if (model->start.empty()) {
    model->start = stationary_start(model);
  }
  return model;
}

FiniteChainExact analyse(std::shared_ptr<const ChainModel> model, const ChainEnsemble& ensemble) {
  FiniteChainExact exact{.error_bound = model->tail.mass, .notes = model->notes};
  auto chain = std::make_shared<const Transitions>(model);
  if (model->is_metropolis()) {
    add_metropolis(*chain, exact);
  }
  if (!model->stop_states.empty()) {
    model = stopped_chain(*model);
    chain = std::make_shared<const Transitions>(model);
    add_first_passage(*model, exact);
  }
  exact.step = [chain](std::span<const double> weights) {
    const FloatingPointScope step_scope;
    return step_once(*chain, weights);
  };
  add_classes(*chain, exact);
  add_absorption(*chain, exact);
  static_cast<ThetaSummary&>(exact) = summarize_theta(model->states, exact.limit);
  if (model->tail.moves_mean) {
    exact.mean = exact.sd = std::nullopt;
  }
  const std::optional<double> distance = add_laws(*chain, ensemble, exact);

  const Classes classes = stationary_classes(*model, exact);
  add_equilibrium(*chain, ensemble, classes, exact);
  exact.convergence = convergence(*model, classes, distance, exact);
  return exact;
}

States states_of(const FiniteChain& model, const ChainEnsemble& ensemble) {
  const FloatingPointScope scope;
  return make_chain_model(model, ensemble).states;
}

FiniteChainExact solve(const FiniteChain& model, const ChainEnsemble& ensemble) {
  const FloatingPointScope scope;
  return analyse(prepare_chain(model, ensemble), validated(ensemble));
}

}  // namespace tallywalk
