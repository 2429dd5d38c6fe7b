// Reads the draws of any sampler from a table.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "host/base/wording.hpp"
#include "host/io/text_file.hpp"
#include "tallywalk/diagnostics.hpp"
#include "tallywalk/errors.hpp"
#include "tallywalk/floating_point.hpp"
#include "tallywalk/inputs.hpp"

namespace tallywalk {
namespace {

using Rows = std::vector<std::size_t>;

/// The names with a dot are those of R's package posterior.
std::optional<std::size_t> find_any(const DataTable& table,
                                    std::initializer_list<const char*> names) {
  for (const char* name : names) {
    if (const auto column = table.find(name)) {
      return column;
    }
  }
  return std::nullopt;
}

[[noreturn]] void fail_at(const DataTable& table, std::size_t row, const std::string& message,
                          const std::string& hint) {
  fail_in_file(table.file, table.lines[row], message, hint);
}

/// The rows of each chain, in the order in which the chains first appear.
std::vector<Rows> rows_by_chain(const DataTable& table, std::size_t column) {
  std::vector<Rows> chains;
  std::map<std::string, std::size_t> places;
  const std::vector<double>& numbers = table.columns[column];
  std::size_t place = 0;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    if (row == 0 || numbers[row] != numbers[row - 1]) {
      place = places.try_emplace(table.text(column, row), chains.size()).first->second;
      chains.resize(places.size());
    }
    chains[place].push_back(row);
  }
  if (const auto blank = places.find(""); blank != places.end()) {
    fail_at(table, chains[blank->second][0], "the draw has no chain", "name it in every row");
  }
  for (const Rows& rows : chains) {
    if (rows.size() != chains[0].size()) {
      fail_at(table, rows.back(),
              fmt::format("chain {} has {} draws, but chain {} has {}",
                          shortened(table.text(column, rows[0])), rows.size(),
                          shortened(table.text(column, 0)), chains[0].size()),
              "cut the chains to one length");
    }
  }
  return chains;
}

void sort_by_draw(const DataTable& table, const std::vector<double>& numbers, Rows& rows) {
  const auto number = [&](std::size_t row) { return numbers[row]; };
  if (!std::ranges::is_sorted(rows, {}, number)) {
    std::ranges::stable_sort(rows, {}, number);
  }
  if (const auto twin = std::ranges::adjacent_find(rows, {}, number); twin != rows.end()) {
    fail_at(table, twin[1], fmt::format("the chain has draw {} twice", numbers[*twin]),
            "give each draw one row, with a column for each variable");
  }
}

}  // namespace

Draws read_draws(const std::filesystem::path& path) {
  const FloatingPointScope scope;
  const DataTable table = read_data_table(path);
  const auto chain = find_any(table, {"chain", ".chain"});
  const auto draw = find_any(table, {".iteration", "draw", "iteration", ".draw"});
  if (!chain || !draw) {
    fail_in_file(table.file, 0, fmt::format("there is no column {}", chain ? "draw" : "chain"),
                 "the header must name the columns chain and draw, and then the variables");
  }
  std::vector<Rows> chains = rows_by_chain(table, *chain);
  const std::vector<double>& draw_numbers = table.numbers(*draw);
  for (Rows& rows : chains) {
    sort_by_draw(table, draw_numbers, rows);
  }
  Draws draws{{}, chains.size(), chains.empty() ? 0 : chains[0].size()};
  for (std::size_t column = 0; column < table.names.size(); ++column) {
    const bool has_numbers =
        std::ranges::any_of(table.columns[column], [](double x) { return !std::isnan(x); });
    // A column without a name holds row numbers, and one without a number holds remarks.
    if (column == chain || column == draw || table.names[column] == ".draw" ||
        table.names[column].empty() || !has_numbers) {
      continue;
    }
    const std::vector<double>& numbers = table.numbers(column);
    draws.variables.push_back(table.names[column]);
    std::vector<double>& values = draws.values.emplace_back();
    values.reserve(numbers.size());
    for (const Rows& rows : chains) {
      std::ranges::transform(rows, std::back_inserter(values),
                             [&](std::size_t row) { return numbers[row]; });
    }
  }
  if (draws.variables.empty()) {
    fail_in_file(table.file, 0, "there are no draws", "add a column of numbers for each variable");
  }
  return draws;
}

}  // namespace tallywalk
