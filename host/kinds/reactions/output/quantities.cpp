#include "host/kinds/reactions/output/quantities.hpp"

#include "host/kinds/reactions/io.hpp"

namespace tallywalk {
namespace {

template <class Quantity>
const PathOutcome<Quantity>& unknown_quantity() {
  static const PathOutcome<Quantity> unknown;
  return unknown;
}

template <class Quantity>
const PathOutcome<Quantity>& outcome_named(const ReactionSummary<Quantity>* summary,
                                           const std::string& name) {
  for (std::size_t k = 0; summary != nullptr && k < summary->outcomes.size(); ++k) {
    if (summary->outcomes[k].name == name) {
      return summary->outcomes[k];
    }
  }
  return unknown_quantity<Quantity>();
}

}  // namespace

QuantityPair quantity_at(const ReactionResult& result, std::size_t species, std::size_t time) {
  const SampledQuantity& no_sample = unknown_quantity<SampledQuantity>();
  const ExactQuantity& no_reference = unknown_quantity<ExactQuantity>();
  return {result.empirical ? result.empirical->quantities[species][time] : no_sample,
          result.exact ? result.exact->quantities[species][time] : no_reference};
}

std::vector<OutcomePair> outcomes_of(const ReactionResult& result) {
  const ReactionSample* sample = result.empirical ? &*result.empirical : nullptr;
  const ReactionExact* exact = result.exact ? &*result.exact : nullptr;
  std::vector<OutcomePair> pairs;
  const auto add = [&](const auto& outcome) {
    const auto& sampled = outcome_named(sample, outcome.name);
    const auto& known = outcome_named(exact, outcome.name);
    pairs.push_back(
        {{sampled, known}, outcome.name, sampled.share.value_or(NAN), known.share.value_or(NAN)});
  };
  if (sample != nullptr) {
    std::ranges::for_each(sample->outcomes, add);
  } else if (exact != nullptr) {
    std::ranges::for_each(exact->outcomes, add);
  }
  return pairs;
}

/// The figures are the outcomes' means, and then each quantity's mean at the last time.
void add_figures(PointSummary& summary, const ReactionResult& result) {
  const auto add = [&](const std::string& name, const QuantityPair& pair) {
    summary.figures.push_back({name, pair.sampled.mean, pair.sampled.mean_se, pair.exact.mean});
  };
  for (const OutcomePair& outcome : outcomes_of(result)) {
    add(outcome.name, outcome);
    if (!std::isnan(outcome.sampled_share) || !std::isnan(outcome.exact_share)) {
      summary.figures.push_back(
          {outcome.name + "_share", outcome.sampled_share, Figure::absent, outcome.exact_share});
    }
  }
  if (result.empirical && result.empirical->given) {
    summary.figures.push_back({"given", *result.empirical->given});
  }
  for (std::size_t k = 0; k < result.species.size(); ++k) {
    add("mean_" + result.species[k], quantity_at(result, k, result.times.size() - 1));
  }
}

}  // namespace tallywalk
