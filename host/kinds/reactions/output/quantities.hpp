// A quantity as it was sampled and as it was computed, for all outputs.
#pragma once

#include "host/io/paired_laws.hpp"
#include "tallywalk/reactions_result.hpp"

namespace tallywalk {

/// A side that the result lacks has only unknown values.
struct QuantityPair {
  const SampledQuantity& sampled;
  const ExactQuantity& exact;

  /// The sampled side if there is one, and otherwise the exact one.
  const QuantitySummary& main() const {
    return sampled.count > 0 ? static_cast<const QuantitySummary&>(sampled) : exact;
  }
  PairedLaws whole_laws() const {
    return tallywalk::whole_laws(&sampled.distribution, &exact.distribution);
  }
};

struct OutcomePair : QuantityPair {
  std::string name;
  /// These are NaN unless the outcome is a `first`.
  double sampled_share;
  double exact_share;
};

QuantityPair quantity_at(const ReactionResult& result, std::size_t species, std::size_t time);
std::vector<OutcomePair> outcomes_of(const ReactionResult& result);

}  // namespace tallywalk
