#include "host/io/draws_table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "host/base/wording.hpp"
#include "host/io/labels.hpp"
#include "tallywalk/errors.hpp"
#include "tallywalk/floating_point.hpp"

namespace tallywalk {
namespace {

using RowList = std::vector<std::uint32_t>;

bool is_nan(double x) {
  return std::isnan(x);
}

/// Stan keeps the names that end in __ for its sampler. Only the log density is a variable too.
bool describes_sampler(const std::string& name) {
  return name.ends_with("__") && lower_case(name) != "lp__";
}

/// A `DrawsLayout` knows which columns of a table say where each draw belongs. The names with a dot
/// are those of R's packages posterior and tidybayes, and those that end in __ are cmdstanpy's.
class DrawsLayout {
 public:
  DrawsLayout(const DataTable& table, bool has_index_columns) : table_(table) {
    if (!has_index_columns) {
      return;
    }
    chain_ = find_any({"chain__", ".chain", "chain"});
    draw_ = find_any({"iter__", ".iteration", "draw", "iteration", ".draw", "draw__", "iter"});
    if (draw_) {
      table.numbers(*draw_);
    }
    if (chain_) {
      chains_.emplace(table, *chain_);
      if (const std::size_t row = chains_->first_row(""); row < table.rows()) {
        fail_at(row, "the draw has no chain", "name it in every row");
      }
    }
    const auto names = find_any({".variable", "parameter", "variable", "name", "param", "term"});
    value_ = find_any({".value", "value"});
    if (names && value_ && std::ranges::all_of(table.columns[*names], is_nan)) {
      variables_.emplace(table, *names);
    }
  }

  Draws draws() const {
    Draws found{.chains = chains_ ? chains_->labels.size() : 1};
    if (variables_) {
      add_long(found);
    } else {
      add_wide(found);
    }
    if (found.variables.empty()) {
      throw InputError(
          fmt::format("{} has no draws", table_.file.empty() ? "the table" : table_.file), "",
          "add a column of numbers for each variable");
    }
    found.length = found.values[0].size() / found.chains;
    return found;
  }

 private:
  std::optional<std::size_t> find_any(std::initializer_list<const char*> names) const {
    for (const char* name : names) {
      if (const auto column = table_.find(name)) {
        return column;
      }
    }
    return std::nullopt;
  }

  [[noreturn]] void fail_at(std::size_t row, const std::string& message,
                            const std::string& hint) const {
    InputError error(message, "", hint);
    error.locate(table_.place(row));
    throw InputError(error);
  }

  void sort_by_draw(RowList& rows) const {
    const auto number = [&](std::size_t row) { return table_.columns[*draw_][row]; };
    if (!std::ranges::is_sorted(rows, {}, number)) {
      std::ranges::stable_sort(rows, {}, number);
    }
    if (const auto twin = std::ranges::adjacent_find(rows, {}, number); twin != rows.end()) {
      fail_at(twin[1], fmt::format("the chain has draw {} twice", number(*twin)),
              !chain_      ? "tell the chains apart with a column called chain"
              : variables_ ? "give each element of an array a name of its own, such as b[2]"
                           : "give each draw one row, or name the columns parameter and value");
    }
  }

  /// Returns `rows` by chain and then by draw, with the chains in order of first appearance.
  RowList arranged(const RowList& rows) const {
    std::vector<RowList> by_chain(chains_ ? chains_->labels.size() : 1);
    for (const std::uint32_t row : rows) {
      by_chain[chains_ ? chains_->codes[row] : 0].push_back(row);
    }
    RowList ordered;
    for (std::size_t c = 0; c < by_chain.size(); ++c) {
      RowList& chain = by_chain[c];
      if (chain.size() != by_chain[0].size()) {
        fail_at(
            chain.empty() ? rows.back() : chain.back(),
            fmt::format("chain {} has {} draws, but chain {} has {}", shortened(chains_->labels[c]),
                        chain.size(), shortened(chains_->labels[0]), by_chain[0].size()),
            "cut the chains to one length");
      }
      if (draw_) {
        sort_by_draw(chain);
      }
      ordered.insert(ordered.end(), chain.begin(), chain.end());
    }
    return ordered;
  }

  /// A missing value stays NaN, and any other text is an error.
  std::vector<double> values_of(std::size_t column, const RowList& rows) const {
    std::vector<double> values;
    values.reserve(rows.size());
    for (const std::uint32_t row : rows) {
      values.push_back(table_.columns[column][row]);
      if (is_nan(values.back()) && !is_missing_value(table_.text(column, row))) {
        fail_at(row,
                fmt::format("the column {} holds \"{}\", which is not a number",
                            shortened(table_.names[column]), shortened(table_.text(column, row))),
                "write a number there, or NaN");
      }
    }
    return values;
  }

  /// A column with no number holds remarks, unless it says NaN.
  bool is_variable(std::size_t column) const {
    const std::string& name = table_.names[column];
    if (column == chain_ || column == draw_ || name == ".draw" || describes_sampler(name)) {
      return false;
    }
    return !std::ranges::all_of(table_.columns[column], is_nan) ||
           (table_.rows() > 0 && lower_case(table_.text(column, 0)).ends_with("nan"));
  }

  void add_wide(Draws& found) const {
    RowList all(table_.rows());
    std::iota(all.begin(), all.end(), 0);
    const RowList rows = arranged(all);
    for (std::size_t column = 0; column < table_.names.size(); ++column) {
      if (is_variable(column)) {
        found.variables.push_back(table_.names[column]);
        found.values.push_back(values_of(column, rows));
      }
    }
  }

  void add_long(Draws& found) const {
    std::vector<RowList> by_variable(variables_->labels.size());
    for (std::uint32_t row = 0; row < table_.rows(); ++row) {
      by_variable[variables_->codes[row]].push_back(row);
    }
    const std::vector<std::string>& names = variables_->labels;
    const auto [fewest, most] = std::ranges::minmax_element(by_variable, {}, &RowList::size);
    if (fewest->size() != most->size()) {
      fail_at(fewest->back(),
              fmt::format(R"("{}" has {} draws, but "{}" has {})",
                          shortened(names[fewest - by_variable.begin()]), fewest->size(),
                          shortened(names[most - by_variable.begin()]), most->size()),
              "check its spelling, and write NaN for a draw that is missing");
    }
    for (std::size_t k = 0; k < names.size(); ++k) {
      if (!describes_sampler(names[k])) {
        found.variables.push_back(names[k]);
        found.values.push_back(values_of(*value_, arranged(by_variable[k])));
      }
    }
  }

  const DataTable& table_;
  std::optional<std::size_t> chain_;
  std::optional<std::size_t> draw_;
  std::optional<std::size_t> value_;
  std::optional<LabelColumn> chains_;
  /// This is set for a long table.
  std::optional<LabelColumn> variables_;
};

}  // namespace

ReadDraws arrange_draws(const DataTable& table, bool has_index_columns) {
  ReadDraws read{DrawsLayout(table, has_index_columns).draws()};
  if (const auto column = table.find("divergent__")) {
    read.divergences =
        std::ranges::count_if(table.columns[*column], [](double x) { return x > 0; });
  }
  return read;
}

Draws with_notes(ReadDraws read) {
  if (read.divergences > 0) {
    read.draws.notes.push_back(fmt::format(
        "Stan reports {} divergent transitions in {} draws, so the draws may be biased whatever "
        "R-hat says.",
        read.divergences, read.draws.chains * read.draws.length));
  }
  return std::move(read.draws);
}

Draws draws_in(const DataTable& table) {
  const FloatingPointScope scope;
  if (table.rows() == 0 || table.columns.size() != table.names.size() ||
      std::ranges::any_of(table.columns,
                          [&](const auto& column) { return column.size() != table.rows(); })) {
    throw InputError("the table of draws needs a column for each name, all of one length over 0");
  }
  return with_notes(arrange_draws(table, true));
}

}  // namespace tallywalk
