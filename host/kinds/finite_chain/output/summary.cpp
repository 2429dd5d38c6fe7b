#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "host/base/wording.hpp"
#include "host/io/terminal.hpp"
#include "host/kinds/finite_chain/io.hpp"

namespace tallywalk {
namespace {

constexpr std::size_t most_rows = 20;
constexpr std::size_t most_classes = 8;

/// The states from `begin` up to `end`, which share a row.
struct Run {
  std::size_t begin;
  std::size_t end;
};

/// All states if they are few. Otherwise bins over the bulk of the numbers, or the commonest names.
std::vector<Run> shown_states(const States& states, const std::vector<double>& shares) {
  std::vector<Run> runs;
  std::size_t begin = 0;
  std::size_t end = states.size();
  const bool ordered = states.numeric() && std::ranges::is_sorted(states.values);
  if (end > most_rows && ordered) {
    for (double mass = 0; (mass += shares[begin]) < 5e-4;) {
      ++begin;
    }
    for (double mass = 0; (mass += shares[end - 1]) < 5e-4;) {
      --end;
    }
  }
  const std::size_t width = ordered ? (end - begin - 1) / most_rows + 1 : 1;
  for (; begin < end; begin += width) {
    runs.push_back({begin, std::min(begin + width, end)});
  }
  if (runs.size() > most_rows) {
    std::ranges::stable_sort(runs, std::greater(), [&](Run run) { return shares[run.begin]; });
    runs.resize(most_rows);
  }
  return runs;
}

std::string law_table(const FiniteChainResult& result) {
  const FiniteChainExact& exact = result.exact;
  std::vector<double> sampled;
  if (const auto& sample = result.empirical) {
    for (const std::uint64_t count : sample->counts) {
      sampled.push_back(static_cast<double>(count) /
                        static_cast<double>(sample->chains * sample->steps));
    }
  }
  std::vector<std::pair<const char*, const std::vector<double>*>> laws = {
      {"sampled", &sampled},
      {"expected", &exact.occupancy},
      {exact.target.empty() ? "long run" : "target",
       exact.target.empty() ? &exact.limit : &exact.target}};
  std::erase_if(laws, [](const auto& law) { return law.second->empty(); });
  if (laws.empty()) {
    return {};
  }
  // What the chains missed of the target is shown too.
  std::vector<double> either(result.states.size());
  std::ranges::transform(*laws.front().second, *laws.back().second, either.begin(),
                         [](double a, double b) { return (a + b) / 2; });
  const std::vector<Run> runs = shown_states(result.states, either);
  Columns columns(evenly_picked(runs.size(), runs.size()));
  columns.add("state", [&](std::size_t k) {
    const auto name = [&](std::size_t i) {
      return result.states.numeric() ? figure(result.states.values[i], 9)
                                     : shortened(result.states.names[i]);
    };
    const auto [begin, end] = runs[k];
    return end - begin == 1 ? name(begin) : name(begin) + " to " + name(end - 1);
  });
  std::vector<std::string> drawn;
  for (const auto& [title, law] : laws) {
    std::vector<double> shares;
    shares.reserve(runs.size());
    for (const Run run : runs) {
      shares.push_back(std::reduce(law->data() + run.begin, law->data() + run.end));
    }
    columns.add_figures(title, shares, 5);
    drawn = drawn.empty() ? bars(shares) : drawn;
  }
  columns.add("", [&](std::size_t k) { return drawn[k]; });
  return "Share of time in each state\n" + columns.text() + "\n";
}

/// For a chain with more than one class: where it ends, likeliest first.
std::string class_table(const FiniteChainResult& result) {
  std::vector<const CommunicatingClass*> recurrent;
  for (const CommunicatingClass& found : result.exact.classes) {
    if (found.recurrent) {
      recurrent.push_back(&found);
    }
  }
  std::ranges::stable_sort(recurrent, std::greater(), &CommunicatingClass::absorption);
  std::vector<std::vector<std::string>> rows = {
      {"recurrent class", "period", "chance of ending there"}};
  for (std::size_t k = 0; k < std::min(recurrent.size(), most_classes); ++k) {
    const CommunicatingClass& found = *recurrent[k];
    const std::string others = fmt::format(" and {} more", grouped(found.states.size() - 1));
    rows.push_back(
        {shortened(result.states.label(found.states[0])) + (found.states.size() > 1 ? others : ""),
         std::to_string(found.period), figure(found.absorption.value_or(NAN))});
  }
  return fmt::format("{} classes, {} recurrent; mean steps until one of those is entered: {}\n{}\n",
                     grouped(result.exact.classes.size()), grouped(recurrent.size()),
                     figure(result.exact.mean_steps_to_absorption.value_or(NAN)), text_table(rows));
}

std::string figures(const FiniteChainResult& result) {
  const FiniteChainExact& exact = result.exact;
  const FiniteChainSample none;
  const FiniteChainSample& sample = result.empirical ? *result.empirical : none;
  std::vector<std::vector<std::string>> rows = {
      {"", result.empirical ? "sampled" : "", "long run"}};
  const auto add = [&](const char* name, const std::string& sampled, const std::string& known) {
    if (!sampled.empty() || !known.empty()) {
      rows.push_back({name, sampled, known});
    }
  };
  const auto shown = [](std::optional<double> value) { return value ? figure(*value) : ""; };
  const auto interval = [](const std::vector<double>& quantiles) {
    return quantiles.empty() ? ""
                             : figure(quantiles.front(), 9) + " to " + figure(quantiles.back(), 9);
  };
  add("mean", shown(sample.mean) + (sample.mean_se ? " +- " + figure(*sample.mean_se, 2) : ""),
      shown(exact.mean));
  add("middle 95%", interval(sample.quantiles), interval(exact.quantiles));
  add("acceptance rate", shown(sample.acceptance_rate), shown(exact.acceptance_rate));
  if (has_reference(result)) {
    add("detailed balance", "", exact.reversible.value_or(false) ? "holds" : "fails");
  }
  add("mixing time", "", exact.mixing_time ? grouped(*exact.mixing_time) : "");
  add("spectral gap", "", shown(exact.spectral_gap));
  add("autocorrelation time", "", shown(exact.autocorrelation_time));
  add("effective sample size", "", shown(exact.effective_sample_size));
  return text_table(rows) + "\n";
}

}  // namespace

std::string summarize(const FiniteChainResult& result) {
  const bool is_metropolis =
      !result.exact.target.empty() || (result.empirical && result.empirical->acceptance_rate);
  std::string text =
      fmt::format("{} on {} states", is_metropolis ? "Metropolis-Hastings" : "Markov chain",
                  grouped(result.states.size()));
  if (const auto& sample = result.empirical) {
    text += fmt::format(", {} chains of {} counted steps", grouped(sample->chains),
                        grouped(sample->steps));
  }
  text += "\n\n" + law_table(result);
  if (result.exact.classes.size() > 1) {
    text += class_table(result);
  }
  text += figures(result);
  if (result.run) {
    text += describe(*result.run, "steps");
  }
  return text + (result.convergence ? describe(*result.convergence) : "");
}

}  // namespace tallywalk
