#include "host/kinds/birth_death/output/laws.hpp"

#include <cmath>

namespace tallywalk {
namespace {

const Histogram* sampled_law(const BirthDeathResult& result, std::size_t time) {
  return result.empirical ? &result.empirical->distribution[time] : nullptr;
}

const Law* exact_law(const BirthDeathResult& result, std::size_t time) {
  const bool solved = result.exact && time < result.exact->distribution.size();
  return solved ? &result.exact->distribution[time] : nullptr;
}

}  // namespace

PairedLaws whole_laws(const BirthDeathResult& result, std::size_t time) {
  return whole_laws(sampled_law(result, time), exact_law(result, time));
}

PairedLaws bulk_of_laws(const BirthDeathResult& result, std::size_t time, std::size_t most_bins) {
  return bulk_of_laws(sampled_law(result, time), exact_law(result, time), most_bins);
}

double mean_of(const std::optional<Law>& law) {
  if (!law || law->width != 1) {
    return NAN;
  }
  double mean = 0;
  for (std::int64_t state = law->first; state <= law->last(); ++state) {
    mean += static_cast<double>(state) * law->at(state);
  }
  return mean;
}

}  // namespace tallywalk
