// Draws every jump of a process whose rates change with time.
#include <fmt/format.h>

#include <numeric>

#include "host/base/cancellation.hpp"
#include "host/formula/compile.hpp"
#include "host/formula/cuda_source.hpp"
#include "host/formula/parse.hpp"
#include "host/kinds/birth_death/sampling/batch_worker.hpp"
#include "host/kinds/birth_death/sampling/event_tables.hpp"
#include "host/kinds/birth_death/sampling/rate_bounds.hpp"
#include "host/schedule/backend.hpp"
#include "kernels/birth_death/cpu/batches.hpp"
#include "kernels/birth_death/cuda/batches.hpp"
#include "kernels/birth_death/step/one_lane.hpp"
#include "kernels/cuda/compiler.hpp"

namespace tallywalk {
namespace {

using kernels::ErrorCode;
using kernels::ThinningPlan;

/// Returns a rate as a formula. A list becomes a sum over its entries, which is undefined past its
/// end.
Formula as_formula(const RateFunction& rate, const std::string& key) {
  if (rate.formula() != nullptr) {
    return *rate.formula();
  }
  if (rate.list() == nullptr) {
    throw InputError(key + " is a function, which cannot go with a rate in t", key,
                     "write it as a formula or a list");
  }
  std::vector<double> states(rate.list()->size());
  std::iota(states.begin(), states.end(), 0);
  const auto data =
      std::make_shared<DataTable>(DataTable{{"state", "rate"}, {states, *rate.list()}});
  return parse_formula(fmt::format("sum(if(n == state, rate, 0)) + 0/(n < {})", states.size()),
                       {{"n", "t"}, {}, data}, key);
}

BoundsGoal goal_of(const Ensemble& ensemble, const kernels::Program& rates) {
  // The interpreter takes a sum's points one at a time, which costs some hundred instructions.
  const double instructions = rates.cost() + 300 * static_cast<double>(rates.sums.size());
  return {.horizon = ensemble.times.back() > 0 ? ensemble.times.back() : 1,
          .miss_cost = 0.3 + instructions / 128};
}

/// The tables and programs that all of a study's workers and paths share.
struct Thinning {
  Thinning(const Process& its_process, const Ensemble& its_ensemble, kernels::StreamKey key)
      : process(its_process),
        ensemble(its_ensemble),
        start(ensemble.initial, key),
        rates(lower_formulas(std::array{as_formula(process.birth(), "birth"),
                                        as_formula(process.death(), "death")})),
        bounds(process, {start.lowest(), start.highest()}, goal_of(ensemble, rates)) {
    const Interval at_zero = RateRanges(process).over({0, 0}, {0, ensemble.times.back()})[0];
    extinction_lasts = at_zero.low == 0 && at_zero.high == 0 && !at_zero.maybe_undefined;
  }

  ThinningPlan plan(const kernels::IntervalStreams& streams, const BoundsTable& table) const {
    const auto max_events =
        static_cast<std::uint32_t>(std::min(ensemble.max_events, most_drawn_events));
    return {.streams = streams,
            .table = table.view(),
            .from = streams.observation == 0 ? 0 : ensemble.times[streams.observation - 1],
            .until = ensemble.times[streams.observation],
            .stops = stop_states(ensemble),
            .absorbing = extinction_lasts ? 0.0 : -1.0,
            .max_events = max_events,
            .max_rounds = std::max(max_events, std::uint32_t{1} << 24)};
  }

  /// Throws the error that a code stands for. If the trajectory has only left the table, returns a
  /// wider one.
  std::shared_ptr<const BoundsTable> handle_error(ErrorCode error_code, double state,
                                                  double time) const {
    const auto n = static_cast<std::int64_t>(state);
    const std::string place = fmt::format("n = {}, t = {:g}", n, time);
    switch (error_code) {
      case ErrorCode::too_many_events:
        refuse_more_events(ensemble, time, n);
      case ErrorCode::too_many_rounds:
        throw RunError("a trajectory had more than twice max_events candidate events, by " + place,
                       "max_events",
                       "raise max_events, or write the rates with fewer terms that cancel");
      case ErrorCode::invalid_rate:
        if (!process.rates(n, time).valid()) {
          process.refuse(n, time);
        }
        refuse_unbounded(n, time, place);
      default:
        if (n + kernels::candidates_per_round >= max_population) {
          refuse_huge_population(time);
        }
        return bounds.covering(n);
    }
  }

  /// Throws the error for rates that are finite at n and `time`, but have no usable bound nearby.
  [[noreturn]] void refuse_unbounded(std::int64_t n, double time, const std::string& place) const {
    const Rates near = process.rates(n, time);
    const bool is_birth = near.birth >= near.death;
    throw RunError(
        fmt::format(
            "the rates near {} are too large, or have no bound; with these times the limit is {:g}",
            place, goal_of(ensemble, rates).highest_rate()),
        is_birth ? "birth" : "death",
        (is_birth ? process.birth() : process.death()).too_large_hint(n, time));
  }

  const Process& process;
  const Ensemble& ensemble;
  BatchStartTable start;
  kernels::Program rates;
  RateBounds bounds;
  bool extinction_lasts = false;
};

class ThinningWorker final : public BatchWorker {
 public:
  ThinningWorker(const Thinning& study, std::unique_ptr<kernels::ThinningBatch> batch)
      : BatchWorker(study.ensemble, study.start.view().key),
        study_(study),
        table_(study.handle_error(ErrorCode::none, static_cast<double>(study.start.highest()), 0)),
        batch_(std::move(batch)) {}

 private:
  kernels::Batch& batch() const override { return *batch_; }

  std::uint64_t advance(const kernels::IntervalStreams& streams, std::uint64_t /*size*/) override {
    std::uint64_t events = 0;
    for (bool opening = true;; opening = false) {
      const auto report = batch_->advance(study_.plan(streams, *table_), opening);
      events += report.events;
      if (report.error_code != ErrorCode::none) {
        table_ = study_.handle_error(report.error_code, report.state, report.time);
      } else if (report.unfinished == 0) {
        return events;
      }
      check_cancellation();
    }
  }

  const Thinning& study_;
  std::shared_ptr<const BoundsTable> table_;
  std::unique_ptr<kernels::ThinningBatch> batch_;
};

Path replay(const Thinning& study, std::uint64_t number, std::size_t most_jumps) {
  using namespace kernels;
  using namespace kernels::one_lane;
  const BatchStart start = study.start.view();
  IntervalStreams streams{start.key, static_cast<u32>(number >> 32)};
  ThinnedTrajectories<OneLane> trajectory{.number = static_cast<u32>(number)};
  trajectory.state = draw_start_state<OneLane>(start.law, start.states, start.key,
                                               trajectory.number, streams.number_high);
  Path path{{0}, {static_cast<std::int64_t>(trajectory.state.value)}};
  const auto note_jump = [&](double time, double state) {
    path.times.push_back(time);
    path.states.push_back(static_cast<std::int64_t>(state));
  };
  Interpreter interpreter;
  const auto rates = [&](const Lane<double>* inputs, Lane<double>* results) {
    const std::array<double, 2 + block_step> block = {inputs[0].value, inputs[1].value};
    interpreter.run(study.rates, block.data(), 1, 1);
    results[0] = *interpreter.values(study.rates.results[0]);
    results[1] = *interpreter.values(study.rates.results[1]);
  };

  auto table = study.handle_error(ErrorCode::none, trajectory.state.value, 0);
  for (; streams.observation < study.ensemble.times.size(); ++streams.observation) {
    ThinningPlan plan = study.plan(streams, *table);
    open_interval<OneLane>(plan, trajectory);
    for (u32 round = 0;
         trajectory.time.value < plan.until && path.times.size() <= most_jumps + 1;) {
      const bool valid = thin_one_round(plan, trajectory, round++, rates, note_jump);
      const ErrorCode error_code =
          valid ? error_code_of(plan, trajectory, round) : ErrorCode::invalid_rate;
      if (error_code != ErrorCode::none) {
        table = study.handle_error(error_code, trajectory.state.value, trajectory.time.value);
        plan.table = table->view();
      }
    }
  }
  return path;
}

class ThinningSampler final : public PopulationSampler {
 public:
  ThinningSampler(const Process& process, const Ensemble& ensemble, kernels::StreamKey key)
      : study_(process, ensemble, key) {}

  std::string method() const override { return "events"; }

  std::unique_ptr<Worker> make_worker(const Device& device) const override {
    return std::make_unique<ThinningWorker>(study_, make_batch(device));
  }

  Path path(std::uint64_t number, std::size_t most_jumps) const override {
    return replay(study_, number, most_jumps);
  }

 private:
  std::unique_ptr<kernels::ThinningBatch> make_batch(const Device& device) const {
    const auto on_gpu = [&] {
      const std::lock_guard lock(compiling_);
      if (source_.empty()) {
        data_.clear();
        source_ =
            kernels::thinning_kernel_source(print_function("thinned_rates", study_.rates, data_));
      }
      return kernels::make_gpu_thinning_batch(device.index, study_.start.view(), source_, data_);
    };
    return make_launcher<kernels::ThinningBatch>(
        device, [&] { return kernels::make_cpu_thinning_batch(study_.start.view(), study_.rates); },
        on_gpu);
  }

  Thinning study_;
  /// The kernel is compiled for the first GPU that asks, and kept for the others.
  mutable std::mutex compiling_;
  mutable kernels::KernelSource source_;
  mutable std::vector<double> data_;
};

}  // namespace

std::unique_ptr<PopulationSampler> make_thinning_sampler(const Process& process,
                                                         const Ensemble& ensemble,
                                                         kernels::StreamKey key) {
  return std::make_unique<ThinningSampler>(process, ensemble, key);
}

}  // namespace tallywalk
