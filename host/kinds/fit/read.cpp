#include "host/io/dates.hpp"
#include "host/kinds/birth_death/io.hpp"
#include "host/kinds/fit/io.hpp"
#include "host/kinds/fit/job.hpp"
#include "host/kinds/fit/model/counts.hpp"
#include "host/kinds/kind.hpp"
#include "host/kinds/mcmc/io.hpp"

namespace tallywalk {
namespace {

/// Reads a grid of times, or a list of dates where the data has dates.
std::vector<double> read_forecast(const Value& forecast, const DataTable* data) {
  constexpr std::size_t most_times = 1000;
  forecast.allow({"times"});
  const Value times = forecast.require("times", "[2030, 2040]");
  const std::vector<Value> entries = times.is_list() ? times.list() : std::vector{times};
  if (entries.empty() || entries.size() > most_times || !entries.front().is_text()) {
    return times.grid(most_times);
  }
  const auto origin = data != nullptr ? time_origin(*data) : std::nullopt;
  std::vector<double> days;
  for (const Value& entry : entries) {
    const auto date = parse_date(entry.text());
    if (!date || !origin) {
      entry.fail(origin ? "a date such as \"2030-03-31\"" : "a number, as the data's times are,");
    }
    days.push_back(*date - *origin);
  }
  return days;
}

Study read_fit(StudyReader& reader) {
  FitStudy study{
      {read_birth_death_model(reader), reader.data(), read_texts(reader.require("priors"))}};
  if (const auto variables = reader.find("variables")) {
    study.model.variables = read_texts(*variables);
  }
  if (const auto observe = reader.find("observe")) {
    study.model.observe = observe->text();
  }
  if (const auto first = reader.find("first")) {
    study.model.first = first->text();
  }
  if (const auto forecast = reader.find("forecast")) {
    study.forecast = read_forecast(*forecast, study.model.counts.get());
  }
  Sampling& sampling = study.sampling;
  if (const auto initial = reader.find("initial")) {
    sampling.initial = read_initial(*initial);
  }
  const auto length = [&](const char* key) {
    const auto value = reader.find(key);
    return value ? value->count() : Sampling::automatic;
  };
  sampling.chains = reader.get("chains").count();
  sampling.warmup = length("warmup");
  sampling.steps = length("steps");
  read_keeping(reader, sampling);
  return study;
}

}  // namespace

Kind fit_kind() {
  const Keys keys = {
      {"priors", Key::mixed, "a prior for each unknown", "", R"x(["mu ~ uniform(0, 2)"])x"},
      {"variables", Key::mixed, "the order of the unknowns in the result"},
      {"observe", Key::text,
       "the law of a count given the population, as in count ~ binomial(n, p)"},
      {"first", Key::text, "the law of each series' first population, as in n ~ poisson(15)"},
      {"forecast", Key::mixed, "a table { times } with a grid of times after the data's last"},
      {"initial", Key::mixed, "values of unknowns from which the search for the peak also starts"},
      {.name = "chains",
       .type = Key::count,
       .help = "the number of chains to run",
       .fallback = std::to_string(default_fit_chains),
       .first_fallback = "8"},
      {.name = "warmup",
       .type = Key::count,
       .help = "the number of first steps that are not counted",
       .first_fallback = "500"},
      {.name = "steps",
       .type = Key::count,
       .help = "the number of counted steps in each chain",
       .first_fallback = "1000"}};
  return with_types<FitStudy, FitResult>(
      {"fit", "fit.md", rate_keys() + keys + keeping_keys(), read_fit});
}

}  // namespace tallywalk
