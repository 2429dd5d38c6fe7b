#include "host/formula/uncertain_parameters.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "host/base/wording.hpp"
#include "tallywalk/errors.hpp"

namespace tallywalk {

UncertainParameters::UncertainParameters(const Uncertainty& uncertainty) {
  if (const DataTable* draws = uncertainty.draws.get()) {
    if (draws->rows() == 0) {
      throw InputError("the table of uncertain has no rows", "uncertain",
                       "give a header with the parameters' names, and a row for each draw");
    }
    names = draws->names;
    tabled = static_cast<int>(names.size());
    table.resize(draws->rows() * tabled);
    for (int column = 0; column < tabled; ++column) {
      const std::vector<double>& values = draws->numbers(column);
      for (std::size_t row = 0; row < draws->rows(); ++row) {
        if (!std::isfinite(values.at(row))) {
          throw InputError(
              fmt::format("uncertain has {} = {} in row {}", names[column], values[row], row + 1),
              "uncertain", "a parameter is a finite number");
        }
        table[row * tabled + column] = values[row];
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
