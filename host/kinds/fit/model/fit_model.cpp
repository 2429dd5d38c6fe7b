#include "host/kinds/fit/model/fit_model.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "host/base/wording.hpp"
#include "tallywalk/errors.hpp"

namespace tallywalk {
namespace {

std::vector<std::string> names_of(const std::vector<Prior>& priors) {
  std::vector<std::string> names(priors.size());
  std::ranges::transform(priors, names.begin(), &Prior::name);
  return names;
}

void check_name(const std::string& name, const Fit& fit, const std::vector<Prior>& priors) {
  if (name == "n" || name == "t") {
    throw InputError(fmt::format("{} has a prior, but it stands for the {}", name,
                                 name == "n" ? "population" : "time"),
                     "priors", "give the unknown another name");
  }
  if (std::ranges::count(priors, name, &Prior::name) > 1) {
    throw InputError(fmt::format("{} has two priors", shortened(name)), "priors", "keep one");
  }
  if (fit.model.parameters.contains(name)) {
    throw InputError(fmt::format("{} has both a prior and a fixed value", name),
                     "parameters." + name, "remove it from [parameters] to fit it");
  }
}

std::vector<Prior> read_priors(const Fit& fit) {
  if (fit.priors.empty() || fit.priors.size() > FitModel::max_unknowns) {
    throw InputError(
        fmt::format("there are {} priors", fit.priors.size()), "priors",
        fmt::format("give from 1 to {}, as in [\"mu ~ uniform(0, 2)\"]", FitModel::max_unknowns));
  }
  std::vector<Prior> priors;
  for (const std::string& statement : fit.priors) {
    priors.emplace_back(statement, fit.model.parameters);
    check_name(priors.back().name(), fit, priors);
  }
  if (fit.variables.empty()) {
    return priors;
  }
  const std::vector<std::string> names = names_of(priors);
  if (!std::ranges::is_permutation(fit.variables, names)) {
    throw InputError("variables and priors name different unknowns", "variables",
                     fmt::format("list each of {} once, or leave it out", fmt::join(names, ", ")));
  }
  std::ranges::sort(priors, {}, [&](const Prior& prior) {
    return slot_of(prior.name(), fit.variables, "priors");
  });
  return priors;
}

std::optional<CountLaw> read_law(const std::string& statement, const std::string& subject,
                                 const std::string& key, const Fit& fit,
                                 const std::vector<std::string>& unknowns) {
  if (statement.empty()) {
    return std::nullopt;
  }
  Scope scope{{"n", "t"}, fit.model.parameters, fit.model.data};
  scope.variables.insert(scope.variables.end(), unknowns.begin(), unknowns.end());
  return CountLaw(statement, subject, scope, key);
}

std::vector<SingularEnd> singular_ends_of(const Prior& prior) {
  std::vector<SingularEnd> ends;
  for (const auto& [end, inwards] : {std::pair{prior.bounds().low, 1}, {prior.bounds().high, -1}}) {
    const double offset = inwards * std::max(1e-200, 1e-9 * std::abs(end));
    const double near = end + offset;
    const double far = end + 2 * offset;
    const double exponent = 1 + (prior.log_density(far) - prior.log_density(near)) /
                                    std::log((far - end) / (near - end));
    if (exponent > 0 && exponent < 0.99) {
      ends.push_back({end, offset, exponent});
    }
  }
  return ends;
}

void check_laws(const FitModel& model) {
  if (model.observe && !model.observe->depends_on(RateFunction::state_slot)) {
    throw InputError("observe does not use n, so the counts would say nothing of the population",
                     "observe", "write, for example, count ~ binomial(n, p)");
  }
  if (model.first &&
      (!model.first->is_discrete() || model.first->depends_on(RateFunction::state_slot))) {
    throw InputError("first is not a law on whole numbers whose parameters are free of n", "first",
                     "write, for example, n ~ poisson(15) or n ~ negative_binomial(15, 2)");
  }
}

void check_unknowns_are_used(const FitModel& model) {
  int slot = RateFunction::first_unknown_slot;
  const auto in_rate = [&](const RateFunction& rate) {
    return rate.formula() != nullptr && rate.formula()->depends_on(slot);
  };
  const auto in_law = [&](const std::optional<CountLaw>& law) {
    return law && law->depends_on(slot);
  };
  for (const std::string& name : model.variables) {
    if (!in_rate(model.process.birth()) && !in_rate(model.process.death()) &&
        !in_law(model.observe) && !in_law(model.first)) {
      throw InputError(
          fmt::format("{} has a prior, but neither rate uses it, nor does observe or first",
                      shortened(name)),
          "priors", "remove the prior, or check its spelling");
    }
    ++slot;
  }
}

}  // namespace

FitModel::FitModel(const Fit& fit)
    : priors(read_priors(fit)),
      variables(names_of(priors)),
      process(fit.model, {}, variables),
      observe(read_law(fit.observe, "count", "observe", fit, variables)),
      first(read_law(fit.first, "n", "first", fit, variables)),
      table(fit.counts) {
  std::ranges::transform(priors, std::back_inserter(singular_ends), singular_ends_of);
  check_laws(*this);
  check_unknowns_are_used(*this);
  if (!table) {
    throw InputError("the fit has no data", "data",
                     "add data = \"counts.csv\", a file with the columns time and count");
  }
  counts = read_counts(*table, {.allows_fractions = observe && !observe->is_discrete(),
                                .uses_first_count = first.has_value()});
  period_ = {HUGE_VAL, -HUGE_VAL};
  for (const TableSeries& series : counts.series) {
    period_ = {std::min(period_.low, series.times.front()),
               std::max(period_.high, series.times.back())};
  }
  std::vector<Interval> ranges = {{0, max_population}, period_};
  for (const Prior& prior : priors) {
    ranges.push_back({prior.bounds().low, prior.bounds().high});
  }
  if (const auto* birth = std::get_if<std::string>(&fit.model.birth);
      birth != nullptr && enclose(*process.birth().formula(), ranges).low < 0) {
    BirthDeath capped = fit.model;
    capped.birth = "max(0, " + *birth + ")";
    capped_.emplace(capped, std::vector<std::int64_t>(), variables);
  }
}

// Births that fall through 0 as the population grows stop there. If such states were impossible,
// the fit would push an unknown capacity out of the population's reach.
Process FitModel::process_given(std::span<const double> values) const {
  Process fixed = process.given(values);
  if (!capped_ || fixed.linear(period_.low)) {
    return fixed;
  }
  const Interval for_one = enclose(*fixed.birth().formula(), {{{1, 1}, period_}});
  return for_one.low >= 0 && for_one.high > 0 ? capped_->given(values) : fixed;
}

FixedModel FitModel::given(std::span<const double> values) const {
  const auto fixed = [&](const std::optional<CountLaw>& law) {
    return law ? std::optional(law->given(values)) : std::nullopt;
  };
  return {process_given(values), fixed(observe), fixed(first)};
}

void FitModel::check_forecast(const std::vector<double>& times) const {
  const double last = period_.high;
  for (std::size_t k = 0; k < times.size(); ++k) {
    if (!std::isfinite(times[k]) || times[k] < last || (k > 0 && times[k] <= times[k - 1])) {
      throw InputError(fmt::format("the forecast has the time {}", times[k]), "forecast.times",
                       fmt::format("give increasing times from the data's last on, which is {}{}",
                                   last, counts.origin ? " days after its first date" : ""));
    }
  }
}

std::vector<double> FitModel::values_at(std::span<const double> position) const {
  std::vector<double> values(priors.size());
  std::ranges::transform(priors, position, values.begin(), &Prior::value_at);
  return values;
}

// With y the distance from the end in offsets, the distribution function gains a factor 1 - e^-y.
double FitModel::log_prior(std::size_t unknown, double value) const {
  double log = priors[unknown].log_density(value);
  for (const auto& [end, offset, exponent] : singular_ends[unknown]) {
    if (const double y = (value - end) / offset; y > 0 && y < 60) {
      log += std::log(y / exponent * std::exp(-y) - std::expm1(-y));
    }
  }
  return log < std::numeric_limits<double>::infinity() ? log
                                                       : -std::numeric_limits<double>::infinity();
}

double FitModel::log_prior(std::span<const double> values) const {
  double sum = 0;
  for (std::size_t k = 0; k < priors.size(); ++k) {
    sum += log_prior(k, values[k]);
  }
  return sum;
}

}  // namespace tallywalk
