// The JSON, the tables and the summary of a sweep. One point at a time is in memory.
#include <fmt/format.h>

#include <list>
#include <set>

#include "host/base/cancellation.hpp"
#include "host/batch/page.hpp"
#include "host/batch/report_data.hpp"
#include "host/io/json.hpp"
#include "host/io/names.hpp"
#include "host/io/terminal.hpp"
#include "host/kinds/kinds.hpp"

namespace tallywalk {
namespace {

std::string point_json(const ResolvedStudy& study, const PointSummary& point, const Result* result,
                       std::optional<double> own_p_value) {
  Json json = {{"format", result_format}, {"kind", study.document->values().at("kind")}};
  Json& parameters = json["parameters"] = study.document->values().at("parameters");
  for (std::size_t k = 0; const double value : study.sweep->values(point.index)) {
    parameters[study.sweep->axes()[k++].first] = value;
  }
  if (result == nullptr) {
    json["error"] = point.error;
    return json_text(std::move(json));
  }
  const Outcome& base = outcome(*result);
  json["notes"] = base.notes;
  if (base.run) {
    json["verdict"] = base.verdict;
    json["verdict"]["own_p_value"] = own_p_value;
    json["run"] = {{"method", base.run->method}, {"work", base.run->work}};
  }
  study.kind->add_fields(json, *result);
  return json_text(std::move(json));
}

/// Each table gains the point's number as its first column.
std::vector<PointRecord::Rows> point_tables(std::uint64_t point, const Result& result) {
  std::list<PointRecord::Rows> all;
  const std::string number = fmt::format("{},", point);
  TidyTables tables([&](const std::string& file, const std::string& header) {
    all.push_back({file, "point," + header});
    return [&number, &text = all.back().text](std::string_view line) { (text += number) += line; };
  });
  kind_of(result).add_tables(tables, result);
  return {std::make_move_iterator(all.begin()), std::make_move_iterator(all.end())};
}

class SweepReportData final : public ReportData {
 public:
  SweepReportData(RunContext about, const SweepTotals& totals, RunInfo run, Records records,
                  Detail detail)
      : ReportData(std::move(about)),
        sweep_(*context().study.sweep),
        outcome_(totals.outcome(std::move(run))),
        totals_(totals),
        records_(std::move(records)),
        detail_(detail) {
    const std::vector<std::string>& first = context().study.notes;
    outcome_.notes.insert(outcome_.notes.begin(), first.begin(), first.end());
  }

  const Outcome& outcome() const override { return outcome_; }
  const SweepOutcome* sweep() const override { return &outcome_; }

  void json(const TextSink& sink) const override {
    require(Detail::json);
    Json heading = context().heading(outcome_);
    heading["failed"] = outcome_.failed;
    std::string text = json_text(std::move(heading));
    text.pop_back();
    sink(text + R"(,"points":[)");
    for (std::uint64_t point = 0; point < sweep_.size(); ++point) {
      sink(point == 0 ? "\n" : ",\n");
      sink(record(point).json);
    }
    sink("\n]}\n");
  }

  std::string summary() const override {
    const std::vector<std::size_t> picked = evenly_picked(sweep_.size(), 12);
    std::vector<std::vector<std::string>> rows = {brief_header()};
    for (const std::size_t point : picked) {
      rows.push_back(brief_row(PointRecord::read_summary(records_(point))));
    }
    std::string text = fmt::format(
        "Sweep of {} points{}\n\n{}\n", grouped(sweep_.size()),
        picked.size() < sweep_.size() ? fmt::format(", of which {} are shown", picked.size()) : "",
        text_table(rows));
    if (outcome_.failed > 0) {
      text += fmt::format("Points that FAILED: {}\n", grouped(outcome_.failed));
    }
    if (totals_.unconverged() > 0) {
      text +=
          fmt::format("Convergence: FAILED at {} of the points\n", grouped(totals_.unconverged()));
    }
    if (outcome_.run) {
      text += describe(*outcome_.run, context().study.kind->work_unit(*outcome_.run)) +
              describe(*outcome_.verdict);
    }
    return text;
  }

  std::string html() const override {
    SweepPage page(sweep_);
    for (const std::uint64_t point : page.points()) {
      page.add(totals_.figures_of(PointRecord::read_summary(records_(point))));
    }
    return page.html(outcome_, context().study.document->values(), summary());
  }

 private:
  void require(Detail detail) const {
    if (detail_ < detail) {
      throw InputError("the report has not kept that much of its points", "",
                       "raise Batch::detail");
    }
  }

  PointRecord record(std::uint64_t point) const {
    check_cancellation();
    return PointRecord::read(records_(point));
  }

  bool sampled() const { return context().study.sampled; }

  std::vector<std::string> brief_header() const {
    std::vector<std::string> header;
    for (const auto& [name, values] : sweep_.axes()) {
      header.push_back(name);
    }
    const std::string name = totals_.columns().empty() ? "value" : totals_.columns().front().name;
    if (sampled()) {
      header.insert(header.end(), {name, "+-"});
    }
    header.insert(header.end(), {"exact " + name, sampled() ? "verdict" : ""});
    return header;
  }

  std::vector<std::string> brief_row(const PointSummary& point) const {
    std::vector<std::string> row;
    for (const double value : sweep_.values(point.index)) {
      row.push_back(figure(value));
    }
    const Figure main = totals_.columns().empty() ? Figure() : totals_.figures_of(point).front();
    if (sampled()) {
      row.insert(row.end(), {figure(main.sampled, 7), figure(main.standard_error, 2)});
    }
    row.insert(row.end(), {figure(main.exact, 7), !point.error.empty() ? "FAILED"
                                                  : point.verdict ? name_of(point.verdict->status)
                                                                  : ""});
    return row;
  }

  /// A parameter that has the name of another column is called `parameter_NAME`.
  std::vector<Cell> summary_header() const {
    std::vector<std::string> rest;
    for (const FigureColumns& figure : totals_.columns()) {
      const auto add = [&](bool present, const std::string& name) {
        if (present) {
          rest.push_back(name);
        }
      };
      add(figure.sampled, figure.name);
      add(figure.standard_error, figure.name + "_se");
      add(figure.exact, "exact_" + figure.name);
    }
    if (totals_.has_convergence()) {
      rest.emplace_back("convergence");
    }
    if (sampled()) {
      rest.insert(rest.end(), {"verdict", "p_value", "work"});
    }
    rest.emplace_back("error");
    std::vector<Cell> header = {"point"};
    for (const auto& [name, values] : sweep_.axes()) {
      const bool is_taken = name == "point" || std::ranges::count(rest, name) > 0;
      header.emplace_back(is_taken ? "parameter_" + name : name);
    }
    header.insert(header.end(), rest.begin(), rest.end());
    return header;
  }

  std::vector<Cell> summary_row(const PointSummary& point) const {
    std::vector<Cell> row = {point.index};
    std::ranges::copy(sweep_.values(point.index), std::back_inserter(row));
    for (std::size_t k = 0; const Figure& figure : totals_.figures_of(point)) {
      const FigureColumns& columns = totals_.columns()[k++];
      for (const auto& [present, value] : {std::pair(columns.sampled, figure.sampled),
                                           {columns.standard_error, figure.standard_error},
                                           {columns.exact, figure.exact}}) {
        if (present) {
          row.emplace_back(value);
        }
      }
    }
    if (totals_.has_convergence()) {
      row.emplace_back(point.convergence ? name_of(*point.convergence) : "");
    }
    if (sampled()) {
      const auto& verdict = point.verdict;
      row.insert(row.end(),
                 {verdict ? name_of(verdict->status) : "failed",
                  verdict && verdict->p_value ? Cell(*verdict->p_value) : Cell(), point.work});
    }
    row.emplace_back(point.error.substr(0, point.error.find('\n')));
    return row;
  }

  void write_tables(Folder& folder) const override {
    require(Detail::tables);
    OutputFile& summary = folder.file("summary.csv");
    summary.write(csv_line(summary_header()));
    std::set<std::string> begun;
    for (std::uint64_t point = 0; point < sweep_.size(); ++point) {
      const PointRecord whole = record(point);
      summary.write(csv_line(summary_row(whole.summary)));
      for (const PointRecord::Rows& rows : whole.tables) {
        OutputFile& file = folder.file(rows.file);
        if (begun.insert(rows.file).second) {
          file.write(rows.header);
        }
        file.write(rows.text);
      }
    }
  }

  const Sweep& sweep_;
  SweepOutcome outcome_;
  SweepTotals totals_;
  Records records_;
  Detail detail_;
};

}  // namespace

std::shared_ptr<const ReportData> make_report_data(RunContext context, const SweepTotals& totals,
                                                   RunInfo run, Records records, Detail detail) {
  return std::make_shared<SweepReportData>(std::move(context), totals, std::move(run),
                                           std::move(records), detail);
}

void write_point(const ResolvedStudy& study, Detail detail, PointRecord& record,
                 const Result* result, std::optional<double> own_p_value) {
  if (detail >= Detail::json) {
    record.json = point_json(study, record.summary, result, own_p_value);
  }
  if (detail == Detail::tables && result != nullptr) {
    record.tables = point_tables(record.summary.index, *result);
  }
}

}  // namespace tallywalk
