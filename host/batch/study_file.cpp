#include "tallywalk/study_file.hpp"

#include <fmt/format.h>

#include "host/base/heartbeat.hpp"
#include "host/batch/findings.hpp"
#include "host/batch/jobs.hpp"
#include "host/batch/session.hpp"
#include "host/io/text_file.hpp"
#include "host/run/scheduler.hpp"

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

/// One run. Its steps alternate with agreements of the ranks, so that all of them fail together.
class Session {
 public:
  Session(std::shared_ptr<const StudySource> source, Errand errand)
      : errand_(std::move(errand)), subject_{std::move(source)} {}

  std::optional<Report> run() {
    step([&] { read(); });
    if (errand_.ranks != nullptr && !all_equal(*errand_.ranks, fingerprint_)) {
      throw InputError("the ranks have different studies, input files or options", "",
                       "give every node the same files");
    }
    step([&] { open_folder(); });
    Plan plan = errand_.shard ? jobs_->plan(*errand_.shard, shared_sizes()) : jobs_->plan();
    plan.saves = saves();
    plan.store = checkpoint_.get();
    const std::shared_ptr<const Findings> findings =
        subject_.study.sweep ? run_sweep(std::move(plan)) : run_plain(std::move(plan));
    step([&] {
      if (checkpoint_) {
        checkpoint_->finish();
      }
      if (folder_ && findings) {
        findings->write(*folder_);
      }
    });
    return findings ? std::optional(Report(findings)) : std::nullopt;
  }

 private:
  bool saves() const { return !errand_.batch.folder.empty(); }
  bool is_head() const { return place_among(errand_.ranks).rank == 0; }
  double earlier_seconds() const { return checkpoint_ ? checkpoint_->earlier_seconds() : 0; }

  void step(const std::function<void()>& action) const {
    together(errand_.ranks, [&] {
      try {
        cancellable(errand_.options, action);
      } catch (const std::filesystem::filesystem_error& error) {
        throw RunError(
            fmt::format("cannot use {}: {}", error.path1().string(), error.code().message()));
      }
    });
  }

  void read() {
    if (errand_.shard) {
      validate(*errand_.shard, errand_.batch);
    }
    reading_.emplace(*subject_.source, errand_.sampled);
    jobs_.emplace(
        reading_->sweep(), [this](std::uint64_t point) { return reading_->study_at(point); },
        errand_.sampled, errand_.shard ? errand_.shard->index : 0);
    subject_.study = reading_->understand(jobs_->exemplar_point());
    subject_.size = jobs_->size();
    if (errand_.ranks != nullptr) {
      fingerprint_ = checksum(make_label(subject_.study, subject_.size)) + (saves() ? 1 : 0);
    }
  }

  void open_folder() {
    if (saves() && is_head()) {
      folder_.emplace(
          subject_.open_folder(errand_.batch.folder, errand_.batch.overwrite, errand_.shard));
      if (errand_.sampled || subject_.study.sweep) {
        checkpoint_ = folder_->open_checkpoint(subject_.size);
      }
    }
  }

  Words shared_sizes() const {
    return broadcast(errand_.ranks, checkpoint_ ? checkpoint_->sizes() : Words());
  }

  std::shared_ptr<const Findings> run_plain(Plan plan) const {
    if (errand_.shard) {
      run_plan(plan, errand_.options, errand_.ranks);
      return nullptr;
    }
    if (!errand_.sampled) {
      const Job& job = *plan.exemplar;
      return is_head() ? make_findings(subject_, job.finish(*job.make_tally())) : nullptr;
    }
    std::optional<Result> result = run_to_result(std::move(plan), errand_.options, errand_.ranks);
    if (!result) {
      return nullptr;
    }
    outcome(*result).run->seconds += earlier_seconds();
    return make_findings(subject_, std::move(*result));
  }

  std::shared_ptr<const Findings> run_sweep(Plan plan) const {
    const Sweep& sweep = *subject_.study.sweep;
    const Detail detail = saves() ? Detail::tables : errand_.batch.detail;
    PointRecorder recorder{sweep, errand_.sampled, errand_.batch.on_point,
                           std::bind_front(write_point, std::cref(subject_.study), detail),
                           [&](Error& error) { subject_.source->document.locate(error); }};
    recorder.serve(plan);
    const auto held =
        std::make_shared<std::vector<Words>>(is_head() && !saves() ? sweep.size() : 0);
    if (!saves()) {
      plan.receive = [&](std::uint64_t point, Words record) { (*held)[point] = std::move(record); };
    }
    RunInfo info = run_plan(plan, errand_.options, errand_.ranks);
    info.seconds += earlier_seconds();
    const Records records = [held, checkpoint = checkpoint_](std::uint64_t point) {
      return checkpoint ? checkpoint->record(point) : (*held)[point];
    };
    SweepTotals totals(sweep, errand_.sampled);
    step([&] {
      for (std::uint64_t k = 0; is_head() && k < plan.points; ++k) {
        const std::uint64_t point = plan.first + k * plan.stride;
        if (!checkpoint_ || checkpoint_->has_finished(point)) {
          totals.add(PointRecord::read_summary(records(point)));
        }
        heartbeat();
      }
    });
    if (errand_.shard) {
      step([&] { confess_failures(totals.outcome({})); });
    }
    return is_head() && !errand_.shard
               ? make_findings(subject_, totals, std::move(info), records, detail)
               : nullptr;
  }

  /// The shard is finished all the same, and the merge reports its failures again.
  void confess_failures(const SweepOutcome& outcome) const {
    if (outcome.failed > 0) {
      checkpoint_->finish();
      throw RunError(fmt::format("{} of the shard's points failed, the first {}", outcome.failed,
                                 outcome.failures.front()));
    }
  }

  Errand errand_;
  Subject subject_;
  std::optional<StudyReading> reading_;
  std::optional<Jobs> jobs_;
  std::uint64_t fingerprint_ = 0;
  std::optional<Folder> folder_;
  std::shared_ptr<Checkpoint> checkpoint_;
};

}  // namespace

std::optional<Report> carry_out(const std::shared_ptr<const StudySource>& source, Errand errand) {
  if (!errand.sampled) {
    errand.options.backend = Backend::cpu;
  }
  return source->document.locating_errors([&] { return Session(source, std::move(errand)).run(); });
}

StudyFile::StudyFile(std::shared_ptr<const StudySource> source) : source_(std::move(source)) {}

StudyFile StudyFile::load(const std::filesystem::path& path,
                          const std::vector<std::string>& overrides) {
  return StudyFile(
      std::make_shared<StudySource>(read_text_file(path, max_study_bytes), path, overrides));
}

StudyFile StudyFile::parse(const std::string& text, const std::vector<std::string>& overrides) {
  return StudyFile(std::make_shared<StudySource>(text, "study", overrides));
}

Report StudyFile::run(const Options& options, const Batch& batch) const {
  return *carry_out(source_, {true, options, batch});
}

Report StudyFile::exact(const Options& options, const Batch& batch) const {
  return *carry_out(source_, {false, options, batch});
}

void StudyFile::run_shard(const Shard& shard, const Options& options, const Batch& batch) const {
  carry_out(source_, {true, options, batch, shard});
}

Report merge_shards(const std::filesystem::path& folder, const Options& options) {
  Manifest manifest;
  cancellable(options, [&] { manifest = Folder::check_shards(folder); });
  return *carry_out(std::make_shared<StudySource>(manifest.text, manifest.path, manifest.overrides),
                    {true, options, {folder}});
}

}  // namespace tallywalk
