#include "host/batch/sweep_summary.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "host/io/names.hpp"
#include "host/io/terminal.hpp"

namespace tallywalk {

std::vector<std::string> SweepSummary::terminal_header() const {
  std::vector<std::string> header;
  for (const auto& [name, values] : sweep_.axes()) {
    header.push_back(name);
  }
  const std::string name = totals_.columns().empty() ? "value" : totals_.columns().front().name;
  if (sampled_) {
    header.insert(header.end(), {name, "+-"});
  }
  header.insert(header.end(), {"exact " + name, sampled_ ? "verdict" : ""});
  return header;
}

std::vector<std::string> SweepSummary::terminal_row(const PointSummary& point) const {
  std::vector<std::string> row;
  for (const double value : sweep_.values(point.index)) {
    row.push_back(figure(value));
  }
  const Figure main = totals_.columns().empty() ? Figure() : totals_.figures_of(point).front();
  if (sampled_) {
    row.insert(row.end(), {figure(main.sampled, 7), figure(main.standard_error, 2)});
  }
  row.insert(row.end(), {figure(main.exact, 7), !point.error.empty() ? "FAILED"
                                                : point.verdict ? name_of(point.verdict->status)
                                                                : ""});
  return row;
}

std::vector<std::string> SweepSummary::header() const {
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
  if (sampled_) {
    rest.insert(rest.end(), {"verdict", "p_value", "work"});
  }
  rest.emplace_back("error");
  if (totals_.has_notes()) {
    rest.emplace_back("notes");
  }
  std::vector<std::string> header = {"point"};
  for (const auto& [name, values] : sweep_.axes()) {
    const bool is_taken = name == "point" || std::ranges::count(rest, name) > 0;
    header.emplace_back(is_taken ? "parameter_" + name : name);
  }
  header.insert(header.end(), rest.begin(), rest.end());
  return header;
}

std::vector<Cell> SweepSummary::row(const PointSummary& point) const {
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
  if (sampled_) {
    const auto& verdict = point.verdict;
    row.insert(row.end(),
               {verdict ? name_of(verdict->status) : "failed",
                verdict && verdict->p_value ? Cell(*verdict->p_value) : Cell(), point.work});
  }
  row.emplace_back(point.error.substr(0, point.error.find('\n')));
  if (totals_.has_notes()) {
    row.emplace_back(fmt::format("{}", fmt::join(point.notes, " ")));
  }
  return row;
}

}  // namespace tallywalk
