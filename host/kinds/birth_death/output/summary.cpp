#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "host/io/terminal.hpp"
#include "host/kinds/birth_death/io.hpp"
#include "host/kinds/birth_death/output/laws.hpp"

namespace tallywalk {
namespace {

/// Returns the absolute error of the chance of one state at time k. Closed forms give the chance of
/// 0 to a double's digits, and nothing has moved at t = 0.
double state_error(const BirthDeathExact& exact, std::size_t k) {
  return exact.method == "closed-form" || exact.times[k] == 0 ? 0 : exact.error_bound;
}

std::string means_table(const BirthDeathResult& result) {
  const auto& sample = result.empirical;
  const auto& exact = result.exact;
  Columns columns(evenly_picked(result.times.size(), 11));
  columns.add_figures("t", result.times, 6);
  if (sample) {
    columns.add_figures("mean", sample->mean, 7);
    columns.add_figures("+-", sample->mean_se, 2);
  }
  if (exact) {
    columns.add_figures("exact mean", exact->mean, 7);
  }
  const Population& main = sample ? static_cast<const Population&>(*sample) : *exact;
  columns.add_figures("variance", main.variance, 5);
  columns.add("middle 95%", [&](std::size_t k) {
    return figure(main.quantiles.front()[k], 7) + " to " + figure(main.quantiles.back()[k], 7);
  });
  if (sample) {
    columns.add_figures("P(N=0)", sample->extinct, 4);
  }
  if (exact) {
    columns.add("exact P(N=0)", [&](std::size_t k) {
      return probability_figure(exact->extinct[k], state_error(*exact, k), 4);
    });
  }
  if (exact && exact->stationary) {
    columns.add("TV to stationary", [&](std::size_t k) {
      return probability_figure(exact->distance[k], exact->error_bound, 3);
    });
  }
  return columns.text();
}

std::string last_law_plot(const BirthDeathResult& result) {
  const PairedLaws laws = bulk_of_laws(result, result.times.size() - 1, 16);
  if (laws.size == 0) {
    return {};
  }
  Columns columns(evenly_picked(laws.size, laws.size));
  columns.add("N", [&](std::size_t k) {
    const std::int64_t low = laws.first + static_cast<std::int64_t>(k) * laws.width;
    return laws.width == 1 ? std::to_string(low) : fmt::format("{}-{}", low, low + laws.width - 1);
  });
  std::vector<double> shares;
  shares.reserve(laws.counts.size());
  for (const std::uint64_t count : laws.counts) {
    shares.push_back(static_cast<double>(count) /
                     static_cast<double>(result.empirical->trajectories));
  }
  if (!shares.empty()) {
    columns.add_figures("sampled", shares, 4);
  }
  if (!laws.p.empty()) {
    columns.add("exact", [&](std::size_t k) {
      return probability_figure(laws.p[k], result.exact->error_bound, 4);
    });
  }
  const std::vector<std::string> drawn = bars(shares.empty() ? laws.p : shares);
  columns.add("", [&](std::size_t k) { return drawn[k]; });
  return fmt::format("The chance of each population N at t = {:g}\n{}\n", result.times.back(),
                     columns.text());
}

/// Prints a positive number from its log, so that it may lie beyond the range of a double.
std::string figure_from_log(double log, int digits) {
  if (!std::isfinite(log) || std::abs(log) < 700) {
    return figure(std::exp(log), digits);
  }
  const double decades = log / std::numbers::ln10;
  const double exponent = std::floor(decades);
  return fmt::format("{}e{:+.0f}", figure(std::pow(10, decades - exponent), digits), exponent);
}

std::string passage_table(const BirthDeathResult& result) {
  const auto* sampled = result.empirical ? &result.empirical->ends : nullptr;
  const auto* exact =
      result.exact && result.exact->first_passage ? &result.exact->first_passage->ends : nullptr;
  const std::size_t ends = exact ? exact->size() : sampled ? sampled->size() : 0;
  if (ends == 0) {
    return {};
  }
  Columns columns(evenly_picked(ends, ends));
  columns.add("state", [&](std::size_t k) {
    return std::to_string(exact ? (*exact)[k].state : (*sampled)[k].state);
  });
  const auto add_share = [&](const char* source, const auto* list, double error) {
    if (list && !result.times.empty()) {
      columns.add(fmt::format("{} by t = {:g}", source, result.times.back()), [&](std::size_t k) {
        return probability_figure((*list)[k].cdf.back(), error, 5);
      });
    }
  };
  add_share("sampled", sampled, 0);
  const bool solved = exact && !result.times.empty();
  add_share("exact", exact, solved ? state_error(*result.exact, result.times.size() - 1) : 0);
  if (exact) {
    columns.add("exact, ever", [&](std::size_t k) { return figure((*exact)[k].probability, 7); });
    columns.add("mean time if reached",
                [&](std::size_t k) { return figure_from_log((*exact)[k].log_mean, 7); });
  }
  return "First passage: the chance of reaching each state of stop_at\n" + columns.text() + "\n";
}

std::string long_run_line(const std::string& name, const std::optional<Law>& law) {
  if (!law) {
    return {};
  }
  std::string line =
      fmt::format("{}: median {}, 95% from {} to {}", name, figure(law->quantile(0.5), 7),
                  figure(law->quantile(0.025), 7), figure(law->quantile(0.975), 7));
  if (law->width == 1) {
    line += ", mean " + figure(mean_of(law), 7);
    line += law->at(0) > 0 ? ", P(N=0) = " + figure(law->at(0), 6) : "";
  }
  return line + "\n";
}

}  // namespace

Columns transitions_table(const std::vector<TransitionProbability>& list) {
  Columns columns(evenly_picked(list.size(), list.size()));
  columns.add("from", "from", [&](std::size_t k) { return list[k].from; });
  columns.add("to", "to", [&](std::size_t k) { return list[k].to; });
  columns.add("time", "time", [&](std::size_t k) { return list[k].time; });
  columns.add("p", [&](std::size_t k) { return figure_from_log(list[k].log_p, 8); });
  columns.add_tidy("p", [&](std::size_t k) { return list[k].p; });
  columns.add("log p", "log_p", [&](std::size_t k) { return list[k].log_p; }, 10);
  return columns;
}

std::string summarize(const BirthDeathResult& result) {
  std::string text = "Birth-death process";
  if (result.empirical) {
    text += fmt::format(", {} trajectories", grouped(result.empirical->trajectories));
  }
  if (result.exact && !result.times.empty()) {
    text += fmt::format(", reference by {} (probabilities within {:.1g})", result.exact->method,
                        result.exact->error_bound);
  }
  text += "\n\n";
  if (!result.times.empty()) {
    text += means_table(result) + "\n" + last_law_plot(result);
  }
  text += passage_table(result);
  if (const auto& exact = result.exact) {
    if (!exact->transitions.empty()) {
      text += "Transition probabilities\n" + transitions_table(exact->transitions).text() + "\n";
    }
    text += long_run_line("Stationary law", exact->stationary);
    text += long_run_line("Quasi-stationary law (given survival)", exact->quasi_stationary);
  }
  if (!result.outlook.empty()) {
    text += result.outlook + "\n";
  }
  if (result.run) {
    text += describe(*result.run, result.run->method == "direct" ? "draws" : "events");
  }
  return text;
}

}  // namespace tallywalk
