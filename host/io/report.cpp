#include "config.hpp"
#include "host/io/json.hpp"
#include "host/io/kinds.hpp"
#include "host/io/terminal.hpp"
#include "tallywalk/study_file.hpp"

namespace tallywalk {

Report::Report(Result result, std::shared_ptr<const StudyDocument> study)
    : result_(std::move(result)), study_(std::move(study)) {}

std::string Report::json() const {
  const Outcome& base = outcome(result_);
  Json json = {{"format", result_format},
               {"version", project_version},
               {"kind", study_->values().at("kind")},
               {"study", study_->values()},
               {"notes", base.notes}};
  if (base.run) {
    json["sampler_version"] = sampler_version;
    json["verdict"] = base.verdict;
    json["run"] = base.run;
  }
  std::visit([&](const auto& result) { add_fields(json, result); }, result_);
  return json_text(std::move(json)) + "\n";
}

std::string Report::summary() const {
  const auto& verdict = outcome(result_).verdict;
  return std::visit([](const auto& result) { return summarize(result); }, result_) +
         (verdict ? describe(*verdict) : "");
}

void Report::write(const std::filesystem::path& folder) const {
  make_folder(folder);
  TidyTables tables(folder);
  std::visit([&](const auto& result) { add_tables(tables, result); }, result_);
  OutputFile file(folder / "result.json");
  file.write(json());
  tables.commit();
  file.commit();
}

}  // namespace tallywalk
