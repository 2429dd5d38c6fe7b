#include "host/model/counts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>

#include "host/base/wording.hpp"
#include "host/model/process.hpp"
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
    if (!std::isfinite(time)) {
      refuse_row(table, row, fmt::format("the time is \"{}\"", quoted(times)),
                 "write times as numbers, in the unit that the rates are to have");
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

}  // namespace

void refuse_row(const DataTable& table, std::size_t row, const std::string& message,
                const std::string& hint) {
  InputError error(message, "data", hint);
  error.locate(table.place(row));
  throw InputError(error);
}

CountData read_counts(const DataTable& table) {
  const std::vector<Count> counts = sorted_counts(table);
  CountData data{.gaps = table.rows() - counts.size()};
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
