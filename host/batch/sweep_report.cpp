// The JSON, the tables and the summary of a sweep. One point at a time is in memory.
#include <fmt/format.h>

#include <list>

#include "host/base/cancellation.hpp"
#include "host/batch/report_data.hpp"
#include "host/batch/sweep_page.hpp"
#include "host/batch/sweep_summary.hpp"
#include "host/io/csv_text.hpp"
#include "host/io/json.hpp"
#include "host/io/terminal.hpp"
#include "host/kinds/kinds.hpp"

namespace tallywalk {
namespace {

std::string point_json(const ResolvedStudy& study, const StudyReading& reading,
                       const PointSummary& point, const Result* result,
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
  if (std::ranges::any_of(parameters, [](const Json& value) { return value.is_string(); })) {
    for (const auto& [name, value] : reading.parameters_at(point.index)) {
      parameters[name] = value;
    }
  }
  const Outcome& base = outcome(*result);
  json["notes"] = base.notes;
  if (base.run) {
    json["verdict"] = base.verdict;
    json["verdict"]["own_p_value"] = own_p_value;
    json["run"] = {{"method", base.run->method}, {"work", base.run->work}};
  }
  add_all_fields(json, *result);
  return json_text(std::move(json));
}

/// The rows of a point as CSV. Each table gains the point's number as its first column.
std::vector<PointRecord::Rows> point_tables(std::uint64_t point, const Result& result) {
  std::list<PointRecord::Rows> all;
  const std::string number = fmt::format("{},", point);
  TidyTables tables([&](const std::string& name, std::vector<std::string> columns) {
    columns.insert(columns.begin(), "point");
    all.push_back(
        {name + ".csv", csv_header(made_distinct(columns)), "", std::string(columns.size(), 'n')});
    return [&number, &rows = all.back()](std::span<const Cell> row) {
      append_csv_line(rows.text += number, row);
      for (std::size_t k = 0; k < row.size(); ++k) {
        if (std::holds_alternative<std::string>(row[k])) {
          rows.types.at(k + 1) = 't';
        }
      }
    };
  });
  add_all_tables(tables, result);
  return {std::make_move_iterator(all.begin()), std::make_move_iterator(all.end())};
}

/// Names the table that a point's rows go to. Rows that another version stored may have other
/// columns than the first point's, and then go to a table of their own, NAME_2.
class TableNames {
 public:
  /// Returns the name, and whether these are that table's first rows.
  std::pair<std::string, bool> of(const PointRecord::Rows& rows) {
    std::vector<std::string>& headers = headers_[rows.file];
    const std::size_t index = std::ranges::find(headers, rows.header) - headers.begin();
    const bool is_new = index == headers.size();
    if (is_new) {
      headers.push_back(rows.header);
    }
    const std::string stem = rows.file.substr(0, rows.file.rfind('.'));
    return {index == 0 ? stem : fmt::format("{}_{}", stem, index + 1), is_new};
  }

 private:
  std::map<std::string, std::vector<std::string>> headers_;
};

std::vector<std::string> columns_in(const std::string& header) {
  std::vector<std::string> columns;
  read_csv_lines(header, std::string(header.size(), 't'), [&](std::span<const Cell> row) {
    std::ranges::transform(row, std::back_inserter(columns),
                           [](const Cell& cell) { return shown(cell); });
  });
  return columns;
}

class SweepReportData final : public ReportData {
 public:
  SweepReportData(RunContext run_context, const SweepTotals& totals, RunInfo run, Records records,
                  Detail detail)
      : ReportData(std::move(run_context)),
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
    std::vector<std::vector<std::string>> rows = {summary_.terminal_header()};
    for (const std::size_t point : picked) {
      rows.push_back(summary_.terminal_row(point_summary(point)));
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
    PageContent content = sweep_page_content(
        sweep_, context().study.used_parameters, outcome_,
        [&](std::uint64_t point) { return totals_.figures_of(point_summary(point)); });
    content.details = summary();
    return html_page(content, outcome_, context().study.document->values());
  }

  void add_tables(TidyTables& tables) const override {
    TableNames names;
    for_each_record(tables, [&](const PointRecord::Rows& rows) {
      const auto [name, is_new] = names.of(rows);
      const TidyTable& table =
          tables.table(name, is_new ? columns_in(rows.header) : std::vector<std::string>());
      if (table.is_wanted()) {
        read_csv_lines(rows.text, rows.types, [&](std::span<const Cell> row) { table.row(row); });
      }
    });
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

  PointSummary point_summary(std::uint64_t point) const {
    return PointRecord::read_summary(records_(point));
  }

  /// Adds each point's row to the summary in `tables`, and gives its other rows to `take`.
  void for_each_record(TidyTables& tables,
                       const std::function<void(const PointRecord::Rows&)>& take) const {
    require(Detail::tables);
    const TidyTable& summary = tables.table("summary", summary_.header());
    for (std::uint64_t point = 0; point < sweep_.size(); ++point) {
      const PointRecord whole = record(point);
      summary.row(summary_.row(whole.summary));
      std::ranges::for_each(whole.tables, take);
    }
  }

  /// The points' rows are CSV already, and are copied as they are.
  void write_tables(Folder& folder) const override {
    TidyTables tables = csv_files(folder);
    TableNames names;
    for_each_record(tables, [&](const PointRecord::Rows& rows) {
      const auto [name, is_new] = names.of(rows);
      OutputFile& file = folder.file(name + ".csv");
      file.write(is_new ? rows.header : "");
      file.write(rows.text);
    });
  }

  const Sweep& sweep_;
  SweepOutcome outcome_;
  SweepTotals totals_;
  SweepSummary summary_{sweep_, totals_, context().study.sampled};
  Records records_;
  Detail detail_;
};

}  // namespace

std::shared_ptr<const ReportData> make_report_data(RunContext context, const SweepTotals& totals,
                                                   RunInfo run, Records records, Detail detail) {
  return std::make_shared<SweepReportData>(std::move(context), totals, std::move(run),
                                           std::move(records), detail);
}

void write_point(const ResolvedStudy& study, const StudyReading& reading, Detail detail,
                 PointRecord& record, const Result* result, std::optional<double> own_p_value) {
  if (detail >= Detail::json) {
    record.json = point_json(study, reading, record.summary, result, own_p_value);
  }
  if (detail == Detail::tables && result != nullptr) {
    record.tables = point_tables(record.summary.index, *result);
  }
}

}  // namespace tallywalk
