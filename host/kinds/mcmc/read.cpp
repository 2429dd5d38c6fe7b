#include "host/kinds/mcmc/io.hpp"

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
  const Value proposal = reader.get("proposal", R"("tuned")");
  if (!proposal.is_table()) {
    if (proposal.is_text() && proposal.text() == "tuned") {
      return TunedStep();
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
  if (reader.sampled() || reader.has("initial")) {
    sampling.initial = read_initial(reader.require("initial", "{ x = 0 }"));
  }
  sampling.chains = reader.sample_size("chains");
  sampling.warmup = reader.get("warmup", "0").count();
  sampling.steps = reader.sample_size("steps");
  read_keeping(reader, sampling);
  return sampling;
}

}  // namespace

std::vector<std::string> read_texts(const Value& value) {
  return value.is_text() ? std::vector{value.text()} : value.texts();
}

decltype(Sampling::initial) read_initial(const Value& initial) {
  if (initial.is_text() && initial.text() == "stationary") {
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
  sampling.keep = reader.get("keep", std::to_string(sampling.keep)).count();
  if (const auto thin = reader.find("thin")) {
    sampling.thin = thin->count();
  }
}

Study read_metropolis(StudyReader& reader) {
  reader.allow_keys({"variables", "log_density", "proposal", "bounds", "initial", "chains",
                     "warmup", "steps", "keep", "thin"});
  return MetropolisStudy{
      {read_texts(reader.require("variables", R"(["x", "y"])")),
       reader.require("log_density", R"("-x^2/2")").formula(), read_proposal(reader),
       read_bounds(reader), reader.parameters(), reader.data()},
      read_sampling(reader)};
}

Study read_gibbs(StudyReader& reader) {
  reader.allow_keys({"variables", "updates", "mean", "covariance", "initial", "chains", "warmup",
                     "steps", "keep", "thin"});
  Gibbs model{.parameters = reader.parameters(), .data = reader.data()};
  if (const auto variables = reader.find("variables")) {
    model.variables = read_texts(*variables);
  }
  if (const auto updates = reader.find("updates")) {
    model.updates = read_texts(*updates);
  }
  if (reader.has("mean") || reader.has("covariance")) {
    reader.require("variables", R"(["x", "y"])");
    model.mean = read_numbers(reader, reader.require("mean", "[0, 0]"));
    model.covariance = read_matrix(reader, reader.require("covariance", "[[1, 0.9], [0.9, 1]]"));
  }
  return GibbsStudy{std::move(model), read_sampling(reader)};
}

}  // namespace tallywalk
