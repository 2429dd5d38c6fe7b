#include "host/kinds/reactions/sampling/sampler.hpp"

#include "host/kinds/reactions/sampling/compile.hpp"
#include "host/schedule/backend.hpp"

namespace tallywalk {
namespace {

/// Counts a cell's whole values in a plain array, so that they seldom reach the exact sums. The
/// counters are bytes, which keeps those of a fine grid of times in the cache.
class ValueWindow {
 public:
  void add(double value, ValueCounts& cell) {
    const bool is_whole = kernels::is_whole_value(value);
    const auto place = is_whole ? static_cast<std::int64_t>(value) - first_ : -1;
    if (static_cast<std::uint64_t>(place) < counts_.size()) [[likely]] {
      if (++counts_[place] == 0) {
        cell.add(value, 256);
      }
    } else if (is_whole && widen_to(static_cast<std::int64_t>(value), cell)) {
      ++counts_[static_cast<std::int64_t>(value) - first_];
    } else {
      cell.add(value, 1);
    }
  }

  void flush(ValueCounts& cell) {
    for (std::int64_t k = 0; k < std::ssize(counts_); ++k) {
      if (counts_[k] != 0) {
        cell.add(static_cast<double>(first_ + k), std::exchange(counts_[k], 0));
      }
    }
  }

 private:
  bool widen_to(std::int64_t state, const ValueCounts& cell) {
    if (counts_.empty()) {
      first_ = state;
    }
    const std::int64_t low = std::min(first_, state);
    const std::int64_t end = std::max(first_ + std::ssize(counts_), state + 1);
    if (end - low > 2 * static_cast<std::int64_t>(cell.most_bins(kernels::whole_values))) {
      return false;
    }
    const std::int64_t spare = (end - low) / 2 + 2;
    const std::int64_t first = state > first_ ? low : std::max<std::int64_t>(0, low - spare);
    std::vector<std::uint8_t> counts((state < first_ ? end : end + spare) - first);
    std::ranges::copy(counts_, counts.begin() + (first_ - first));
    counts_ = std::move(counts);
    first_ = first;
    return true;
  }

  std::int64_t first_ = 0;
  std::vector<std::uint8_t> counts_;
};

class ReactionWorker final : public Worker, private kernels::ReactionSink {
 public:
  ReactionWorker(const ReactionSampler& sampler,
                 std::unique_ptr<kernels::ReactionLauncher> launcher)
      : sampler_(sampler), launcher_(std::move(launcher)), windows_(sampler.network().cells()) {}

  std::uint64_t width() const override { return launcher_->width(); }

  void run(Range range) override {
    kernels::for_each_batch(range.begin, range.end, launcher_->capacity(),
                            [&](auto first, auto count) {
                              try {
                                tally().work += launcher_->run(first, count, *this);
                              } catch (const kernels::ReactionFailure& failure) {
                                sampler_.refuse(failure);
                              }
                            });
  }

  std::unique_ptr<Tally> take() override {
    std::vector<ValueCounts>& cells = tally().counts.cells;
    for (std::size_t cell = 0; cell < cells.size(); ++cell) {
      windows_[cell].flush(cells[cell]);
    }
    return std::move(tally_);
  }

 private:
  ReactionTally& tally() {
    if (!tally_) {
      tally_ = std::make_unique<ReactionTally>(ReactionCounts(sampler_.model()));
    }
    return *tally_;
  }

  void add_observations(std::span<const kernels::ObservationHeader> headers,
                        const double* values) override {
    ReactionCounts& counts = tally().counts;
    for (const auto& [number, first_cell, size] : headers) {
      if (number < kernels::checksummed_trajectories) {
        add_to_checksums(counts.checksums, number, first_cell, {values, size});
      }
      ValueWindow* const windows = &windows_[first_cell];
      ValueCounts* const cells = &counts.cells[first_cell];
      for (std::uint32_t k = 0; k < size; ++k) {
        windows[k].add(values[k], cells[k]);
      }
      values += size;
    }
  }

  std::size_t most_bins(std::size_t cell, int histogram) override {
    return tally().counts.cells[cell].most_bins(histogram);
  }
  void add_sums(std::size_t cell, const kernels::ValueSums& sums) override {
    tally().counts.cells[cell].add_sums(sums);
  }
  void add_bins(std::size_t cell, int histogram, const kernels::CountedBins& bins) override {
    tally().counts.cells[cell].add_bins(histogram, bins);
  }
  void add_checksums(std::span<const kernels::u64> checksums) override {
    Checksums& totals = tally().counts.checksums;
    std::ranges::transform(totals, checksums, totals.begin(), std::plus());
  }

  const ReactionSampler& sampler_;
  std::unique_ptr<kernels::ReactionLauncher> launcher_;
  std::unique_ptr<ReactionTally> tally_;
  std::vector<ValueWindow> windows_;
};

ReactionPath path_from(const kernels::Replay& replay, int species) {
  ReactionPath path = {{}, std::vector<std::vector<std::int64_t>>(species)};
  for (auto value = replay.states.begin(); value != replay.states.end();) {
    path.times.push_back(*value++);
    for (std::vector<std::int64_t>& states : path.states) {
      states.push_back(static_cast<std::int64_t>(*value++));
    }
  }
  return path;
}

}  // namespace

ReactionSampler::ReactionSampler(const ReactionModel& model, kernels::StreamKey key,
                                 std::uint64_t max_events)
    : model_(model), network_(compile_network(model, key, max_events)) {}

std::unique_ptr<Worker> ReactionSampler::make_worker(const Device& device) const {
  auto launcher = make_launcher<kernels::ReactionLauncher>(
      device, [&] { return kernels::make_cpu_reaction_launcher(network_); },
      [&] {
        std::call_once(printed_, [&] {
          source_ = kernels::KernelSource(print_reaction_kernel(network_, kernel_data_));
        });
        return kernels::make_gpu_reaction_launcher(device.index, network_, source_, kernel_data_);
      });
  return std::make_unique<ReactionWorker>(*this, std::move(launcher));
}

void ReactionSampler::replay(const kernels::ReplayRequest& request,
                             const std::function<void(const kernels::Replay&)>& receive) const {
  try {
    kernels::replay_trajectories(network_, request, receive);
  } catch (const kernels::ReactionFailure& failure) {
    refuse(failure);
  }
}

std::vector<ReactionPath> ReactionSampler::paths(std::uint64_t count, std::size_t most_values,
                                                 bool& complete) const {
  const std::size_t each = model_.species + 1;
  count = std::min<std::uint64_t>(count, most_values / each + 1);
  std::vector<ReactionPath> paths(count);
  std::size_t finished = 0;
  std::size_t values = 0;
  // Steps that end at a boundary, and candidates that are rejected, add nothing to a path.
  replay({.count = static_cast<std::uint32_t>(count),
          .most_steps = 2 * most_values / each + count * model_.boundaries.size(),
          .with_states = true},
         [&](const kernels::Replay& course) {
           paths[course.number] = path_from(course, model_.species);
           finished += course.complete ? 1 : 0;
           values += course.states.size();
         });
  complete = finished == count && values <= most_values;
  return paths;
}

}  // namespace tallywalk
