#include "host/stats/diagnostics.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "host/base/cancellation.hpp"
#include "host/stats/autocorrelation.hpp"
#include "host/stats/ranks.hpp"
#include "tallywalk/errors.hpp"
#include "tallywalk/floating_point.hpp"

namespace tallywalk {
namespace {

constexpr std::size_t fewest_draws = 4;

double mean_of(std::span<const double> values) {
  return std::reduce(values.begin(), values.end()) / values.size();
}

/// Returns the sample variance, or 0 for a single value.
double variance_of(std::span<const double> values) {
  const double mean = mean_of(values);
  const double squares = std::transform_reduce(values.begin(), values.end(), 0.0, std::plus(),
                                               [&](double x) { return (x - mean) * (x - mean); });
  return squares / std::max<std::size_t>(values.size() - 1, 1);
}

/// `Rescaled` holds the draws, moved and scaled to within [-4, 4], so that no square overflows or
/// underflows.
struct Rescaled {
  explicit Rescaled(std::span<const double> draws) : values(draws.size()) {
    const auto [low, high] = std::ranges::minmax(draws);
    // The unit is a power of two, so that dividing by it loses no digit.
    unit = low < high ? std::scalbn(1.0, std::ilogb(high / 2 - low / 2)) : 1;
    std::ranges::transform(draws, values.begin(),
                           [&](double x) { return x / unit - draws[0] / unit; });
  }

  std::vector<double> values;
  double unit;
};

bool is_constant(std::span<const double> values) {
  return std::ranges::adjacent_find(values, std::not_equal_to()) == values.end();
}

bool no_chain_moves(std::span<const double> draws, std::size_t length) {
  for (std::size_t first = 0; first < draws.size(); first += length) {
    if (!is_constant(draws.subspan(first, length))) {
      return false;
    }
  }
  return true;
}

double quantile_ess(std::span<const double> draws, std::size_t length, double quantile) {
  std::vector<double> below = split_chains(draws, length);
  std::ranges::transform(below, below.begin(), [&](double x) { return x <= quantile ? 1.0 : 0.0; });
  return ChainSpread(std::move(below), length / 2).effective_size();
}

double mcse_mean(std::span<const double> draws, std::size_t length) {
  const Rescaled rescaled(draws);
  const double ess =
      ChainSpread(split_chains(rescaled.values, length), length / 2).effective_size();
  return rescaled.unit * std::sqrt(variance_of(rescaled.values) / ess);
}

struct VariableDiagnostics {
  double rhat = undefined;
  double ess_bulk = undefined;
  double ess_tail = undefined;
  double mcse_mean = undefined;
  /// This says why the statistics are undefined, or is null.
  const char* defect = nullptr;
};

VariableDiagnostics diagnose_variable(std::span<const double> draws, std::size_t length,
                                      NormalScores& scores) {
  if (length < fewest_draws || draws.empty()) {
    return {.defect = "has fewer than 4 draws a chain"};
  }
  if (!std::ranges::all_of(draws, [](double x) { return std::isfinite(x); })) {
    return {.defect = "has draws that are not finite"};
  }
  if (no_chain_moves(draws, length)) {
    return {.defect = is_constant(draws) ? "is constant"
                                         : "is constant in each chain, at different values"};
  }
  const DrawRanks ranks(draws, length);
  ChainSpread bulk(ranks.bulk(scores), length / 2);
  ChainSpread folded(ranks.folded(scores), length / 2);
  return {.rhat = std::fmax(bulk.rhat(), folded.rhat()),
          .ess_bulk = bulk.effective_size(),
          .ess_tail = std::min(quantile_ess(draws, length, ranks.quantile(0.05)),
                               quantile_ess(draws, length, ranks.quantile(0.95))),
          .mcse_mean = mcse_mean(draws, length)};
}

double nested_rhat_of(std::span<const double> draws, std::size_t length, std::size_t groups) {
  const Rescaled rescaled(draws);
  std::vector<double> chain_means;
  std::vector<double> chain_variances;
  for (std::size_t first = 0; first < draws.size(); first += length) {
    chain_means.push_back(mean_of({&rescaled.values[first], length}));
    chain_variances.push_back(variance_of({&rescaled.values[first], length}));
  }
  const std::size_t size = chain_means.size() / groups;
  std::vector<double> group_means;
  std::vector<double> group_variances;
  for (std::size_t first = 0; first < chain_means.size(); first += size) {
    group_means.push_back(mean_of({&chain_means[first], size}));
    group_variances.push_back(variance_of({&chain_means[first], size}));
  }
  return nested_rhat(variance_of(group_means), mean_of(group_variances), mean_of(chain_variances));
}

Diagnostics diagnose_variables(const Draws& draws) {
  NormalScores scores(draws.chains * (draws.length / 2 * 2));
  Diagnostics lists{.nested_rhat = std::vector(draws.values.size(), undefined)};
  for (std::size_t k = 0; k < draws.values.size(); ++k) {
    check_cancellation();
    const VariableDiagnostics found = diagnose_variable(draws.values[k], draws.length, scores);
    lists.rhat.push_back(draws.chains > 1 ? found.rhat : undefined);
    lists.ess_bulk.push_back(found.ess_bulk);
    lists.ess_tail.push_back(found.ess_tail);
    lists.mcse_mean.push_back(found.mcse_mean);
    if (found.defect != nullptr && draws.chains > 0) {
      lists.notes.push_back(fmt::format("{} {}, so it has no R-hat or effective sample size.",
                                        draws.variables[k], found.defect));
    }
  }
  if (draws.chains < 2) {
    lists.notes.emplace_back("R-hat needs the draws of at least two chains.");
  }
  return lists;
}

}  // namespace

double nested_rhat(double between_groups, double between_chains, double within_chains) {
  return std::sqrt(1 + between_groups / (between_chains + within_chains));
}

Diagnostics diagnose(const Draws& draws, std::size_t superchains) {
  const FloatingPointScope scope;
  if (draws.values.size() != draws.variables.size() ||
      std::ranges::any_of(draws.values, [&](const std::vector<double>& values) {
        return values.size() != draws.chains * draws.length;
      })) {
    throw InputError("the draws need chains*length values for each variable");
  }
  if (superchains == 1 || (superchains > 0 && draws.chains % superchains != 0)) {
    throw InputError(fmt::format("{} chains do not make {} superchains of equal size", draws.chains,
                                 superchains),
                     "superchains", "give a divisor of the number of chains, from 2 up");
  }
  Diagnostics result = diagnose_variables(draws);
  result.notes.insert(result.notes.begin(), draws.notes.begin(), draws.notes.end());
  if (superchains > 0 && draws.chains * draws.length > 0) {
    std::ranges::transform(draws.values, result.nested_rhat.begin(), [&](const auto& values) {
      return nested_rhat_of(values, draws.length, superchains);
    });
  }
  return result;
}

}  // namespace tallywalk
