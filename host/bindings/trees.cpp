#include "host/bindings/trees.hpp"

#include "host/batch/report_data.hpp"
#include "host/io/json.hpp"

namespace tallywalk {

StudyFile study_from_tree(Json values, const std::vector<std::string>& overrides) {
  const auto source = std::make_shared<StudySource>("", "study", std::vector<std::string>());
  source->document.values() = std::move(values);
  for (const std::string& assignment : overrides) {
    source->document.set(assignment);
  }
  return StudyFile(source);
}

Json tree_of(const Report& report) {
  return report.sweep() != nullptr ? Json::parse(report.json())
                                   : result_tree(report.report_data().context(), report.result());
}

}  // namespace tallywalk
