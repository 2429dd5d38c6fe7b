#include "host/kinds/finite_chain/reference/equilibrium.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "host/kinds/finite_chain/model/chain_states.hpp"
#include "host/kinds/finite_chain/reference/law_step.hpp"
#include "host/kinds/finite_chain/reference/powers.hpp"
#include "host/kinds/finite_chain/reference/reversibility.hpp"
#include "host/kinds/finite_chain/reference/spectrum.hpp"
#include "tallywalk/errors.hpp"

namespace tallywalk {
namespace {

/// A gap is given if the lack of detailed balance can move it by at most this share.
constexpr double max_imbalance = 1e-3;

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

}  // namespace

void add_equilibrium(const Transitions& chain, const ChainEnsemble& ensemble,
                     const Classes& classes, FiniteChainExact& exact) {
  const ChainModel& model = chain.model();
  const std::vector<double> law =
      model.is_metropolis() ? exact.target : joined_stationary_laws(classes, model.size());
  std::optional<Imbalance> imbalance;
  if (!law.empty()) {
    add_residuals(chain, law, exact);
  }
  if (!law.empty() && !*exact.reversible) {
    imbalance = find_imbalance(*chain.matrix(), law, model.entry_rounding, max_imbalance);
    // A norm this small comes from entries that underflowed in one direction only.
    exact.reversible = imbalance->norm < 1e-100;
  }
  const std::size_t notes = exact.notes.size();
  if (classes.size() > 1) {
    exact.notes.emplace_back(
        "There is no mixing time, spectral gap or autocorrelation time, because "
        "the chain has several recurrent classes.");
  } else if (!law.empty()) {
    add_spectrum(chain, ensemble, law, imbalance, exact);
    add_mixing_time(chain, *classes[0], law, exact);
  }
  // Nobody expects these figures of an absorbing chain, so their absence needs no note.
  if (!model.stop_states.empty() || is_absorbing(exact)) {
    exact.notes.resize(notes);
  }
}

}  // namespace tallywalk
