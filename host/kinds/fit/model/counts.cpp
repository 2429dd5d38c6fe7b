#include "host/kinds/fit/model/counts.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>

#include "host/base/wording.hpp"
#include "host/io/labels.hpp"
#include "host/kinds/birth_death/model/process.hpp"
#include "tallywalk/errors.hpp"

namespace tallywalk {
namespace {

struct Count {
  std::string series;
  double time = 0;
  std::size_t row = 0;
  std::int64_t value = 0;

  auto operator<=>(const Count&) const = default;
};

std::size_t column_called(const DataTable& table, const std::string& name) {
  if (const auto column = table.find(name)) {
    return *column;
  }
  throw InputError(fmt::format("the data has no column called {}, only {}", name,
                               shortened(fmt::to_string(fmt::join(table.names, ", ")))),
                   "data", "a fit reads the columns time and count, and optionally series");
}

/// How R, pandas, MATLAB and spreadsheets write a value that is missing.
bool is_gap(const std::string& cell) {
  return cell.empty() || cell == "NA" || cell == "nan" || cell == "NaN" || cell == "N/A" ||
         cell == "#N/A";
}

std::vector<Count> sorted_counts(const DataTable& table) {
  const std::size_t times = column_called(table, "time");
  const std::size_t values = column_called(table, "count");
  const auto series = table.find("series");
  std::vector<Count> counts;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    const double time = table.columns[times][row];
    const double value = table.columns[values][row];
    const auto quoted = [&](std::size_t column) { return shortened(table.text(column, row)); };
    if (std::isnan(value) && is_gap(table.text(values, row))) {
      continue;
    }
    if (!(value >= 0) || value != std::floor(value) || value > max_population) {
      refuse_row(table, row, fmt::format("the count is \"{}\"", quoted(values)),
                 "a count is a whole number from 0; leave the cell empty if there is none");
    }
    // As a time, 3/12 is as likely a day or a month as a fraction.
    if (!std::isfinite(time) || table.text(times, row).find('/') != std::string::npos) {
      refuse_row(table, row, fmt::format("the time is \"{}\"", quoted(times)),
                 "write times as decimal numbers, in the unit that the rates are to have");
    }
    if (series && table.text(*series, row).empty()) {
      refuse_row(table, row, "the series is empty", "name the series in every row");
    }
    counts.push_back(
        {series ? table.text(*series, row) : "", time, row, static_cast<std::int64_t>(value)});
  }
  std::ranges::sort(counts);
  return counts;
}

/// A mistyped name would split a series, so names that look alike are an error.
void refuse_misspelt_series(const DataTable& table, const std::vector<Count>& counts) {
  std::map<std::string, std::size_t> rows;
  for (const Count& count : counts) {
    ++rows[count.series];
  }
  if (const auto slip = find_misspelling(rows)) {
    refuse_row(table, std::ranges::find(counts, slip->rare, &Count::series)->row,
               fmt::format(R"(the series "{}" and "{}" differ only in {})", shortened(slip->rare),
                           shortened(slip->common),
                           slip->differs_in_case ? "letter case" : "one character"),
               "spell them alike if they are one population, and apart if they are two");
  }
}

/// Returns notes on the rows that the likelihood cannot use.
std::vector<std::string> review_series(const DataTable& table, const std::vector<Count>& counts) {
  refuse_misspelt_series(table, counts);
  std::vector<const Count*> lone;
  for (auto count = counts.begin(); count != counts.end();) {
    const auto next = std::ranges::upper_bound(counts, count->series, {}, &Count::series);
    if (next - count == 1) {
      lone.push_back(&*count);
    }
    count = next;
  }
  std::vector<std::string> notes;
  if (counts.size() < table.rows()) {
    notes.push_back(fmt::format("Rows of the data without a count are left out: {} in all.",
                                table.rows() - counts.size()));
  }
  if (!lone.empty()) {
    notes.push_back(fmt::format(
        R"(Series with only one count are left out: {} in all, such as "{}" at {}. Check its spelling.)",
        lone.size(), shortened(lone[0]->series), table.place(lone[0]->row)));
  }
  return notes;
}

}  // namespace

void refuse_row(const DataTable& table, std::size_t row, const std::string& message,
                const std::string& hint) {
  InputError error(message, "data", hint);
  error.locate(table.place(row));
  throw InputError(error);
}

CountData read_counts(const DataTable& table) {
  const std::vector<Count> counts = sorted_counts(table);
  CountData data{.notes = review_series(table, counts)};
  std::map<std::tuple<std::int64_t, std::int64_t, double>, std::size_t> places;
  for (std::size_t k = 1; k < counts.size(); ++k) {
    const Count& before = counts[k - 1];
    const Count& after = counts[k];
    if (after.series != before.series) {
      continue;
    }
    const double time = after.time - before.time;
    if (time == 0) {
      refuse_row(table, after.row,
                 fmt::format("the time {} also stands at {}", after.time, table.place(before.row)),
                 "give each time once, or tell populations apart with a column called series");
    }
    const auto [place, is_new] =
        places.try_emplace({before.value, after.value, time}, data.changes.size());
    if (is_new) {
      data.changes.push_back({{before.value, after.value, time}, after.row});
    } else {
      ++data.changes[place->second].repeats;
    }
  }
  if (data.changes.empty()) {
    throw InputError("no series of the data has two counts", "data",
                     "a fit needs counts of the same population at two times or more");
  }
  std::ranges::sort(data.changes, {}, &Change::row);
  return data;
}

}  // namespace tallywalk
