#include "host/io/json.hpp"

#include "host/io/birth_death/io.hpp"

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

Json reference(const BirthDeathExact& exact) {
  Json json = {{"method", exact.method}, {"error_bound", exact.error_bound}};
  add_population(json, exact);
  json["distribution"] = exact.distribution;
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
