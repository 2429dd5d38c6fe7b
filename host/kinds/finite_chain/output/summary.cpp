// The summary of a finite chain for people. What the study asked about comes first.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "host/io/terminal.hpp"
#include "host/kinds/finite_chain/io.hpp"
#include "host/kinds/finite_chain/output/state_rows.hpp"

namespace tallywalk {
namespace {

using TextRows = std::vector<std::vector<std::string>>;

constexpr std::size_t most_rows = 20;
constexpr std::size_t most_columns = 8;

std::string name_of(const States& states, std::size_t i) {
  return StateRun{i, i + 1}.name(states);
}

/// Names a set by its first few states.
std::string set_name(const States& states, std::span<const std::uint32_t> set, std::size_t named) {
  std::string text = name_of(states, set[0]);
  for (std::size_t k = 1; k < std::min(set.size(), named); ++k) {
    text += ", " + name_of(states, set[k]);
  }
  return set.size() > named ? fmt::format("{} and {} more", text, grouped(set.size() - named))
                            : text;
}

std::string estimate_table(const ChainEstimate& estimate) {
  std::uint64_t transitions = 0;
  for (const ChainEstimate::Entry& entry : estimate.entries) {
    transitions += entry.count;
  }
  std::vector<ChainEstimate::Entry> entries = estimate.entries;
  const bool is_cut = entries.size() > 2 * most_rows;
  if (is_cut) {
    std::ranges::stable_sort(entries, std::greater(), &ChainEstimate::Entry::count);
    entries.resize(most_rows);
  }
  TextRows rows = {{"from", "to", "count", "probability", "standard error"}};
  for (const auto& [from, to, count, p, se] : entries) {
    rows.push_back({name_of(estimate.states, from), name_of(estimate.states, to), grouped(count),
                    figure(p, 4), figure(se, 2)});
  }
  return fmt::format("Matrix estimated from {} observed steps{}\n{}\n", grouped(transitions),
                     is_cut ? "; its commonest moves" : "", text_table(rows));
}

std::string arrivals_table(const FiniteChainResult& result) {
  const LawsAtTimes laws(result);
  Columns columns(evenly_picked(result.times.size(), most_rows + 1));
  columns.add("step", [&](std::size_t k) { return grouped(result.times[k]); });
  if (!laws.exact.empty()) {
    columns.add("chance of having arrived", [&](std::size_t k) {
      return probability_figure(mass_on(result.stop_states, laws.exact[k]),
                                result.times[k] == 0 ? 0 : result.exact.error_bound);
    });
  }
  if (!laws.sampled.empty()) {
    columns.add("sampled", [&](std::size_t k) {
      return figure(mass_on(result.stop_states, laws.sampled[k]));
    });
  }
  return columns.text() + "\n";
}

std::string passage_tables(const FiniteChainResult& result) {
  const FiniteChainExact& exact = result.exact;
  const auto& passage = exact.first_passage;
  TextRows rows = {{"", "chance of arriving", "mean steps, given arrival"}};
  if (passage) {
    rows.push_back(
        {"exact, with no limit on steps", figure(passage->probability), figure(passage->mean)});
  }
  if (!exact.final.empty()) {
    const double arrived = mass_on(result.stop_states, exact.final);
    rows.push_back({"exact, by the last step", probability_figure(arrived, exact.error_bound), ""});
  }
  if (const auto& sample = result.empirical) {
    const SampledPassage& sampled = *sample->first_passage;
    rows.push_back({"sampled, by the last step", figure(sampled.share),
                    sampled.mean ? figure(*sampled.mean) : ""});
  }
  std::string text = fmt::format("First passage to {}\n{}\n",
                                 set_name(result.states, result.stop_states, 4), text_table(rows));
  text += result.times.empty() ? "" : arrivals_table(result);
  if (passage) {
    Columns starts(evenly_picked(result.states.size(), most_rows));
    starts.add("from", [&](std::size_t i) { return name_of(result.states, i); });
    starts.add_figures("chance of arriving", passage->probability_by_start, 6);
    starts.add_figures("mean steps, given arrival", passage->mean_by_start, 6);
    text += starts.text() + "\n";
  }
  return text;
}

/// Lists where a chain with several classes ends, likeliest first.
std::string absorption_table(const FiniteChainResult& result) {
  const FiniteChainExact& exact = result.exact;
  std::vector<const CommunicatingClass*> recurrent;
  for (const CommunicatingClass& found : exact.classes) {
    if (found.recurrent) {
      recurrent.push_back(&found);
    }
  }
  std::ranges::stable_sort(recurrent, std::greater(), &CommunicatingClass::absorption);
  const std::size_t listed = std::min(recurrent.size(), most_columns);
  Columns columns(evenly_picked(listed, listed));
  columns.add("ends in", [&](std::size_t k) {
    const std::uint32_t period = recurrent[k]->period;
    return set_name(result.states, recurrent[k]->states, 1) +
           (period > 1 ? fmt::format(" (period {})", period) : "");
  });
  columns.add("chance, in the end",
              [&](std::size_t k) { return figure(recurrent[k]->absorption.value_or(NAN)); });
  if (!exact.final.empty()) {
    columns.add("by the last step", [&](std::size_t k) {
      return probability_figure(mass_on(recurrent[k]->states, exact.final), exact.error_bound);
    });
  }
  if (result.empirical) {
    const std::vector<double> last = shares_of_counts(result.empirical->final);
    columns.add("sampled",
                [&](std::size_t k) { return figure(mass_on(recurrent[k]->states, last)); });
  }
  return fmt::format("Absorption takes {} steps on average. Recurrent classes: {} of {}\n{}\n",
                     figure(exact.mean_steps_to_absorption.value_or(NAN)),
                     grouped(recurrent.size()), grouped(exact.classes.size()), columns.text());
}

/// Tabulates `laws` by time and state. The longer of the two runs down the page.
std::string times_table(const FiniteChainResult& result,
                        const std::vector<std::vector<double>>& laws,
                        const std::vector<StateRun>& runs, double error_bound) {
  const bool times_go_down = runs.size() <= most_columns && laws.size() > runs.size();
  const auto times = evenly_picked(laws.size(), times_go_down ? most_rows + 1 : most_columns);
  TextRows rows(1 + (times_go_down ? times.size() : runs.size()));
  const auto add = [&](std::size_t time, std::size_t run, std::string cell) {
    rows[times_go_down ? time : run].push_back(std::move(cell));
  };
  add(0, 0, times_go_down ? "step" : "state");
  for (std::size_t r = 0; r < runs.size(); ++r) {
    add(0, 1 + r, runs[r].name(result.states));
  }
  for (std::size_t t = 0; t < times.size(); ++t) {
    const std::vector<double>& law = laws[times[t]];
    const std::uint64_t step = result.times[times[t]];
    add(1 + t, 0, (times_go_down ? "" : "step ") + grouped(step));
    for (std::size_t r = 0; r < runs.size(); ++r) {
      add(1 + t, 1 + r,
          law.empty() ? "-" : probability_figure(runs[r].sum(law), step == 0 ? 0 : error_bound, 5));
    }
  }
  return text_table(rows) + "\n";
}

std::string times_tables(const FiniteChainResult& result) {
  const LawsAtTimes laws(result);
  const std::vector<StateRun> runs = shown_states(result.states, laws.peak, most_rows);
  std::string text;
  if (!laws.exact.empty()) {
    text += "Exact chance of each state after so many steps\n" +
            times_table(result, laws.exact, runs, result.exact.error_bound);
  }
  if (!laws.sampled.empty()) {
    text += "Sampled share of the chains\n" + times_table(result, laws.sampled, runs, 0);
  }
  return text;
}

/// An absorbing chain shows where it was at the last step, and any other where it spent its time.
std::string law_table(const FiniteChainResult& result) {
  struct Shares {
    const char* title;
    std::vector<double> by_state;
    double error_bound = 0;
  };
  const FiniteChainExact& exact = result.exact;
  const auto& sample = result.empirical;
  const bool at_end = is_about_absorption(result);
  std::vector<Shares> laws;
  if (sample) {
    laws.push_back({"sampled", shares_of_counts(at_end ? sample->final : sample->counts)});
  }
  laws.push_back({"exact", at_end ? exact.final : exact.occupancy, exact.error_bound});
  if (!at_end) {
    laws.push_back(exact.target.empty() ? Shares{"long run", exact.limit}
                                        : Shares{"target", exact.target});
  }
  std::erase_if(laws, [](const Shares& law) { return law.by_state.empty(); });
  if (laws.empty()) {
    return {};
  }
  // What the chains missed of the target is shown too.
  std::vector<double> either(result.states.size());
  std::ranges::transform(laws.front().by_state, laws.back().by_state, either.begin(),
                         [](double a, double b) { return (a + b) / 2; });
  const std::vector<StateRun> runs = shown_states(result.states, either, most_rows);
  Columns columns(evenly_picked(runs.size(), runs.size()));
  columns.add("state", [&](std::size_t k) { return runs[k].name(result.states); });
  std::vector<double> heights(runs.size());
  std::ranges::transform(runs, heights.begin(),
                         [&](StateRun run) { return run.sum(laws[0].by_state); });
  for (const Shares& law : laws) {
    columns.add(law.title, [&](std::size_t k) {
      return probability_figure(runs[k].sum(law.by_state), law.error_bound, 5);
    });
  }
  const std::vector<std::string> drawn = bars(heights);
  columns.add("", [&](std::size_t k) { return drawn[k]; });
  return (at_end ? "Share of the chains in each state after the last step\n"
                 : "Share of time in each state\n") +
         columns.text() + "\n";
}

std::string equilibrium_table(const FiniteChainResult& result) {
  const FiniteChainExact& exact = result.exact;
  const FiniteChainSample none;
  const FiniteChainSample& sample = result.empirical ? *result.empirical : none;
  TextRows rows = {
      {"", result.empirical ? "sampled" : "", has_reference(result) ? "long run" : ""}};
  const auto add = [&](const char* name, const std::string& sampled, const std::string& known) {
    if (!sampled.empty() || !known.empty()) {
      rows.push_back({name, sampled, known});
    }
  };
  const auto text = [](std::optional<double> value) { return value ? figure(*value) : ""; };
  const auto interval = [](const std::vector<double>& quantiles) {
    return quantiles.empty() ? ""
                             : figure(quantiles.front(), 9) + " to " + figure(quantiles.back(), 9);
  };
  add("mean", text(sample.mean) + (sample.mean_se ? " +- " + figure(*sample.mean_se, 2) : ""),
      text(exact.mean));
  add("central 95% interval", interval(sample.quantiles), interval(exact.quantiles));
  add("acceptance rate", text(sample.acceptance_rate), text(exact.acceptance_rate));
  add("reversible", "", !exact.reversible ? "" : *exact.reversible ? "yes" : "no");
  add("mixing time, in steps", "", exact.mixing_time ? grouped(*exact.mixing_time) : "");
  add("spectral gap", "", text(exact.spectral_gap));
  add("autocorrelation time", "", text(exact.autocorrelation_time));
  add("effective sample size", "", text(exact.effective_sample_size));
  return rows.size() > 1 ? text_table(rows) + "\n" : "";
}

}  // namespace

std::string summarize(const FiniteChainResult& result) {
  const bool absorbs = is_about_absorption(result);
  std::string text = fmt::format(
      "{} on {} states", result.exact.target.empty() ? "Markov chain" : "Metropolis-Hastings",
      grouped(result.states.size()));
  if (const auto& sample = result.empirical) {
    text += fmt::format(", {} chains of {} counted steps", grouped(sample->chains),
                        grouped(sample->steps));
  }
  text += "\n\n";
  text += result.estimate ? estimate_table(*result.estimate) : "";
  if (!result.stop_states.empty()) {
    text += passage_tables(result);
  } else if (absorbs) {
    text += absorption_table(result);
  }
  text += times_tables(result);
  text += absorbs && !result.times.empty() ? "" : law_table(result);
  if (!absorbs) {
    text += result.exact.classes.size() > 1 ? absorption_table(result) : "";
    text += equilibrium_table(result);
  }
  text += result.run ? describe(*result.run, "steps") : "";
  const std::optional<Convergence> convergence = shown_convergence(result);
  return text + (convergence ? describe(*convergence) : "");
}

}  // namespace tallywalk
