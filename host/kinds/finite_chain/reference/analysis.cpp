#include "host/kinds/finite_chain/reference/analysis.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "host/kinds/finite_chain/model/chain_states.hpp"
#include "host/kinds/finite_chain/reference/law_step.hpp"
#include "host/kinds/finite_chain/reference/laws.hpp"
#include "host/kinds/finite_chain/reference/long_run.hpp"
#include "host/kinds/finite_chain/reference/powers.hpp"
#include "host/kinds/finite_chain/reference/reversibility.hpp"
#include "host/kinds/finite_chain/reference/spectrum.hpp"
#include "tallywalk/errors.hpp"
#include "tallywalk/floating_point.hpp"

namespace tallywalk {
namespace {

using Classes = std::vector<const CommunicatingClass*>;

constexpr std::uint32_t max_states_in_matrices = 64;
/// A gap is given if the lack of detailed balance can move it by at most this share.
constexpr double max_imbalance = 1e-3;

/// The stationary laws of all `classes` side by side, or nothing if one is missing.
std::vector<double> side_by_side(const Classes& classes, std::size_t size) {
  std::vector<double> law(size);
  for (const CommunicatingClass* found : classes) {
    if (found->stationary.empty()) {
      return {};
    }
    for (std::size_t k = 0; k < found->states.size(); ++k) {
      law[found->states[k]] = found->stationary[k];
    }
  }
  return law;
}

std::vector<double> stationary_start(const std::shared_ptr<const ChainModel>& model) {
  if (model->is_metropolis()) {
    std::vector<std::uint32_t> states(model->size());
    std::iota(states.begin(), states.end(), 0);
    return target_on(*model, states);
  }
  FiniteChainExact exact;
  add_classes(Transitions(model), exact);
  const Classes classes = classes_at_stake(*model, exact);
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
  return side_by_side(classes, model->size());
}

std::vector<double> step_once(const Transitions& chain, std::span<const double> weights) {
  if (weights.size() != chain.size()) {
    throw InputError(
        fmt::format("there are {} weights for {} states", weights.size(), chain.size()));
  }
  const WindowedLaw from({weights.begin(), weights.end()});
  WindowedLaw to(std::vector<double>(weights.size()));
  try {
    if (from.begin < from.end) {
      make_law_step(chain)->advance(from, to);
    }
  } catch (const RunError&) {
    return {};
  }
  return std::move(to.p);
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

void add_residuals(const Transitions& chain, const std::vector<double>& law,
                   FiniteChainExact& exact) {
  if (const std::vector<double> next = step_once(chain, law); !next.empty()) {
    exact.global_balance_residual = std::inner_product(
        law.begin(), law.end(), next.begin(), 0.0,
        [](double a, double b) { return std::max(a, b); },
        [](double a, double b) { return std::abs(a - b); });
  }
  const SparseRows* matrix = chain.matrix();
  if (matrix == nullptr) {
    exact.notes.emplace_back(
        "The residual of detailed balance is left out: a matrix this large is never formed.");
    return;
  }
  double largest = 0;
  for (std::uint32_t i = 0; i < chain.size(); ++i) {
    for (const std::uint32_t k : matrix->row(i)) {
      const std::uint32_t j = matrix->column[k];
      largest = std::max(largest, std::abs(law[i] * matrix->value[k] - law[j] * matrix->at(j, i)));
    }
  }
  exact.balance_residual = largest;
}

/// Returns the spectrum of a chain that fails detailed balance by too little to move its gap, and
/// throws a `RunError` for any other. Calls the chain reversible if rounding explains the failure.
Spectrum nearly_reversible_spectrum(const Transitions& chain, const std::vector<double>& law,
                                    const Imbalance& imbalance, FiniteChainExact& exact) {
  const RunError not_reversible("the chain is not reversible");
  if (imbalance.norm > max_imbalance) {
    throw RunError(not_reversible);
  }
  const SparseRows matrix = reversible_part(*chain.matrix(), law);
  const Spectrum spectrum = find_spectrum(chain, &matrix, law);
  if (imbalance.norm > max_imbalance * spectrum.gap) {
    throw RunError(not_reversible);
  }
  exact.reversible = imbalance.is_rounding;
  if (imbalance.norm > 1e-9 * spectrum.gap || !imbalance.is_rounding) {
    exact.notes.push_back(fmt::format(
        "Detailed balance fails by {}, which can move the spectral gap by {:.1g} at most.",
        imbalance.is_rounding ? "the rounding of the entries" : "little", imbalance.norm));
  }
  return spectrum;
}

/// `imbalance` is given unless the chain has detailed balance to nine digits.
void add_spectrum(const Transitions& chain, const ChainEnsemble& ensemble,
                  const std::vector<double>& law, const std::optional<Imbalance>& imbalance,
                  FiniteChainExact& exact) {
  try {
    if (!chain.model().is_metropolis() && exact.classes.size() > 1) {
      throw RunError("the chain has transient states");
    }
    if (chain.model().tail.moves_spectrum) {
      throw RunError("they depend on the states beyond the last");
    }
    const Spectrum spectrum = imbalance ? nearly_reversible_spectrum(chain, law, *imbalance, exact)
                                        : find_spectrum(chain, chain.matrix(), law);
    exact.spectral_gap = spectrum.gap;
    exact.autocorrelation_time = spectrum.autocorrelation_time;
  } catch (const RunError& error) {
    exact.notes.push_back(fmt::format("The spectral gap and autocorrelation time are left out: {}.",
                                      error.message()));
  }
  if (exact.spectral_gap && !exact.autocorrelation_time) {
    exact.notes.emplace_back("There is no autocorrelation time, because the states are names.");
  }
  if (exact.autocorrelation_time && ensemble.chains > 0 && ensemble.steps > 0) {
    exact.effective_sample_size = static_cast<double>(ensemble.chains) *
                                  static_cast<double>(ensemble.steps) / *exact.autocorrelation_time;
  }
}

void add_mixing_time(const Transitions& chain, const CommunicatingClass& recurrent,
                     const std::vector<double>& law, FiniteChainExact& exact) {
  try {
    if (recurrent.period > 1) {
      throw RunError(fmt::format("the chain has period {}, so it never mixes", recurrent.period));
    }
    const double at_least = (1 / exact.spectral_gap.value_or(1) - 1) * std::numbers::ln2;
    exact.mixing_time = mixing_time(chain, law, at_least);
  } catch (const RunError& error) {
    exact.notes.push_back(fmt::format("The mixing time is left out: {}.", error.message()));
  }
}

std::string why_too_far(const ChainModel& model, const CommunicatingClass& recurrent,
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
             : Convergence{Status::failed, distance, why_too_far(model, *classes[0], exact)};
}

}  // namespace

std::shared_ptr<const ChainModel> prepare_chain(const FiniteChain& chain,
                                                const ChainStart& initial) {
  const auto model = std::make_shared<ChainModel>(make_chain_model(chain, initial));
  if (model->start.empty()) {
    model->start = stationary_start(model);
  }
  return model;
}

FiniteChainExact analyse(const std::shared_ptr<const ChainModel>& model,
                         const ChainEnsemble& ensemble) {
  validate(ensemble);
  const auto chain = std::make_shared<const Transitions>(model);
  FiniteChainExact exact{.error_bound = model->tail.mass, .notes = model->notes};
  exact.step = [chain](std::span<const double> weights) {
    const FloatingPointScope step_scope;
    return step_once(*chain, weights);
  };
  if (model->is_metropolis()) {
    add_metropolis(*chain, exact);
  }
  add_classes(*chain, exact);
  add_absorption(*chain, exact);
  static_cast<ThetaSummary&>(exact) = summarize_theta(model->states, exact.limit);
  if (model->tail.moves_mean) {
    exact.mean = exact.sd = std::nullopt;
  }
  const std::optional<double> distance = add_laws(*chain, ensemble, exact);

  const Classes classes = classes_at_stake(*model, exact);
  const std::vector<double> law =
      model->is_metropolis() ? exact.target : side_by_side(classes, model->size());
  if (!law.empty()) {
    add_residuals(*chain, law, exact);
  }
  std::optional<Imbalance> imbalance;
  if (!law.empty() && !*exact.reversible) {
    imbalance = find_imbalance(*chain->matrix(), law, model->entry_rounding, max_imbalance);
    // A norm this small comes from entries that underflowed in one direction only.
    exact.reversible = imbalance->norm < 1e-100;
  }
  if (classes.size() > 1) {
    exact.notes.emplace_back(
        "There is no mixing time, spectral gap or autocorrelation time, because "
        "the chain has several recurrent classes.");
  } else if (!law.empty()) {
    add_spectrum(*chain, ensemble, law, imbalance, exact);
    add_mixing_time(*chain, *classes[0], law, exact);
  }
  exact.convergence = convergence(*model, classes, distance, exact);
  return exact;
}

States states_of(const FiniteChain& model, const ChainEnsemble& ensemble) {
  const FloatingPointScope scope;
  return make_chain_model(model, ensemble.initial).states;
}

FiniteChainExact solve(const FiniteChain& model, const ChainEnsemble& ensemble) {
  const FloatingPointScope scope;
  return analyse(prepare_chain(model, ensemble.initial), ensemble);
}

}  // namespace tallywalk
