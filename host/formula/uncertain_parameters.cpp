#include "host/formula/uncertain_parameters.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "host/base/wording.hpp"
#include "tallywalk/errors.hpp"

namespace tallywalk {

namespace {

/// The columns that could be parameters. Those of labels, and those whose names no formula could
/// use, are left out.
std::vector<std::size_t> parameter_columns(const DataTable& draws) {
  std::vector<std::size_t> columns;
  for (std::size_t k = 0; k < draws.names.size(); ++k) {
    if (is_formula_name(draws.names[k]) &&
        !std::ranges::all_of(draws.columns.at(k), [](double cell) { return std::isnan(cell); })) {
      columns.push_back(k);
    }
  }
  if (columns.empty()) {
    throw InputError("the table of uncertain has no column of numbers", "uncertain",
                     "give a header with the parameters' names, and a row for each draw");
  }
  return columns;
}

}  // namespace

bool is_formula_name(const std::string& name) {
  try {
    const Formula formula = parse_formula(name, {{name}}, "");
    return formula.nodes().size() == 1 && formula.depends_on(0);
  } catch (const InputError&) {
    return false;
  }
}

UncertainParameters::UncertainParameters(const Uncertainty& uncertainty) {
  if (const DataTable* draws = uncertainty.draws.get()) {
    const std::vector<std::size_t> columns = parameter_columns(*draws);
    tabled = static_cast<int>(columns.size());
    table.resize(draws->rows() * tabled);
    for (int k = 0; k < tabled; ++k) {
      names.push_back(draws->names[columns[k]]);
      const std::vector<double>& values = draws->numbers(columns[k]);
      for (std::size_t row = 0; row < draws->rows(); ++row) {
        if (!std::isfinite(values.at(row))) {
          throw InputError(
              fmt::format("uncertain has {} = {} in row {}", names[k], values[row], row + 1),
              "uncertain", "a parameter is a finite number");
        }
        table[row * tabled + k] = values[row];
      }
    }
  }
  for (const std::string& statement : uncertainty.statements) {
    const std::string name = drawn_name(statement, "uncertain");
    if (std::ranges::count(names, name) > 0) {
      throw InputError(fmt::format("uncertain draws {} twice", shortened(name)), "uncertain",
                       "keep one of the two");
    }
    names.push_back(name);
  }
}

void UncertainParameters::parse_laws(const Uncertainty& uncertainty, const Scope& scope) {
  for (const std::string& statement : uncertainty.statements) {
    laws.push_back(parse_statement(statement, scope, "uncertain").law);
  }
}

}  // namespace tallywalk
