#include "host/batch/sweep_run.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "host/batch/jobs.hpp"
#include "host/kinds/kinds.hpp"
#include "host/schedule/scheduler.hpp"
#include "tallywalk/floating_point.hpp"

namespace tallywalk {
namespace {

/// Bonferroni's correction, after which a right sweep has a point that disagrees as rarely as a
/// right study does.
void apply_bonferroni(Verdict& verdict, std::uint64_t points) {
  if (verdict.p_value) {
    verdict.p_value = std::min(1.0, *verdict.p_value * static_cast<double>(points));
    if (verdict.status == Verdict::Status::disagrees && *verdict.p_value > Verdict::level) {
      verdict = {Verdict::Status::agrees, verdict.p_value};
    }
  }
}

}  // namespace

void SweepTotals::PointCount::add(std::uint64_t point, const std::string& why) {
  ++count;
  if (point < first) {
    first = point;
    reason = why;
  }
}

void SweepTotals::add(const PointSummary& point) {
  work_ += point.work;
  if (!point.error.empty()) {
    ++failed_;
    failures_[point.index] = point.error;
    if (failures_.size() > SweepOutcome::max_failures_listed) {
      failures_.erase(std::prev(failures_.end()));
    }
  }
  has_convergence_ = has_convergence_ || point.convergence;
  is_unreliable_ = is_unreliable_ || point.is_unreliable;
  if (point.convergence == Convergence::Status::failed) {
    unconverged_.add(point.index, "");
  }
  if (point.verdict && !point.verdict->p_value) {
    unchecked_.add(point.index, point.verdict->reason);
  } else if (point.verdict &&
             (!smallest_p_value_ ||
              std::pair(point.verdict->p_value, point.index) <
                  std::pair(smallest_p_value_->verdict->p_value, smallest_p_value_->index))) {
    smallest_p_value_ = point;
  }
  for (const Figure& figure : point.figures) {
    add_columns(figure);
  }
  notes_.add(point.index, point.notes);
}

void SweepTotals::add_columns(const Figure& figure) {
  if (std::isnan(figure.sampled) && std::isnan(figure.exact)) {
    return;
  }
  const auto [found, is_new] = column_index_.try_emplace(figure.name, columns_.size());
  FigureColumns& columns =
      is_new ? columns_.emplace_back(FigureColumns{figure.name}) : columns_[found->second];
  columns.sampled |= !std::isnan(figure.sampled);
  columns.standard_error |= !std::isnan(figure.standard_error);
  columns.exact |= !std::isnan(figure.exact);
}

std::vector<Figure> SweepTotals::figures_of(const PointSummary& point) const {
  std::vector<Figure> figures;
  figures.reserve(columns_.size());
  for (const FigureColumns& columns : columns_) {
    figures.push_back({columns.name});
  }
  for (const Figure& figure : point.figures) {
    if (const auto found = column_index_.find(figure.name); found != column_index_.end()) {
      figures[found->second] = figure;
    }
  }
  return figures;
}

Verdict SweepTotals::verdict() const {
  if (!smallest_p_value_) {
    return {.reason = unchecked_.count > 0 ? unchecked_.reason : "every point failed"};
  }
  Verdict verdict = *smallest_p_value_->verdict;
  verdict.reason =
      verdict.status == Verdict::Status::disagrees
          ? fmt::format("at {}, {}", sweep_.describe(smallest_p_value_->index), verdict.reason)
          : "";
  return verdict;
}

SweepOutcome SweepTotals::outcome(RunInfo run) const {
  SweepOutcome outcome;
  outcome.points = sweep_.size();
  outcome.failed = failed_;
  outcome.is_unreliable = is_unreliable_;
  for (const auto& [point, error] : failures_) {
    outcome.failures.push_back(fmt::format("at {}: {}", sweep_.describe(point), error));
  }
  const auto note = [&](std::uint64_t count, const char* trait, std::uint64_t first,
                        const std::string& reason) {
    outcome.notes.push_back(fmt::format("{} of {} points {}, the first at {}{}{}.", count,
                                        sweep_.size(), trait, sweep_.describe(first),
                                        reason.empty() ? "" : ": ", reason));
  };
  if (failed_ > 0) {
    note(failed_, "failed", failures_.begin()->first, "");
  }
  if (unchecked_.count > 0) {
    note(unchecked_.count, "went unchecked", unchecked_.first, unchecked_.reason);
  }
  if (unconverged_.count > 0) {
    note(unconverged_.count, "did not converge", unconverged_.first, "");
  }
  std::ranges::move(notes_.sentences(sweep_), std::back_inserter(outcome.notes));
  if (sampled_) {
    outcome.verdict = verdict();
    run.work = work_;
    outcome.run = std::move(run);
  }
  return outcome;
}

void PointRecorder::attach_to(Plan& plan) {
  plan.fail = [this](std::uint64_t point, Error& error) { return fail(point, error); };
  // A shard that has only a slice of its point leaves the rest to the merge.
  if (plan.goal.count() == plan.exemplar->size()) {
    plan.finish = [this](std::uint64_t point, const Job& job, const LoadedPart& counted) {
      return finish(point, job, *counted.tally);
    };
  }
}

Words PointRecorder::finish(std::uint64_t point, const Job& job, const Tally& tally) {
  std::optional<Result> result;
  try {
    result = result_of(job, tally);
  } catch (const Cancelled&) {
    throw;
  } catch (const DeviceError&) {
    throw;
  } catch (Error& error) {
    return fail(point, error);
  }
  Outcome& base = outcome(*result);
  std::optional<double> own_p_value;
  if (base.verdict) {
    own_p_value = base.verdict->p_value;
    apply_bonferroni(*base.verdict, sweep.size());
  }
  if (sampled) {
    base.run = {.method = job.method(),
                .work = tally.work,
                .sampler_version = std::min(job.version(), tally.drawn_by)};
  }
  PointSummary summary{
      .index = point, .verdict = base.verdict, .work = tally.work, .notes = base.notes};
  kind_of(*result).add_figures(summary, *result);
  return publish(std::move(summary), std::move(result), own_p_value);
}

Words PointRecorder::fail(std::uint64_t point, Error& error) {
  if (locate) {
    locate(error);
  }
  return publish({.index = point, .error = error.what()}, {}, {});
}

Words PointRecorder::publish(PointSummary summary, std::optional<Result> result,
                             std::optional<double> own_p_value) {
  PointRecord record{std::move(summary)};
  if (write) {
    write(record, result ? &*result : nullptr, own_p_value);
  }
  if (on_point) {
    const std::uint64_t point = record.summary.index;
    const std::lock_guard lock(callback_mutex);
    on_point({point, sweep.parameters(point), std::move(result), record.summary.error});
  }
  return record.words();
}

std::optional<SweepOutcome> run_sweep(const SweepStudy& study, bool sampled,
                                      const PointCallback& on_point, Options options,
                                      Communicator* ranks) {
  options.backend = sampled ? options.backend : Backend::cpu;
  const auto study_at = [&](std::uint64_t point) {
    return study.study_at(study.sweep.parameters(point));
  };
  std::optional<Jobs> jobs;
  run_collectively(
      ranks, [&] { cancellable(options, [&] { jobs.emplace(&study.sweep, study_at, sampled); }); });
  Plan plan = jobs->plan();
  PointRecorder recorder{study.sweep, sampled, on_point};
  recorder.attach_to(plan);
  SweepTotals totals(study.sweep, sampled);
  plan.receive = [&](std::uint64_t /*point*/, const Words& record) {
    totals.add(PointRecord::read_summary(record));
  };
  const RunInfo info = run_plan(plan, options, ranks);
  return rank_info_of(ranks).rank == 0 ? std::optional(totals.outcome(info)) : std::nullopt;
}

SweepOutcome run(const SweepStudy& study, const PointCallback& on_point, const Options& options) {
  const FloatingPointScope scope;
  return *run_sweep(study, true, on_point, options, nullptr);
}

SweepOutcome exact(const SweepStudy& study, const PointCallback& on_point, const Options& options) {
  const FloatingPointScope scope;
  return *run_sweep(study, false, on_point, options, nullptr);
}

SweepResult run(const SweepStudy& study, const Options& options) {
  const FloatingPointScope scope;
  std::vector<PointResult> results(study.sweep.size());
  const auto collect = [&](PointResult point) { results[point.index] = std::move(point); };
  return {run(study, collect, options), std::move(results)};
}

}  // namespace tallywalk
