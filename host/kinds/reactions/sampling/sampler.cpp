#include "host/kinds/reactions/sampling/sampler.hpp"

#include "host/kinds/reactions/sampling/compile.hpp"
#include "host/kinds/reactions/sampling/value_windows.hpp"
#include "host/schedule/backend.hpp"

namespace tallywalk {
namespace {

class ReactionWorker final : public Worker, private kernels::ReactionSink {
 public:
  ReactionWorker(const ReactionSampler& sampler,
                 std::unique_ptr<kernels::ReactionLauncher> launcher)
      : sampler_(sampler),
        launcher_(std::move(launcher)),
        windows_(sampler.network().cells(), sampler.network().observed()) {}

  std::uint64_t width() const override { return launcher_->width(); }

  void run(Range range) override {
    kernels::for_each_batch(range.begin, range.end, launcher_->capacity(),
                            [&](auto first, auto count) {
                              has_checksums_ = first < kernels::checksummed_trajectories;
                              try {
                                tally().work += launcher_->run(first, count, *this);
                              } catch (const kernels::ReactionFailure& failure) {
                                sampler_.refuse(failure);
                              }
                            });
  }

  std::unique_ptr<Tally> take() override {
    windows_.flush(tally().counts.cells);
    return std::move(tally_);
  }

 private:
  ReactionTally& tally() {
    if (!tally_) {
      tally_ = std::make_unique<ReactionTally>(ReactionCounts(sampler_.model()));
    }
    return *tally_;
  }

  template <class T>
  void count_rows(const kernels::ObservationRows<T>& rows) {
    ReactionCounts& counts = tally().counts;
    const std::size_t width = sampler_.network().observed();
    for (int row = 0; has_checksums_ && row < rows.size; ++row) {
      if (rows.numbers[row] < kernels::checksummed_trajectories) {
        add_to_checksums(counts.checksums, rows.numbers[row], rows.observations[row] * width,
                         kernels::StridedValues<T>{rows.values.first + row, rows.values.stride},
                         rows.width);
      }
    }
    windows_.add(rows, counts.cells);
  }

  void add_rows(const kernels::ObservationRows<int>& rows) override { count_rows(rows); }
  void add_rows(const kernels::ObservationRows<double>& rows) override { count_rows(rows); }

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
  ValueWindows windows_;
  /// Whether the current batch has trajectories that leave checksums.
  bool has_checksums_ = false;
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
        std::call_once(printed_, [&] { kernel_ = print_reaction_kernel(network_); });
        return kernels::make_gpu_reaction_launcher(device.index, network_, kernel_);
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
