// The descriptor of a kind of study: all that the rest of the program knows about it.
#pragma once

#include "host/kinds/io.hpp"
#include "host/schedule/job.hpp"

namespace tallywalk {

struct Kind {
  /// The value of the key `kind`.
  std::string name;
  /// The file in docs/ whose tables list the keys.
  std::string page;
  Keys keys;
  Study (*read)(StudyReader& reader);
  /// The noun for what `RunInfo::work` counts.
  const char* (*work_unit)(const RunInfo& run) = [](const RunInfo&) { return "steps"; };

  // `with_types` fills in the rest.
  bool (*has_study)(const Study& study) = nullptr;
  bool (*has_result)(const Result& result) = nullptr;
  std::unique_ptr<Job> (*make_job)(const Study& study, kernels::SweepPoint point) = nullptr;
  /// Computes the reference alone.
  Result (*solve)(const Study& study) = nullptr;
  void (*add_fields)(Json& json, const Result& result) = nullptr;
  void (*add_tables)(TidyTables& tables, const Result& result) = nullptr;
  void (*add_figures)(PointSummary& summary, const Result& result) = nullptr;
  std::string (*summarize)(const Result& result) = nullptr;
  PageContent (*page_content)(const Result& result) = nullptr;
};

/// Completes a descriptor with the overloads for the kind's study type `S` and result type `R`,
/// which its job.hpp and io.hpp declare.
template <class S, class R>
Kind with_types(Kind kind) {
  kind.has_study = [](const Study& study) { return std::holds_alternative<S>(study); };
  kind.has_result = [](const Result& result) { return std::holds_alternative<R>(result); };
  kind.make_job = [](const Study& study, kernels::SweepPoint point) {
    return make_job(std::get<S>(study), point);
  };
  kind.solve = [](const Study& study) -> Result { return solve_study(std::get<S>(study)); };
  kind.add_fields = [](Json& json, const Result& result) { add_fields(json, std::get<R>(result)); };
  kind.add_tables = [](TidyTables& tables, const Result& result) {
    add_tables(tables, std::get<R>(result));
  };
  kind.add_figures = [](PointSummary& summary, const Result& result) {
    add_figures(summary, std::get<R>(result));
  };
  kind.summarize = [](const Result& result) { return summarize(std::get<R>(result)); };
  kind.page_content = [](const Result& result) { return page_content(std::get<R>(result)); };
  return kind;
}

}  // namespace tallywalk
