// Draws every jump of a process whose rates change with time.
#include <fmt/format.h>

#include <bit>
#include <limits>
#include <numeric>

#include "host/formula/compile.hpp"
#include "host/formula/cuda_source.hpp"
#include "host/formula/parse.hpp"
#include "host/kinds/birth_death/sampling/event_tables.hpp"
#include "host/kinds/birth_death/sampling/rate_bounds.hpp"
#include "host/kinds/birth_death/sampling/real_states.hpp"
#include "host/kinds/birth_death/sampling/trajectory_worker.hpp"
#include "kernels/birth_death/cpu/launchers.hpp"
#include "kernels/birth_death/cuda/launchers.hpp"
#include "kernels/birth_death/step/one_lane.hpp"
#include "kernels/cuda/compiler.hpp"

namespace tallywalk {
namespace {

using kernels::ThinnedState;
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

/// Owns what `kernels::ObservationTimes` points to.
class TimeTable {
 public:
  explicit TimeTable(std::vector<double> times)
      : times_(std::move(times)), guide_(times_.size() + 1) {
    const int count = static_cast<int>(times_.size());
    const double buckets_per_time = count / std::max(times_.back(), 1e-300);
    times_.push_back(std::numeric_limits<double>::infinity());
    view_ = {times_.data(), guide_.data(), count, buckets_per_time};
    for (int k = 0; k < count; ++k) {
      ++guide_[view_.bucket(times_[k]) + 1];
    }
    std::partial_sum(guide_.begin(), guide_.end(), guide_.begin());
  }
  TimeTable(const TimeTable&) = delete;
  TimeTable& operator=(const TimeTable&) = delete;

  const kernels::ObservationTimes& view() const { return view_; }

 private:
  std::vector<double> times_;
  std::vector<int> guide_;
  kernels::ObservationTimes view_;
};

/// The tables and programs that all of a study's workers and paths share.
struct Thinning {
  Thinning(const Process& its_process, const Ensemble& its_ensemble, kernels::StreamKey key)
      : process(its_process),
        ensemble(its_ensemble),
        start(ensemble.initial, key),
        times(ensemble.times),
        rates(lower_formulas(std::array{as_formula(process.birth(), "birth"),
                                        as_formula(process.death(), "death")})),
        bounds(process, {start.lowest(), start.highest()}, goal_of(ensemble, rates)) {
    const Interval at_zero = RateRanges(process).over({0, 0}, {0, ensemble.times.back()})[0];
    extinction_lasts = at_zero.low == 0 && at_zero.high == 0 && !at_zero.maybe_undefined;
  }

  ThinningPlan plan(const BoundsTable& table) const {
    return {.start = start.view(),
            .observations = times.view(),
            .until = ensemble.times.back(),
            .table = table.view(),
            .stops = stop_states(ensemble),
            .absorbing = extinction_lasts ? 0.0 : -1.0,
            .max_events = max_events(),
            .max_rounds = max_rounds()};
  }

  std::uint32_t max_events() const {
    return static_cast<std::uint32_t>(std::min(ensemble.max_events, most_drawn_events));
  }
  std::uint32_t max_rounds() const { return std::max(max_events(), std::uint32_t{1} << 24); }

  std::shared_ptr<const BoundsTable> first_table() const {
    return table_for({.state = static_cast<double>(start.highest())});
  }

  /// Returns a table that the trajectory can go on in, or throws the error that stops it.
  std::shared_ptr<const BoundsTable> table_for(const ThinnedState& trajectory) const {
    const auto n = static_cast<std::int64_t>(trajectory.state);
    const double time = trajectory.time;
    const auto place = [&] { return fmt::format("n = {}, t = {:g}", n, time); };
    if (trajectory.piece == kernels::no_piece) {
      if (!process.rates(n, time).valid()) {
        process.refuse(n, time);
      }
      refuse_unbounded(n, time, place());
    }
    if (trajectory.events >= max_events()) {
      refuse_more_events(ensemble, time, n);
    }
    if (trajectory.round >= max_rounds()) {
      throw RunError("a trajectory had more than twice max_events candidate events, by " + place(),
                     "max_events",
                     "raise max_events, or write the rates with fewer terms that cancel");
    }
    if (n + kernels::candidates_per_round >= max_population) {
      refuse_huge_population(time);
    }
    return bounds.covering(n);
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
  RealStartTable start;
  TimeTable times;
  kernels::Program rates;
  RateBounds bounds;
  bool extinction_lasts = false;
};

class ThinningWorker final : public TrajectoryWorker<kernels::ThinningTables, ThinnedState> {
 public:
  /// A GPU adds a formula's sums in another order, so it must then finish what it begins.
  ThinningWorker(const Thinning& study, std::unique_ptr<kernels::ThinningLauncher> gpu)
      : TrajectoryWorker(study.ensemble, {.by_sojourns = true},
                         gpu && !study.rates.sums.empty()
                             ? nullptr
                             : kernels::make_cpu_thinning_launcher(study.rates),
                         std::move(gpu)),
        study_(study) {
    use(study.first_table());
  }

 private:
  void advance(kernels::PendingRange& pending) override {
    launch(pending);
    for (const ThinnedState& trajectory : trajectories_) {
      use(study_.table_for(trajectory));
    }
    std::erase_if(trajectories_, [&](const ThinnedState& trajectory) {
      return trajectory.observation == std::ssize(study_.ensemble.times);
    });
  }

  void use(std::shared_ptr<const BoundsTable> table) {
    if (table == table_) {
      return;
    }
    table_ = std::move(table);
    const ThinningPlan plan = study_.plan(*table_);
    set_tables({plan,
                {plan.observations.count,
                 static_cast<std::int64_t>(plan.table.low) - kernels::candidates_per_round,
                 static_cast<std::int64_t>(plan.table.high) + kernels::candidates_per_round,
                 study_.start.mode()}});
  }

  const Thinning& study_;
  std::shared_ptr<const BoundsTable> table_;
};

Path replay(const Thinning& study, std::uint64_t number, std::size_t most_jumps) {
  using namespace kernels;
  using namespace kernels::one_lane;
  auto table = study.first_table();
  ThinningPlan plan = study.plan(*table);
  plan.number_high = static_cast<u32>(number >> 32);
  auto trajectory = begin_thinned<OneLane>(plan, static_cast<u32>(number));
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

  while (trajectory.time.value < plan.until && path.times.size() <= most_jumps + 1) {
    thin_one_round(plan, plan.start.key, trajectory, rates, Ignore{}, note_jump);
    if (any(needs_host<OneLane>(plan, trajectory))) {
      table = study.table_for(std::bit_cast<ThinnedState>(trajectory));
      plan.table = table->view();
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
    return std::make_unique<ThinningWorker>(study_, gpu_launcher(device));
  }

  Path path(std::uint64_t number, std::size_t most_jumps) const override {
    return replay(study_, number, most_jumps);
  }

 private:
  std::unique_ptr<kernels::ThinningLauncher> gpu_launcher(const Device& device) const {
    return gpu_launcher_if<kernels::ThinningLauncher>(device, [&] {
      std::vector<double> data;
      std::vector<double> numbers;
      const std::string rates = print_function("thinned_rates", study_.rates, data, &numbers);
      return kernels::make_gpu_thinning_launcher(
          device.index, kernels::thinning_kernel_source(rates), data, numbers);
    });
  }

  Thinning study_;
};

}  // namespace

std::unique_ptr<PopulationSampler> make_thinning_sampler(const Process& process,
                                                         const Ensemble& ensemble,
                                                         kernels::StreamKey key) {
  return std::make_unique<ThinningSampler>(process, ensemble, key);
}

}  // namespace tallywalk
