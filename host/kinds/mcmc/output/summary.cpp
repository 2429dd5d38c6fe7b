#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "host/io/terminal.hpp"
#include "host/kinds/mcmc/io.hpp"
#include "host/kinds/mcmc/output/selection.hpp"

namespace tallywalk {
namespace {

/// A table with a row for each of the `shown` variables, or for all if none is given.
Columns by_variable(const std::vector<std::string>& names, const std::vector<std::size_t>& shown) {
  Columns table(shown.empty() ? evenly_picked(names.size(), names.size()) : shown);
  table.add("", "variable", [&](std::size_t k) { return names[k]; });
  return table;
}

void add_counts(Columns& table, const std::string& title, const std::vector<double>& values) {
  table.add(title, [&](std::size_t k) {
    return values[k] < 1e15 ? grouped(std::llround(values[k])) : figure(values[k], 3);
  });
}

/// With `digits` significant digits of `spread`, however far from 0 the value is.
std::string figure_beside(double value, double spread, int digits) {
  const double lead = std::log10(std::abs(value) / spread);
  return figure(value, digits + (lead > 0 ? static_cast<int>(std::min(lead + 1, 12.0)) : 0));
}

std::string moments_table(const SamplerResult& result) {
  Columns table = by_variable(result.variables, summarised_variables(result));
  const auto add_mean = [&](const char* title, const auto& moments) {
    table.add(title, [&](std::size_t k) {
      return k < moments.mean.size() ? figure_beside(moments.mean[k], sd_of(moments, k), 4) : "-";
    });
  };
  const auto add_sd = [&](const char* title, const auto& moments) {
    table.add(title, [&](std::size_t k) {
      return k < moments.mean.size() ? figure(sd_of(moments, k), 4) : "-";
    });
  };
  if (const auto& sample = result.empirical) {
    add_mean("mean", *sample);
    table.add_figures("+-", sample->mean_se, 2);
    add_sd("sd", *sample);
    for (const std::size_t level : {0, 2, 4}) {
      table.add(fmt::format("{:g}%", 100 * quantile_levels[level]), [&](std::size_t k) {
        return figure_beside(sample->quantiles[level][k], sd_of(*sample, k), 3);
      });
    }
  }
  if (result.exact) {
    add_mean("exact mean", *result.exact);
    add_sd("exact sd", *result.exact);
  }
  return table.text() + "\n";
}

std::string dependence_table(const SamplerResult& result, double draws) {
  Columns table = by_variable(result.variables, summarised_variables(result));
  const auto add_lags = [&](const char* prefix, const JointMoments& moments) {
    for (const int lag : {1, 10}) {
      table.add(fmt::format("{}lag {}", prefix, lag),
                [&](std::size_t k) { return figure(moments.autocorrelation[k][lag], 3); });
    }
  };
  const Posterior& sample = *result.empirical;
  add_lags("", sample);
  if (result.exact && !result.exact->autocorrelation.empty()) {
    add_lags("exact ", *result.exact);
  }
  add_counts(table, "ESS", sample.ess);
  table.add("autocorrelation time",
            [&](std::size_t k) { return figure(draws / sample.ess[k], 3); });
  return "Autocorrelation, and the effective sample size of all draws\n" + table.text() + "\n";
}

}  // namespace

Columns diagnostics_table(const std::vector<std::string>& names, const Diagnostics& diagnostics,
                          const std::vector<std::size_t>& shown) {
  const auto of = [](const std::vector<double>& values) {
    return [&values](std::size_t k) { return values[k]; };
  };
  Columns table = by_variable(names, shown);
  table.add("R-hat", "rhat", of(diagnostics.rhat), 4);
  add_counts(table, "bulk ESS", diagnostics.ess_bulk);
  table.add_tidy("ess_bulk", of(diagnostics.ess_bulk));
  add_counts(table, "tail ESS", diagnostics.ess_tail);
  table.add_tidy("ess_tail", of(diagnostics.ess_tail));
  table.add("MCSE of mean", "mcse_mean", of(diagnostics.mcse_mean), 2);
  if (!std::ranges::all_of(diagnostics.nested_rhat, [](double x) { return std::isnan(x); })) {
    table.add_figures("nested R-hat (all chains)", diagnostics.nested_rhat, 6);
  }
  table.add_tidy("nested_rhat", of(diagnostics.nested_rhat));
  return table;
}

std::string diagnostics_summary(const Draws& draws, const Diagnostics& diagnostics,
                                const std::vector<std::size_t>& shown) {
  const Columns table = diagnostics_table(draws.variables, diagnostics, shown);
  return fmt::format("Diagnostics of {} chains of {} draws\n{}", grouped(draws.chains),
                     grouped(draws.length), table.text() + "\n");
}

std::string summarize(const SamplerResult& result) {
  const auto& sample = result.empirical;
  if (!sample) {
    return fmt::format("The target's moments, by {}\n\n{}", result.exact->method,
                       moments_table(result));
  }
  std::uint64_t chains = 0;
  for (const GroupAverages& group : sample->groups) {
    chains += group.chains;
  }
  const double draws = static_cast<double>(chains) * static_cast<double>(sample->steps);
  std::string text;
  if (result.is_unreliable) {
    text = fmt::format("Do not use these numbers: {}.\n\n", sample->convergence.reason);
  }
  text += fmt::format("{} chains of {} counted steps after {} of warm-up", grouped(chains),
                      grouped(sample->steps), grouped(sample->warmup));
  if (sample->acceptance_rate < 1) {
    text += fmt::format("; {:.1f}% accepted", 100 * sample->acceptance_rate);
  }
  if (sample->divergences > 0) {
    text += fmt::format(", {:.2g}% diverged", 100 * sample->divergences);
  }
  const std::vector<std::size_t> shown = summarised_variables(result);
  text += "\n\n" + moments_table(result) + dependence_table(result, draws) +
          diagnostics_summary(sample->draws, sample->diagnostics, shown);
  if (shown.size() < result.variables.size()) {
    text += fmt::format(
        "The tables show {} of {} variables. Of a long list they have the lowest and highest means "
        "and "
        "the least ESS.\n--json and --out give them all.\n\n",
        shown.size(), grouped(result.variables.size()));
  }
  if (result.run) {
    text += describe(*result.run, "steps");
  }
  return text + describe(sample->convergence);
}

}  // namespace tallywalk
