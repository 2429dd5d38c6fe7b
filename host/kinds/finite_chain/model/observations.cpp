#include "host/kinds/finite_chain/model/observations.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <map>
#include <unordered_map>

#include "host/base/wording.hpp"
#include "host/io/dates.hpp"
#include "host/io/labels.hpp"
#include "host/kinds/finite_chain/model/chain_states.hpp"
#include "tallywalk/errors.hpp"

namespace tallywalk {
namespace {

[[noreturn]] void refuse_observation(const DataTable& table, std::size_t row,
                                     const std::string& message, const std::string& hint) {
  InputError error(message, "sequences", hint);
  error.locate(table.place(row));
  throw InputError(error);
}

/// Refuses two labels that differ only in letter case, or in marks at the ends of one that occurs
/// once. A letter more is no slip here, since A and AA are both ratings, or both tickers.
void refuse_lookalikes(const DataTable& table, const LabelColumn& column, const char* noun,
                       const char* hint) {
  std::vector<std::size_t> counts(column.labels.size());
  for (const std::uint32_t code : column.codes) {
    ++counts[code];
  }
  std::unordered_map<std::string, std::size_t> by_core;
  for (std::size_t code = 0; code < counts.size(); ++code) {
    constexpr std::string_view marks = " .,;:'\"`*?!_#\\/|";
    const std::string& label = column.labels[code];
    std::string core = lower_case(label.substr(0, label.find_last_not_of(marks) + 1));
    core.erase(0, core.find_first_not_of(marks));
    if (core.empty() || is_missing_value(label)) {
      continue;
    }
    const std::size_t other = by_core.try_emplace(core, code).first->second;
    if (other != code && (std::min(counts[code], counts[other]) == 1 ||
                          lower_case(label) == lower_case(column.labels[other]))) {
      refuse_observation(
          table, column.first_row(column.labels[counts[code] <= counts[other] ? code : other]),
          fmt::format(R"(the {} "{}" and "{}" look alike)", noun, shortened(label),
                      shortened(column.labels[other])),
          hint);
    }
  }
}

/// Returns the observed states: numbers in increasing order, or names in order of appearance.
States observed_states(const DataTable& table, const LabelColumn& column) {
  std::vector<std::string> labels = column.labels;
  std::erase_if(labels, is_missing_value);
  States states = states_from_labels(labels);
  std::ranges::sort(states.values);
  if (std::ranges::adjacent_find(states.values) != states.values.end()) {
    throw InputError("two states are the same number written in two ways, as 1.1 and 1.10 are",
                     "sequences", "list the states, in quotes if they are to differ");
  }
  if (!states.numeric()) {
    refuse_lookalikes(table, column, "states",
                      "spell them alike, or list both in states if they are two");
  }
  return states;
}

void add_states(const DataTable& table, const States& given, Observations& observations) {
  const auto index = table.find("state");
  if (!index) {
    throw InputError(fmt::format("the sequences have no column called state, only {}",
                                 shortened(fmt::to_string(fmt::join(table.names, ", ")))),
                     "sequences", "the columns are state, and optionally series and time");
  }
  const LabelColumn column(table, *index);
  const States& states = observations.states =
      given.size() > 0 ? given : observed_states(table, column);
  validate(states, given.size() > 0 ? "states" : "sequences");
  std::unordered_map<std::string, std::uint32_t> by_label;
  for (std::uint32_t i = 0; i < states.size(); ++i) {
    by_label.emplace(states.label(i), i);
  }
  std::vector<std::uint32_t> state_of_code;
  for (const std::string& label : column.labels) {
    const auto exact = by_label.find(label);
    const auto state = exact != by_label.end() ? exact->second : find_state(states, label);
    if (!state && !is_missing_value(label)) {
      refuse_observation(table, column.first_row(label),
                         fmt::format("\"{}\" is not one of the states", shortened(label)),
                         "add it to states, or leave the cell empty if the state is not known");
    }
    state_of_code.push_back(state.value_or(Observation::missing));
  }
  observations.rows.resize(table.rows());
  for (std::uint32_t row = 0; row < table.rows(); ++row) {
    observations.rows[row] = {.row = row, .state = state_of_code[column.codes[row]]};
  }
}

void add_series(const DataTable& table, std::size_t index, std::vector<Observation>& rows) {
  const LabelColumn column(table, index);
  if (const std::size_t row = column.first_row(""); row < table.rows()) {
    refuse_observation(table, row, "the series is empty", "name the series in every row");
  }
  refuse_lookalikes(table, column, "series",
                    "spell them alike if they are one series, and apart if they are two");
  for (Observation& observation : rows) {
    observation.series = column.codes[observation.row];
  }
}

/// Months differ in length. So if no two dates that differ share a month, and all are the same day
/// of theirs or among its last four, this turns days into months. It returns whether it did.
bool count_in_months(std::vector<double>& days) {
  using namespace std::chrono;
  const auto date = [](double day) {
    return year_month_day(sys_days(std::chrono::days(static_cast<int>(std::floor(day)))));
  };
  bool same_day = true;
  bool month_ends = true;
  std::unordered_map<int, double> day_in_month;
  std::vector<double> month_numbers;
  for (const double day : days) {
    const year_month_day ymd = date(day);
    const int month = 12 * static_cast<int>(ymd.year()) + static_cast<int>(unsigned{ymd.month()});
    same_day &= ymd.day() == date(days[0]).day();
    month_ends &= date(day + 4).month() != ymd.month();
    if (!(same_day || month_ends) || day_in_month.try_emplace(month, day).first->second != day) {
      return false;
    }
    month_numbers.push_back(month);
  }
  days = std::move(month_numbers);
  return true;
}

/// Returns the unit of the times, as it follows a number in a note.
const char* add_times(const DataTable& table, std::size_t column, std::vector<Observation>& rows) {
  const auto dates = read_dates(table, column);
  std::vector<double> times = dates ? *dates : table.columns[column];
  for (std::size_t row = 0; row < times.size(); ++row) {
    if (!std::isfinite(times[row]) ||
        (!dates && table.text(column, row).find('/') != std::string::npos)) {
      refuse_observation(table, row,
                         fmt::format("the time is \"{}\"", shortened(table.text(column, row))),
                         "write times as decimal numbers, or as dates such as 2020-03-01");
    }
  }
  const char* unit = !dates ? "" : count_in_months(times) ? " month(s)" : " day(s)";
  for (Observation& observation : rows) {
    observation.time = times[observation.row];
  }
  return unit;
}

/// One step is the least time between two rows of a series. Rows further apart are not linked.
void link_by_time(const DataTable& table, const char* unit, Observations& observations) {
  std::vector<Observation>& rows = observations.rows;
  const auto elapsed = [&](std::size_t k) { return rows[k].time - rows[k - 1].time; };
  std::optional<std::size_t> shortest;
  for (std::size_t k = 1; k < rows.size(); ++k) {
    if (rows[k].follows_previous && elapsed(k) == 0) {
      refuse_observation(table, rows[k].row,
                         fmt::format("the same time stands at {}", table.place(rows[k - 1].row)),
                         "give each time once, or tell subjects apart with a column called series");
    }
    if (rows[k].follows_previous && (!shortest || elapsed(k) < elapsed(*shortest))) {
      shortest = k;
    }
  }
  // The number of pairs of rows, by how many steps lie between them.
  std::map<double, std::size_t> pairs;
  for (std::size_t k = 1; k < rows.size(); ++k) {
    if (rows[k].follows_previous) {
      // Months may be written as years to two decimals, which are 0.08 or 0.09 apart.
      const double steps = elapsed(k) / elapsed(*shortest);
      const bool is_decimal = elapsed(*shortest) != std::round(elapsed(*shortest));
      rows[k].follows_previous = steps < (is_decimal ? 1.15 : 1.001);
      ++pairs[rows[k].follows_previous ? 1 : std::max(std::round(steps), 2.0)];
    }
  }
  if (pairs.size() < 2) {
    return;
  }
  const auto count = [](const auto& entry) { return entry.second; };
  if (elapsed(*shortest) != 1 && std::ranges::max_element(pairs, {}, count)->second > pairs[1]) {
    refuse_observation(
        table, rows[*shortest].row,
        fmt::format("this row is {:g}{} after the one before, and most are further apart",
                    elapsed(*shortest), unit),
        "a chain has equal steps: correct the time, number the steps, or remove the "
        "column time to take each row as one step");
  }
  std::size_t gaps = 0;
  for (const auto& [steps, number] : pairs) {
    gaps += steps > 1 ? number : 0;
  }
  observations.notes.push_back(fmt::format(
      "One step is a time of {:g}{}. No transition is counted across a longer gap: {} in all.",
      elapsed(*shortest), unit, gaps));
}

/// A series of one row adds nothing, and may be a mistyped name.
void note_lone_rows(const DataTable& table, Observations& observations) {
  const std::vector<Observation>& rows = observations.rows;
  std::vector<std::uint32_t> lone;
  for (std::size_t k = 0; k < rows.size(); ++k) {
    if (!rows[k].follows_previous && (k + 1 == rows.size() || !rows[k + 1].follows_previous)) {
      lone.push_back(rows[k].row);
    }
  }
  if (!lone.empty()) {
    observations.notes.push_back(fmt::format(
        "Series with only one row give no transition: {} in all, such as the one at {}.",
        lone.size(), table.place(lone[0])));
  }
}

}  // namespace

Observations read_observations(const DataTable& table, const States& given) {
  Observations observations;
  std::vector<Observation>& rows = observations.rows;
  add_states(table, given, observations);
  const auto series = table.find("series");
  const auto time = table.find("time");
  if (series) {
    add_series(table, *series, rows);
  }
  const char* unit = time ? add_times(table, *time, rows) : "";
  const auto order = [](const Observation& row) { return std::pair(row.series, row.time); };
  if (!std::ranges::is_sorted(rows, {}, order)) {
    std::ranges::stable_sort(rows, {}, order);
  }
  for (std::size_t k = 1; k < rows.size(); ++k) {
    rows[k].follows_previous = rows[k].series == rows[k - 1].series;
  }
  note_lone_rows(table, observations);
  if (time) {
    link_by_time(table, unit, observations);
  }
  if (table.names.size() > 1U + (series ? 1 : 0) + (time ? 1 : 0) && !(series && time)) {
    observations.notes.push_back(
        fmt::format("Only the columns state, series and time are read, so the rows are taken {}.",
                    series ? "in their order"
                    : time ? "as one series"
                           : "as one series, in their order"));
  }
  return observations;
}

}  // namespace tallywalk
