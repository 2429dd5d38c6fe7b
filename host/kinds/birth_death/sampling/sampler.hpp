// What the methods of sampling a birth-death process have in common.
#pragma once

#include "host/kinds/birth_death/model/process.hpp"
#include "host/kinds/birth_death/sampling/population_counts.hpp"
#include "host/schedule/job.hpp"

namespace tallywalk {

using PopulationTally = TallyOf<PopulationCounts>;

inline std::unique_ptr<PopulationTally> empty_tally(const Ensemble& ensemble) {
  return std::make_unique<PopulationTally>(
      PopulationCounts(ensemble.times.size(), ensemble.stop_at));
}

/// One method, prepared for one study. It keeps references to the process and the ensemble.
class PopulationSampler {
 public:
  virtual ~PopulationSampler() = default;
  virtual std::string method() const = 0;
  /// Returns the `Job::version` of this method.
  virtual int version() const { return 2; }
  /// Makes a worker, whose tallies are of the type `PopulationTally`.
  virtual std::unique_ptr<Worker> make_worker(const Device& device) const = 0;
  /// These two answer as `Job` does.
  virtual bool shares_launches() const { return false; }
  virtual std::unique_ptr<SharedRange> share(Range /*range*/) const { return nullptr; }
  /// Replays one trajectory, and gives up once it has more than `most_jumps`.
  virtual Path path(std::uint64_t number, std::size_t most_jumps) const = 0;
};

/// Draws every jump, for rates that do not depend on time.
std::unique_ptr<PopulationSampler> make_event_sampler(const Process& process,
                                                      const Ensemble& ensemble,
                                                      kernels::StreamKey key);

/// Draws every jump by thinning, for rates that depend on time.
std::unique_ptr<PopulationSampler> make_thinning_sampler(const Process& process,
                                                         const Ensemble& ensemble,
                                                         kernels::StreamKey key);

/// Draws each observation from its exact law. The process must be unable to miss `stop_at`.
std::unique_ptr<PopulationSampler> make_direct_sampler(const LinearRates& rates,
                                                       const Ensemble& ensemble,
                                                       kernels::StreamKey key);

/// Returns the method that the ensemble names, or else the fastest that can give what it asks for.
std::unique_ptr<PopulationSampler> choose_sampler(const Process& process, const Ensemble& ensemble,
                                                  kernels::StreamKey key);

}  // namespace tallywalk
