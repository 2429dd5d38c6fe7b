#include "host/kinds/fit/model/counts.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "host/base/wording.hpp"
#include "host/io/dates.hpp"
#include "host/io/labels.hpp"
#include "host/kinds/birth_death/model/process.hpp"
#include "tallywalk/errors.hpp"

namespace tallywalk {
namespace {

struct CountRow {
  double time = 0;
  std::size_t row = 0;
  double count = 0;

  auto operator<=>(const CountRow&) const = default;
};

using RowsBySeries = std::map<std::string, std::vector<CountRow>>;

[[noreturn]] void refuse_columns(const DataTable& table, const std::string& missing) {
  throw InputError(fmt::format("the data has no column called {}, only {}", missing,
                               shortened(fmt::to_string(fmt::join(table.names, ", ")))),
                   "data", "a fit reads the columns time and count, and optionally series");
}

/// The column of times, as numbers or as days from the earliest date.
struct TimeColumn {
  explicit TimeColumn(const DataTable& table) {
    const auto found = table.find("time") ? table.find("time") : table.find("date");
    if (!found) {
      refuse_columns(table, "time");
    }
    column = *found;
    const auto dates = read_dates(table, column);
    times = dates.value_or(table.columns[column]);
    if (dates) {
      origin = NAN;
      for (const double days : times) {
        origin = std::fmin(*origin, days);
      }
      for (double& time : times) {
        time -= *origin;
      }
    }
  }

  double at(const DataTable& table, std::size_t row) const {
    const std::string text = table.text(column, row);
    // As a time, 3/12 is as likely a day or a month as a fraction.
    if (!std::isfinite(times[row]) || (!origin && text.find('/') != std::string::npos)) {
      refuse_row(table, row, fmt::format("the time is \"{}\"", shortened(text)),
                 origin ? "other times are dates, so write a date here too, as in 2020-03-31"
                        : "write times as decimal numbers, or as whole dates such as 2020-03-31");
    }
    return times[row];
  }

  std::size_t column = 0;
  std::vector<double> times;
  std::optional<double> origin;
};

RowsBySeries counted_rows(const DataTable& table, const TimeColumn& times, bool allows_fractions) {
  const auto counts = table.find("count");
  if (!counts) {
    refuse_columns(table, "count");
  }
  const auto series = table.find("series");
  RowsBySeries rows;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    const double count = table.columns[*counts][row];
    if (std::isnan(count) && is_missing_value(table.text(*counts, row))) {
      continue;
    }
    if (!(std::abs(count) <= max_population) ||
        (!allows_fractions && (count < 0 || count != std::floor(count)))) {
      refuse_row(table, row,
                 fmt::format("the count is \"{}\"", shortened(table.text(*counts, row))),
                 "a count is a whole number from 0; leave the cell empty if there is none");
    }
    const double time = times.at(table, row);
    if (series && table.text(*series, row).empty()) {
      refuse_row(table, row, "the series is empty", "name the series in every row");
    }
    rows[series ? table.text(*series, row) : ""].push_back({time, row, count});
  }
  return rows;
}

/// A mistyped name would split a series, so names that look alike are an error.
void refuse_misspelt_series(const DataTable& table, const RowsBySeries& rows) {
  std::map<std::string, std::size_t> sizes;
  for (const auto& [name, counts] : rows) {
    sizes[name] = counts.size();
  }
  if (const auto slip = find_misspelling(sizes)) {
    refuse_row(table, rows.at(slip->rare).front().row,
               fmt::format(R"(the series "{}" and "{}" differ only in {})", shortened(slip->rare),
                           shortened(slip->common),
                           slip->differs_in_case ? "letter case" : "one character"),
               "spell them alike if they are one population, and apart if they are two");
  }
}

TableSeries in_time_order(const DataTable& table, const TimeColumn& times, const std::string& name,
                          std::vector<CountRow> rows) {
  std::ranges::sort(rows);
  TableSeries series{{name, {}, {}}};
  for (const auto& [time, row, count] : rows) {
    if (!series.times.empty() && time == series.times.back()) {
      refuse_row(table, row,
                 fmt::format("the time {} also stands at {}", table.text(times.column, row),
                             table.place(series.rows.back())),
                 "give each time once, or tell populations apart with a column called series");
    }
    series.times.push_back(time);
    series.counts.push_back(count);
    series.rows.push_back(row);
  }
  return series;
}

}  // namespace

void refuse_row(const DataTable& table, std::size_t row, const std::string& message,
                const std::string& hint) {
  InputError error(message, "data", hint);
  error.locate(table.place(row));
  throw InputError(error);
}

std::optional<double> time_origin(const DataTable& table) {
  return TimeColumn(table).origin;
}

CountData read_counts(const DataTable& table, const CountRules& rules) {
  const TimeColumn times(table);
  const RowsBySeries rows = counted_rows(table, times, rules.allows_fractions);
  refuse_misspelt_series(table, rows);
  CountData data{{}, times.origin, {}};
  std::size_t uncounted = table.rows();
  std::vector<TableSeries> lone;
  for (const auto& [name, counts] : rows) {
    uncounted -= counts.size();
    (counts.size() > 1 || rules.uses_first_count ? data.series : lone)
        .push_back(in_time_order(table, times, name, counts));
  }
  if (data.series.empty()) {
    throw InputError("no series of the data has two counts", "data",
                     "a fit needs counts of the same population at two times or more");
  }
  std::ranges::sort(data.series, {},
                    [&](const TableSeries& series) { return rows.at(series.name).front().row; });
  if (uncounted > 0) {
    data.notes.push_back(
        fmt::format("Rows of the data without a count are left out: {} in all.", uncounted));
  }
  if (!lone.empty()) {
    data.notes.push_back(fmt::format(
        R"(Series with only one count are left out: {} in all, such as "{}" at {}. Check its spelling.)",
        lone.size(), shortened(lone[0].name), table.place(lone[0].rows[0])));
  }
  return data;
}

}  // namespace tallywalk
