#include <bit>

#include "kernels/birth_death/cuda/direct_kernels.cuh"
#include "kernels/birth_death/cuda/launchers.hpp"
#include "kernels/birth_death/cuda/real_start.cuh"
#include "tallywalk/law.hpp"

namespace tallywalk::kernels {
namespace {

using namespace one_lane;

/// The draws of one launch, which take a few milliseconds.
constexpr u64 most_draws = 1 << 24;
/// The most observations of one launch, which keeps it short when it has few threads.
constexpr u64 most_rows = 1024;
/// A sum of 32-bit terms could overflow after twice this many.
constexpr u64 most_summed = u64{1} << 31;

/// Histograms stay on the device until `drain`, so the host's work does not grow with the sample.
/// They lie one after another in `words_`. A law that outgrows its histogram gets a further one.
class GpuDirectLauncher final : public DirectLauncher {
 public:
  GpuDirectLauncher(int device, const DirectPlan& plan)
      : stream_(device),
        plan_(plan),
        entries_(max_law_entries(plan.observations)),
        latest_(plan.observations, none) {
    plan_.start = start_.on_device(plan.start);
    intervals_.upload({plan.intervals, plan.observations});
    plan_.intervals = intervals_.data();
    extremes_.resize(plan.observations);
    extremes_.zero();

    // The populations and the histograms each take at most an eighth of the memory.
    const u64 share = stream_.free_bytes() / 8 / sizeof(double);
    const u64 draws = std::clamp<u64>(share, direct_threads, most_draws);
    const u64 largest = PopulationSum::count + with_slack(entries_);
    const u64 fitting = std::max<u64>(share / largest, 1);
    width_ = std::min<u64>(
        draws, stream_.resident_blocks(direct_kernel, direct_threads, 0) * u64{direct_threads});
    rows_ = std::min({u64{plan.observations}, draws / width_, fitting, most_rows});
    capacity_ = draws / rows_;
    words_.resize(std::min(u64{3} * plan.observations, fitting) * largest);
  }

  u32 width() const override { return width_; }
  u32 capacity() const override { return capacity_; }

  u32 advance(u64 first, u32 count, u32 observation, PopulationSink& sink) override {
    if (observation == 0) {
      if (summed_ > most_summed) {
        empty_into(sink);
      }
      summed_ += count;
      states_.resize(u64{rows_} * count);
    }
    const u32 end = std::min(observation + rows_, plan_.observations);
    const DirectBatch batch = {first, count,          observation,
                               end,   states_.data(), states_.data() + u64{rows_ - 1} * count};
    const u32 blocks = (count - 1) / direct_threads + 1;
    stream_.launch(direct_kernel, {blocks, direct_threads}, plan_, batch, extremes_.data());
    lay_out(batch, read_extremes(batch, sink), sink);
    const u32 rows = end - observation;
    const u32 blocks_per_row = std::min(blocks, width_ / direct_threads * 2 / rows + 1);
    stream_.launch(bin_kernel, {dim3(blocks_per_row, rows), direct_threads}, batch, plan_.stops,
                   layouts_.data(), words_.data());
    return end;
  }

  void drain(PopulationSink& sink) override {
    empty_into(sink);
    extremes_.zero();
  }

 private:
  static constexpr std::size_t none = ~std::size_t{0};

  struct Span {
    i64 lowest;
    i64 highest;
  };

  struct Histogram {
    u32 observation;
    Span span;
    BinLayout layout;

    bool holds(Span other) const {
      return other.lowest >> layout.shift >= layout.first_bin &&
             other.highest >> layout.shift < layout.first_bin + layout.size;
    }
  };

  /// Returns the number of bins that leaves room for the extremes to move.
  static u64 with_slack(u64 needed) { return needed + needed / 2 + 16; }

  /// Waits for the draws, and returns the span so far of the populations at each of their
  /// observations. One that is too large goes to the sink, which throws.
  std::vector<Span> read_extremes(const DirectBatch& batch, PopulationSink& sink) const {
    std::vector<Extremes> extremes(batch.end - batch.begin);
    check(
        cudaMemcpyAsync(extremes.data(), extremes_.data() + batch.begin,
                        extremes.size() * sizeof(Extremes), cudaMemcpyDeviceToHost, stream_.get()),
        "copying");
    stream_.wait();
    std::vector<Span> spans;
    for (const auto [highest_bits, not_lowest] : extremes) {
      const auto highest = std::bit_cast<double>(highest_bits);
      if (!(highest <= largest_population)) {
        sink.add(batch.begin + spans.size(), {&highest, 1});
      }
      spans.push_back(
          {static_cast<i64>(std::bit_cast<double>(~not_lowest)), static_cast<i64>(highest)});
    }
    return spans;
  }

  /// Gives each observation of the batch a histogram that holds its span.
  void lay_out(const DirectBatch& batch, const std::vector<Span>& spans, PopulationSink& sink) {
    const u64 used = used_;
    std::vector<BinLayout> layouts;
    for (const Span span : spans) {
      const u32 observation = batch.begin + layouts.size();
      std::size_t& latest = latest_[observation];
      if (latest == none || !histograms_[latest].holds(span)) {
        const BinLayout layout = layout_for(span);
        if (layout.offset + PopulationSum::count + layout.size > words_.size()) {
          used_ = used;
          empty_into(sink);
          return lay_out(batch, spans, sink);
        }
        used_ += PopulationSum::count + layout.size;
        latest = histograms_.size();
        histograms_.push_back({observation, span, layout});
      }
      histograms_[latest].span = span;
      layouts.push_back(histograms_[latest].layout);
    }
    if (used_ > used) {
      check(
          cudaMemsetAsync(words_.data() + used, 0, (used_ - used) * sizeof(Counter), stream_.get()),
          "clearing memory");
    }
    if (used_ > used || rows_ < plan_.observations) {
      layouts_.upload(layouts);
    }
  }

  BinLayout layout_for(Span span) const {
    const int shift = std::countr_zero<u64>(law_width(span.lowest, span.highest, entries_));
    const u64 needed = (span.highest >> shift) - (span.lowest >> shift) + 1;
    const u64 size = with_slack(needed);
    const i64 first_bin = (span.lowest >> shift) - static_cast<i64>(size - needed) / 2;
    return {used_, std::max<i64>(first_bin, 0), static_cast<u32>(size), shift};
  }

  /// Gives the sink the histograms in the first `used_` words, and forgets all.
  void empty_into(PopulationSink& sink) {
    const std::vector<Counter> words = words_.download(used_);
    for (const auto& [observation, span, layout] : histograms_) {
      if (layout.offset < used_) {
        const auto own = std::span(words).subspan(layout.offset);
        sink.add({observation, span.lowest, span.highest, layout.shift, layout.first_bin,
                  own.first(PopulationSum::count), own.subspan(PopulationSum::count, layout.size)});
      }
      latest_[observation] = none;
    }
    histograms_.clear();
    used_ = 0;
    summed_ = 0;
  }

  GpuStream stream_;
  DirectPlan plan_;
  u64 entries_;
  u32 width_ = 0;
  u32 capacity_ = 0;
  /// The number of observations that a launch draws.
  u32 rows_ = 0;
  std::vector<Histogram> histograms_;
  /// For each observation, the index of the histogram that it is now counted in.
  std::vector<std::size_t> latest_;
  u64 used_ = 0;
  /// The number of trajectories begun since the histograms were emptied.
  u64 summed_ = 0;
  GpuRealStart start_{stream_};
  GpuArray<DirectInterval> intervals_{stream_};
  GpuArray<double> states_{stream_};
  GpuArray<Extremes> extremes_{stream_};
  GpuArray<BinLayout> layouts_{stream_};
  GpuArray<Counter> words_{stream_};
};

}  // namespace

std::unique_ptr<DirectLauncher> make_gpu_direct_launcher(int device, const DirectPlan& plan) {
  return std::make_unique<GpuDirectLauncher>(device, plan);
}

}  // namespace tallywalk::kernels
