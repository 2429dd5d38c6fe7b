#include "host/batch/findings.hpp"
#include "host/io/json.hpp"
#include "host/io/kinds.hpp"
#include "host/io/page/page.hpp"
#include "host/io/terminal.hpp"
#include "version.hpp"

namespace tallywalk {
namespace {

class PlainFindings final : public Findings {
 public:
  PlainFindings(Subject about, Result result)
      : Findings(std::move(about)), result_(std::move(result)) {
    const std::vector<std::string>& first = subject().study.notes;
    std::vector<std::string>& notes = tallywalk::outcome(result_).notes;
    notes.insert(notes.begin(), first.begin(), first.end());
  }

  const Outcome& outcome() const override { return tallywalk::outcome(result_); }
  const Result* result() const override { return &result_; }

  void json(const TextSink& sink) const override {
    sink(json_text(result_tree(subject(), result_)));
    sink("\n");
  }

  std::string summary() const override {
    const auto& verdict = outcome().verdict;
    return std::visit([](const auto& result) { return summarize(result); }, result_) +
           (verdict ? describe(*verdict) : "");
  }

  std::string html() const override {
    return result_page(result_, *subject().study.typed, subject().study.document->values());
  }

 private:
  void write_tables(Folder& folder) const override {
    TidyTables tables([&](const std::string& name, const std::string& header) {
      OutputFile& file = folder.file(name);
      file.write(header);
      return [&file](std::string_view line) { file.write(line); };
    });
    std::visit([&](const auto& result) { add_tables(tables, result); }, result_);
  }

  Result result_;
};

}  // namespace

std::shared_ptr<const Findings> make_findings(Subject subject, Result result) {
  return std::make_shared<PlainFindings>(std::move(subject), std::move(result));
}

Folder Subject::open_folder(const std::filesystem::path& path, bool overwrite,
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

Json Subject::heading(const Outcome& outcome) const {
  const Json& values = study.document->values();
  Json json = {{"format", result_format},
               {"version", project_version},
               {"kind", values.at("kind")},
               {"study", values},
               {"notes", outcome.notes}};
  if (outcome.run) {
    json["sampler_version"] = sampler_version;
    json["verdict"] = outcome.verdict;
    json["run"] = outcome.run;
  }
  return json;
}

Json result_tree(const Subject& subject, const Result& result) {
  Json json = subject.heading(outcome(result));
  std::visit([&](const auto& kind) { add_fields(json, kind); }, result);
  return json;
}

void Findings::write(Folder& folder) const {
  OutputFile& file = folder.file("result.json");
  json([&](std::string_view text) { file.write(text); });
  write_tables(folder);
  folder.file("report.html").write(html());
  folder.publish();
}

Report::Report(std::shared_ptr<const Findings> findings) : findings_(std::move(findings)) {}

const Outcome& Report::outcome() const {
  return findings_->outcome();
}

const SweepOutcome* Report::sweep() const {
  return findings_->sweep();
}

const Result& Report::result() const {
  if (findings_->result() == nullptr) {
    throw InputError("a sweep has a result for each point", "", "take them from Batch::on_point");
  }
  return *findings_->result();
}

std::string Report::json() const {
  std::string text;
  json([&](std::string_view piece) { text += piece; });
  return text;
}

void Report::json(const TextSink& sink) const {
  findings_->json(sink);
}

std::string Report::summary() const {
  return findings_->summary();
}

std::string Report::html() const {
  return findings_->html();
}

void Report::write(const std::filesystem::path& path, bool overwrite) const {
  Folder folder = findings_->subject().open_folder(path, overwrite);
  findings_->write(folder);
}

}  // namespace tallywalk
