// Samples a reaction network by the direct method.
#pragma once

#include <mutex>

#include "host/kinds/reactions/sampling/counts.hpp"
#include "host/schedule/job.hpp"

namespace tallywalk {

using ReactionTally = TallyOf<ReactionCounts>;

/// A model that is ready to sample. It is thread-safe, and the model must outlive it.
class ReactionSampler {
 public:
  ReactionSampler(const ReactionModel& model, kernels::StreamKey key, std::uint64_t max_events);

  const ReactionModel& model() const { return model_; }
  const kernels::CompiledNetwork& network() const { return network_; }

  /// Its workers hand over a `ReactionTally`.
  std::unique_ptr<Worker> make_worker(const Device& device) const;
  /// Simulates trajectories again, on this thread.
  void replay(const kernels::ReplayRequest& request,
              const std::function<void(const kernels::Replay&)>& receive) const;
  /// The first `count` trajectories. A path that would take the total past `most_values` is cut
  /// off, and then `complete` is cleared.
  std::vector<ReactionPath> paths(std::uint64_t count, std::size_t most_values,
                                  bool& complete) const;

  /// Throws the error that explains a failure to the user.
  [[noreturn]] void refuse(const kernels::ReactionFailure& failure) const;

 private:
  const ReactionModel& model_;
  kernels::CompiledNetwork network_;
  /// The kernel's source is printed when the first GPU needs it.
  mutable std::once_flag printed_;
  mutable kernels::PrintedNetwork kernel_;
};

}  // namespace tallywalk
