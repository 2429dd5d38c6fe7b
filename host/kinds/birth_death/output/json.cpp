#include "host/io/json.hpp"

#include "host/kinds/birth_death/io.hpp"

namespace tallywalk {
namespace {

void add_population(Json& json, const Population& population) {
  json["mean"] = population.mean;
  json["variance"] = population.variance;
  json["extinct"] = population.extinct;
  json["quantiles"] = by_level(population.quantiles);
}

Json first_passage(const std::vector<Arrivals>& ends) {
  std::vector<double> either(ends.front().cdf.size());
  Json each = Json::array();
  for (const Arrivals& end : ends) {
    std::ranges::transform(either, end.cdf, either.begin(), std::plus());
    each.push_back({{"state", end.state}, {"cdf", end.cdf}});
  }
  return {{"cdf", either}, {"ends", each}};
}

Json empirical(const BirthDeathSample& sample) {
  Json json;
  add_population(json, sample);
  json["mean_se"] = sample.mean_se;
  if (!sample.ends.empty()) {
    json["first_passage"] = first_passage(sample.ends);
  }
  json["distribution"] = sample.distribution;
  return json;
}

void add_passage_time(Json& json, const PassageTime& passage) {
  json["probability"] = passage.probability;
  json["mean"] = passage.mean;
  json["log_mean"] = passage.log_mean;
  json["cdf"] = passage.cdf;
}

Json first_passage(const FirstPassage& passage) {
  Json json;
  add_passage_time(json, passage);
  for (const PassageEnd& end : passage.ends) {
    add_passage_time(json["ends"].emplace_back(Json{{"state", end.state}}), end);
  }
  return json;
}

Json reference(const BirthDeathExact& exact) {
  Json json = {{"method", exact.method}, {"error_bound", exact.error_bound}};
  add_population(json, exact);
  for (const TransitionProbability& entry : exact.transitions) {
    json["transitions"].push_back({{"from", entry.from},
                                   {"to", entry.to},
                                   {"time", entry.time},
                                   {"p", entry.p},
                                   {"log_p", entry.log_p}});
  }
  if (exact.first_passage) {
    json["first_passage"] = first_passage(*exact.first_passage);
  }
  json["stationary"] = exact.stationary;
  json["quasi_stationary"] = exact.quasi_stationary;
  json["distance"] = exact.stationary ? Json(exact.distance) : Json();
  Json& laws = json["distribution"] = Json::array();
  for (const Law& law : exact.distribution) {
    laws.push_back(law.values.empty() ? Json() : Json(law));
  }
  return json;
}

}  // namespace

void add_fields(Json& json, const BirthDeathResult& result) {
  json["outlook"] = result.outlook;
  json["times"] = result.times;
  if (result.empirical) {
    json["empirical"] = empirical(*result.empirical);
  }
  json["exact"] = result.exact ? reference(*result.exact) : Json();
}

}  // namespace tallywalk
