// The shared loop of the methods that take a batch of trajectories from one observation to the
// next.
#pragma once

#include "host/kinds/birth_death/sampling/sampler.hpp"
#include "host/kinds/birth_death/sampling/start_weights.hpp"
#include "kernels/birth_death/batch.hpp"

namespace tallywalk {

/// The start of a study, as batches read it.
class BatchStartTable {
 public:
  BatchStartTable(const Start& start, kernels::StreamKey key)
      : table_(start_weights(start)),
        states_(table_.states.begin(), table_.states.end()),
        key_(key) {}

  kernels::BatchStart view() const { return {key_, table_.view(), states_.data()}; }
  std::int64_t lowest() const { return table_.states.front(); }
  std::int64_t highest() const { return table_.states.back(); }

 private:
  StartTable table_;
  std::vector<double> states_;
  kernels::StreamKey key_;
};

kernels::StopStates stop_states(const Ensemble& ensemble);

/// Throws the error for a population that has outgrown a double's integers by `time`.
[[noreturn]] void refuse_huge_population(double time);

class BatchWorker : public Worker {
 public:
  BatchWorker(const Ensemble& ensemble, kernels::StreamKey key)
      : ensemble_(ensemble), key_(key), tally_(empty_tally(ensemble)) {}

  std::uint64_t width() const final { return batch().width(); }
  void run(Range range) final;
  std::unique_ptr<Tally> take() final { return std::exchange(tally_, empty_tally(ensemble_)); }

 private:
  virtual kernels::Batch& batch() const = 0;
  /// Takes the batch, of `size` trajectories, to the observation of `streams`. Returns the work.
  virtual std::uint64_t advance(const kernels::IntervalStreams& streams, std::uint64_t size) = 0;
  void observe(std::size_t observation);

  const Ensemble& ensemble_;
  kernels::StreamKey key_;
  std::unique_ptr<PopulationTally> tally_;
};

}  // namespace tallywalk
