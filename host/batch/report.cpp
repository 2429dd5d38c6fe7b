#include "host/batch/report_data.hpp"
#include "host/io/csv_text.hpp"
#include "host/io/json.hpp"
#include "host/io/json_stream.hpp"
#include "host/io/terminal.hpp"
#include "host/kinds/kinds.hpp"
#include "tallywalk/floating_point.hpp"
#include "version.hpp"

namespace tallywalk {
namespace {

class PlainReportData final : public ReportData {
 public:
  PlainReportData(RunContext run_context, Result result, std::shared_ptr<const Job> job)
      : ReportData(std::move(run_context)), result_(std::move(result)), job_(std::move(job)) {
    const std::vector<std::string>& first = context().study.notes;
    std::vector<std::string>& notes = tallywalk::outcome(result_).notes;
    notes.insert(notes.begin(), first.begin(), first.end());
  }

  const Outcome& outcome() const override { return tallywalk::outcome(result_); }
  const Result* result() const override { return &result_; }

  void json(const TextSink& sink) const override {
    write_json(result_tree(context(), result_), sink);
    sink("\n");
  }

  std::string summary() const override {
    const auto& verdict = outcome().verdict;
    return whole_summary(result_) + (verdict ? describe(*verdict) : "");
  }

  std::string html() const override {
    const std::optional<Result> with_paths = replayed();
    PageContent content = context().study.kind->page_content(with_paths ? *with_paths : result_);
    content.details = whole_summary(result_);
    content.tables = html_tables([&](TidyTables& tables) { add_tables(tables); });
    return html_page(content, outcome(), context().study.document->values());
  }

  void add_tables(TidyTables& tables) const override { add_all_tables(tables, result_); }

 private:
  /// The result with its first paths, unless today's sampler would not replay the run's own.
  std::optional<Result> replayed() const {
    if (!job_ || outcome().run->sampler_version < job_->version()) {
      return std::nullopt;
    }
    try {
      return job_->with_example_paths(result_);
    } catch (const Cancelled&) {
      throw;
    } catch (const Error&) {
      return std::nullopt;  // A CPU's rounding met a limit that the GPU's trajectories did not.
    }
  }

  Result result_;
  std::shared_ptr<const Job> job_;
};

}  // namespace

std::shared_ptr<const ReportData> make_report_data(RunContext context, Result result,
                                                   std::shared_ptr<const Job> job) {
  return std::make_shared<PlainReportData>(std::move(context), std::move(result), std::move(job));
}

Folder RunContext::open_folder(const std::filesystem::path& path, bool overwrite,
                               std::optional<Shard> shard) const {
  std::vector<std::filesystem::path> inputs = {source->document.path()};
  for (const auto& [name, input] : study.document->inputs().paths()) {
    inputs.push_back(input);
  }
  Manifest manifest{.label = make_label(study, size),
                    .text = source->text,
                    .path = std::filesystem::absolute(source->document.path()),
                    .overrides = source->overrides};
  return {path, std::move(manifest), std::move(inputs), overwrite, shard};
}

Json RunContext::heading(const Outcome& outcome) const {
  const Json& values = study.document->values();
  Json json = {{"format", result_format},
               {"version", project_version},
               {"kind", values.at("kind")},
               {"study", values},
               {"notes", outcome.notes}};
  if (outcome.run) {
    json["sampler_version"] = outcome.run->sampler_version;
    json["verdict"] = outcome.verdict;
    json["run"] = outcome.run;
  }
  return json;
}

Json result_tree(const RunContext& context, const Result& result) {
  Json json = context.heading(outcome(result));
  add_all_fields(json, result);
  return json;
}

TidyTables ReportData::csv_files(Folder& folder) {
  return TidyTables([&folder](const std::string& name, const std::vector<std::string>& columns) {
    OutputFile& file = folder.file(name + ".csv");
    file.write(csv_header(columns));
    return [&file, line = std::string()](std::span<const Cell> row) mutable {
      line.clear();
      append_csv_line(line, row);
      file.write(line);
    };
  });
}

void ReportData::write_tables(Folder& folder) const {
  TidyTables tables = csv_files(folder);
  add_tables(tables);
}

void ReportData::write(Folder& folder) const {
  OutputFile& file = folder.file("result.json");
  json([&](std::string_view text) { file.write(text); });
  write_tables(folder);
  folder.file("report.html").write(html());
  folder.publish();
}

Report::Report(std::shared_ptr<const ReportData> report_data)
    : report_data_(std::move(report_data)) {}

const Outcome& Report::outcome() const {
  return report_data_->outcome();
}

const SweepOutcome* Report::sweep() const {
  return report_data_->sweep();
}

const Result& Report::result() const {
  if (report_data_->result() == nullptr) {
    throw InputError("a sweep has a result for each point", "", "take them from Batch::on_point");
  }
  return *report_data_->result();
}

std::string Report::json() const {
  std::string text;
  json([&](std::string_view piece) { text += piece; });
  return text;
}

void Report::json(const TextSink& sink) const {
  const FloatingPointScope scope;
  report_data_->json(sink);
}

std::string Report::summary() const {
  const FloatingPointScope scope;
  return report_data_->summary();
}

std::string Report::html() const {
  const FloatingPointScope scope;
  return report_data_->html();
}

void Report::write(const std::filesystem::path& path, bool overwrite) const {
  const FloatingPointScope scope;
  Folder folder = report_data_->context().open_folder(path, overwrite);
  report_data_->write(folder);
}

}  // namespace tallywalk
