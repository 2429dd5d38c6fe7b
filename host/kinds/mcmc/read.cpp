#include "host/kinds/kind.hpp"
#include "host/kinds/mcmc/io.hpp"
#include "host/kinds/mcmc/job.hpp"
#include "host/kinds/mcmc/model/schedule.hpp"

namespace tallywalk {
namespace {

std::vector<double> read_numbers(const StudyReader& reader, const Value& value) {
  std::vector<double> numbers;
  for (const Value& item : value.is_list() ? value.list() : std::vector{value}) {
    numbers.push_back(reader.number_formula(item));
  }
  return numbers;
}

SquareMatrix read_matrix(const StudyReader& reader, const Value& value) {
  SquareMatrix rows;
  for (const Value& row : value.list()) {
    rows.push_back(read_numbers(reader, row));
  }
  return rows;
}

RealProposal read_proposal(const StudyReader& reader) {
  const Value proposal = reader.get("proposal");
  if (!proposal.is_table()) {
    const std::pair<const char*, RealProposal> named[] = {
        {"auto", AutomaticMove()}, {"hamiltonian", Hamiltonian()}, {"tuned", TunedStep()}};
    for (const auto& [name, move] : named) {
      if (proposal.is(name)) {
        return move;
      }
    }
    if (proposal.is_text() && proposal.text().find('~') == std::string::npos) {
      proposal.fail(R"("auto", "hamiltonian", "tuned", a table or a list of draws)",
                    "leave proposal out, and tallywalk chooses");
    }
    if (proposal.is_number()) {
      proposal.fail("a table or a list", "write proposal = { scale = 0.5 }");
    }
    return read_texts(proposal);
  }
  proposal.allow({"scale", "covariance"});
  if (proposal.names().size() != 1) {
    proposal.fail("either { scale } or { covariance }");
  }
  if (const auto scale = proposal.find("scale")) {
    return StepScale{read_numbers(reader, *scale)};
  }
  return StepCovariance{read_matrix(reader, *proposal.find("covariance"))};
}

std::map<std::string, Bounds> read_bounds(const StudyReader& reader) {
  std::map<std::string, Bounds> bounds;
  const auto table = reader.find("bounds");
  for (const std::string& name : table ? table->names() : std::vector<std::string>()) {
    const Value pair = *table->find(name);
    const std::vector<double> ends = read_numbers(reader, pair);
    if (ends.size() != 2) {
      pair.fail("a low and a high end", "write [0, inf] for a positive variable");
    }
    bounds[name] = {ends[0], ends[1]};
  }
  return bounds;
}

Sampling read_sampling(StudyReader& reader) {
  Sampling sampling;
  if (const auto initial = reader.find("initial")) {
    sampling.initial = read_initial(*initial);
  }
  const auto size = [&](const char* key) {
    const auto value = reader.find(key);
    return value ? value->count() : Sampling::automatic;
  };
  sampling.chains = reader.get("chains").count();
  sampling.warmup = size("warmup");
  sampling.steps = size("steps");
  read_keeping(reader, sampling);
  return sampling;
}

Study read_metropolis(StudyReader& reader) {
  const auto lines = [&](const char* key) {
    const auto value = reader.find(key);
    return value ? read_texts(*value) : std::vector<std::string>();
  };
  if (!reader.has("priors") && !reader.has("likelihood")) {
    reader.require("variables");
    reader.require("log_density");
  }
  const auto log_density = reader.find("log_density");
  Metropolis model{.variables = lines("variables"),
                   .log_density = log_density ? log_density->formula() : "",
                   .proposal = read_proposal(reader),
                   .bounds = read_bounds(reader),
                   .parameters = reader.parameters(),
                   .data = reader.data(),
                   .priors = lines("priors"),
                   .define = lines("define"),
                   .likelihood = lines("likelihood")};
  return MetropolisStudy{std::move(model), read_sampling(reader)};
}

Study read_gibbs(StudyReader& reader) {
  Gibbs model{
      .parameters = reader.parameters(), .data = reader.data(), .bounds = read_bounds(reader)};
  if (reader.sampled()) {
    reader.require("initial");
  }
  if (const auto variables = reader.find("variables")) {
    model.variables = read_texts(*variables);
  }
  if (const auto updates = reader.find("updates")) {
    model.updates = read_texts(*updates);
  }
  if (reader.has("mean") || reader.has("covariance")) {
    reader.require("variables");
    model.mean = read_numbers(reader, reader.require("mean"));
    model.covariance = read_matrix(reader, reader.require("covariance"));
  }
  return GibbsStudy{std::move(model), read_sampling(reader)};
}

Keys sampling_keys() {
  return Keys{{"variables", Key::mixed, "the names of the variables", "", R"(["x", "y"])"},
              {"initial", Key::mixed, "a start for each variable", "", "{ x = 0 }"},
              {"chains", Key::count, "the number of chains to run",
               std::to_string(default_sampler_chains)},
              {.name = "warmup",
               .type = Key::count,
               .help = "the number of first steps that are not counted",
               .first_fallback = "0"},
              {"steps", Key::count, "the number of counted steps in each chain"},
              {"bounds", Key::mixed, "a table of [low, high] for any of the variables"}} +
         keeping_keys();
}

}  // namespace

std::vector<std::string> read_texts(const Value& value) {
  return value.is_text() ? std::vector{value.text()} : value.texts();
}

decltype(Sampling::initial) read_initial(const Value& initial) {
  if (initial.is("stationary")) {
    return AtEquilibrium();
  }
  if (!initial.is_table()) {
    initial.fail("a start for each variable", R"x(write { x = 0, y = "uniform(-3, 3)" })x");
  }
  StartingPoint point;
  for (const std::string& name : initial.names()) {
    const Value start = *initial.find(name);
    if (start.is_text()) {
      point[name] = start.text();
    } else {
      point[name] = start.number();
    }
  }
  return point;
}

void read_keeping(StudyReader& reader, Sampling& sampling) {
  sampling.seed = reader.seed();
  sampling.keep = reader.get("keep").count();
  if (const auto thin = reader.find("thin")) {
    sampling.thin = thin->count();
  }
}

Keys keeping_keys() {
  return {{"keep", Key::count, "the number of first chains that keep their draws",
           std::to_string(Sampling().keep)},
          {"thin", Key::count, "the number of steps from one kept draw to the next"}};
}

Kind metropolis_kind() {
  const Keys keys = {
      {"log_density", Key::formula, "the log of the target, up to a constant", "", R"("-x^2/2")"},
      {"priors", Key::mixed, "a distribution for each unknown", "", R"x(["mu ~ normal(0, 5)"])x"},
      {"define", Key::mixed, "quantities that follow from the unknowns", "",
       R"x(["sd = exp(s)"])x"},
      {"likelihood", Key::mixed, "the distribution of each row of the data", "",
       R"x(["y ~ normal(mu, 1)"])x"},
      {.name = "proposal",
       .type = Key::mixed,
       .help = "auto, hamiltonian, tuned, { scale }, { covariance } or a list of draws",
       .fallback = R"("auto")",
       .first_fallback = R"("tuned")"}};
  return with_types<MetropolisStudy, SamplerResult>(
      {"metropolis", "samplers.md", keys + sampling_keys(), read_metropolis});
}

Kind gibbs_kind() {
  const Keys keys = {
      {"updates", Key::mixed, "a list of draws from the variables' full conditionals"},
      {"mean", Key::mixed, "the mean of a normal target", "", "[0, 0]"},
      {"covariance", Key::mixed, "the covariance of a normal target", "", "[[1, 0.9], [0.9, 1]]"}};
  return with_types<GibbsStudy, SamplerResult>(
      {"gibbs", "samplers.md", keys + sampling_keys(), read_gibbs});
}

}  // namespace tallywalk
