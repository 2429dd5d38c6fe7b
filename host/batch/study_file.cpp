#include "tallywalk/study_file.hpp"

#include <fmt/format.h>

#include <fmt/ranges.h>
#include "host/base/cancellation.hpp"
#include "host/batch/jobs.hpp"
#include "host/batch/report_data.hpp"
#include "host/batch/run_request.hpp"
#include "host/io/text_file.hpp"
#include "host/schedule/scheduler.hpp"
#include "tallywalk/floating_point.hpp"

namespace tallywalk {
namespace {

void validate(const Shard& shard, const Batch& batch) {
  if (shard.index >= shard.count || shard.count > max_shards) {
    throw InputError(fmt::format("there is no shard {}/{}", shard.index, shard.count), "",
                     fmt::format("give I/K, with I from 0 to K - 1 and K up to {}", max_shards));
  }
  if (batch.folder.empty()) {
    throw InputError("a shard needs a folder", "", "add --out DIR");
  }
}

/// A study that has been read, and whose first job has been made.
struct PreparedRun {
  PreparedRun(const StudySource& source, const RunRequest& request, const Defaults& defaults)
      : reading(source, request.sampled, defaults),
        jobs(
            reading.sweep(), [this](std::uint64_t point) { return reading.study_at(point); },
            request.sampled, request.shard ? request.shard->index : 0, reading.with_reference()),
        study(reading.resolve(jobs.exemplar_point())) {}

  std::string label() const { return make_label(study, jobs.size()); }

  StudyReading reading;
  Jobs jobs;
  ResolvedStudy study;
};

/// One run of a study file. Each step ends with a collective error check, so all ranks fail
/// together.
class Session {
 public:
  Session(std::shared_ptr<const StudySource> source, RunRequest request)
      : request_(std::move(request)), context_{std::move(source)} {}

  std::optional<Report> run() {
    step([&] { read(); });
    if (request_.ranks != nullptr && !all_equal(*request_.ranks, fingerprint_)) {
      throw InputError("the ranks have different studies, input files or options", "",
                       "give every node the same files");
    }
    step([this, label = shared_label()] { keep_stored_defaults(label); });
    step([&] { open_folder(); });
    Jobs& jobs = prepared_->jobs;
    Plan plan = request_.shard ? jobs.plan(*request_.shard, shared_sizes()) : jobs.plan();
    if (checkpoint_ && !plan.exemplar->pools_versions()) {
      checkpoint_->keep_versions_apart(plan.exemplar->version(), plan.goal);
    }
    plan.saves = saves();
    plan.store = checkpoint_.get();
    const std::shared_ptr<const ReportData> report_data =
        context_.study.sweep ? run_sweep(std::move(plan)) : run_plain(std::move(plan));
    step([&] {
      if (checkpoint_) {
        checkpoint_->finish();
      }
      if (folder_ && report_data) {
        report_data->write(*folder_);
      }
    });
    return report_data ? std::optional(Report(report_data)) : std::nullopt;
  }

 private:
  bool saves() const { return !request_.batch.folder.empty(); }
  bool is_root() const { return rank_info_of(request_.ranks).rank == 0; }
  double earlier_seconds() const { return checkpoint_ ? checkpoint_->earlier_seconds() : 0; }

  void step(const std::function<void()>& action) const {
    run_collectively(request_.ranks, [&] {
      try {
        cancellable(request_.options, action);
      } catch (const std::filesystem::filesystem_error& error) {
        throw RunError(
            fmt::format("cannot use {}: {}", error.path1().string(), error.code().message()));
      }
    });
  }

  void read() {
    if (request_.shard) {
      validate(*request_.shard, request_.batch);
    }
    use(std::make_unique<PreparedRun>(*context_.source, request_, Defaults()));
    if (request_.ranks != nullptr) {
      fingerprint_ = checksum(prepared_->label()) + (saves() ? 1 : 0);
    }
  }

  void use(std::unique_ptr<PreparedRun> prepared) {
    prepared_ = std::move(prepared);
    context_.study = prepared_->study;
    context_.size = prepared_->jobs.size();
  }

  /// The label of the work in the folder, which only rank 0 reads.
  std::string shared_label() const {
    Words words;
    step([&] {
      append_text(words, saves() && is_root() ? Folder::stored_label(request_.batch.folder) : "");
    });
    words = broadcast(request_.ranks, std::move(words));
    return std::string(WordReader(words).text());
  }

  /// Reads the study again with the defaults of the stored work, if that makes it the same study.
  void keep_stored_defaults(const std::string& label) {
    const Defaults defaults = changed_defaults(label, context_.study);
    if (defaults.empty()) {
      return;
    }
    std::unique_ptr<PreparedRun> as_stored;
    try {
      as_stored = std::make_unique<PreparedRun>(*context_.source, request_, defaults);
    } catch (const InputError&) {
      return;  // The defaults belong to another study, which opening the folder will report.
    }
    if (compatibility(label, as_stored->label()).objection.empty()) {
      use(std::move(as_stored));
      std::vector<std::string> settings;
      for (const auto& [key, value] : defaults) {
        settings.push_back(fmt::format("{} = {}", key, value));
      }
      context_.study.notes.push_back(
          fmt::format("The work in this folder keeps the defaults of its time: {}. Use another "
                      "folder to get today's.",
                      fmt::join(settings, ", ")));
    }
  }

  /// Adds the notes on stored work that only the run has found out.
  void note_restarts() {
    if (checkpoint_ && checkpoint_->has_restarted()) {
      context_.study.notes.emplace_back(
          "The folder held too few chains of an older version of the sampler. They cannot be "
          "pooled with new ones, so they were run again.");
    }
    if (request_.shard && request_.on_shard_note && is_root()) {
      std::ranges::for_each(context_.study.notes, request_.on_shard_note);
    }
  }

  void open_folder() {
    if (saves() && is_root()) {
      folder_.emplace(
          context_.open_folder(request_.batch.folder, request_.batch.overwrite, request_.shard));
      if (request_.sampled || context_.study.sweep) {
        checkpoint_ = folder_->open_checkpoint(context_.size);
      }
    }
  }

  Words shared_sizes() const {
    return broadcast(request_.ranks, checkpoint_ ? checkpoint_->sizes() : Words());
  }

  std::shared_ptr<const ReportData> run_plain(Plan plan) {
    if (request_.shard) {
      run_plan(plan, request_.options, request_.ranks);
      note_restarts();
      return nullptr;
    }
    if (!request_.sampled) {
      const Job& job = *plan.exemplar;
      return is_root() ? make_report_data(context_, job.finish(*job.make_tally())) : nullptr;
    }
    std::optional<Result> result = run_to_result(std::move(plan), request_.options, request_.ranks);
    if (!result) {
      return nullptr;
    }
    note_restarts();
    outcome(*result).run->seconds += earlier_seconds();
    return make_report_data(context_, std::move(*result), prepared_->jobs.exemplar());
  }

  std::shared_ptr<const ReportData> run_sweep(Plan plan) {
    const Sweep& sweep = *context_.study.sweep;
    const Detail detail = saves() ? Detail::tables : request_.batch.detail;
    PointRecorder recorder{sweep, request_.sampled, request_.batch.on_point,
                           std::bind_front(write_point, std::cref(context_.study),
                                           std::cref(prepared_->reading), detail),
                           [&](Error& error) { context_.source->document.locate(error); }};
    recorder.attach_to(plan);
    const auto held =
        std::make_shared<std::vector<Words>>(is_root() && !saves() ? sweep.size() : 0);
    if (!saves()) {
      plan.receive = [&](std::uint64_t point, Words record) { (*held)[point] = std::move(record); };
    }
    RunInfo info = run_plan(plan, request_.options, request_.ranks);
    info.seconds += earlier_seconds();
    info.sampler_version =
        std::min(plan.exemplar->version(), checkpoint_ ? checkpoint_->drawn_by() : sampler_version);
    note_restarts();
    if (info.sampler_version < plan.exemplar->version()) {
      context_.study.notes.emplace_back(
          "Some points have stored counts from an older version of the sampler, so a fresh run "
          "with this seed draws other numbers.");
    }
    const Records records = [held, checkpoint = checkpoint_](std::uint64_t point) {
      return checkpoint ? checkpoint->record(point) : (*held)[point];
    };
    SweepTotals totals(sweep, request_.sampled);
    step([&] {
      for (std::uint64_t k = 0; is_root() && k < plan.points; ++k) {
        const std::uint64_t point = plan.first + k * plan.stride;
        if (!checkpoint_ || checkpoint_->has_finished(point)) {
          totals.add(PointRecord::read_summary(records(point)));
        }
        check_cancellation();
      }
    });
    if (request_.shard) {
      step([&] { throw_if_points_failed(totals.outcome({})); });
    }
    return is_root() && !request_.shard
               ? make_report_data(context_, totals, std::move(info), records, detail)
               : nullptr;
  }

  /// Fails a shard in which points failed. It counts as finished all the same, and the merge
  /// reports its failures again.
  void throw_if_points_failed(const SweepOutcome& outcome) const {
    if (outcome.failed > 0) {
      checkpoint_->finish();
      throw RunError(fmt::format("{} of the shard's points failed, the first {}", outcome.failed,
                                 outcome.failures.front()));
    }
  }

  RunRequest request_;
  RunContext context_;
  std::unique_ptr<PreparedRun> prepared_;
  std::uint64_t fingerprint_ = 0;
  std::optional<Folder> folder_;
  std::shared_ptr<Checkpoint> checkpoint_;
};

}  // namespace

std::optional<Report> execute(const std::shared_ptr<const StudySource>& source,
                              RunRequest request) {
  if (!request.sampled) {
    request.options.backend = Backend::cpu;
  }
  return source->document.locating_errors(
      [&] { return Session(source, std::move(request)).run(); });
}

StudyFile::StudyFile(std::shared_ptr<const StudySource> source) : source_(std::move(source)) {}

StudyFile StudyFile::load(const std::filesystem::path& path,
                          const std::vector<std::string>& overrides) {
  const FloatingPointScope scope;
  return StudyFile(
      std::make_shared<StudySource>(read_text_file(path, max_study_bytes), path, overrides));
}

StudyFile StudyFile::parse(const std::string& text, const std::vector<std::string>& overrides) {
  const FloatingPointScope scope;
  return StudyFile(std::make_shared<StudySource>(text, "study", overrides));
}

Report StudyFile::run(const Options& options, const Batch& batch) const {
  const FloatingPointScope scope;
  return *execute(source_, {true, options, batch});
}

Report StudyFile::exact(const Options& options, const Batch& batch) const {
  const FloatingPointScope scope;
  return *execute(source_, {false, options, batch});
}

void StudyFile::run_shard(const Shard& shard, const Options& options, const Batch& batch) const {
  const FloatingPointScope scope;
  execute(source_, {true, options, batch, shard});
}

Report merge_shards(const std::filesystem::path& folder, const Options& options) {
  const FloatingPointScope scope;
  Manifest manifest;
  cancellable(options, [&] { manifest = Folder::check_shards(folder); });
  return *execute(std::make_shared<StudySource>(manifest.text, manifest.path, manifest.overrides),
                  {true, options, {folder}});
}

}  // namespace tallywalk
