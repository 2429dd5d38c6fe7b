// The checks of a run of a reaction network.
#pragma once

#include "host/kinds/reactions/sampling/sampler.hpp"

namespace tallywalk {

struct ReplayCheck {
  Verdict verdict;
  std::uint64_t events = 0;
};

/// The number of events that is worth replaying of a run with so much `work`.
double events_to_replay(std::uint64_t work);

/// Replays the first trajectories of a run, as many as have about so many `events`. It tests them
/// against `model`, and tests that they are the ones that the `tally` and its `sample` came from.
ReplayCheck check_by_replay(const ReactionModel& model, const ReactionSampler& sampler,
                            const ReactionTally& tally, const ReactionSample& sample,
                            double events);

/// The worse of two verdicts, with Bonferroni's correction for there being two.
Verdict worse_of(const Verdict& first, const Verdict& second);

}  // namespace tallywalk
