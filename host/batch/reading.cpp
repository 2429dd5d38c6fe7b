#include "host/batch/reading.hpp"

#include <fmt/format.h>

#include <cmath>

#include "host/io/json.hpp"
#include "host/kinds/kinds.hpp"

namespace tallywalk {
namespace {

/// Reads one point's document by the descriptor of its kind.
struct ReadStudy {
  ReadStudy(StudyDocument& document, bool sampled)
      : kind(kind_of(Value(document.values(), ""))), reader(document, kind.keys, sampled) {
    reader.check_keys();
    study = kind.read(reader);
  }

  const Kind& kind;
  StudyReader reader;
  Study study;
};

/// Makes a point of each row. Columns without a name or without a number, such as row numbers and
/// labels, are left out.
Sweep sweep_of_rows(const DataTable& table, std::vector<std::string>& notes) {
  std::vector<Sweep::Axis> columns;
  for (std::size_t k = 0; k < table.names.size(); ++k) {
    if (table.names[k].empty()) {
      continue;
    }
    if (std::ranges::all_of(table.columns[k], [](double x) { return std::isnan(x); })) {
      notes.push_back(
          fmt::format("The sweep's column {} has no numbers, and is left out.", table.names[k]));
    } else {
      columns.emplace_back(table.names[k], table.numbers(k));
    }
  }
  return Sweep::table(std::move(columns));
}

Sweep read_sweep(StudyReader& reader, const Value& sweep, std::vector<std::string>& notes) {
  if (sweep.is_text()) {
    return sweep_of_rows(read_data_table(reader.file(sweep)), notes);
  }
  if (!sweep.is_table()) {
    sweep.fail("a table of grids, or the name of a CSV file");
  }
  std::vector<Sweep::Axis> axes;
  std::uint64_t points_left = max_sweep_points;
  for (const std::string& name : sweep.names()) {
    const Value grid = *sweep.find(name);
    if (grid.is_text()) {
      grid.fail("a list of numbers, or { from, to, count }",
                "the study's own keys go above [sweep]");
    }
    axes.emplace_back(name, grid.grid(max_sweep_points));
    points_left /= axes.back().second.size();
    if (points_left == 0) {
      break;  // These axes already exceed the limit, which `Sweep::grid` reports.
    }
  }
  return Sweep::grid(std::move(axes));
}

}  // namespace

StudySource::StudySource(std::string given_text, const std::filesystem::path& path,
                         std::vector<std::string> given_overrides)
    : text(std::move(given_text)), overrides(std::move(given_overrides)), document(text, path) {
  for (const std::string& assignment : overrides) {
    document.set(assignment);
  }
}

StudyReading::StudyReading(const StudySource& source, bool sampled, const Defaults& defaults)
    : written_(source.document), sampled_(sampled), base_(written_) {
  base_.forget_inputs();
  StudyReader reader(base_, common_keys(), sampled);
  for (const auto& [key, value] : defaults) {
    reader.get(key, value);
  }
  with_reference_ = !reader.has("reference") || reader.find("reference")->boolean();
  const auto sweep = reader.find("sweep");
  if (!sweep) {
    return;
  }
  sweep_ = std::make_shared<Sweep>(read_sweep(reader, *sweep, sweep_notes_));
  base_.values().erase("sweep");
  reader.get("parameters", "{}").names();  // Throws unless they are a table.
  for (const auto& [name, values] : sweep_->axes()) {
    if (base_.was_set("parameters." + name)) {
      throw InputError(fmt::format("{} is swept, so setting it has no effect", name),
                       "parameters." + name, fmt::format("set sweep.{} instead", name));
    }
  }
}

StudyDocument StudyReading::document_at(std::uint64_t point) const {
  StudyDocument document(base_);
  if (sweep_) {
    Json& parameters = document.values()["parameters"];
    for (std::size_t k = 0; const double value : sweep_->values(point)) {
      parameters[sweep_->axes()[k++].first] = value;
    }
  }
  return document;
}

Study StudyReading::study_at(std::uint64_t point) const {
  StudyDocument document = document_at(point);
  return ReadStudy(document, sampled_).study;
}

Parameters StudyReading::parameters_at(std::uint64_t point) const {
  StudyDocument document = document_at(point);
  return ReadStudy(document, sampled_).reader.parameters();
}

ResolvedStudy StudyReading::resolve(std::uint64_t point) const {
  const auto document = std::make_shared<StudyDocument>(document_at(point));
  const ReadStudy read(*document, sampled_);
  const StudyReader& reader = read.reader;
  ResolvedStudy study{&read.kind, document, sweep_, sampled_};
  for (const std::string& key : reader.names()) {
    if (key != "parameters" && !written_.values().contains(key)) {
      study.defaulted.push_back(key);
    }
  }
  if (!sweep_) {
    study.notes = reader.review_parameters();
    return study;
  }
  std::vector<std::string> swept;
  for (const auto& [name, values] : sweep_->axes()) {
    swept.push_back(name);
  }
  // A table may have columns for other uses.
  study.notes = reader.review_parameters(swept, sweep_->is_grid() || swept.size() == 1);
  study.notes.insert(study.notes.end(), sweep_notes_.begin(), sweep_notes_.end());
  study.used_parameters = reader.used_parameters();
  document->values()["parameters"] = base_.values().at("parameters");
  document->values()["sweep"] = written_.values().at("sweep");
  return study;
}

}  // namespace tallywalk
